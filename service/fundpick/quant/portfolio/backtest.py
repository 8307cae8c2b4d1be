"""Holds a list of funds period by period, in every portfolio that can be drawn from it."""

from dataclasses import dataclass, field
from datetime import date
from itertools import pairwise

import numpy as np

from fundpick.quant.market.calendar import DAYS_A_YEAR, Calendar, month_end, month_ends, shift
from fundpick.quant.market.series import Flags, Floats, Market
from fundpick.quant.portfolio.ledger import Ledger, Redemption, Terms, carried, on_or_after, split
from fundpick.quant.vocabulary import Assumptions

PUBLICATION_LAG = 2  # Someone who reads a signal can first buy this many business days later.
TAX_RATE = 0.15


@dataclass(frozen=True)
class Period:
    signal: date  # The list is as of this day, on which the period before ends.
    end: date
    funds: list[str]
    scores: list[float] | None = None  # Weights follow these, or else are equal.
    published: date | None = None  # This is the day on which the list came out, if it is known.
    restore_weights: bool = False  # Trade an unchanged list back to its weights, where it would otherwise drift.

    def buying_day(self, calendar: Calendar | None = None) -> date | None:
        """Return the day on which an investor could first trade on the list, or None if the period ends before it."""
        day = shift(self.signal, PUBLICATION_LAG, calendar)
        if self.published:
            day = max(day, on_or_after(self.published, calendar))
        return day if day <= self.end else None

    @property
    def stakes(self) -> Floats:
        return np.ones(len(self.funds)) if self.scores is None else np.maximum(self.scores, 0.0)


@dataclass(frozen=True)
class Outcome:
    values: Floats  # (T + 1, P) They start from 1 on the first signal's day.
    after_tax: Floats  # (P,) This is the total return. It is NaN under the paper's assumptions, which have no tax.
    turnover: Floats  # (P,) This is the share of the portfolio that rebalancings replace in a year.
    # These are the last portfolio's weights on each period's buying day, and at its end.
    weights: list[tuple[Floats, Floats]]
    redemptions: list[Redemption] = field(default_factory=list)


def schedule(
    start: date, last_day: date, months_held: int, calendar: Calendar | None = None
) -> list[tuple[date, date]]:
    """Return each period's signal and end, from `start`'s month. The first and last periods may be cut short."""
    ends = [end for end in month_ends(start, last_day, calendar) if end.month % months_held == 0 and end < last_day]
    return list(pairwise([month_end(start, -1, calendar), *ends, last_day]))


def first_buying_day(periods: list[Period], calendar: Calendar | None = None) -> date | None:
    """Return the day of the first purchase under realistic assumptions. A benchmark must run from its close."""
    return next(filter(None, (period.buying_day(calendar) for period in periods if period.funds)), None)


def backtest(
    market: Market,
    periods: list[Period],
    members: Flags,
    assumptions: Assumptions,
    terms: dict[str, Terms],
    cost: float = 0,
) -> Outcome:
    """Hold each period's list. `members` (places, P) says which places each portfolio holds; a list may be short."""
    if assumptions is Assumptions.PAPER:
        return _reset_daily(market, periods, members)
    untaxed, taxed = (Ledger(market, members.shape[1], terms, cost, rate) for rate in (0, TAX_RATE))
    # Tax withheld is not reinvested, so the result after tax needs a ledger of its own.
    for period in periods:
        if day := period.buying_day(market.calendar):
            _settle_until(taxed, shift(day, -1, market.calendar))
            _trade(taxed, day, period, members)
    _settle_until(taxed, periods[-1].end)
    return _drift(untaxed, periods, members, taxed.after_tax(periods[-1].end) - 1)


def _trade(ledger: Ledger, day: date, period: Period, members: Flags) -> list[Redemption]:
    if period.restore_weights and period.funds == ledger.funds:
        return ledger.restore_weights(day, period.stakes)
    return ledger.rebalance(day, period.funds, members[: len(period.funds)], period.stakes)


def _reset_daily(market: Market, periods: list[Period], members: Flags) -> Outcome:
    """Run the paper's assumptions: no delays or costs, and weights that return to their targets every day."""
    first = market.row(periods[0].signal)
    values = np.ones((market.row(periods[-1].end) - first + 1, members.shape[1]))
    replaced, shown = np.zeros(members.shape[1]), []
    held: list[str] = []
    before = np.zeros((0, members.shape[1]))
    for period in periods:
        weights = split(members[: len(period.funds)], period.stakes)
        replaced += (before - np.minimum(before, carried(weights, period.funds, held))).sum(axis=0)
        start, stop = market.row(period.signal) + 2, market.row(period.end) + 1  # The first day's return is skipped.
        returns = market.returns[start:stop, market.columns(period.funds)]
        growth = values[start - first : stop - first]
        growth += returns @ weights
        held, before = period.funds, weights
        shown.append((weights[:, -1], weights[:, -1]))
    for earlier, later in pairwise(values):  # This is several times faster than cumprod down the columns.
        later *= earlier
    return Outcome(values, replaced * np.nan, replaced * DAYS_A_YEAR / (len(values) - 1), shown)


def _drift(ledger: Ledger, periods: list[Period], members: Flags, after_tax: Floats) -> Outcome:
    """Run the realistic assumptions, under which weights drift between trades."""
    calendar = ledger.market.calendar
    row, first = ledger.market.row, ledger.market.row(periods[0].signal)
    values = np.empty((row(periods[-1].end) - first + 1, members.shape[1]))
    replaced, shown, redemptions = np.zeros(members.shape[1]), [], []

    def advance(day: date, last: date) -> None:
        """Value every day from `day`'s close to `last`'s."""
        while (event := ledger.next_event()) <= last:
            ledger.values(row(day), values[row(day) - first : row(event) - first])
            ledger.settle(day := event)
        ledger.values(row(day), values[row(day) - first : row(last) - first + 1])

    def weights(funds: list[str], day: date) -> Floats:
        held = ledger.units[:, -1] * ledger.prices(ledger.funds, day)[:, 0]
        return carried(held / values[row(day) - first, -1], ledger.funds, funds)

    for period in periods:
        bought = period.buying_day(calendar)
        day = bought or period.end
        advance(period.signal, shift(bought, -1, calendar) if bought else day)
        if bought:
            worth = ledger.value(day)
            for request in _trade(ledger, day, period, members):
                replaced += request.units * ledger.prices([request.fund], day).item() / worth
                redemptions.append(request)
            advance(day, day)
        opening = weights(period.funds, day)
        advance(day, period.end)
        shown.append((opening, weights(period.funds, period.end)))
    return Outcome(values, after_tax, replaced * DAYS_A_YEAR / (len(values) - 1), shown, redemptions)


def _settle_until(ledger: Ledger, last: date) -> None:
    while (event := ledger.next_event()) <= last:
        ledger.settle(event)
