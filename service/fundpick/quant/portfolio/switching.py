"""Works out what redeeming a fund costs, and whether another fund would earn that back."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from fundpick.quant.market.calendar import DAYS_A_YEAR, business_days
from fundpick.quant.market.series import Floats
from fundpick.quant.portfolio.backtest import TAX_RATE
from fundpick.quant.portfolio.ledger import Terms, tax_withheld

ASSUMED_RETURN = 0.1  # This yearly return prices the tax that is paid early, and the days out of the market.
PAYBACK_MONTHS = 24  # A switch pays only if it is ahead after this many months.
# A model that has not shown skill must promise a net gain of this share of the holding, on top of all costs.
UNPROVEN_MARGIN = 0.02

_YEARS = np.arange(1, PAYBACK_MONTHS + 1) / 12


def cents(reais: float) -> float:
    """Round to the cent, with half a cent going up."""
    return math.floor(round(reais * 100, 4) + 0.5) / 100


@dataclass(frozen=True)
class Lot:
    """One purchase of a fund, in reais."""

    amount: float
    bought: date
    value: float


@dataclass(frozen=True)
class Sale:
    """The redemption of all the purchases of one fund. Each list has an entry for each purchase."""

    lots: Sequence[Lot]
    fees: list[float]
    taxes: list[float]
    paid: list[date]
    days_out: int  # The money earns nothing for these business days, between its last quota and the payment.
    days_to_cash: int  # The last payment comes this many business days after the request, counting any lock-up.

    @classmethod
    def of(cls, lots: Sequence[Lot], terms: Terms, requested: date) -> Sale:
        """A purchase that lost lowers the tax on the others. One in a lock-up is requested when that ends."""
        fees = [cents(lot.value * (terms.exit_fee or 0)) for lot in lots]
        gains = np.array([lot.value - fee - lot.amount for lot, fee in zip(lots, fees, strict=True)])
        taxes, _ = tax_withheld(gains[:, None], np.zeros(1), TAX_RATE)
        settled = [terms.settlement(max(requested, terms.unlocked(lot.bought))) for lot in lots]
        converted, paid = max(settled)
        days_out, days_to_cash = (len(business_days(since, paid)) - 1 for since in (converted, requested))
        return cls(lots, fees, [cents(tax) for tax in taxes[:, 0]], [day for _, day in settled], days_out, days_to_cash)

    @property
    def value(self) -> float:
        return sum(lot.value for lot in self.lots)

    @property
    def cash(self) -> float:
        return cents(self.value - sum(self.fees) - sum(self.taxes))


@dataclass(frozen=True)
class Payback:
    break_even_months: int | None  # From this month on the switch stays ahead. It is None if the switch does not pay.
    net_gain: float  # The switch is ahead by this many reais after PAYBACK_MONTHS, after all tax.


def twin_payback(sale: Sale, yearly_saving: float, exit_fee: float | None = None) -> Payback:
    """Judge a switch to a cheaper twin, which saves the same share every year. `exit_fee` is the twin's own."""
    return _payback(sale, (1 + yearly_saving) ** _years_less(sale.days_to_cash), exit_fee)


def model_payback(sale: Sale, edge: float, years: float, exit_fee: float | None = None) -> Payback:
    """Judge a switch to a fund that is expected to gain `edge` more in its first `years`, and nothing after that."""
    return _payback(sale, 1 + edge * np.minimum(_years_less(sale.days_to_cash) / years, 1), exit_fee)


def edge_left(edge: float, made: date, ends: date, invested: date) -> tuple[float, float]:
    """Return what is left of a forecast's edge on the day that the money is invested, and the years that it lasts."""
    days = max((ends - max(invested, made)).days, 0)
    return edge * days / (ends - made).days, max(days, 1) / 365


def _years_less(days: int) -> Floats:
    """Return the years from the request to the end of each month, without these business days."""
    years: Floats = _YEARS - days / DAYS_A_YEAR
    return np.maximum(years, 0)


def _payback(sale: Sale, advantage: Floats, exit_fee: float | None) -> Payback:
    """Compare staying with switching at the end of each month, as if the investor then sold and paid all tax."""
    basis = sum(lot.amount for lot in sale.lots)
    staying = sale.value * (1 + ASSUMED_RETURN) ** _YEARS
    switching = sale.cash * (1 + ASSUMED_RETURN) ** _years_less(sale.days_out) * advantage
    # Staying would end in the old fund's exit fee, so only a higher one in the new fund is a further cost.
    if exit_fee and sale.value:
        switching *= 1 - max(exit_fee - sum(sale.fees) / sale.value, 0)
    # A loss that the sale realises is set against the new fund's gain.
    ahead = _after_tax(switching, max(sale.cash, basis)) - _after_tax(staying, basis)
    last_behind = int(np.max(np.flatnonzero(ahead < 0.005) + 1, initial=0))
    return Payback(last_behind + 1 if last_behind < PAYBACK_MONTHS else None, cents(ahead[-1]))


def _after_tax(value: Floats, basis: float) -> Floats:
    return value - TAX_RATE * np.maximum(value - basis, 0)
