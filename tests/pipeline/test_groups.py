from datetime import date

import numpy as np
import polars as pl

from fundpick.pipeline import groups as step
from fundpick.pipeline.groups import update_groups
from fundpick.pipeline.run import Run
from fundpick.quant.market.calendar import business_days
from fundpick.quant.market.facts import TIMELINE
from fundpick.quant.market.fund_registry import HISTORY
from fundpick.quant.vocabulary import Group
from fundpick.store.benchmarks import write_benchmarks
from fundpick.store.database import open_database
from fundpick.store.facts import refresh_funds, store_facts, track
from fundpick.store.funds import fund_rows
from fundpick.store.groups import funds_ever_in, groups_on, read_membership
from fundpick.store.quote_changes import write_month
from fundpick.store.quotes import AMOUNTS

FIRST, LAST = date(2021, 1, 4), date(2023, 6, 30)
DAYS = business_days(FIRST, LAST)
NOISE = np.random.default_rng(0).normal(0, 1 / np.sqrt(252), len(DAYS))
YEARLY_NOISE = {"calm": 0.001, "turning": np.where(np.datetime64("2022-09-01") > DAYS, 0.001, 0.03), "wild": 0.03}
FUNDS = list(YEARLY_NOISE)


def register(run, funds):
    rows = [(fund, "", "fund_class", FIRST, "Renda Fixa") for fund in funds]
    with run.database.writing() as connection:
        track(connection, funds)
        refresh_funds(
            connection, store_facts(connection, HISTORY, pl.DataFrame(rows, TIMELINE, orient="row"), LAST).funds
        )


def file_until(run, last, yearly_noise=YEARLY_NOISE):
    empty = dict.fromkeys(AMOUNTS, pl.lit(None, pl.Float64))
    rows = pl.concat(
        pl.DataFrame({"fund_id": fund, "subclass_id": "", "regime": "", "day": DAYS}).with_columns(
            **empty | {"quota": pl.Series(np.cumprod(1.0004 + NOISE * size))}
        )
        for fund, size in yearly_noise.items()
    ).filter(pl.col("day") <= last)
    with run.database.writing() as connection:
        for (month,), part in rows.group_by(pl.col("day").dt.month_start()):
            write_month(connection, month, part, replace=True)
        write_benchmarks(connection, pl.DataFrame({"name": "cdi", "day": rows["day"].unique(), "value": 0.04}))


def updated(run):
    update_groups(run)
    with run.database.reading() as connection:
        return read_membership(connection, FUNDS)


def test_groups_are_the_same_whatever_the_order_of_updates_and_wherever_the_data_ends(
    settings, database, new_settings, monkeypatch
):
    run = Run(settings, database, LAST)
    register(run, FUNDS)
    file_until(run, LAST)
    whole = updated(run)
    with database.reading() as connection:
        assert groups_on(connection, FUNDS, FIRST) == dict.fromkeys(FUNDS, "bonds")
        assert groups_on(connection, FUNDS, date(2022, 8, 15)) == {"calm": "cash", "turning": "cash", "wild": "bonds"}
        assert funds_ever_in(connection, Group.CASH) == ["calm", "turning"]
        today = {fund: row["group"] for fund, row in fund_rows(connection, FUNDS).items()}
        assert today == {"calm": "cash", "turning": "bonds", "wild": "bonds"}

    monkeypatch.setattr(step, "FUNDS_AT_A_TIME", 2)
    with new_settings() as other, open_database(other) as stepwise:
        run = Run(other, stepwise, LAST)
        register(run, ["turning", "wild"])
        file_until(run, date(2022, 3, 15), YEARLY_NOISE | {"wild": 0.001})  # CVM revises this later.
        update_groups(run)
        register(run, ["calm"])
        for last in (date(2022, 3, 16), date(2022, 9, 29), date(2022, 9, 30), LAST):
            file_until(run, last)
            assert updated(run).equals(whole.filter(pl.col("day") <= last))
        monkeypatch.setattr(step, "load_market", None)  # With nothing new, no quote is read.
        assert updated(run).equals(whole)
