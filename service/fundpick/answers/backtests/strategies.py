"""The three strategies that can be backtested: a recipe's picks, the paper's naive one, and a caller's own funds."""

import math
from collections.abc import Collection
from dataclasses import replace
from datetime import date
from functools import partial
from itertools import groupby

import numpy as np
import polars as pl
from sqlalchemy import Connection

from fundpick.answers.backtests.queries import (
    MAX_MONTHS,
    MAX_PORTFOLIOS,
    BacktestQuery,
    CustomBacktestQuery,
    FixedListQuery,
    NaiveBacktestQuery,
    PicksBacktestQuery,
)
from fundpick.answers.backtests.results import Strategy, results
from fundpick.answers.backtests.schemas import Backtest
from fundpick.answers.base import Message
from fundpick.answers.funds.filters import exclusions
from fundpick.answers.funds.reader import read_funds, refuse_repeats
from fundpick.answers.operations.jobs import why_not_ready
from fundpick.answers.picks.lists import depends_on_todays_terms, rules_for
from fundpick.errors import InvalidInput, NotFound, NotReady
from fundpick.quant.market.buying import Bar
from fundpick.quant.market.calendar import month_end, month_ends, month_start, shift
from fundpick.quant.market.series import Market
from fundpick.quant.portfolio.backtest import Period, schedule
from fundpick.quant.portfolio.following import Listing, follow_lists
from fundpick.quant.portfolio.holdings import silent_funds
from fundpick.quant.recipes.recipe import recipe_of
from fundpick.quant.vocabulary import DEFAULT_GROUP, Assumptions, Group
from fundpick.store.groups import groups_on
from fundpick.store.listings import read_listings
from fundpick.store.lists import Edition, record_editions
from fundpick.store.market import load_market
from fundpick.store.quotes import stored_months
from fundpick.store.standings import latest_scored_day
from fundpick.store.universes import read_universe, universe_as_of, universe_ids
from fundpick.store.versions import live_definition

MONTHS_BEFORE_SIGNAL = 2  # Cleaning needs a quota to go on from.


def picks_backtest(connection: Connection, query: PicksBacktestQuery) -> Backtest:
    """Follow the list of the day before each period. `paper` 1m is the paper's S1, and `paper` 3m its S2."""
    _check(query, query.n)
    what = f"{query.key} picks"
    definition = live_definition(connection, query.key)
    record = record_editions(connection, query.key, definition)
    days = {edition.day for edition in record}
    spans = _spans(query, days, _last_ranked_day(connection, query.group), what)
    listings = _listings(connection, [each for each in record if spans[0][0] <= each.day < spans[-1][1]], query)
    follow = partial(follow_lists, listings, by_score=query.weighting == "score")
    periods, others = follow(spans), {}
    if not any(period.funds for period in periods):
        raise NotFound.of("backtest.no_fund_passes")
    if query.rebalance == "quarterly" and query.assumptions is Assumptions.REALISTIC:
        start, end = month_start(spans[0][0], 1), spans[-1][1]
        others = {1 + offset: follow(schedule(start, end, 3, offset=offset)) for offset in (1, 2)}
    rules, notes = listings[-1].rules, []
    if backfilled := sum(period.published is None for period in periods):
        notes.append(Message.of("backtest.backfilled_lists", backfilled=backfilled, lists=len(periods)))
    if missing := sum(signal not in days for signal, _ in spans):
        notes.append(Message.of("backtest.missing_lists", periods=missing))
    if depends_on_todays_terms(rules, query):
        notes.append(Message.of("backtest.chosen_on_todays_terms"))
    closed = {fund for each in listings for fund, bars in each.ranking.bars.items() if Bar.MAY_BE_CLOSED in bars}
    if closed and not rules.include_closed:
        notes.append(Message.of("backtest.closed_left_out", funds=len(closed)))
    description = f"{query.n} {what} by {rules.criterion}" + (", diversified" if rules.diversify else "")
    description += f", in {query.weighting} weights, rebalanced {query.rebalance}"
    if rules.keep_within:
        description += f", each kept while it ranks within the top {rules.keep_within:.0%}"
    tried = recipe_of(query.key).configurations_tried
    strategy = Strategy(description, periods, query.n, notes, tried, query.group, others)
    return results(connection, _market(connection, strategy), strategy, query)


