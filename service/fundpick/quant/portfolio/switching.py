"""Works out what redeeming a fund costs, and whether another fund would earn that back."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fundpick.quant.market.calendar import DAYS_A_YEAR, count_business_days
from fundpick.quant.market.series import Floats
from fundpick.quant.portfolio.tax import (
    COME_COTAS,
    INCOME_TAX,
    IOF_DAYS,
    Amount,
    Gain,
    Lot,
    all_tax,
    come_cotas_days,
    income_tax,
)
from fundpick.quant.portfolio.terms import Terms, on_or_after
from fundpick.quant.vocabulary import TaxRegime

ASSUMED_RETURN = 0.1  # This yearly return prices the tax that is paid early, and the days out of the market.
PAYBACK_MONTHS = 24  # A switch pays only if it is ahead after this many months.
# A model that has not shown skill must promise a net gain of this share of the holding, on top of all costs.
UNPROVEN_MARGIN = 0.02

MIN_WAITING_GAIN = 1  # Nobody is told to wait for fewer reais than this.

_YEARS = np.arange(1, PAYBACK_MONTHS + 1) / 12
_DAYS = (_YEARS * 365).astype(int)

type Growth = Callable[[Amount], Amount]  # It gives what one real has become after some years.


def cents(reais: float) -> float:
    """Round to the cent, with half a cent going up."""
    return math.floor(round(float(reais) * 100, 4) + 0.5) / 100


class Held(NamedTuple):
    """A lot as it stands on the day of a review."""

    lot: Lot
    regime: TaxRegime
    quota: float
    is_dated: bool = True  # Where the day of the purchase is unknown, the lot's own is only one that is possible.

    @property
    def value(self) -> float:
        return cents(self.lot.units * self.quota)

    def unlocked(self, terms: Terms) -> date:
        return terms.unlocked(self.lot.bought) if terms.lockup_days and self.is_dated else date.min

    def fee(self, terms: Terms) -> float:
        return cents(self.value * (terms.exit_fee or 0))

    def gain(self, terms: Terms, day: date, days_later: Amount = 0) -> Gain:
        return self.lot.gain(self.regime, self.value - self.fee(terms), day, days_later)


@dataclass(frozen=True)
class Sale:
    """The redemption of all the holdings of one fund.

    Where a regime, a cost or a date is unsure, there are several `cases`, each with a lot for every holding. The first
    has the likeliest regime and the most tax. A switch must pay in all of them.
    """

    cases: Sequence[Sequence[Held]]
    terms: Terms
    day: date  # The lots are valued and taxed as of this day.
    requested: date

    @cached_property
    def _settled(self) -> list[tuple[date, date]]:
        """A lot in a lock-up is requested when that ends."""
        return [self.terms.settlement(max(self.requested, held.unlocked(self.terms))) for held in self.cases[0]]

    @property
    def paid(self) -> list[date]:
        return [paid for _, paid in self._settled]

    @cached_property
    def days_out(self) -> int:
        """The business days for which the money earns nothing, between its last quota and the payment."""
        return count_business_days(*max(self._settled))

    @cached_property
    def days_to_cash(self) -> int:
        """The business days from the request to the last payment, counting any lock-up."""
        return count_business_days(self.requested, max(self.paid))

    @cached_property
    def value(self) -> float:
        return sum(held.value for held in self.cases[0])

    @property
    def cash(self) -> float:
        return self.proceeds[0][0]

    @cached_property
    def proceeds(self) -> list[tuple[float, dict[TaxRegime, Amount]]]:
        """Each case's cash after fees and tax, and the losses that it leaves to set against later gains."""
        found = []
        for case in self.cases:
            gains = [held.gain(self.terms, self.day) for held in case]
            taxes, losses = income_tax(gains)
            costs = sum(map(cents, [*taxes, *(gain.iof for gain in gains), *(held.fee(self.terms) for held in case)]))
            found.append((cents(sum(held.value for held in case) - costs), losses))
        return found

    @cached_property
    def staying(self) -> list[Floats]:
        """What each case would leave after all tax, if the fund were kept and sold at the end of each month."""
        projected = [[_projected(held, self.requested, _assumed_growth) for held in case] for case in self.cases]
        return [sum(value for value, _ in case) - all_tax([gain for _, gain in case]) for case in projected]


@dataclass(frozen=True)
class Payback:
    break_even_months: int | None  # From this month on the switch stays ahead. It is None if the switch does not pay.
    net_gain: float  # The switch is ahead by this many reais after PAYBACK_MONTHS, after all tax.
    wait_until: date | None = None  # Asking to redeem on this day is better than asking now, since the tax will fall.
    waiting_gain: float | None = None  # It is better by this many reais.


