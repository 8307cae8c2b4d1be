"""The follower, who trades on every monthly list from the first, on the funds' own terms. The verdict judges them."""

from collections.abc import Mapping, Sequence
from datetime import date
from statistics import mode
from typing import NamedTuple

import numpy as np

from fundpick.quant.market.calendar import month_end, month_ends
from fundpick.quant.market.series import Market
from fundpick.quant.portfolio.backtest import after_tax, before_tax, first_buying_day, schedule, until_last_quota
from fundpick.quant.portfolio.following import Listing, follow_lists
from fundpick.quant.portfolio.tax import Amount, Lot, all_tax
from fundpick.quant.portfolio.terms import Terms


class FollowedMonth(NamedTuple):
    """A month's returns. Those after tax are changes in what selling everything would leave."""

    day: date  # This is the month's last business day.
    picks_return: float
    average_return: float
    picks_after_tax: float
    average_after_tax: float
    replaced: float  # The month's list replaced this share of the portfolio.


def follow(
    market: Market, listings: Sequence[Listing], terms: Mapping[str, Terms], average: Mapping[date, float]
) -> list[FollowedMonth]:
    """Return each whole month from the first purchase on, beside the average fund, whose daily returns are given."""
    calendar, first = market.calendar, listings[0].day
    ends = month_ends(first, min(market.last_day, max(average, default=first)), calendar)
    if len(ends) < 2:
        return []
    spans = schedule(month_end(first, 1, calendar), ends[-1], 1, calendar)
    periods = until_last_quota(market, follow_lists(listings, spans, calendar))
    bought = first_buying_day(periods, calendar)
    if not bought or not (ends := [end for end in ends if bought < end <= periods[-1].end]):
        return []
    rows, members = [market.row(end) for end in ends], np.ones((listings[0].rules.count, 1), dtype=bool)
    outcome = before_tax(market, periods, members, terms)
    values = np.pad(outcome.values[:, 0], (market.row(first), 0))

    # The average fund is bought on the same day, is never traded, and is taxed like most of the picks.
    levels = np.cumprod([1 + average.get(day, 0) for day in market.days.tolist()])
    regime = mode(terms[fund].tax_regime for period in periods for fund in period.funds)
    lot = Lot.of(bought, 1, levels[market.row(bought)])

    def average_sold(day: date) -> Amount:
        held = lot.held(regime, market, levels, bought, day)
        return (value := held.units * levels[market.row(day)]) - all_tax([held.gain(regime, value, day)])

    taxed = after_tax(market, periods, members, terms, ends)[:, 0]
    curves = np.column_stack([values[rows], lot.units * levels[rows], taxed, [average_sold(end) for end in ends]])
    returns = curves / np.vstack([np.ones(4), curves[:-1]]) - 1
    replaced = dict.fromkeys(ends, 0.0)
    for period, share in zip(periods, outcome.replaced, strict=True):
        if (end := month_end(period.end, 0, calendar)) in replaced:
            replaced[end] += share
    months = zip(ends, returns.tolist(), strict=True)
    return [FollowedMonth._make([end, *month, replaced[end]]) for end, month in months if end in average]
