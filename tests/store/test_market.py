from datetime import date

import numpy as np
import polars as pl
import pytest

from fundpick.quant.market.calendar import business_days
from fundpick.store.market import cleaned_quotes, load_market
from fundpick.store.quote_changes import write_month
from fundpick.store.quotes import AMOUNTS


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
