from dataclasses import fields
from datetime import date

import numpy as np
import polars as pl
import pytest

from fundpick.quant.market.calendar import business_days, month_start
from fundpick.store import market as stored_market
from fundpick.store.market import KeptMarket, cleaned_quotes, load_market
from fundpick.store.quote_changes import write_month
from fundpick.store.quotes import AMOUNTS, funds_held_by


def store(connection, filed, fund="a"):
    empty = {name: pl.lit(None, pl.Float64) for name in AMOUNTS if name not in filed}
    filed = filed.with_columns(fund_id=pl.lit(fund), regime=pl.lit(""), **empty)
    for (month,), part in filed.group_by(pl.col("day").dt.month_start().alias("month")):
        write_month(connection, month, part, replace=False)


def test_every_first_day_gives_a_day_the_same_return(database):
    """The fund is wild until a typo that spans a month's end, then silent for a year, and then jumps."""
    days = business_days(date(2022, 1, 1), date(2024, 12, 31))
    moves = np.where(days < np.datetime64("2022-08-01"), 0.06 * (-1) ** np.arange(len(days)), 0.001)
    moves[days == np.datetime64("2022-08-01")] = 0.15
    moves[days == np.datetime64("2024-03-05")] = 0.15
    typo = pl.when(pl.col("day") == date(2022, 11, 30)).then(0.7).otherwise(1)
    filed = pl.DataFrame({"subclass_id": "", "day": days, "quota": np.cumprod(1 + moves)})
    filed = filed.with_columns(pl.col("quota") * typo).filter(pl.col("day").dt.year() != 2023)
    with database.writing() as connection:
        store(connection, filed)
        whole = cleaned_quotes(connection, "a").filter("valid")
        assert filed.height - whole.height == 2
        for first in [date(2022, 8, 1), date(2022, 12, 1), date(2024, 1, 1), date(2024, 3, 6), date(2024, 11, 1)]:
            market = load_market(connection, ["a"], first, date(2024, 12, 31))
            expected = whole.filter(pl.col("day") >= first)
            assert market.days[market.quoted[:, 0]].tolist() == expected["day"].to_list()
            assert market.returns[market.quoted].tolist() == expected["daily_return"].to_list()


def test_a_late_start_follows_the_same_subclass_as_the_whole_history(database):
    rows = []
    for at, day in enumerate(business_days(date(2024, 1, 1), date(2024, 6, 30)).tolist()):
        rows += [("first", day, 1.001**at, 500.0), ("grown", day, 1.002**at, 10.0 * at)]
    filed = pl.DataFrame(rows, ["subclass_id", "day", "quota", "shareholders"], orient="row")
    with database.writing() as connection:
        store(connection, filed)
        market = load_market(connection, ["a"], date(2024, 6, 1), date(2024, 6, 30))

    assert market.subclass("a", date(2024, 6, 28)) == "first"
    assert market.returns[:, 0] == pytest.approx(0.001)


FIRST, FUNDS = date(2023, 1, 1), list("abcde")
REVISIONS = [
    "UPDATE quote_months SET quota[{at}] = quota[{at}] * {factor} WHERE {rows}",
    "UPDATE quote_months SET quota[cardinality(day)] = quota[cardinality(day)] * {factor} WHERE {rows}",
    "UPDATE quote_months SET quota = ARRAY(SELECT unnest(quota) * {factor}) WHERE {rows}",
    "UPDATE quote_months SET subclass_id = subclass_id || 's' WHERE fund_id = 'e' AND month >= '{month}'",
    "DELETE FROM quote_months WHERE {rows}",
    "UPDATE benchmarks SET value = value * {factor} WHERE day >= '{month}'",
    "UPDATE quote_months SET most_shareholders = 100 - most_shareholders WHERE {rows}",
    "SELECT 1",
]


def store_random_market(connection, random):
    days = business_days(FIRST, date(2024, 12, 31))
    for fund in FUNDS:
        quotas = np.cumprod(random.normal(1, 0.01, len(days)))
        store(connection, pl.DataFrame({"subclass_id": "", "day": days, "quota": quotas}), fund)
    connection.exec_driver_sql(
        "INSERT INTO benchmarks SELECT 'ibovespa', day, 100"
        " FROM generate_series(DATE '2022-12-01', '2025-01-01', '1 day') day"
    )


def assert_same(found, expected):
    for name in {field.name for field in fields(expected)} - {"calendar", "noted"}:
        np.testing.assert_equal(getattr(found, name), getattr(expected, name), name)
    assert sorted(found.noted.rows()) == sorted(expected.noted.rows())


@pytest.mark.parametrize("seed", range(3))
def test_a_kept_market_equals_the_whole_history_cleaned_again_after_any_revision(database, seed):
    random, kept = np.random.default_rng(seed), KeptMarket()
    with database.writing() as connection:
        store_random_market(connection, random)
        for step in range(40):
            month = month_start(date(2023, 8, 1), step // 3 + int(random.integers(3)))
            rows = f"fund_id = '{random.choice(FUNDS)}' AND month = '{month}'"
            values = {"at": random.integers(1, 18), "factor": random.choice([0.1, 1.3, 10]), "month": month}
            connection.exec_driver_sql(random.choice(REVISIONS).format(rows=rows, **values))
            funds = [fund for fund in FUNDS if random.random() < 0.9]
            last = month_start(date(2023, 10, 1), step // 3).replace(day=int(random.integers(1, 29)))
            assert_same(kept.load(connection, funds, FIRST, last), load_market(connection, funds, FIRST, last))
            assert kept.funds_held_by(connection, 100, FIRST) == sorted(funds_held_by(connection, 100, FIRST))


def test_a_kept_market_reads_only_recent_months_again_unless_the_table_was_emptied(database, monkeypatch):
    kept, last, firsts, read = KeptMarket(), date(2024, 12, 31), [], stored_market.read_quotes
    with database.writing() as connection:
        store_random_market(connection, np.random.default_rng(0))
        before = kept.load(connection, FUNDS, FIRST, last)
        monkeypatch.setattr(stored_market, "read_quotes", lambda *given: firsts.append(given[2]) or read(*given))
        assert kept.load(connection, FUNDS, FIRST, last) is before

        connection.exec_driver_sql("UPDATE quote_months SET quota[3] = quota[3] * 1.01 WHERE month = '2024-11-01'")
        assert not np.array_equal(kept.load(connection, FUNDS, FIRST, last).returns, before.returns)
        assert firsts == [date(2024, 6, 1)]

        connection.exec_driver_sql("TRUNCATE quote_months")
        assert not kept.load(connection, FUNDS, FIRST, last).quoted.any()
