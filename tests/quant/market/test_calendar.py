from datetime import date

import bizdays
import pytest

from fundpick.quant.market.calendar import business_days, is_stale, last_quarter_end, month_end, month_ends, shift


@pytest.mark.filterwarnings("ignore")  # bizdays leaves its file open
def test_business_days_are_anbimas():
    first, last = date(2001, 1, 2), date(2060, 12, 31)
    assert business_days(first, last).tolist() == bizdays.Calendar.load("ANBIMA").seq(first, last)


@pytest.mark.parametrize(
    ("day", "end_of_month", "last_quarter"),
    [
        (date(2024, 3, 27), date(2024, 3, 28), date(2023, 12, 29)),
        (date(2024, 3, 28), date(2024, 3, 28), date(2024, 3, 28)),  # Good Friday follows
        (date(2024, 3, 31), date(2024, 3, 28), date(2024, 3, 28)),
        (date(2022, 2, 1), date(2022, 2, 25), date(2021, 12, 31)),  # Carnival
        (date(2024, 12, 31), date(2024, 12, 31), date(2024, 12, 31)),
    ],
)
def test_period_ends_need_no_later_data(day, end_of_month, last_quarter):
    assert (month_end(day), last_quarter_end(day)) == (end_of_month, last_quarter)


def test_a_month_counts_once_it_has_ended():
    assert month_ends(date(2024, 1, 31), date(2024, 3, 27)) == [date(2024, 1, 31), date(2024, 2, 29)]


def test_stale_is_more_than_five_business_days():
    day = date(2024, 11, 13)
    assert shift(day, 5) == date(2024, 11, 22)
    assert [is_stale(day, date(2024, 11, today)) for today in (22, 23, 24, 25)] == [False, False, False, True]
