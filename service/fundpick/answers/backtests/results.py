"""Runs the engine on a strategy's lists, and lays out its answer."""

from dataclasses import dataclass, field, replace
from datetime import date
from functools import lru_cache
from typing import Any

import numpy as np
from sqlalchemy import Connection

from fundpick.answers.backtests.queries import BacktestQuery, CustomBacktestQuery
from fundpick.answers.backtests.schemas import Backtest, OtherQuarters
from fundpick.answers.base import FundName, Message
from fundpick.answers.funds.queries import Filters
from fundpick.answers.funds.reader import read_funds
from fundpick.errors import NotFound
from fundpick.quant.evaluation.measures import measures
from fundpick.quant.groups import PEER_GROUPS
from fundpick.quant.market.calendar import month_end, quarter_name, shift
from fundpick.quant.market.series import Flags, Floats, Market
from fundpick.quant.portfolio.backtest import (
    BacktestRun,
    Period,
    backtest,
    before_tax,
    first_buying_day,
    until_last_quota,
)
from fundpick.quant.portfolio.combinations import combination_name, combinations, equal_weights
from fundpick.quant.portfolio.holdings import silent_funds
from fundpick.quant.portfolio.terms import Terms
from fundpick.quant.vocabulary import DEFAULT_GROUP, Assumptions, Group
from fundpick.store.evidence import read_average_fund

MAX_CURVES = 20
DECIMALS = 8  # Long lists are rounded, since further digits would double the answer's size.
_BENCHMARKS = ("cdi", "ibovespa", "average_fund")


@dataclass(frozen=True)
class Strategy:
    description: str
    periods: list[Period]
    places: int  # A full list has this many funds.
    notes: list[Message] = field(default_factory=list)
    tried: int = 1  # The strategy was chosen from this many.
    group: Group | None = DEFAULT_GROUP  # The average fund is this group's. Funds of several groups have none.
    periods_by_first_month: dict[int, list[Period]] = field(default_factory=dict)  # Quarters from February and March.


