from datetime import date

import numpy as np
import polars as pl
import pytest

from fundpick.quant.market.alignment import benchmark_returns
from fundpick.quant.market.calendar import business_days
from fundpick.quant.market.completeness import latest_complete_day

DAYS = business_days(date(2024, 12, 2), date(2025, 1, 10))


def benchmarks(no_close=(), last_close=date.max, last_cdi=date.max):
    days = business_days(date(2024, 11, 1), date(2025, 1, 10)).tolist()
    rows = [("selic", day, 0.04) for day in days] + [("cdi", day, 0.04) for day in days if day <= last_cdi]
    rows += [("ibovespa", day, 100.0 + at) for at, day in enumerate(days) if day not in no_close and day <= last_close]
    return pl.DataFrame(rows, ["name", "day", "value"], orient="row")


def filings(last=date.max, on_the_last_day=range(10)):
    days = [day for day in DAYS.tolist() if day <= last]
    rows = [(str(fund), day) for day in days for fund in (on_the_last_day if day == days[-1] else range(10))]
    return pl.DataFrame(rows, ["fund_id", "day"], orient="row")


@pytest.mark.parametrize(
    ("filed", "series", "expected"),
    [
        (filings(), benchmarks(), date(2025, 1, 10)),
        (filings(on_the_last_day=range(9)), benchmarks(), date(2025, 1, 10)),
        (filings(on_the_last_day=range(8)), benchmarks(), date(2025, 1, 9)),
        (filings(on_the_last_day=range(5, 15)), benchmarks(), date(2025, 1, 9)),  # newcomers do not stand in
        (filings(last=date(2024, 12, 10)), benchmarks(), date(2024, 12, 10)),
        (filings(), benchmarks(last_cdi=date(2025, 1, 8)), date(2025, 1, 8)),
        (filings(), benchmarks(last_close=date(2025, 1, 8)), date(2025, 1, 8)),
        (filings(), benchmarks(last_close=date(2024, 12, 23)), date(2024, 12, 24)),
        (filings(), benchmarks(last_close=date(2024, 12, 30)), date(2024, 12, 31)),
        (filings(), benchmarks(last_close=date(2024, 12, 27)), date(2024, 12, 27)),  # the 30th's close is only late
        (filings(), benchmarks(last_cdi=date(2024, 11, 5)), None),
    ],
)
def test_the_latest_complete_day(filed, series, expected):
    assert latest_complete_day(filed, series, DAYS) == expected


def test_a_closed_exchange_is_carried_over_but_a_hole_is_not():
    closed = benchmark_returns(benchmarks(no_close=[date(2024, 12, 4)]), DAYS)["ibovespa"]
    hole = benchmark_returns(benchmarks(no_close=DAYS[2:12].tolist()), DAYS)["ibovespa"]

    assert closed[2:4] == pytest.approx([0, 122 / 120 - 1])
    assert np.isnan(hole).any()