def _listings(connection: Connection, editions: list[Edition], query: PicksBacktestQuery) -> list[Listing]:
    """Return the lists under the request's own rules and filters."""
    if query.assumptions is Assumptions.PAPER:  # It buys on a period's first day, before any correction.
        editions = [next(own) for _, own in groupby(editions, lambda edition: edition.day)]
    filtered = exclusions(connection, query, [edition.scoring.universe_id for edition in editions])
    return [
        replace(listing, rules=rules_for(edition, query), filtered=filtered[edition.scoring.universe_id])
        for edition, listing in zip(editions, read_listings(connection, editions), strict=True)
    ]


def naive_backtest(connection: Connection, query: NaiveBacktestQuery) -> Backtest:
    """Run the paper's S3: the eligible funds with the best last month before the start, kept throughout."""
    _check(query, query.n)
    universes = universe_ids(connection, DEFAULT_GROUP)
    spans = _spans(query, universes, _last_ranked_day(connection, DEFAULT_GROUP), "eligible funds", quarters=4)
    signal = spans[0][0]
    eligible = read_universe(connection, universes[signal], ["fund_id", "return_1m"])
    funds = eligible.sort(-pl.col("return_1m"), "fund_id", nulls_last=True)["fund_id"].head(query.n).to_list()
    what = f"The {len(funds)} eligible funds with the best 1-month return on {signal}"
    strategy = _fixed_list(what, funds, [], spans, query, Message.of("backtest.backfilled_list"))
    return results(connection, _market(connection, strategy), strategy, query)


def custom_backtest(connection: Connection, query: CustomBacktestQuery) -> Backtest:
    """Hold the caller's own funds. This needs their quotas and the benchmarks, but no model and no eligibility."""
    funds = query.funds
    _check(query, len(funds))
    refuse_repeats(funds)
    if query.weights and len(query.weights) != len(funds):
        raise InvalidInput.of("backtest.weights_mismatch", funds=len(funds), weights=len(query.weights))
    if not (months := stored_months(connection)):
        raise NotReady.of("not_ready.quotes", why=why_not_ready(connection))
    read_funds(connection, funds)
    market = load_market(connection, funds, months[0], month_end(months[-1]))
    quoted = {fund: market.days_quoted(fund) for fund in market.funds}
    if unquoted := [fund for fund in funds if not quoted[fund]]:
        raise NotFound.of("fund.no_quota", funds=", ".join(unquoted))
    benchmarked = market.days[np.isfinite(market.cdi + market.ibovespa)].tolist()
    if not benchmarked:
        raise NotReady.of("not_ready.benchmarks", why=why_not_ready(connection))

    # Each fund must have begun, and not have stopped, by the start.
    youngest, first_to_stop = (
        max(funds, key=lambda fund: quoted[fund][0]),
        min(funds, key=lambda fund: quoted[fund][-1]),
    )
    born, stopped = quoted[youngest][0], quoted[first_to_stop][-1]
    signals = month_ends(max(born, shift(benchmarked[0], -1)), shift(stopped, -1))
    # Nor may it be silent then: bought at an old quota, it would earn a return from before the start.
    signals = [day for day in signals if not silent_funds(market, funds, day)]
    # Where no fund is eligible no day is scored, and these funds' own filings must do.
    last_day = min(benchmarked[-1], latest_scored_day(connection) or max(days[-1] for days in quoted.values()))
    try:
        spans = _spans(query, signals, last_day, "quotas of all these funds")
    except NotFound as error:
        if error.code == "span.reversed":
            raise
        raise NotFound(f"{error} Quotas of {youngest} start on {born}; of {first_to_stop}, end on {stopped}.").told_as(
            "backtest.funds_span", youngest=youngest, born=born, first_to_stop=first_to_stop, stopped=stopped
        ) from None
    what = "1 fund" if len(funds) == 1 else f"{len(funds)} funds"
    strategy = _fixed_list(what, funds, query.weights, spans, query, Message.of("backtest.chosen_by_caller"))
    groups = set(groups_on(connection, funds, spans[0][0]).values())
    return results(connection, market, replace(strategy, group=groups.pop() if len(groups) == 1 else None), query)