def twin_payback(sale: Sale, yearly_saving: float, new: Terms) -> Payback:
    """Judge a switch to a cheaper fund, which saves the same share every year."""
    return _payback(sale, lambda years: (1 + yearly_saving) ** years, new, is_alike=True)


def model_payback(sale: Sale, edge: float, years: float, new: Terms) -> Payback:
    """Judge a switch to a fund that is expected to gain `edge` more in its first `years`, and nothing after that."""
    return _payback(sale, lambda held: 1 + edge * np.minimum(held / years, 1), new, is_alike=False)


def edge_left(edge: float, made: date, ends: date, invested: date) -> tuple[float, float]:
    """Return what is left of a forecast's edge on the day that the money is invested, and the years that it lasts."""
    days = max((ends - max(invested, made)).days, 0)
    return edge * days / (ends - made).days, max(days, 1) / 365


def _assumed_growth(years: Amount) -> Amount:
    return (1 + ASSUMED_RETURN) ** years


def _projected(held: Held, start: date, growth: Growth) -> tuple[Floats, Gain]:
    """Return a lot's value at the end of each month from `start`, and what selling it then would realise."""
    lot = held.lot
    for day, _ in come_cotas_days(start - timedelta(1), start + timedelta(int(_DAYS[-1]))):
        if held.regime in COME_COTAS and day > lot.bought:
            # A quota of zero is never above the base, so it leaves the earlier months as they were.
            days = (day - start).days
            lot = lot.after_come_cotas(held.regime, (days <= _DAYS) * held.quota * growth(days / 365))
    value = lot.units * held.quota * growth(_YEARS)
    return value, lot.gain(held.regime, value, start, _DAYS)


def _payback(sale: Sale, advantage: Growth, new: Terms, *, is_alike: bool) -> Payback:
    """Compare staying with switching at the end of each month, as if the investor then sold and paid all tax."""
    ahead = np.min(list(_leads(sale, advantage, new, is_alike)), axis=0)
    last_behind = int(np.max(np.flatnonzero(ahead < 0.005) + 1, initial=0))
    day, gain = _best_wait(sale, advantage)
    waiting = (day, cents(gain)) if gain >= MIN_WAITING_GAIN and ahead[-1] + gain > 0 else ()
    return Payback(last_behind + 1 if last_behind < PAYBACK_MONTHS else None, cents(ahead[-1]), *waiting)


def _leads(sale: Sale, advantage: Growth, new: Terms, is_alike: bool) -> Iterator[Floats]:
    """Yield how far switching is ahead in each month, for each case and each regime that the new fund may have."""

    def growth(years: Amount) -> Amount:
        invested, moved = (np.maximum(years - days / DAYS_A_YEAR, 0) for days in (sale.days_out, sale.days_to_cash))
        return _assumed_growth(invested) * advantage(moved)

    # Staying would end in the old fund's exit fee, so only a higher one in the new fund is a further cost.
    further_fee = max((new.exit_fee or 0) - (sale.terms.exit_fee or 0), 0)
    is_taxed_alike = is_alike and new.tax_regimes == sale.terms.tax_regimes  # One portfolio has one regime.
    for case, (cash, losses), staying in zip(sale.cases, sale.proceeds, sale.staying, strict=True):
        lot = Lot(max(sale.paid), cash, cash * (1 - further_fee), 1.0)
        for regime in {held.regime for held in case} if is_taxed_alike else new.tax_regimes:
            value, gain = _projected(Held(lot, regime, 1.0), sale.requested, growth)
            yield value - all_tax([gain], losses) - staying


def _best_wait(sale: Sale, advantage: Growth) -> tuple[date, float]:
    """Return the best day to ask for the redemption, and the tax that it saves less the advantage that it forgoes."""
    lots, converted = [held for held in sale.cases[0] if held.is_dated], sale.terms.settlement(sale.requested)[0]
    falls = {
        age - (converted - held.lot.bought).days
        for held in lots
        if held.regime is not TaxRegime.EQUITY
        for age in (IOF_DAYS, *INCOME_TAX.get(held.regime, ()))
    }
    waits = np.array([0, *sorted(days for days in falls if days > 0)])
    if len(waits) == 1:
        return sale.requested, 0
    tax = all_tax([held.gain(sale.terms, converted, waits) for held in lots])
    gains = tax[0] - tax - sale.cash * (advantage(waits / 365) - 1)
    return on_or_after(sale.requested + timedelta(int(waits[gains.argmax()]))), gains.max()
