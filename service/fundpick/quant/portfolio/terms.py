"""A fund's dealing terms and tax regime. This is the one place that turns them into days."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import date, timedelta
from typing import Any, Self

from fundpick.quant.market.calendar import Calendar, shift
from fundpick.quant.market.facts import EQUITY
from fundpick.quant.vocabulary import Group, TaxRegime

# A fund that has filed no terms is given these calendar days to conversion, and then these business days to payment.
DEFAULT_DELAYS = {Group.CASH: (0, 0), Group.BONDS: (1, 1), Group.FX: (1, 1)}
SLOW_DEFAULT_DELAYS = (30, 2)

_PENSION_NAME = re.compile(r"\b(prev|previd\w*|fie|pgbl|vgbl)\b")
_EXEMPT_NAME = re.compile(r"\b(incent\w*|infra|infraes\w*)\b")


@dataclass(frozen=True)
class Terms:
    """None means that the fund has not filed the term."""

    conversion_days: int | None = None  # They run from the request to the quota that prices it.
    payment_days: int | None = None  # They run from the request to the cash.
    in_business_days: bool | None = None
    exit_fee: float | None = None
    lockup_days: int | None = None  # A purchase cannot be redeemed for this many calendar days.
    settlement_days: int | None = None  # The cash comes at least this many business days after the conversion.
    purchase_days: int | None = None  # A purchase gets the quota of this many business days later.
    group: str | None = None
    tax_regimes: tuple[TaxRegime, ...] = (TaxRegime.EQUITY,)  # These are the possible ones, the likeliest first.
    tax_regime_assumed: bool = False

    @classmethod
    def of(cls, facts: Mapping[Any, Any]) -> Self:
        """Take the terms from a fund's facts, which have the same names."""
        regimes, assumed = _tax_regimes(facts)
        filed: dict[str, Any] = {term.name: facts.get(term.name) for term in fields(cls)}
        filed |= {"tax_regimes": regimes, "tax_regime_assumed": assumed}
        return cls(**filed)

    @property
    def tax_regime(self) -> TaxRegime:
        return self.tax_regimes[0]

    @property
    def default_delays(self) -> tuple[int, int]:
        return DEFAULT_DELAYS.get(Group(self.group), SLOW_DEFAULT_DELAYS) if self.group else SLOW_DEFAULT_DELAYS

    @property
    def _business(self) -> bool:
        """Days of an unknown kind count as business days, which gives the longer wait."""
        return self.in_business_days is not False

    @property
    def days_to_redeem(self) -> int | None:
        """The calendar days that new money takes to come back, lock-up included. Five business days count as seven."""
        if self.conversion_days is None or self.payment_days is None:
            return None
        days = max(self.conversion_days, self.payment_days)
        return (self.lockup_days or 0) + (math.ceil(days * 7 / 5) if self._business else days)

    def purchase_day(self, ordered: date, calendar: Calendar | None = None) -> date:
        """Return the day whose quota should price a purchase."""
        return shift(on_or_after(ordered, calendar), self.purchase_days or 0, calendar)

    def unlocked(self, bought: date, calendar: Calendar | None = None) -> date:
        """Return the first business day on which a purchase can be redeemed."""
        return on_or_after(bought + timedelta(self.lockup_days or 0), calendar)

    def settlement(self, requested: date, calendar: Calendar | None = None) -> tuple[date, date]:
        """Return the day whose quota prices a redemption, and the day on which it is paid."""

        def after(days: int, business: bool) -> date:
            return shift(requested, days, calendar) if business else on_or_after(requested + timedelta(days), calendar)

        to_conversion, to_payment = self.default_delays
        if self.conversion_days is None:
            converted = after(to_conversion, business=False)
        else:
            converted = after(self.conversion_days, self._business)
        if self.payment_days is None:
            return converted, shift(converted, self.settlement_days or to_payment, calendar)
        settled = shift(converted, self.settlement_days or 0, calendar)
        return converted, max(settled, after(self.payment_days, self._business))


def on_or_after(day: date, calendar: Calendar | None = None) -> date:
    """Return the first business day on or after `day`."""
    return shift(day - timedelta(1), 1, calendar)


def _tax_regimes(facts: Mapping[Any, Any]) -> tuple[tuple[TaxRegime, ...], bool]:
    """Return the regimes that a fund may have, and whether the first is only assumed from its name or by default."""
    name, fund_class, category = ((facts.get(fact) or "").lower() for fact in ("name", "fund_class", "category"))
    is_filed_as_pension = bool(facts.get("pension")) or category.startswith("previd")
    if is_filed_as_pension or _PENSION_NAME.search(name):
        return (TaxRegime.PENSION,), not is_filed_as_pension
    if fund_class == EQUITY:
        return (TaxRegime.EQUITY,), False
    if _EXEMPT_NAME.search(name):
        return (TaxRegime.EXEMPT, TaxRegime.LONG_TERM), True
    if "curto prazo" in fund_class or "curto prazo" in name:
        return (TaxRegime.SHORT_TERM,), "curto prazo" not in fund_class
    if "multimercado" in fund_class:  # About one in five is taxed as equity, and no field of CVM's says which.
        return (TaxRegime.LONG_TERM, TaxRegime.EQUITY), True
    return (TaxRegime.LONG_TERM,), True
