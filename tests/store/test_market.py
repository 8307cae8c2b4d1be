from datetime import date

import polars as pl
import pytest

from fundpick.quant.market.calendar import business_days
from fundpick.store.market import load_market
from fundpick.store.quote_changes import write_month
from fundpick.store.quotes import AMOUNTS


def test_a_late_start_follows_the_same_subclass_as_the_whole_history(database):
    rows = []
    for at, day in enumerate(business_days(date(2024, 1, 1), date(2024, 6, 30)).tolist()):
        rows += [("first", day, 1.001**at, 500.0), ("grown", day, 1.002**at, 10.0 * at)]
    filed = pl.DataFrame(rows, ["subclass_id", "day", "quota", "shareholders"], orient="row")
    empty = {name: pl.lit(None, pl.Float64) for name in AMOUNTS if name not in filed}
    filed = filed.with_columns(fund_id=pl.lit("a"), regime=pl.lit(""), **empty)
    with database.writing() as connection:
        for (month,), part in filed.group_by(pl.col("day").dt.month_start().alias("month")):
            write_month(connection, month, part, replace=True)
        market = load_market(connection, ["a"], date(2024, 6, 1), date(2024, 6, 30))

    assert market.subclass("a", date(2024, 6, 28)) == "first"
    assert market.returns[:, 0] == pytest.approx(0.001)
