"""The tax that a person pays on funds, lot by lot. Reviews, switches and backtests all work it out here.

An amount is one number, or an array with a number for each portfolio or for each month.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np

from fundpick.quant.market.calendar import Calendar, month_end, shift
from fundpick.quant.market.series import Floats, Market
from fundpick.quant.vocabulary import TaxRegime

type Amount = Any  # numpy's types cannot say that a float gives a float, and an array an array.

# Each rate holds from that number of calendar days after the purchase.
INCOME_TAX = {
    TaxRegime.EQUITY: {0: 0.15},
    TaxRegime.SHORT_TERM: {0: 0.225, 181: 0.2},
    TaxRegime.LONG_TERM: {0: 0.225, 181: 0.2, 361: 0.175, 721: 0.15},
}
COME_COTAS = {TaxRegime.SHORT_TERM: 0.2, TaxRegime.LONG_TERM: 0.15}
IOF_PERCENT = np.array([
    100, 96, 93, 90, 86, 83, 80, 76, 73, 70, 66, 63, 60, 56, 53,
    50, 46, 43, 40, 36, 33, 30, 26, 23, 20, 16, 13, 10, 6, 3, 0,
])  # fmt: skip
IOF_DAYS = len(IOF_PERCENT) - 1
OLDEST_DAYS = max(INCOME_TAX[TaxRegime.LONG_TERM])  # No rate changes after this age.

_RATES_BY_AGE = {
    regime: np.repeat(list(rates.values()), np.diff([*rates, OLDEST_DAYS + 1])) for regime, rates in INCOME_TAX.items()
}


class Gain(NamedTuple):
    """What the redemption of one lot realises."""

    regime: TaxRegime
    rate: Amount
    iof: Amount
    untaxed: Amount  # This is the part of the gain that come-cotas has not paid for. A loss is negative.

    @property
    def tax_alone(self) -> Amount:
        """The income tax, if no loss is set against the gain."""
        return self.rate * np.maximum(self.untaxed, 0)


@dataclass(frozen=True)
class Lot:
    """One purchase of a fund. Its units are counted in the market's cleaned quotas."""

    bought: date  # This is the day whose quota priced it.
    cost: Amount
    units: Amount
    base: Amount  # Come-cotas is due on the quota's rise above this.
    tax_paid: Amount = 0.0

    @classmethod
    def of(cls, bought: date, cost: Amount, quota: Amount) -> Self:
        return cls(bought, cost, cost / quota, quota)

    def scaled(self, factor: Amount) -> Lot:
        return Lot(self.bought, self.cost * factor, self.units * factor, self.base, self.tax_paid * factor)

    def after_come_cotas(self, regime: TaxRegime, quota: Amount) -> Lot:
        """Pay the half-yearly tax in units. With no gain there is no tax, and the base stays."""
        base = np.maximum(quota, self.base)
        tax = COME_COTAS.get(regime, 0) * self.units * (base - self.base)
        return Lot(self.bought, self.cost, self.units - tax / base, base, self.tax_paid + tax)

    def held(self, regime: TaxRegime, market: Market, quotas: Floats, since: date, until: date) -> Lot:
        """Return the lot after each come-cotas that follows `since`. `quotas` has one for each of the market's days."""
        lot = self
        for _, priced in come_cotas_days(since, until, market.calendar) if regime in COME_COTAS else ():
            lot = lot.after_come_cotas(regime, quotas[market.row(priced)])
        return lot

    def gain(self, regime: TaxRegime, proceeds: Amount, day: date, days_later: Amount = 0) -> Gain:
        """Return what is realised by redeeming the lot for `proceeds`, on a day or some calendar days after it."""
        age = np.maximum((day - self.bought).days + days_later, 0)
        gain = proceeds + self.tax_paid - self.cost
        has_iof = regime not in (TaxRegime.EQUITY, TaxRegime.PENSION)
        iof = np.maximum(gain, 0) * IOF_PERCENT.take(age, mode="clip") / 100 if has_iof else 0.0
        if regime not in INCOME_TAX:
            return Gain(regime, 0.0, iof, 0.0)
        rate, gain = _RATES_BY_AGE[regime].take(age, mode="clip"), gain - iof
        return Gain(regime, rate, iof, np.maximum(gain - self.tax_paid / rate, np.minimum(gain, 0)))


@lru_cache(maxsize=2**12)
def come_cotas_days(since: date, until: date, calendar: Calendar | None = None) -> tuple[tuple[date, date], ...]:
    """Return each day of come-cotas after `since` and up to `until`, with the day whose quota it is charged on."""
    ends = (
        month_end(date(year, month, 1), 0, calendar) for year in range(since.year, until.year + 1) for month in (5, 11)
    )
    return tuple((day, shift(day, -1, calendar) if day.year >= 2024 else day) for day in ends if since < day <= until)


def income_tax(
    gains: Sequence[Gain], losses: Mapping[TaxRegime, Amount] | None = None
) -> tuple[list[Amount], dict[TaxRegime, Amount]]:
    """Return the income tax on each of a day's redemptions, and the losses that are left for later days.

    The losers are sold first. A loss is set against the gains of its own regime, in their order.
    """
    left = dict(losses or {})
    for gain in gains:
        left[gain.regime] = left.get(gain.regime, 0) - np.minimum(gain.untaxed, 0)
    taxes = []
    for gain in gains:
        taxable = np.maximum(gain.untaxed, 0)
        offset = np.minimum(taxable, left[gain.regime])
        left[gain.regime] = left[gain.regime] - offset
        taxes.append(gain.rate * (taxable - offset))
    return taxes, left


def all_tax(gains: Sequence[Gain], losses: Mapping[TaxRegime, Amount] | None = None) -> Amount:
    """Return the income tax and the IOF of these redemptions together."""
    return sum(income_tax(gains, losses)[0]) + sum(gain.iof for gain in gains)
