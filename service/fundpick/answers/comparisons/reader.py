"""Compares funds on the days on which all of them have a valid quota."""

from collections.abc import Collection
from datetime import date

import numpy as np
import polars as pl
from sqlalchemy import Connection

from fundpick.answers.base import FundName, Message
from fundpick.answers.comparisons.queries import ComparisonQuery
from fundpick.answers.comparisons.schemas import Comparison, RankingDay
from fundpick.answers.funds.groups import benchmark_of, why_not_ranked
from fundpick.answers.funds.reader import read_funds, refuse_repeats
from fundpick.errors import NotFound
from fundpick.quant.evaluation.measures import correlations, measures
from fundpick.quant.features.cash import share_of_cdi
from fundpick.quant.market import periods
from fundpick.quant.market.calendar import DAYS_A_YEAR, business_days
from fundpick.quant.market.series import Market
from fundpick.quant.vocabulary import Group
from fundpick.store.groups import groups_on
from fundpick.store.market import load_market, quoted_span
from fundpick.store.predictions import scoring_as_of
from fundpick.store.rankings import daily_ranking
from fundpick.store.standings import latest_scored_day

_DECIMALS = 8  # Curves are rounded, since further digits would double the answer's size.
_BENCHMARKS = ["cdi", "ibovespa"]


def comparison(connection: Connection, query: ComparisonQuery) -> Comparison:
    funds = query.funds
    refuse_repeats(funds)
    facts = read_funds(connection, funds)
    latest = min(latest_scored_day(connection, group) or date.max for group in {facts[fund]["group"] for fund in funds})
    first, last = query.start or date.min, query.end or latest
    if query.end and first > last:
        raise NotFound.of("span.reversed", start=str(first), end=str(last))
    market = _market(connection, funds)
    record = periods.common_record(market, first, last)
    names = {fund: FundName.of({**facts[fund], "subclass_id": market.subclass(fund, last)}) for fund in funds}
    if record.height < 2:
        raise _no_common_days(market, names)
    curves, days = periods.curves(record), record["date"].to_list()
    figures = _performance(record, curves)
    then = groups_on(connection, funds, days[-1])
    groups = {fund: then.get(fund, names[fund].group) for fund in funds}
    rankings = _rankings(connection, query, groups.values())
    ranks = {
        fund: {"rank": places[fund], "ranking": day} for day, places in rankings for fund in funds if fund in places
    }
    for fund in funds:
        share = share_of_cdi(curves[fund][-1], curves["cdi"][-1])
        figures[fund] |= {"share_of_cdi": float(share)}
    unranked = {
        fund: {"rank": None, "ranking": None, "why_not_ranked": why_not_ranked(group, query.recipe)}
        for fund, group in groups.items()
    }
    answer = {
        "start": days[0],
        "end": days[-1],
        "funds": [
            figures[fund] | {"fund": names[fund], "terms": facts[fund]} | unranked[fund] | ranks.get(fund, {})
            for fund in funds
        ],
        **{name: figures[name] for name in _BENCHMARKS},
        "benchmark": "ibovespa" if "ibovespa" in map(benchmark_of, groups.values()) else "cdi",
        "ranking": rankings[0][0] if rankings else None,
        "correlations": correlations(record[funds].to_numpy()[1:]).tolist(),
        "periods": periods.by_period(record, query.by).with_columns(funds=pl.struct(funds)).to_dicts(),
        "curves": {
            "dates": days,
            "funds": {fund: curves[fund].round(_DECIMALS).to_list() for fund in funds},
            **{name: curves[name].round(_DECIMALS).to_list() for name in _BENCHMARKS},
        },
        "messages": _limits(market, names, first, last, days),
    }
    return Comparison.model_validate(answer)


def _market(connection: Connection, funds: list[str]) -> Market:
    """Load the funds' whole histories, so that each is cleaned exactly as on its own page."""
    spans = {fund: quoted_span(connection, fund) for fund in funds}
    ends = [day for span in spans.values() for day in span or ()]
    unquoted = [fund for fund in funds if not spans[fund]]
    if not unquoted and len(business_days(min(ends), max(ends))):
        market = load_market(connection, funds, min(ends), max(ends))
        if not (unquoted := [fund for fund, days in zip(market.funds, market.quoted.T, strict=True) if not days.any()]):
            return market
    raise NotFound.of("fund.no_quota", funds=", ".join(unquoted or funds))


def _no_common_days(market: Market, names: dict[str, FundName]) -> NotFound:
    born, youngest = max((market.days_quoted(fund)[0], name.short_name) for fund, name in names.items())
    stopped, first_to_stop = min((market.days_quoted(fund)[-1], name.short_name) for fund, name in names.items())
    return NotFound.of("comparison.no_common_days", youngest=youngest, first=born, stopped=first_to_stop, last=stopped)


def _limits(market: Market, names: dict[str, FundName], first: date, last: date, days: list[date]) -> list[Message]:
    """Say which funds cut the span short, and how many days inside it were left out."""
    asked = market.days[(market.days >= np.datetime64(first)) & (market.days <= np.datetime64(last))].tolist()
    messages = []
    for fund, name in names.items():
        quoted = market.days_quoted(fund)
        if quoted[0] > asked[0] and quoted[0] == days[0]:
            messages.append(Message.of("comparison.starts_late", fund=name.short_name, first=quoted[0]))
        if quoted[-1] < asked[-1] and quoted[-1] == days[-1]:
            messages.append(Message.of("comparison.ends_early", fund=name.short_name, last=quoted[-1]))
    if skipped := len(business_days(days[0], days[-1])) - len(days):
        messages.append(Message.of("comparison.days_left_out", days=skipped))
    return messages


def _performance(record: pl.DataFrame, curves: pl.DataFrame) -> dict[str, dict[str, float | None]]:
    """Return the measures of each fund and benchmark, by its column's name."""
    values = curves.drop("date") + 1
    span = len(business_days(record["date"][0], record["date"][-1])) - 1
    steps_a_year = DAYS_A_YEAR * (record.height - 1) / span
    measured = measures(values.to_numpy(), record["cdi"].to_numpy()[1:], np.ones(values.width), steps_a_year)
    if span < DAYS_A_YEAR:
        measured["annual_return"] *= np.nan
    figures = dict(zip(values.columns, pl.DataFrame(measured, nan_to_null=True).to_dicts(), strict=True))
    figures["cdi"]["sharpe"] = None  # The CDI has no return above itself.
    return figures


def _rankings(
    connection: Connection, query: ComparisonQuery, groups: Collection[Group | None]
) -> list[tuple[RankingDay, dict[str, int]]]:
    """Return the newest ranking of each of these groups that has one, with every fund's place in it."""
    found = []
    for group in Group:
        if group in groups and (scoring := scoring_as_of(connection, query.key_in(group), query.end)):
            ranks = daily_ranking(connection, scoring).ranks
            source = {"as_of": scoring.day, "version": scoring.version, "backfilled": scoring.backfilled}
            found.append((RankingDay(group=group, eligible_funds=len(ranks), **source), ranks))
    return found
