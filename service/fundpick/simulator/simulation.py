"""A scenario's truth, and the rows that its funds file."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from fundpick.quant.market.alignment import benchmark_returns
from fundpick.quant.market.calendar import ONE_DAY, Days, business_days
from fundpick.quant.market.series import Flags, Floats, Market
from fundpick.quant.vocabulary import BENCHMARKS, Group
from fundpick.simulator.dirt import EVENTS, Dirt, add_rows, spoil, subclass_id
from fundpick.simulator.economy import Books, invent_benchmarks, invent_books
from fundpick.simulator.funds import alive, invent_defunct_funds, invent_equity_funds, true_timeline
from fundpick.simulator.jumps import JUMPS, add_jumps
from fundpick.simulator.other_books import monthly_books
from fundpick.simulator.other_funds import invent_other_funds
from fundpick.simulator.scenario import SUBCLASSES_SINCE, Scenario


@dataclass(frozen=True)
class Simulation:
    scenario: Scenario
    market: Market  # These are the equity funds, as ingestion and cleaning should find them.
    true_returns: Floats  # (T, F) These are from before any dirt, whether or not the fund is alive.
    funds: pl.DataFrame  # This has a row for each column of `market`.
    other_funds: pl.DataFrame  # These are the funds outside equity, with their `group` and `kind`.
    defunct_funds: pl.DataFrame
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

    def other_books(self) -> Iterator[tuple[Days, Books]]:
        """Yield each month's days, and the books of `other_funds`."""
        return monthly_books(self.other_funds, self.market, np.random.default_rng([self.scenario.seed, 3]))

    def history_of(self, *groups: Group) -> tuple[Market, pl.DataFrame]:
        """Return the market and the timeline of groups outside equity, as ingestion and cleaning should find them."""
        chosen = self.other_funds["group"].is_in(groups)
        months = [[array[:, chosen.to_numpy()] for array in vars(books).values()] for _, books in self.other_books()]
        books = Books(*map(np.concatenate, zip(*months, strict=True)))
        funds, days = self.other_funds.filter(chosen), self.market.days
        quoted, mistyped = alive(funds, days), days[:, None] == funds["mistyped_on"].to_numpy()
        # The day after a mistyped quota has the return of both days.
        returns = np.where(mistyped, 0, books.returns)
        returns[1:] += mistyped[:-1] * books.returns[:-1] * (1 + books.returns[1:])
        series = {name: getattr(self.market, name) for name in BENCHMARKS}
        market = _market(funds, days, replace(books, returns=returns), quoted & ~mistyped, series)
        return market, true_timeline(funds)


def simulate(scenario: Scenario) -> Simulation:
    """Invent a market. The same scenario always gives the same one."""
    rng = np.random.default_rng(scenario.seed)
    days = business_days(scenario.first_day, scenario.last_day)
    benchmarks = invent_benchmarks(days, rng)
    series = benchmark_returns(benchmarks, days)
    funds = invent_equity_funds(scenario, days, rng)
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
    subclasses = {fund: [(day, line)] for fund, day, line in lines.iter_rows()}
    market = replace(_market(funds, days, books, quoted, series), subclasses=subclasses)
    others = invent_other_funds(scenario, days, np.random.default_rng([scenario.seed, 2]))
    # A manager has one CNPJ, whichever groups its funds are in.
    others = others.update(funds.select("manager", "manager_id").unique("manager", keep="first"), on="manager")
    defunct, timeline = invent_defunct_funds(scenario, days, rng), true_timeline(funds)
    return Simulation(
        scenario, market, true_returns, funds, others, defunct, timeline, benchmarks, events, jumps, books
    )


def _market(funds: pl.DataFrame, days: Days, books: Books, quoted: Flags, series: dict[str, Floats]) -> Market:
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
    returns = np.where(has_return, books.returns, 0)
    return Market(days, funds["fund_id"].to_list(), returns, quoted, subclasses={}, **arrays)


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