def results(connection: Connection, market: Market, strategy: Strategy, query: BacktestQuery) -> Backtest:
    """Run the whole list and its combinations, and compare them with the benchmarks over the days held."""
    periods = strategy.periods
    if query.assumptions is Assumptions.REALISTIC or isinstance(query, CustomBacktestQuery):
        periods = until_last_quota(market, periods)
    facts = read_funds(connection, market.funds)
    terms = {fund: Terms.of(row) for fund, row in facts.items()}
    invested = _invested_from(market, periods, query.assumptions)
    benchmarks = _benchmarks(connection, market, strategy.group, periods, invested)
    lengths = [len(period.funds) for period in periods if period.funds]
    names, members = _portfolios(min(lengths), max(lengths), query.size)
    outcome = backtest(market, periods, members, query.assumptions, terms, query.cost_per_trade)

    # The whole list is the last column, whether or not it is also the only combination.
    count, values = len(names), outcome.values
    trials = np.append(np.full(members.shape[1] - 1, count), 1) * float(strategy.tried)
    cdi = market.cdi[market.row(invested) + 1 : market.row(periods[-1].end) + 1]
    held = np.hstack([values, benchmarks])[-len(cdi) - 1 :]
    held[0] = 1  # The cost of the first purchase counts in the first day's return.
    measured = measures(held, cdi, np.append(trials, np.ones(3)))
    found = {name: column[:-3] for name, column in measured.items()}
    found |= {"after_tax": outcome.after_tax, "turnover": outcome.turnover}
    of_benchmarks = {name: column[-3:] for name, column in measured.items()}
    of_benchmarks |= dict.fromkeys(("after_tax", "turnover", "deflated_sharpe"), np.full(3, np.nan))
    columns = {"all_funds": -1, "best": int(values[-1, :count].argmax()), "worst": int(values[-1, :count].argmin())}

    bounds = np.array([market.row(periods[0].signal), *(market.row(period.end) for period in periods)])
    days, bounds = market.days[bounds[0] : bounds[-1] + 1], bounds - bounds[0]
    earned, standard = (curves[bounds[1:]] / curves[bounds[:-1]] - 1 for curves in (values, benchmarks))
    earned, together = earned[:, :count], earned[:, -1]
    table = {"all_funds": together, "highest": earned.max(axis=1), "lowest": earned.min(axis=1)}
    table |= dict(zip(_BENCHMARKS, standard.T, strict=True))
    described = [
        _period(market, period, weights, query) for period, weights in zip(periods, outcome.weights, strict=True)
    ]
    notes = [*strategy.notes, *_list_notes(strategy, query, count), *_assumption_notes(query, terms, outcome, invested)]
    if stopped := {fund for period in described for fund in period["stopped"]}:
        notes.append(Message.of("backtest.stopped_funds", funds=len(stopped)))
    if periods[-1].end < strategy.periods[-1].end:
        notes.append(Message.of("backtest.ends_early", day=periods[-1].end))
    others = _other_quarters(market, strategy, periods[-1].end, terms, query)
    if others:
        february, march = (each.all_funds for each in others)
        notes.append(
            Message.of("backtest.other_quarters", own=float(values[-1, -1] - 1), february=february, march=march)
        )
    listed = sorted({fund for period in periods for fund in period.funds})
    groups = [strategy.group] if strategy.group else [Group(each.group) for each in terms.values() if each.group]
    answer = {
        "strategy": strategy.description,
        "assumptions": query.assumptions,
        "benchmark": "ibovespa" if any(PEER_GROUPS[group].benchmark == "ibovespa" for group in groups) else "cdi",
        "start": f"{shift(periods[0].signal, 1):%Y-%m}",
        "end": f"{periods[-1].end:%Y-%m}",
        "messages": notes,
        "periods": [
            period
            | _figures(table, at)
            | {"highest_portfolio": names[earned[at].argmax()], "lowest_portfolio": names[earned[at].argmin()]}
            for at, period in enumerate(described)
        ],
        "total": {name: _known(np.prod(1 + column) - 1) for name, column in table.items()}
        | {"after_tax": _known(outcome.after_tax[-1])},
        "sum_of_quarters": {name: _known(column.sum()) for name, column in table.items()},
        "other_quarters": others,
        "portfolio_count": count,
        "trials": count * strategy.tried,
        "best_portfolio": names[columns["best"]],
        "worst_portfolio": names[columns["worst"]],
        "measures": {name: _figures(found, at) for name, at in columns.items()}
        | {name: _figures(of_benchmarks, at) for at, name in enumerate(_BENCHMARKS)},
        "portfolios": {"name": names} | {name: _listed(column[:count]) for name, column in found.items()},
        "curves": {
            "dates": days.tolist(),
            **{name: _listed(values[:, at] - 1) for name, at in columns.items()},
            **{name: _listed(benchmarks[:, at] - 1) for at, name in enumerate(_BENCHMARKS)},
            "portfolios": {name: _listed(values[:, at] - 1) for at, name in enumerate(names) if count <= MAX_CURVES},
        },
        "redemptions": [
            vars(due) | {"proceeds": None if due.proceeds is None else due.proceeds[-1]}
            for due in outcome.redemptions
            if due.units[-1]
        ],
        "fund_names": {fund: facts[fund]["name"] for fund in listed},
        "short_names": {fund: FundName.of(facts[fund]).short_name for fund in listed},
    }
    return Backtest.model_validate(answer)


def _other_quarters(
    market: Market, strategy: Strategy, end: date, terms: dict[str, Terms], query: BacktestQuery
) -> list[OtherQuarters]:
    """Run the whole list over the same days, with quarters that start in each of the other two months."""
    found = []
    for month, periods in strategy.periods_by_first_month.items():
        periods = [replace(period, end=min(period.end, end)) for period in periods if period.eve < end]
        values = before_tax(market, periods, np.ones((strategy.places, 1), bool), terms, query.cost_per_trade).values
        found.append(OtherQuarters(first_month=month, all_funds=values[-1, 0] - 1))
    return found


def _invested_from(market: Market, periods: list[Period], assumptions: Assumptions) -> date:
    """Return the day from whose close the benchmarks and the measures run."""
    if assumptions is Assumptions.PAPER:
        return periods[0].signal
    bought = first_buying_day(periods, market.calendar)
    if bought is None or bought == periods[-1].end:
        raise NotFound.of("backtest.nothing_held", end=periods[-1].end)
    return bought


