"""Finds, for a cash fund, the others that cost less and are as safe. They need not hold the same portfolio."""

from collections.abc import Collection, Iterable, Iterator
from datetime import date
from typing import NamedTuple

import numpy as np

from fundpick.quant.features.cash import yearly_lead
from fundpick.quant.features.twins import MAX_SAVING, MIN_SAVING
from fundpick.quant.groups import MAX_LEAD_OVER_CDI
from fundpick.quant.market.membership import deviations
from fundpick.quant.market.series import Market
from fundpick.quant.portfolio.terms import Terms

MAX_DEVIATION_RATIO = 1.2
SAFE_DEVIATION = 0.001  # Under this, one fund is as safe as another.


class CashYear(NamedTuple):
    """A cash fund's last year beside the CDI."""

    series: str
    lead: float
    deviation: float
    for_sale: bool


def cash_years(market: Market, day: date, funds: list[str], for_sale: Collection[str]) -> list[CashYear]:
    """Measure those of these comparable funds that filed regularly enough to have a deviation."""
    row, columns = market.row(day), market.columns(funds)
    years = zip(
        funds, yearly_lead(market, row, columns).tolist(), deviations(market, row)[columns].tolist(), strict=True
    )
    return [
        CashYear(fund, lead, deviation, fund in for_sale) for fund, lead, deviation in years if np.isfinite(deviation)
    ]


def cheapest_first(years: Iterable[CashYear]) -> list[CashYear]:
    """Return the funds that may be offered, from the cheapest. Of equally cheap ones, the calmer comes first.

    One that led the CDI by over MAX_LEAD_OVER_CDI is left out, since it takes a risk that has not shown yet.
    """
    offered = (year for year in years if year.for_sale and year.lead <= MAX_LEAD_OVER_CDI)
    return sorted(offered, key=lambda year: (-min(year.lead, 0), year.deviation, year.series))


def cheaper_cash(own: CashYear, candidates: Iterable[CashYear]) -> Iterator[tuple[str, float]]:
    """Yield those of `cheapest_first` that are cheaper and as safe, each with its yearly saving.

    Beside a fund that trailed the CDI by 1%, one that led it by 0.3% saves 1%, since no fee explains a lead. A gap
    that is smaller than the held fund's own deviation may come from a move in interest rates, and not from fees.
    """
    for other in candidates:
        if (saving := (1 + min(other.lead, 0)) / (1 + own.lead) - 1) < max(MIN_SAVING, own.deviation):
            return
        is_as_calm = other.deviation < SAFE_DEVIATION or other.deviation <= MAX_DEVIATION_RATIO * own.deviation
        if is_as_calm and saving <= MAX_SAVING:
            yield other.series, saving


def why_less_liquid(held: Terms, other: Terms) -> str | None:
    """Return why new money in `other` could not be had as soon as the money that is `held`.

    Unknown terms count against a switch: the held fund may pay on the same day, and the other may not.
    """
    if other.days_to_redeem is None:
        return "terms_unknown"
    # The holder may be past the lock-up, so it is no measure of how long they are willing to wait.
    wait = held.days_to_redeem - (held.lockup_days or 0) if held.days_to_redeem else 0
    return "slower_to_redeem" if other.days_to_redeem > wait else None
