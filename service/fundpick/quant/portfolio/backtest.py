"""Holds a list of funds period by period, in every portfolio that can be drawn from it."""

from dataclasses import dataclass, field
from datetime import date
from itertools import pairwise

import numpy as np

from fundpick.quant.market.calendar import DAYS_A_YEAR, month_end, month_ends, shift
from fundpick.quant.market.series import Flags, Floats, Market
from fundpick.quant.portfolio.ledger import Ledger, Redemption, Terms, carried, split
from fundpick.quant.vocabulary import Assumptions

PUBLICATION_LAG = 2  # business days from a signal to the first quota that someone who read it can get
TAX_RATE = 0.15


@dataclass(frozen=True)
class Period:
    signal: date  # the list is as of this day, on which the period before ends
    end: date
    funds: list[str]
    scores: list[float] | None = None  # to weight by; otherwise weights are equal

    @property
    def buying_day(self) -> date:
        """Under realistic assumptions."""
        return shift(self.signal, PUBLICATION_LAG)

    @property
    def traded(self) -> bool:
        """False where the data ends too soon."""
        return self.buying_day <= self.end

    @property
    def stakes(self) -> Floats:
        return np.ones(len(self.funds)) if self.scores is None else np.maximum(self.scores, 0.0)


@dataclass(frozen=True)
class Outcome:
    values: Floats  # (T + 1, P) from 1 on the first signal's day
    after_tax: Floats  # (P,) the total return; NaN under the paper's assumptions, which have no tax
    turnover: Floats  # (P,) the share of the portfolio replaced at rebalancings, a year
    weights: list[tuple[Floats, Floats]]  # by period, the last portfolio's on the buying day and at the end
    redemptions: list[Redemption] = field(default_factory=list)


def schedule(start: date, last_day: date, months_held: int) -> list[tuple[date, date]]:
    """Each period's signal and end, from `start`'s month. Periods follow the calendar, so the outer may be short."""
    ends = [end for end in month_ends(start, last_day) if end.month % months_held == 0 and end < last_day]
    return list(pairwise([month_end(start, -1), *ends, last_day]))


def backtest(
    market: Market,
    periods: list[Period],
    members: Flags,
    assumptions: Assumptions,
    terms: dict[str, Terms],
    cost: float = 0,
) -> Outcome:
    """`members` (places, P) says which places of each period's list a portfolio holds. A list may be short."""
    if assumptions is Assumptions.PAPER:
        return _reset_daily(market, periods, members)
    untaxed, taxed = (Ledger(market, members.shape[1], terms, cost, rate) for rate in (0, TAX_RATE))
    # Tax withheld is not reinvested, so the result after tax needs a ledger of its own.
    for period in (period for period in periods if period.traded):
        _settle_until(taxed, shift(period.buying_day, -1))
        taxed.rebalance(period.buying_day, period.funds, members[: len(period.funds)], period.stakes)
    _settle_until(taxed, periods[-1].end)
    return _drift(untaxed, periods, members, taxed.after_tax(periods[-1].end) - 1)


def _reset_daily(market: Market, periods: list[Period], members: Flags) -> Outcome:
    first = market.row(periods[0].signal)
    values = np.ones((market.row(periods[-1].end) - first + 1, members.shape[1]))
    replaced, shown = np.zeros(members.shape[1]), []
    held: list[str] = []
    before = np.zeros((0, members.shape[1]))
    for period in periods:
        weights = split(members[: len(period.funds)], period.stakes)
        replaced += (before - np.minimum(before, carried(weights, period.funds, held))).sum(axis=0)
        start, stop = market.row(period.signal) + 2, market.row(period.end) + 1  # the first day's return is skipped
        returns = market.returns[start:stop, market.columns(period.funds)]
        growth = values[start - first : stop - first]
        growth += returns @ weights
        held, before = period.funds, weights
        shown.append((weights[:, -1], weights[:, -1]))
    for earlier, later in pairwise(values):  # several times faster than cumprod down the columns
        later *= earlier
    return Outcome(values, replaced * np.nan, replaced * DAYS_A_YEAR / (len(values) - 1), shown)


def _drift(ledger: Ledger, periods: list[Period], members: Flags, after_tax: Floats) -> Outcome:
    row, first = ledger.market.row, ledger.market.row(periods[0].signal)
    values = np.empty((row(periods[-1].end) - first + 1, members.shape[1]))
    replaced, shown, redemptions = np.zeros(members.shape[1]), [], []

    def advance(day: date, last: date) -> None:
        """Values every day from `day`'s close to `last`'s."""
        while (event := ledger.next_event()) <= last:
            ledger.values(row(day), values[row(day) - first : row(event) - first])
            ledger.settle(day := event)
        ledger.values(row(day), values[row(day) - first : row(last) - first + 1])

    def weights(funds: list[str], day: date) -> Floats:
        held = ledger.units[:, -1] * ledger.prices(ledger.funds, day)[:, 0]
        return carried(held / values[row(day) - first, -1], ledger.funds, funds)

    for period in periods:
        day = min(period.buying_day, period.end)
        advance(period.signal, shift(period.buying_day, -1))
        if period.traded:
            worth = ledger.value(day)
            for request in ledger.rebalance(day, period.funds, members[: len(period.funds)], period.stakes):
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
