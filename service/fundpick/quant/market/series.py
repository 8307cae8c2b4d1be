"""The market as aligned arrays: a row per business day, a column per fund."""

from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fundpick.quant.market.calendar import Calendar, Days, banking_calendar

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Market:
    """Cleaned series. Row t depends only on data dated up to `days[t]`; returns and rates are daily fractions."""

    days: Days  # (T,) consecutive business days
    funds: list[str]  # (F,) ids, ascending
    returns: Floats  # (T, F) zero on a day without a valid quota: the fund is worth its last one
    quoted: Flags  # (T, F) a valid quota was filed that day
    net_assets: Floats  # (T, F) reais; NaN where not filed, as in the next two
    flows: Floats  # (T, F) subscriptions less redemptions
    shareholders: Floats  # (T, F)
    subclasses: dict[str, list[tuple[date, str]]]  # for funds that have them: the subclass followed from each day on
    ibovespa: Floats  # (T,) NaN where unknown, as in the next two
    cdi: Floats  # (T,)
    selic: Floats  # (T,)
    notes: dict[str, int] = field(default_factory=dict)  # how many rows cleaning gave each of its notes
    calendar: Calendar = field(default_factory=banking_calendar)  # says which days are business days

    @cached_property
    def levels(self) -> Floats:
        """(T, F) what one real has grown to: the quota without its dirt. Only ratios between rows mean anything."""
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
        """The row of the last business day on or before `day`; -1 before the first."""
        return int(np.searchsorted(self.days, np.datetime64(day), side="right")) - 1

    def columns(self, funds: list[str]) -> Indices:
        return np.array([self._columns[fund] for fund in funds], dtype=np.intp)

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {fund: column for column, fund in enumerate(self.funds)}

    def subclass(self, fund: str, day: date) -> str:
        """The subclass whose quotes stand for the fund on a day; empty for the class itself."""
        return next((subclass for since, subclass in reversed(self.subclasses.get(fund, [])) if since <= day), "")