@lru_cache(64)  # Naming thousands of combinations would otherwise take a tenth of a request's time.
def _portfolios(shortest: int, longest: int, size: int) -> tuple[list[str], Flags]:
    """Return the combinations' names, and their members (places, portfolios) with the whole list last.

    A combination exists only if every list filled all its places. If none does, the whole list stands alone.
    """
    whole = tuple(range(longest))
    drawn = [places for places in combinations(shortest, size) if len(places) == size and places != whole]
    members = np.ascontiguousarray(equal_weights([*drawn, whole], longest).T > 0)
    return [combination_name(each) for each in drawn or [whole]], members


def _benchmarks(
    connection: Connection, market: Market, group: Group | None, periods: list[Period], invested: date
) -> Floats:
    """Return a curve for each of _BENCHMARKS from the first signal. It stays at 1 until the close of `invested`."""
    rows = slice(market.row(invested) + 1, market.row(periods[-1].end) + 1)
    days, average = market.days[rows], read_average_fund(connection, group, invested, periods[-1].end) if group else {}
    returns = np.array([market.cdi[rows], market.ibovespa[rows], [average.get(day, np.nan) for day in days.tolist()]])
    for name, series in zip(("CDI", "Ibovespa"), returns, strict=False):
        if len(missing := days[np.isnan(series)].tolist()):
            raise NotFound.of("backtest.benchmark_gap", benchmark=name, first=missing[0], last=missing[-1])
    waiting = np.ones((rows.start - market.row(periods[0].signal), len(_BENCHMARKS)))
    return np.vstack([waiting, np.cumprod(1 + returns.T, axis=0)])


def _period(market: Market, period: Period, weights: tuple[Floats, Floats], query: BacktestQuery) -> dict[str, Any]:
    months_held, end = query.months_held, period.end
    return {
        "name": f"{end:%Y-%m}" if months_held == 1 else quarter_name(end),
        "signal": period.signal,
        "start": shift(period.eve, 1),
        "bought": None if query.assumptions is Assumptions.PAPER else period.buying_day(market.calendar),
        "end": end,
        "partial": (period.eve, end) != (period.signal, month_end(period.signal, months_held)),
        "funds": period.funds,
        "weights": weights[0].tolist(),
        "end_weights": weights[1].tolist(),
        "stopped": silent_funds(market, period.funds, end),
        "version": period.version,
        "backfilled": period.published is None,
    }


def _list_notes(strategy: Strategy, query: BacktestQuery, portfolio_count: int) -> list[Message]:
    notes = []
    if isinstance(query, Filters) and query.has_shelf:
        notes.append(Message.of("backtest.todays_list"))
    if short := sum(len(period.funds) < strategy.places for period in strategy.periods):
        notes.append(Message.of("backtest.short_lists", places=strategy.places, periods=short))
    if portfolio_count > 1:
        notes.append(Message.of("backtest.hindsight"))
    return notes


def _assumption_notes(
    query: BacktestQuery, terms: dict[str, Terms], outcome: BacktestRun, invested: date
) -> list[Message]:
    if query.assumptions is Assumptions.PAPER:
        return [Message.of("backtest.paper_assumptions"), Message.of("backtest.paper_skips_first_day")]
    notes = [Message.of("backtest.days_held", bought=invested)]
    if outcome.redemptions:
        notes.append(Message.of("backtest.todays_terms"))
    if unknown := {due.fund for due in outcome.redemptions if terms[due.fund].conversion_days is None}:
        notes.append(
            Message.of(
                "backtest.unknown_terms",
                days=max(terms[fund].default_delays[0] for fund in unknown),
                funds=len(unknown),
            )
        )
    if locked := {due.fund for due in outcome.redemptions if due.requested > due.decided}:
        notes.append(Message.of("backtest.locked_funds", funds=len(locked)))
    return notes


def _known(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


def _figures(columns: dict[str, Floats], at: int) -> dict[str, float | None]:
    return {name: _known(column[at]) for name, column in columns.items()}


def _listed(values: Floats) -> list[float | None]:
    listed: list[float | None] = values.round(DECIMALS).tolist()
    for at in np.flatnonzero(np.isnan(values)).tolist():
        listed[at] = None
    return listed
