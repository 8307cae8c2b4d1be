"""A store with a few funds that hold one portfolio at different fees, small enough to check by hand."""

from contextlib import contextmanager
from datetime import date

import numpy as np
import polars as pl

from fundpick.pipeline.run import Run
from fundpick.pipeline.twins import update_twins
from fundpick.quant.market.calendar import business_days
from fundpick.quant.market.facts import TIMELINE
from fundpick.quant.market.fund_registry import CLASSES, TERMS
from fundpick.quant.vocabulary import Group
from fundpick.store.benchmarks import write_benchmarks
from fundpick.store.database import open_database
from fundpick.store.facts import refresh_funds, store_facts, track
from fundpick.store.quote_changes import write_month
from fundpick.store.standings import store_standings

FIRST, LATEST = date(2022, 1, 3), date(2024, 6, 28)
DAYS = business_days(FIRST, LATEST)

DEAR, CHEAP = "11222333000181", "11222333000262"
MASTER, FEW, EXCLUSIVE, CLOSED, FGTS, QUALIFIED, STOPPED, LIQUIDATING, DIVIDED, ABSORBING, OTHER, SPLIT, HEDGE = (
    f"{number}000000000100" for number in range(20, 33)
)
JUMPING, INCOME, PENSION, RECEIVABLES = (f"{number}000000000100" for number in range(33, 37))


def _path(seed, anchors, noise=0.01):
    """Return noisy quotas that pass through these quotas on these days."""
    walk = np.cumsum(np.random.default_rng(seed).normal(0, noise, len(DAYS)))
    rows = np.searchsorted(DAYS, np.array(list(anchors), "datetime64[D]"))
    return np.exp(walk + np.interp(np.arange(len(DAYS)), rows, np.log(list(anchors.values())) - walk[rows]))


PORTFOLIO = _path(1, {"2022-03-15": 2.0, "2023-11-03": 2.5, "2024-06-28": 2.4})
ELSEWHERE = _path(2, {"2023-01-02": 10.0, "2024-06-28": 9.0})
STEADY = _path(
    5,
    {"2022-01-03": 70, "2022-10-24": 75, "2022-11-30": 77, "2023-05-31": 83, "2023-06-30": 84, "2024-06-28": 94},
    1e-5,
)


def saving(yearly):
    """Return the portfolio's quotas at a fee that is lower by this much a year."""
    return PORTFOLIO * (1 + yearly) ** (np.arange(len(DAYS)) / 252)


def quotes(fund, quotas, holders=500, subclass="", since=FIRST, until=LATEST, units=1e7):
    rows = pl.DataFrame({"day": DAYS, "quota": quotas, "net_assets": quotas * units})
    labels = {"fund_id": pl.lit(fund), "subclass_id": pl.lit(subclass), "regime": pl.lit("")}
    amounts = {"portfolio_value": 1.0, "subscriptions": 1.0, "redemptions": 1.0, "shareholders": float(holders)}
    return rows.with_columns(**labels, **amounts).filter(pl.col("day").is_between(since, until))


def _all_quotes():
    split = np.where(np.datetime64("2023-06-01") <= DAYS, 10, 1)
    typo = np.where(np.datetime64("2024-03-05") == DAYS, 0.3, 1)
    return [
        quotes(DEAR, PORTFOLIO),
        quotes(CHEAP, saving(0.015)),
        *(quotes(fund, saving(0.02)) for fund in (MASTER, EXCLUSIVE, CLOSED, FGTS, LIQUIDATING)),
        quotes(FEW, saving(0.02), holders=12),
        quotes(QUALIFIED, saving(0.019)),
        quotes(STOPPED, saving(0.02), until=date(2024, 6, 7)),
        quotes(DIVIDED, saving(0.001), holders=900, subclass="A"),
        quotes(DIVIDED, saving(0.01) * 3, holders=200, subclass="B"),
        # A master with few shareholders takes in its dear feeder as a subclass.
        quotes(ABSORBING, saving(0.03), holders=3, until=date(2024, 4, 30)),
        quotes(ABSORBING, PORTFOLIO, holders=5000, subclass="F", since=date(2024, 5, 2)),
        quotes(OTHER, ELSEWHERE),
        quotes(SPLIT, ELSEWHERE / split, units=1e7 * split),
        quotes(JUMPING, _path(4, {"2023-01-02": 1.0}) * typo, units=1e7 / typo),
        quotes(HEDGE, _path(3, {"2023-01-02": 1.0, "2024-06-28": 1.1})),
        *(quotes(fund, STEADY) for fund in (INCOME, PENSION, RECEIVABLES)),
    ]


def _facts(funds):
    usual = {"fund_class": "equity", "status": "active", "audience": "general", "exclusive": "false"}
    own = {
        DEAR: {"name": "AURORA FIC FIA"},
        CHEAP: {"name": "AURORA DIRETO FIC FIA"},
        OTHER: {"name": "BOREAL <script>alert(1)</script> FIA"},
        MASTER: {"name": "AURORA MASTER FIA"},
        FGTS: {"name": "AURORA FMP-FGTS"},
        EXCLUSIVE: {"exclusive": "true"},
        CLOSED: {"closed_end": "true"},
        QUALIFIED: {"audience": "qualified"},
        LIQUIDATING: {"status": "liquidation"},
        HEDGE: {"fund_class": "multimercado"},
        INCOME: {"fund_class": "Renda Fixa"},
        PENSION: {"fund_class": "Renda Fixa", "name": "AURORA PREV RF"},
        RECEIVABLES: {"fund_class": "FIDC"},
    }
    facts = {fund: usual | {"name": f"FUNDO {fund[:2]}"} | own.get(fund, {}) for fund in funds}
    terms = {
        DEAR: {"conversion_days": "1", "payment_days": "3", "in_business_days": "true"},
        CHEAP: {"minimum_investment": "5000"},
        LIQUIDATING: {"purchase_days": "1"},
        QUALIFIED: {"performance_fee": "0.2"},
    }

    def timeline(values):
        rows = [(fund, "", name, FIRST, value) for fund, each in values.items() for name, value in each.items()]
        return pl.DataFrame(rows, TIMELINE, orient="row")

    return {CLASSES: timeline(facts), TERMS: timeline(terms)}


def store_quotes(connection, rows):
    for (month,), part in rows.group_by(pl.col("day").dt.month_start()):
        write_month(connection, month, part, replace=False)


@contextmanager
def advised_market(new_settings, measured_until=LATEST):
    """Give a run on the store. It has twins, and no model."""
    rows = pl.concat(_all_quotes())
    funds = rows["fund_id"].unique().to_list()
    with new_settings() as settings, open_database(settings) as database:
        with database.writing() as connection:
            track(connection, funds)
            for origin, facts in _facts(funds).items():
                refresh_funds(connection, store_facts(connection, origin, facts, FIRST).funds)
            store_quotes(connection, rows)
            for name, values in {"cdi": 0.04, "selic": 0.04, "ibovespa": PORTFOLIO * 50_000}.items():
                write_benchmarks(connection, pl.DataFrame({"name": name, "day": DAYS, "value": values}))
        run = Run(settings, database, LATEST)
        update_twins(run, FIRST, measured_until, Group.EQUITY)
        with database.writing() as connection:
            store_standings(connection)
        yield run
