from dataclasses import replace
from datetime import date

import pytest

from fundpick.pipeline.evaluate import evaluate
from fundpick.pipeline.history import read_history
from fundpick.pipeline.run import Run
from fundpick.store.database import open_database
from fundpick.store.market import load_market
from tests.quant.small_markets import cut
from tests.running import TODAY, sql


@pytest.fixture
def run(new_populated):
    with new_populated() as settings, open_database(settings) as database:
        yield Run(settings, database, TODAY)


def judged(run):
    return sql(run.settings, "SELECT * FROM evidence_months ORDER BY matured, recipe, horizon")


def test_nothing_is_written_when_nothing_has_changed(run):
    assert evaluate(run, read_history(run).market) == 0


def test_a_revised_quota_changes_only_the_months_that_span_it(run):
    market, before = read_history(run).market, judged(run)
    returns = market.returns.copy()
    returns[market.row(date(2024, 12, 10)), 0] += 0.1
    assert evaluate(run, replace(market, returns=returns)) > 0
    changed = [row[:3] for row in judged(run) if row not in before]
    assert {row[1:] for row in changed} == {("1m", date(2024, 11, 29)), ("3m", date(2024, 9, 30))}


def test_later_data_changes_no_earlier_month(run):
    market, whole = read_history(run).market, judged(run)
    sql(run.settings, "DELETE FROM evidence_months")
    evaluate(run, cut(market, market.row(date(2024, 10, 30))))
    assert judged(run) == [row for row in whole if row[3] <= date(2024, 9, 30)]


def test_a_fund_that_has_left_the_market_is_still_judged(run):
    market = read_history(run).market
    with run.database.reading() as connection:
        fewer = load_market(connection, market.funds[1:], market.first_day, market.last_day)
    assert evaluate(run, fewer) == 0
