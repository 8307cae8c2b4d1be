"""The market as aligned arrays: a row per business day, a column per fund."""

from bisect import bisect_right
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fundpick.quant.market.calendar import Calendar, Days, banking_calendar
from fundpick.quant.market.notes import NOTED

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Market:
    """The cleaned series of F funds over T days. Row t depends only on data dated up to `days[t]`.

    Returns and rates are daily fractions. Amounts and benchmarks are NaN where they are unknown.
    """

    days: Days  # (T,) These are consecutive business days.
    funds: list[str]  # (F,) The funds' ids are in ascending order.
    returns: Floats  # (T, F) A day without a valid quota returns zero, since the fund is worth its last one.
    quoted: Flags  # (T, F) This is true where a valid quota was filed.
    net_assets: Floats  # (T, F) These are in reais.
    subscriptions: Floats  # (T, F) These are in reais.
    shareholders: Floats  # (T, F)
    subclasses: dict[str, list[tuple[date, str]]]  # For a fund with subclasses, this says which is followed from when.
    ibovespa: Floats  # (T,)
    cdi: Floats  # (T,)
    selic: Floats  # (T,)
    calendar: Calendar = field(default_factory=banking_calendar)  # This says which days are business days.
    doubted: Flags | None = None  # (T, F) This is true where a quota was filed, but its move was not believed.
    noted: pl.DataFrame = field(default_factory=NOTED.to_frame)  # Cleaning gave these rows a note.

    @property
    def note_counts(self) -> dict[str, int]:
        return dict(self.noted["note"].value_counts().sort("note").iter_rows())

    @cached_property
    def levels(self) -> Floats:
        """Return the (T, F) cleaned quotas, as the growth of one real. Only ratios between rows mean anything."""
        return np.cumprod(1 + self.returns, axis=0, dtype=np.float64)

    @property
    def first_day(self) -> date:
        first: date = self.days[0].item()
        return first

    @property
    def last_day(self) -> date:
        last: date = self.days[-1].item()
        return last

    def row(self, day: date) -> int:
        """Return the row of the last business day on or before `day`, or -1 if there is none."""
        return bisect_right(self._dates, day) - 1

    @cached_property
    def _dates(self) -> list[date]:
        dates: list[date] = self.days.tolist()
        return dates

    def columns(self, funds: list[str]) -> Indices:
        return np.array([self._columns[fund] for fund in funds], dtype=np.intp)

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {fund: column for column, fund in enumerate(self.funds)}

    def days_quoted(self, fund: str) -> list[date]:
        days: list[date] = self.days[self.quoted[:, self._columns[fund]]].tolist()
        return days

    def subclass(self, fund: str, day: date) -> str:
        """Return the subclass whose quotes stand for the fund on a day. It is empty for the class itself."""
        return next((subclass for since, subclass in reversed(self.subclasses.get(fund, [])) if since <= day), "")
