"""Turns what a statement says of a holding into the lots that it may be."""

from dataclasses import replace
from datetime import date, timedelta
from itertools import pairwise
from typing import NamedTuple

from fundpick.quant.market.series import Floats, Market
from fundpick.quant.portfolio.switching import Held
from fundpick.quant.portfolio.tax import COME_COTAS, INCOME_TAX, IOF_DAYS, OLDEST_DAYS, Lot, come_cotas_days
from fundpick.quant.vocabulary import TaxRegime

SAME_PRICE = 0.0005  # Two prices within this share of each other differ only by a statement's rounding.


class Stated(NamedTuple):
    """A holding has a `cost` and a `quota`, or a `value`, or all three."""

    cost: float | None
    bought: date | None
    quota: float | None  # This is the cleaned quota that priced the purchase, if it is known.
    value: float | None
    valued_on: date  # `value` and `tax_paid` are as of this day.
    tax_paid: float | None = None


def possible_lots(stated: Stated, regime: TaxRegime, market: Market, quotas: Floats, day: date) -> list[Held]:
    """Return the holding's lot on a day, or, if the cost or date is unknown, the lots that owe the most and the least.

    `quotas` has the fund's cleaned quota for each of the market's days.
    """
    since = min(stated.valued_on, day)
    lots = [lot.held(regime, market, quotas, since, day) for lot in _lots(stated, regime, market, quotas, since)]
    quota = quotas[market.row(day)]
    if len(lots) > 1:
        lots.sort(key=lambda lot: -lot.gain(regime, lot.units * quota, day).tax_alone)
        lots = [lots[0], lots[-1]]
    return [Held(lot, regime, quota, is_dated=lot.bought == stated.bought) for lot in lots]


def _lots(stated: Stated, regime: TaxRegime, market: Market, quotas: Floats, day: date) -> list[Lot]:
    """Return the lots that fit the statement, as they stood on its day."""
    cost, bought, tax_paid = stated.cost, stated.bought, stated.tax_paid
    units = (stated.value or 0) / quotas[market.row(day)]

    def replayed(bought: date, quota: float) -> Lot:
        """Return the lot that was bought at this quota, and of which come-cotas has left the units that are held."""
        lot = Lot.of(bought, cost or 1, quota).held(regime, market, quotas, bought, day)
        return lot.scaled(units / lot.units) if units else lot

    if bought and stated.quota:
        lot = replayed(bought, stated.quota)
        if not (cost and units) or (tax_paid is None and _is_cost_of_units_left(cost, units * stated.quota, lot.cost)):
            return [lot if tax_paid is None else replace(lot, tax_paid=tax_paid)]
    if not cost:
        new = Lot.of(bought or day, stated.value, quotas[market.row(day)])
        if regime not in COME_COTAS:
            return [replace(new, cost=0), new]
        return [new, *(replayed(market.days[row].item(), quotas[row]) for row in _cheapest_rows(market, quotas, day))]

    # What come-cotas has paid and the quota up to which it has paid each follow from the other, since
    # units * base = cost + taxed gain - tax.
    rate = COME_COTAS.get(regime, 0)
    if tax_paid is None or not rate:
        first = max(bought or day - timedelta(OLDEST_DAYS), market.first_day)
        base = max([cost / units, *(quotas[market.row(priced)] for _, priced in come_cotas_days(first, day))])
        paid = rate * (units * base - cost) / (1 - rate)
    else:
        base, paid = (cost + tax_paid * (1 - rate) / rate) / units, tax_paid
    if bought:
        return [Lot(bought, cost, units, base, paid)]
    young, old = (day - timedelta(age) for age in (IOF_DAYS, OLDEST_DAYS))
    return [Lot(young, cost, units, base, (tax_paid or 0) if rate else 0), Lot(old, cost, units, base, paid)]


def _is_cost_of_units_left(stated: float, of_units_left: float, paid: float) -> bool:
    """Some brokers lower a purchase's cost whenever come-cotas takes units, which would tax that gain twice."""
    return abs(stated - of_units_left) < SAME_PRICE * stated < abs(stated - paid)


def _cheapest_rows(market: Market, quotas: Floats, day: date) -> list[int]:
    """Return the row of the lowest quota within each step of the tax table. A purchase then would owe the most."""
    ages = [IOF_DAYS, *list(INCOME_TAX[TaxRegime.LONG_TERM])[1:]]
    stops = [market.row(day - timedelta(age)) + 1 for age in ages]
    return [start + int(quotas[start:stop].argmin()) for stop, start in pairwise(stops) if start < stop]
