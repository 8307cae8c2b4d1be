"""A dirty simulated market, through files, HTTP and Postgres."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from fundpick.errors import NotReady
from fundpick.pipeline.history import read_history
from fundpick.pipeline.ingest.downloads import ingest_sources
from fundpick.pipeline.run import Run
from fundpick.pipeline.update import catch_up
from fundpick.quant.market.calendar import month_start, months, shift
from fundpick.quant.market.history import History
from fundpick.simulator import Scenario, Simulation, simulate, stand_in, write_market
from fundpick.simulator.dirt import Dirt
from fundpick.store.database import open_database
from fundpick.store.quote_changes import write_month
from fundpick.store.quotes import read_quotes

SCENARIO = Scenario(date(2020, 10, 1), date(2024, 12, 18), equity_funds=80, widely_held=1, dirt=True)


@dataclass(frozen=True)
class Ingested:
    truth: Simulation
    provisional: pl.DataFrame
    stored: pl.DataFrame
    history: History


@pytest.fixture(scope="module")
def ingested(new_settings, tmp_path_factory):
    """First as provisionally published, then as revised."""
    truth, folder, stored = simulate(SCENARIO), tmp_path_factory.mktemp("market"), []
    with (
        stand_in(folder) as server,
        new_settings(history_start="2020-10", min_shareholders=0, **server.urls) as settings,
        open_database(settings) as database,
    ):
        run = Run(settings, database, date(2024, 12, 20))
        for provisional in (True, False):
            write_market(truth, folder, provisional=provisional)
            assert ingest_sources(run).errors == []
            with database.reading() as connection:
                stored.append(read_quotes(connection))
        return Ingested(truth, *stored, read_history(run))


def test_each_fund_has_its_true_total_return_less_the_days_of_splits_and_changes_of_line(ingested):
    truth, market = ingested.truth, ingested.history.market
    assert set(truth.dirt["kind"]) == set(Dirt)
    assert market.funds == truth.market.funds
    expected = truth.true_returns.copy()
    events = {kind: rows.select("fund_id", "day").rows() for (kind,), rows in truth.dirt.group_by("kind")}
    feeders = {day: fund for fund, day in events[Dirt.FEEDER_STOPPED]}
    for master, day in events[Dirt.FEEDER_ABSORBED]:
        into, out_of = market.columns([master, feeders[day]])
        expected[market.row(day) :, into] = expected[market.row(day) :, out_of]
    for fund, day in events[Dirt.SPLIT] + events[Dirt.FEEDER_ABSORBED]:
        expected[market.row(day), market.columns([fund])] = 0
    born, closed = truth.funds["first_day"].to_numpy(), truth.funds["closed"].fill_null(date.max).to_numpy()
    lived = (market.days[:, None] > born) & (market.days[:, None] < closed)
    np.testing.assert_allclose(market.levels[-1], np.prod(1 + expected, axis=0, where=lived), rtol=1e-8)


def test_the_store_follows_a_revised_file_and_keeps_every_row_as_filed(ingested):
    stored = ingested.stored.filter(pl.col("day") <= SCENARIO.last_day)
    assert ingested.provisional.height > ingested.stored.height
    # The oldest layout has no regime.
    found, filed = (
        rows.select(stored.columns).drop("regime").sort(pl.all()) for rows in (stored, ingested.truth.quotes())
    )
    assert_frame_equal(found, filed, rel_tol=1e-9)
    assert (stored["day"].dt.weekday() == 6).any()


def test_a_nearly_empty_day_is_not_the_latest_complete_one(ingested):
    early_day = shift(SCENARIO.last_day, 1)
    assert ingested.stored["day"].max() == early_day
    assert ingested.history.market.last_day == SCENARIO.last_day


def test_a_fund_is_barred_while_its_quota_is_frozen(ingested):
    truth = ingested.truth
    frozen = truth.dirt.filter(pl.col("day") > date(2022, 11, 1), kind=Dirt.FROZEN)
    fund, since = frozen.select("fund_id", "day").row(0)
    universes = ingested.history.universes([shift(since, -1), shift(since, 15)])
    assert [rows.filter(fund_id=fund)["barred"].item() for rows in universes.values()] == [None, "frozen"]


@pytest.fixture
def thinned(new_settings, tmp_path):
    """Give a function that keeps only 3 of 36 funds between two days, in a market that has never been trained."""
    scenario = Scenario(date(2022, 1, 1), date(2024, 4, 30), equity_funds=36, widely_held=1)
    truth = simulate(scenario)
    kept = np.array(truth.market.funds)[truth.market.quoted.all(axis=0)][:3].tolist()
    write_market(truth, tmp_path)
    with (
        stand_in(tmp_path) as server,
        new_settings(history_start="2022-01", **server.urls) as settings,
        open_database(settings) as database,
    ):
        run = Run(settings, database, date(2024, 5, 2))
        assert ingest_sources(run).errors == []

        def thin(first, last):
            with database.writing() as connection:
                for month in months(first, last):
                    rows = truth.quotes(month, shift(month_start(month, 1), 0)).filter(
                        pl.col("day").dt.month_start() == month,
                        pl.col("fund_id").is_in(kept) | ~pl.col("day").is_between(first, last),
                    )
                    write_month(connection, month, rows, replace=True)
            return run

        yield thin


def test_a_thin_file_never_becomes_the_market_wherever_it_lies(thinned):
    month_end = date(2024, 2, 29)
    history = read_history(thinned(month_end, month_end))
    assert (history.market.last_day, history.blockers) == (date(2024, 4, 30), [])
    day_before, thin_day = history.universes([shift(month_end, -1), month_end]).values()
    assert len(thin_day) > 10 and thin_day["fund_id"].equals(day_before["fund_id"])

    outcome = catch_up(thinned(date(2024, 3, 15), date(2024, 4, 30)))
    assert outcome.latest_complete_day == date(2024, 3, 14)
    assert outcome.blockers[0].startswith("From 2024-03-15 to 2024-04-30, the stored quotes have at most 3 of")

    with pytest.raises(NotReady, match="From 2023-06-05 to 2023-07-14"):
        read_history(thinned(date(2023, 6, 5), date(2023, 7, 14)))
