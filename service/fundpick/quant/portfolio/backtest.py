"""Holds a list of funds period by period, in every portfolio that can be drawn from it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import pairwise

import numpy as np

from fundpick.quant.market.calendar import DAYS_A_YEAR, Calendar, month_end, month_ends, shift
from fundpick.quant.market.series import Flags, Floats, Market
from fundpick.quant.portfolio.holdings import quoted_days, silent_funds
from fundpick.quant.portfolio.ledger import Ledger, Redemption, carried, split, without
from fundpick.quant.portfolio.terms import Terms, on_or_after
from fundpick.quant.vocabulary import Assumptions, TaxRegime

PUBLICATION_LAG = 2  # Someone who reads a signal can first buy this many business days later.
MAX_LOT_CELLS = 2**21  # Portfolios are taxed in batches, since each holds a number for every purchase.


@dataclass(frozen=True)
class Period:
    signal: date  # The list is as of this day, on which the period before ends.
    end: date
    funds: list[str]
    scores: list[float] | None = None  # Weights follow these, or else are equal.
    published: date | None = None  # This is the day on which the list came out, if it is known.
    version: str | None = None  # This model version made the list, if one did.
    restore_weights: bool = False  # Trade an unchanged list back to its weights, where it would otherwise drift.
    closed: Collection[str] = ()  # These funds may be kept, but take no new money.
    corrected_after: date | None = None  # A corrected list takes over from the first edition at this day's close.

    @property
    def eve(self) -> date:
        """The day from whose close the period runs."""
        return self.corrected_after or self.signal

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
class BacktestRun:
    values: Floats  # (T + 1, P) They start from 1 on the first signal's day.
    after_tax: Floats  # (P,) The total return is NaN under the paper's assumptions, and with a pension fund.
    turnover: Floats  # (P,) This is the share of the portfolio that rebalancings replace in a year.
    # These are the last portfolio's weights on each period's buying day, and at its end.
    weights: list[tuple[Floats, Floats]]
    redemptions: list[Redemption] = field(default_factory=list)
    replaced: list[float] = field(default_factory=list)  # Each period's trades replaced this share of that portfolio.


def schedule(
    start: date, last_day: date, months_held: int, calendar: Calendar | None = None, offset: int = 0
) -> list[tuple[date, date]]:
    """Return each period's signal and end, from `start`'s month. The first and last periods may be cut short.

    Quarters are the calendar's, or begin `offset` months later.
    """
    ends = [
        end for end in month_ends(start, last_day, calendar) if end.month % months_held == offset and end < last_day
    ]
    return list(pairwise([month_end(start, -1, calendar), *ends, last_day]))


def first_buying_day(periods: list[Period], calendar: Calendar | None = None) -> date | None:
    """Return the day of the first purchase under realistic assumptions. A benchmark must run from its close."""
    return next(filter(None, (period.buying_day(calendar) for period in periods if period.funds)), None)


def until_last_quota(market: Market, periods: list[Period]) -> list[Period]:
    """Cut the periods short if every fund of the last list has stopped, since nothing is known of the days after."""
    last = periods[-1]
    if not last.funds or silent_funds(market, last.funds, last.end) != last.funds:
        return periods
    quoted = filter(None, (quoted_days(market, fund, last.end) for fund in last.funds))
    stop = max((days[1] for days in quoted), default=last.end)
    return [replace(period, end=min(period.end, stop)) for period in periods if period.eve < stop] or periods


def backtest(
    market: Market,
    periods: list[Period],
    members: Flags,
    assumptions: Assumptions,
    terms: Mapping[str, Terms],
    cost: float = 0,
) -> BacktestRun:
    """Hold each period's list. `members` (places, P) says which places each portfolio holds; a list may be short."""
    if assumptions is Assumptions.PAPER:
        return _reset_daily(market, periods, members)
    # Tax withheld is not reinvested, so the result after tax needs a ledger of its own.
    batches = np.array_split(members, 1 + members.size * len(periods) // MAX_LOT_CELLS, axis=1)
    taxed = np.hstack([after_tax(market, periods, batch, terms, [periods[-1].end], cost)[0] for batch in batches])
    return replace(before_tax(market, periods, members, terms, cost), after_tax=taxed - 1)


def after_tax(
    market: Market,
    periods: list[Period],
    members: Flags,
    terms: Mapping[str, Terms],
    days: Sequence[date],
    cost: float = 0,
) -> Floats:
    """Return what selling everything would leave on each of `days`, as (days, P). A pension fund makes it NaN."""
    ledger, values = Ledger(market, members.shape[1], terms, cost, taxed=True), []
    trades = {day: period for period in periods if (day := period.buying_day(market.calendar))}
    for day in sorted({*trades, *days}):
        _settle_until(ledger, shift(day, -1, market.calendar))
        if day in trades:
            _trade(ledger, day, trades[day], members)
        _settle_until(ledger, day)
        if day in days:
            values.append(ledger.after_tax(day))
    taxed = np.array(values)
    for period in periods:
        pensions = [place for place, fund in enumerate(period.funds) if terms[fund].tax_regime is TaxRegime.PENSION]
        taxed[:, members[pensions].any(axis=0)] = np.nan
    return taxed


def _trade(ledger: Ledger, day: date, period: Period, members: Flags) -> list[Redemption]:
    """Trade to the period's list. A fund that has stopped filing leaves it, so that its money moves to the others."""
    members = without(members, period.funds, silent_funds(ledger.market, period.funds, period.signal))
    if period.restore_weights and ledger.holds(period.funds, members):
        return ledger.restore_weights(day, period.stakes)
    return ledger.rebalance(day, period.funds, members, period.stakes, period.closed)


def _reset_daily(market: Market, periods: list[Period], members: Flags) -> BacktestRun:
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
    return BacktestRun(values, replaced * np.nan, replaced * DAYS_A_YEAR / (len(values) - 1), shown)


def before_tax(
    market: Market, periods: list[Period], members: Flags, terms: Mapping[str, Terms], cost: float = 0
) -> BacktestRun:
    """Run the realistic assumptions, under which weights drift between trades."""
    ledger, calendar = Ledger(market, members.shape[1], terms, cost, taxed=False), market.calendar
    row, first = market.row, market.row(periods[0].signal)
    values = np.empty((row(periods[-1].end) - first + 1, members.shape[1]))
    replaced, shown, redemptions = np.zeros((len(periods), members.shape[1])), [], []

    def advance(day: date, last: date) -> None:
        """Value every day from `day`'s close to `last`'s."""
        while (event := ledger.next_event()) <= last:
            ledger.values(row(day), values[row(day) - first : row(event) - first])
            ledger.settle(day := event)
        ledger.values(row(day), values[row(day) - first : row(last) - first + 1])

    def weights(funds: list[str], day: date) -> Floats:
        return carried(ledger.holdings(day)[:, -1] / values[row(day) - first, -1], ledger.funds, funds)

    for period, share in zip(periods, replaced, strict=True):
        bought = period.buying_day(calendar)
        day = bought or period.end
        advance(period.eve, shift(bought, -1, calendar) if bought else day)
        if bought:
            worth = ledger.value(day)
            for request in _trade(ledger, day, period, members):
                share += request.units * ledger.prices([request.fund], day).item() / worth
                redemptions.append(request)
            advance(day, day)
        opening = weights(period.funds, day)
        advance(day, period.end)
        shown.append((opening, weights(period.funds, period.end)))
    turnover = replaced.sum(axis=0) * DAYS_A_YEAR / (len(values) - 1)
    return BacktestRun(values, turnover * np.nan, turnover, shown, redemptions, replaced[:, -1].tolist())


def _settle_until(ledger: Ledger, last: date) -> None:
    while (event := ledger.next_event()) <= last:
        ledger.settle(event)
