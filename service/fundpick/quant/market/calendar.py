"""Business days. They are Brazil's national banking days, unless a function is given another calendar."""

from datetime import date, timedelta
from functools import cache, lru_cache

import numpy as np
from dateutil.easter import easter
from numpy.typing import NDArray

Days = NDArray[np.datetime64]
ONE_DAY = np.timedelta64(1, "D")
Calendar = np.busdaycalendar

DAYS_A_YEAR = 252
STALE_AFTER = 5  # Data is stale once it is older than this many business days.

_FIXED_HOLIDAYS = [(1, 1), (4, 21), (5, 1), (9, 7), (10, 12), (11, 2), (11, 15), (12, 25)]
_DAYS_FROM_EASTER = {"Carnival Monday": -48, "Carnival Tuesday": -47, "Good Friday": -2, "Corpus Christi": 60}


@cache
def banking_calendar() -> np.busdaycalendar:
    """Return Brazil's banking calendar. It is built by rule, since `bizdays` loads pandas. A test compares the two."""
    years = range(1990, 2101)
    holidays = [date(year, month, day) for year in years for month, day in _FIXED_HOLIDAYS]
    holidays += [easter(year) + timedelta(offset) for year in years for offset in _DAYS_FROM_EASTER.values()]
    holidays += [date(year, 11, 20) for year in years if year >= 2024]
    return np.busdaycalendar(holidays=holidays)


def calendar_of(days: Days) -> Calendar:
    """Return the calendar of another market: the weekdays, less those within its span that are not among `days`."""
    return np.busdaycalendar(holidays=np.setdiff1d(np.arange(days[0], days[-1] + ONE_DAY), days))


def is_business_day(days: Days, calendar: Calendar | None = None) -> NDArray[np.bool_]:
    return np.is_busday(days, busdaycal=calendar or banking_calendar())


def business_days(first: date, last: date) -> Days:
    """Return the business days from `first` to `last`, both included."""
    days = np.arange(np.datetime64(first, "D"), np.datetime64(last, "D") + ONE_DAY)
    return days[is_business_day(days)]


def count_business_days(since: date, until: date) -> int:
    """Return how many business days `until` lies after the business day `since`."""
    return int(np.busday_count(since, until, busdaycal=banking_calendar()))


@lru_cache(maxsize=2**14)  # A backtest asks for the same few days thousands of times.
def shift(day: date, count: int, calendar: Calendar | None = None) -> date:
    """Return the day that lies `count` business days after the last business day on or before `day`."""
    return np.busday_offset(day, count, roll="backward", busdaycal=calendar or banking_calendar()).item()


def month_start(day: date, months_ahead: int = 0) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months_ahead, 12)
    return date(year, month + 1, 1)


@lru_cache(maxsize=2**12)
def month_end(day: date, months_ahead: int = 0, calendar: Calendar | None = None) -> date:
    """Return the last business day of `day`'s month, or of a month that many ahead."""
    return shift(month_start(day, months_ahead + 1) - timedelta(1), 0, calendar)


def months(first: date, last: date) -> list[date]:
    """Return the first day of every month from `first`'s to `last`'s."""
    count = (last.year - first.year) * 12 + last.month - first.month + 1
    return [month_start(first, ahead) for ahead in range(count)]


def month_ends(first: date, last: date, calendar: Calendar | None = None) -> list[date]:
    """Return every month's last business day within the span."""
    ends = {month_end(month, 0, calendar) for month in months(first, last)}
    return sorted(end for end in ends if first <= end <= last)


def quarter(day: date) -> int:
    return (day.month + 2) // 3


def quarter_name(day: date) -> str:
    return f"{day.year}Q{quarter(day)}"


def is_stale(day: date, today: date) -> bool:
    return shift(day, STALE_AFTER + 1) <= today


def last_month_end(day: date) -> date:
    """Return the newest last business day of a month, on or before `day`."""
    return end if (end := month_end(day)) <= day else month_end(day, -1)


def last_quarter_end(day: date) -> date:
    """Return the newest day, on or before `day`, that is the last business day of a quarter."""
    end = month_end(day, -(day.month % 3))
    return end if end <= day else month_end(end, -3)