def _fixed_list(
    what: str,
    funds: list[str],
    weights: list[float],
    spans: list[tuple[date, date]],
    query: FixedListQuery,
    note: Message,
) -> Strategy:
    """Describe a strategy that keeps the same funds in every period."""
    restored = query.rebalance != "never"
    periods = [Period(*span, funds, weights or None, restore_weights=restored) for span in spans]
    shares = "weights of " + ", ".join(f"{weight / sum(weights):.1%}" for weight in weights)
    trading = f"rebalanced {query.rebalance}" if restored else "never rebalanced"
    if query.assumptions is Assumptions.PAPER:
        trading = "reset daily"
    description = f"{what}, kept throughout, in {shares if weights else 'equal weights'}, {trading}"
    return Strategy(description, periods, len(funds), [note])


def _check(query: BacktestQuery, places: int) -> None:
    if (count := math.comb(places, query.size)) > MAX_PORTFOLIOS:
        raise InvalidInput.of(
            "backtest.too_many_combinations", funds=places, count=count, size=query.size, limit=MAX_PORTFOLIOS
        )
    if query.cost_per_trade and query.assumptions is Assumptions.PAPER:
        raise InvalidInput("cost_per_trade needs assumptions=realistic: the paper's have no costs.").told_as(
            "backtest.paper_has_no_costs"
        )


def _last_ranked_day(connection: Connection, group: Group) -> date:
    if newest := universe_as_of(connection, None, group):
        day: date = newest.day
        return day
    raise NotReady.of("not_ready.funds", why=why_not_ready(connection, group))


def _spans(
    query: BacktestQuery,
    known: Collection[date],
    last_day: date,
    what: str,
    *,
    quarters: int = MAX_MONTHS // 3,
) -> list[tuple[date, date]]:
    """Return each period's signal and end. The first signal must be among the `known` days.

    With no start asked for, it is the earliest that works within that many `quarters`.
    """
    signals = sorted(day for day in known if day == month_end(day) and day < last_day)
    if not signals:
        raise NotFound.of("not_ready.month_end", day=last_day)
    start, end = (date.fromisoformat(f"{month}-01") if month else None for month in (query.start, query.end))
    stop = month_end(end) if end else last_day
    if start and end and start > end:
        raise NotFound.of("span.reversed", start=query.start, end=query.end)
    if start is None:
        earliest = month_start(stop, 3 - 3 * quarters - (stop.month - 1) % 3)
        usable = [day for day in signals if month_end(earliest, -1) <= day < stop]
        start = month_start(usable[0], 1) if usable else month_start(stop)
    spans = schedule(start, min(stop, last_day), query.months_held)
    lacking = [signal for signal, _ in spans[:1] if signal not in signals]
    too_late = max(start, stop) > month_end(last_day)
    if lacking or too_late:
        cause = f"The data ends on {last_day}" if too_late else f"There are no {what} for {lacking[0]}"
        raise NotFound(f"{cause}. A backtest can start {_runs(signals)}, and end by {last_day:%Y-%m}.").told_as(
            "backtest.no_such_span", first=month_start(signals[0], 1), last=last_day
        )
    if stop > month_end(start, MAX_MONTHS - 1):
        raise InvalidInput.of("backtest.too_long", limit=MAX_MONTHS)
    return spans


def _runs(signals: list[date]) -> str:
    """Write the months that follow these month-ends as ranges."""
    firsts = [day for day in signals if month_end(day, -1) not in signals]
    lasts = [day for day in signals if month_end(day, 1) not in signals]
    runs = zip(firsts, lasts, strict=True)
    return " or ".join(f"from {month_start(first, 1):%Y-%m} to {month_start(last, 1):%Y-%m}" for first, last in runs)


def _market(connection: Connection, strategy: Strategy) -> Market:
    periods = strategy.periods
    funds = {
        fund
        for each in (periods, *strategy.periods_by_first_month.values())
        for period in each
        for fund in period.funds
    }
    return load_market(connection, funds, month_start(periods[0].signal, -MONTHS_BEFORE_SIGNAL), periods[-1].end)
