"""An investor who holds a ranking's picks, reviews them every quarter, waits for redemptions and pays tax."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

import numpy as np
import polars as pl

from fundpick.quant.evaluation.outcomes import average_returns
from fundpick.quant.features.twins import Twins
from fundpick.quant.market.calendar import DAYS_A_YEAR, month_end, month_ends
from fundpick.quant.market.series import Floats, Market
from fundpick.quant.portfolio.backtest import Period, backtest, first_buying_day
from fundpick.quant.portfolio.selection import Ranking, Rules, select
from fundpick.quant.portfolio.terms import Terms
from fundpick.quant.vocabulary import Assumptions

TAX_RATE = 0.15
TERMS = Terms(conversion_days=21, payment_days=23, in_business_days=True)
REVIEW_MONTHS = 3
STARTS = 12  # The result depends on the month in which one starts, so it is averaged over this many.
FEWEST_MONTHS = 24  # With fewer, the last start would run for less than a year.


@dataclass(frozen=True)
class Span:
    """The month-ends over which the followers run, and the average fund that they are compared with."""

    month_ends: list[date]  # The last is the day on which everything is sold.
    average_fund: Floats  # Its value on each of the market's days. Equal weights are restored at each month-end.

    @classmethod
    def of(cls, rows: pl.DataFrame, market: Market) -> Span:
        funds: dict[date, list[str]] = dict(rows.group_by("day", maintain_order=True).agg("fund_id").rows())
        last = min(month_end(max(funds), 1, market.calendar), market.last_day)
        ends, growth = month_ends(min(funds), last, market.calendar), np.ones(len(market.days))
        held = funds[ends[0]]
        for day, following in pairwise(ends):
            held = funds.get(day, held)
            growth[market.row(day) + 1 : market.row(following) + 1] += list(average_returns(market, day, held).values())
        return cls(ends, growth.cumprod())


@dataclass(frozen=True)
class Month:
    """A month-end's rows with their twins."""

    rows: pl.DataFrame
    twins: Twins

    def ranking(self, score: str = "score") -> Ranking:
        return Ranking.of(self.rows.with_columns(score=score), self.twins)


def months_of(rows: pl.DataFrame, market: Market) -> dict[date, Month]:
    months = {}
    for month in rows.partition_by("day"):
        day, funds = month["day"][0], month["fund_id"].to_list()
        months[day] = Month(month, Twins.among(market, day, funds))
    return months


def follow(rankings: dict[date, Ranking], rules: Rules, market: Market, span: Span) -> pl.DataFrame:
    """Return `day`, `after_tax` and `turnover` for each month, as yearly rates averaged over the starting months.

    `after_tax` is the return above the average fund's, when both are sold at the end. The mean of each column is the
    ledger's own figure. Tax cannot be assigned to months, so the variation around that mean, which gives the interval,
    is that of the returns before tax and of the number of funds replaced. The frame is empty for too short a span.
    """
    ends = span.month_ends
    if len(ends) <= FEWEST_MONTHS:
        return pl.DataFrame(schema={"day": pl.Date, "after_tax": pl.Float64, "turnover": pl.Float64})
    rows = np.array([market.row(day) for day in ends])
    totals, monthly = [], np.full((STARTS, len(ends) - 1, 2), np.nan)
    for start in (start for start in range(STARTS) if ends[start] in rankings):
        periods = follower_periods(rankings, rules, ends[start:])
        members = np.ones((rules.count, 1), dtype=bool)
        outcome = backtest(market, periods, members, Assumptions.REALISTIC, defaultdict(lambda: TERMS))
        bought = market.row(first_buying_day(periods, market.calendar) or ends[start])
        gain = span.average_fund[rows[-1]] / span.average_fund[bought] - 1
        growth = np.array([1 + outcome.after_tax[0], 1 + gain - TAX_RATE * max(gain, 0)])
        ours, average = growth ** (DAYS_A_YEAR / (rows[-1] - bought))
        totals.append((ours - average, outcome.turnover[0]))

        lead = np.log(outcome.values[rows[start:] - rows[start], 0] / span.average_fund[rows[start:]])
        replaced = {now.signal: len({*before.funds} - {*now.funds}) for before, now in pairwise(periods)}
        monthly[start, start:, 0] = 12 * np.diff(lead)
        monthly[start, start:, 1] = [12 * replaced.get(day, 0) / rules.count for day in ends[start:-1]]
    variation = np.nanmean(monthly, axis=0)
    after_tax, turnover = (variation - variation.mean(axis=0) + np.mean(totals, axis=0)).T
    return pl.DataFrame({"day": ends[:-1], "after_tax": after_tax, "turnover": turnover})


def follower_periods(rankings: dict[date, Ranking], rules: Rules, ends: list[date]) -> list[Period]:
    """Return the lists that a follower holds from the first month-end. A review without scores changes nothing."""
    periods: list[Period] = []
    held: list[str] = []
    for signal, end in pairwise([*ends[:-1:REVIEW_MONTHS], ends[-1]]):
        if signal in rankings:
            held = select(rankings[signal], rules, held).funds
        periods.append(Period(signal, end, held))
    return periods
