from dataclasses import replace
from datetime import date

import polars as pl
import pytest

from fundpick.answers.alternatives.record import stored_twin_record
from fundpick.pipeline.twins import update_twins
from fundpick.quant.market.facts import TIMELINE
from fundpick.quant.market.fund_registry import CLASSES
from fundpick.quant.vocabulary import Group
from fundpick.store.facts import refresh_funds, store_facts, track
from tests.advised_market import FIRST, LATEST, PORTFOLIO, advised_market, quotes, store_quotes
from tests.running import read, sql

PAIRS = "twin_pairs JOIN twin_months ON id = month_id"


def stored(run):
    pairs = sql(
        run.settings, f"SELECT day, kind, fund, twin, round(yearly_saving::numeric, 9) FROM {PAIRS} ORDER BY 1, 2, 3, 4"
    )
    return pairs, sql(run.settings, "SELECT day, cases, wins FROM twin_outcomes ORDER BY day")


def measures(run, latest):
    """Update, and return whether any month-end was due."""
    steps = []
    update_twins(replace(run, progress=lambda *step: steps.append(step)), FIRST, latest, Group.EQUITY)
    return bool(steps)


def test_month_by_month_gives_what_one_update_does_and_the_fees_deliver(new_settings):
    with advised_market(new_settings) as at_once, advised_market(new_settings, date(2024, 4, 30)) as stepwise:
        days = [date(2024, 4, 30), date(2024, 5, 3), date(2024, 5, 8), date(2024, 5, 9), LATEST, LATEST]
        assert [measures(stepwise, day) for day in days] == [False, False, True, False, True, False]
        assert stored(stepwise) == stored(at_once)
        record = read(at_once.settings, stored_twin_record, None, Group.EQUITY)
    assert (record.first_month, record.last_month) == (date(2023, 1, 31), date(2023, 6, 30))
    assert (record.win_rate, record.delivered_share) == (1, pytest.approx(1, abs=0.01))


def test_a_fund_that_is_added_later_gets_its_twins(new_settings):
    with advised_market(new_settings) as run:
        with run.database.writing() as connection:
            facts = pl.DataFrame([("77000000000100", "", "fund_class", FIRST, "equity")], TIMELINE, orient="row")
            track(connection, ["77000000000100"])
            refresh_funds(connection, store_facts(connection, CLASSES, facts, FIRST).funds)
            store_quotes(connection, quotes("77000000000100", PORTFOLIO))
        assert measures(run, LATEST)
        assert sql(run.settings, f"SELECT DISTINCT day FROM {PAIRS} WHERE fund = '77000000000100'") == [(LATEST,)]
