"""A scenario's truth, and the rows that its funds file."""

from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from fundpick.quant.market.alignment import benchmark_returns
from fundpick.quant.market.calendar import ONE_DAY, Days, business_days
from fundpick.quant.market.series import Floats, Market
from fundpick.simulator.dirt import EVENTS, Dirt, add_rows, spoil, subclass_id
from fundpick.simulator.economy import Books, invent_benchmarks, invent_books
from fundpick.simulator.funds import alive, invent_funds, true_timeline
from fundpick.simulator.jumps import JUMPS, add_jumps
from fundpick.simulator.scenario import SUBCLASSES_SINCE, Scenario


@dataclass(frozen=True)
class Simulation:
    scenario: Scenario
    market: Market  # These are the equity funds, as ingestion and cleaning should find them.
    true_returns: Floats  # (T, F) These are from before any dirt, whether or not the fund is alive.
    funds: pl.DataFrame  # This has a row for each column of `market`.
    other_funds: pl.DataFrame
    timeline: pl.DataFrame  # This has the dated facts of `funds`.
    benchmarks: pl.DataFrame  # The columns are name, day and value.
    dirt: pl.DataFrame  # The columns are those of `dirt.EVENTS`.
    jumps: pl.DataFrame  # The columns are those of `jumps.JUMPS`.
    books: Books

    def quotes(self, first: date = date.min, last: date = date.max) -> pl.DataFrame:
        """Return the equity funds' rows as filed, grouped by fund, in the columns that the store keeps."""
        rows = slice(*np.searchsorted(self.market.days, [np.datetime64(first), np.datetime64(last) + ONE_DAY]))
        books = Books(*(array[rows] for array in vars(self.books).values()))
        filed = filings(self.funds, self.market.days[rows], books)
        return add_rows(filed, self.dirt).sort("fund_id", "day", maintain_order=True)


def simulate(scenario: Scenario) -> Simulation:
    """Invent a market. The same scenario always gives the same one."""
    rng = np.random.default_rng(scenario.seed)
    days = business_days(scenario.first_day, scenario.last_day)
    benchmarks = invent_benchmarks(days, rng)
    series = benchmark_returns(benchmarks, days)
    funds = invent_funds(scenario, days, rng, equity=True)
    books = invent_books(scenario, funds, series["ibovespa"], series["cdi"], rng)
    true_returns, quoted, events = books.returns, alive(funds, days), EVENTS.to_frame()
    if scenario.dirt:
        books = replace(books, returns=true_returns.copy())
        events = spoil(books, quoted, funds, days, rng)
        stopped = events.filter(kind=Dirt.FEEDER_STOPPED).select("fund_id", closed="day")
        funds = funds.update(stopped, on="fund_id")
    jumps = JUMPS.to_frame()
    if scenario.jumps:
        books = replace(books, returns=books.returns.copy())
        spared = (funds["special"] | funds["fund_id"].is_in(events["fund_id"].implode())).to_numpy()
        jumps = add_jumps(books, quoted, spared, funds["fund_id"], days, np.random.default_rng([scenario.seed, 1]))
    divided = events.filter(pl.col("kind").is_in([Dirt.SUBCLASSES, Dirt.FEEDER_ABSORBED]))
    lines = divided.select("fund_id", "day", subclass_id("B").alias("line"))
    arrays: dict[str, Any] = {
        name: np.where(quoted, amounts, np.nan).astype(np.float32)
        for name, amounts in [
            ("net_assets", books.net_assets),
            ("subscriptions", np.maximum(books.flows, 0)),
            ("shareholders", books.shareholders),
        ]
    }
    arrays |= series
    has_return = quoted & (days[:, None] > funds["first_day"].to_numpy())
    market = Market(
        days,
        funds["fund_id"].to_list(),
        np.where(has_return, books.returns, 0),
        quoted,
        subclasses={fund: [(day, line)] for fund, day, line in lines.iter_rows()},
        **arrays,
    )
    others = invent_funds(scenario, days, rng, equity=False)
    timeline = true_timeline(funds)
    return Simulation(scenario, market, true_returns, funds, others, timeline, benchmarks, events, jumps, books)


def filings(funds: pl.DataFrame, days: Days, books: Books) -> pl.DataFrame:
    """Return a row for each fund and each of `days` on which it is alive."""
    column, row = np.nonzero(alive(funds, days).T)
    flows, net_assets = books.flows[row, column], books.net_assets[row, column]
    return pl.select(
        fund_id=funds["fund_id"].gather(column),
        subclass_id=pl.lit(""),
        regime=pl.Series(["FI", "CLASSES - FIF"]).gather((days[row] >= np.datetime64(SUBCLASSES_SINCE)).astype(int)),
        day=days[row],
        portfolio_value=(net_assets * 1.0004).round(2),
        quota=books.quota[row, column],
        net_assets=net_assets,
        subscriptions=np.where(flows <= 0, 0, flows),
        redemptions=np.where(flows >= 0, 0, -flows),
        shareholders=books.shareholders[row, column],
    ).fill_nan(None)
