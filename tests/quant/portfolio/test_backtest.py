from datetime import date

import numpy as np
import pytest

from fundpick.quant.market.calendar import business_days
from fundpick.quant.portfolio.backtest import Period, backtest, schedule
from fundpick.quant.vocabulary import Assumptions
from tests.quant.small_markets import market_of


@pytest.mark.parametrize(
    ("start", "last_day", "months_held", "days"),
    [
        ("2024-01-01", "2024-06-28", 3, "2023-12-29 2024-03-28 2024-06-28"),
        ("2024-02-01", "2024-07-10", 3, "2024-01-31 2024-03-28 2024-06-28 2024-07-10"),
        ("2024-03-01", "2024-05-31", 1, "2024-02-29 2024-03-28 2024-04-30 2024-05-31"),
        ("2024-04-01", "2024-04-01", 3, "2024-03-28 2024-04-01"),
    ],
)
def test_periods_follow_the_calendar(start, last_day, months_held, days):
    spans = schedule(date.fromisoformat(start), date.fromisoformat(last_day), months_held)
    assert [str(day) for day in [spans[0][0], *(end for _, end in spans)]] == days.split()


def test_the_paper_skips_each_first_day_and_resets_weights_daily():
    quotas = {
        "A": {"2024-01-02": 2, "2024-02-01": 4, "2024-03-01": 2},
        "B": {"2024-04-01": 7, "2024-04-02": 7.7},
        "C": {},
    }
    market = market_of(business_days(date(2023, 12, 29), date(2024, 6, 28)), quotas)
    first, second = schedule(date(2024, 1, 1), market.last_day, 3)
    periods = [Period(*first, ["A", "B"]), Period(*second, ["B", "C"])]
    outcome = backtest(market, periods, np.array([[True, True], [False, True]]), Assumptions.PAPER, {})
    assert outcome.values[-1] == pytest.approx([1.1, 1.5 * 0.75 * 1.05])
    assert outcome.turnover == pytest.approx(np.array([1, 0.5]) * 252 / (len(market.days) - 1))
