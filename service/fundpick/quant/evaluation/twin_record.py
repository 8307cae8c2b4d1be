"""Judges cheaper twins by the year that followed the day on which they were found."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass
from datetime import date

import numpy as np
import polars as pl

from fundpick.quant.features.twins import YEAR, cheaper_pairs, comparable_funds
from fundpick.quant.groups import DEFAULT_PEERS, PeerGroup
from fundpick.quant.market.calendar import month_end, month_ends
from fundpick.quant.market.series import Market


@dataclass(frozen=True)
class Tally:
    """Sums over cases. A case is one fund on one month-end, with the first cheaper twin that was offered for it."""

    cases: int
    wins: int  # In these cases the twin returned more than the fund.
    cut_short: int  # In these cases one of the two stopped, and they are judged up to their last common day.
    years: float  # This is the time for which the cases were followed.
    promised: float  # This is the gap in log returns that the savings promised for that time.
    delivered: float

    @classmethod
    def total(cls, tallies: Iterable[Tally]) -> Tally:
        return cls(*map(sum, zip((0,) * 6, *map(astuple, tallies), strict=True)))


def judge_twins(market: Market, day: date, pairs: pl.DataFrame) -> Tally:
    """Follow each fund's first twin among a day's PAIRS to the month-end a year later, which the market must reach."""
    first = pairs.unique("fund", keep="first", maintain_order=True)
    start, stop = market.row(day), market.row(month_end(day, 12, market.calendar)) + 1
    own, twin = (market.columns(first[name].to_list()) for name in ("fund", "twin"))
    both = market.quoted[start:stop, own] & market.quoted[start:stop, twin]
    gaps = np.cumsum(np.log1p(market.returns[start:stop, twin]) - np.log1p(market.returns[start:stop, own]), axis=0)
    cases = np.flatnonzero(both.sum(axis=0) > 1)
    since, until = both.argmax(axis=0)[cases], len(both) - 1 - both[::-1].argmax(axis=0)[cases]
    delivered, years = gaps[until, cases] - gaps[since, cases], (until - since) / YEAR
    promised = np.log1p(first["yearly_saving"].gather(cases).to_numpy())
    return Tally(
        cases=len(cases),
        wins=int((delivered > 0).sum()),
        cut_short=int((until < len(both) - 21).sum()),
        years=float(years.sum()),
        promised=float(promised @ years),
        delivered=float(delivered.sum()),
    )


def walk_forward(
    market: Market, first: date = date.min, last: date = date.max, group: PeerGroup = DEFAULT_PEERS
) -> dict[date, Tally]:
    """Find and judge the twins of every month-end that has a year after it. Any fund may be a twin."""
    tallies = {}
    for day in month_ends(max(first, market.first_day), min(last, market.last_day), market.calendar):
        if month_end(day, 12, market.calendar) <= market.last_day:
            funds = comparable_funds(market, day, market.funds, group)
            tallies[day] = judge_twins(market, day, cheaper_pairs(market, day, funds, funds))
    return tallies
