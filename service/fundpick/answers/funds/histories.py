"""A fund through time, and the benchmarks."""

from datetime import date
from typing import Any

import numpy as np
import polars as pl
from sqlalchemy import Connection

from fundpick.answers.base import Message, span
from fundpick.answers.funds.groups import benchmark_of, peers_of, shares_of_cdi, why_not_ranked
from fundpick.answers.funds.history_schemas import (
    Benchmarks,
    Drawdown,
    FiledRow,
    FundIndicators,
    FundReturns,
    PastPredictions,
    Quotes,
)
from fundpick.answers.funds.queries import FundPredictionsQuery, IndicatorsQuery, QuotesQuery, ReturnsQuery
from fundpick.answers.funds.reader import read_funds
from fundpick.answers.funds.schemas import Indicators, SharesOfCdi
from fundpick.answers.picks.schemas import FundWarning, forecast_fields
from fundpick.answers.queries import Paged, Span
from fundpick.errors import NotFound
from fundpick.quant.features.cash import share_of_cdi
from fundpick.quant.features.coverage import supported_indicators
from fundpick.quant.features.indicators import indicators
from fundpick.quant.groups import PeerGroup
from fundpick.quant.market import periods
from fundpick.quant.market.calendar import shift
from fundpick.quant.market.eligibility import FILED_SHARE, quote_conditions
from fundpick.quant.market.membership import deviations
from fundpick.quant.market.notes import Note
from fundpick.quant.market.risk import drawdowns
from fundpick.quant.market.series import Market
from fundpick.quant.market.warnings import fund_warnings
from fundpick.quant.vocabulary import BENCHMARKS, INDICATORS, Group
from fundpick.settings import Settings
from fundpick.store.groups import groups_on
from fundpick.store.market import cleaned_quotes, load_market, quoted_span, read_benchmarks
from fundpick.store.predictions import fund_predictions
from fundpick.store.standings import latest_scored_day
from fundpick.store.versions import min_shareholders_in_force


def _page(rows: pl.DataFrame, query: Paged) -> dict[str, Any]:
    items = rows.slice(query.offset, query.limit).to_dicts()
    return {"total": rows.height, "items": items}


def quotes(connection: Connection, fund_id: str, query: QuotesQuery) -> Quotes:
    read_funds(connection, [fund_id])
    filed = cleaned_quotes(connection, fund_id).filter(pl.col("day").is_between(*span(query)))
    filed = filed.with_columns(
        pl.col("subclass_id", "regime").replace("", None), pl.col("shareholders").cast(pl.Int64, strict=False)
    )
    if query.noted:
        filed = filed.filter(pl.col("note").is_not_null().any().over("day"))
    followed_first = filed.sort(
        "day", ~pl.col("valid"), pl.col("note").is_in([Note.DUPLICATE, Note.OTHER_SUBCLASS]), maintain_order=True
    )
    fields = list(FiledRow.model_fields)
    days = followed_first.group_by(date="day", maintain_order=True)
    rows = days.agg(pl.col(*fields, "valid", "daily_return").first(), other_rows=pl.struct(fields).slice(1))
    return Quotes(**_page(rows, query))


def _own_market(connection: Connection, fund_id: str, first: date, last: date | None = None) -> Market:
    """Load one fund from its first quote, or from `first` if that is later, to `last` or else its last quote."""
    if not (filed := quoted_span(connection, fund_id)):
        raise NotFound.of("fund.no_quota", funds=fund_id)
    start, end = max(first, filed[0]), last or filed[1]
    if end >= start and shift(end, 0) >= start:
        market = load_market(connection, [fund_id], start, end)
        if market.quoted.any():
            return market
    raise NotFound.of("fund.no_quota_by", fund=fund_id, day=end, first=filed[0], last=filed[1])


def _todays_group(connection: Connection, fund_id: str) -> Group | None:
    group = read_funds(connection, [fund_id])[fund_id]["group"]
    return Group(group) if group else None


def fund_indicators(connection: Connection, fund_id: str, query: IndicatorsQuery, settings: Settings) -> FundIndicators:
    todays = _todays_group(connection, fund_id)
    latest = latest_scored_day(connection, todays) or (quoted_span(connection, fund_id) or [date.min])[-1]
    market = _own_market(connection, fund_id, settings.first_day, min(query.as_of or latest, latest))
    day, row = market.last_day, len(market.days) - 1
    group = groups_on(connection, [fund_id], day).get(fund_id)
    benchmark = benchmark_of(group or todays)
    measured, supported = indicators(market, np.array([row]), benchmark), supported_indicators(market.quoted[:, 0])
    values = dict(zip(INDICATORS, measured[0, :, 0].tolist(), strict=True))
    values = {name: value if name in supported else np.nan for name, value in values.items()}
    min_shareholders = min_shareholders_in_force(connection, settings.min_shareholders)
    unranked = why_not_ranked(group)
    reasons = {"not_ranked": unranked} if unranked else _why_ineligible(market, peers_of(group), min_shareholders)
    return FundIndicators(
        as_of=day,
        group=group,
        benchmark=benchmark,
        last_quote=market.days_quoted(fund_id)[-1],
        eligible=not reasons,
        ineligible_because=list(reasons),
        messages=list(reasons.values()),
        warnings=list(map(FundWarning.of_sign, fund_warnings(market, row, {fund_id: None}).get(fund_id, []))),
        indicators=Indicators(**values),
        share_of_cdi=SharesOfCdi(**shares_of_cdi(values, market.cdi)),
        deviation=deviations(market, row)[0],
    )


def _why_ineligible(market: Market, peers: PeerGroup, min_shareholders: int) -> dict[str, Message]:
    """Return each reason why the market's one fund is not eligible on the last day, by its name."""
    quoted, days = market.quoted[:, 0], peers.history_days
    first, last = np.flatnonzero(quoted)[[0, -1]]
    holders = market.shareholders[last, 0]
    explanations = {
        "no_valid_quota": Message.of("ineligible.no_valid_quota", last=market.days[last].item()),
        "too_few_shareholders": Message.of("ineligible.shareholders_unknown", least=min_shareholders)
        if np.isnan(holders)
        else Message.of("ineligible.too_few_shareholders", shareholders=int(holders), least=min_shareholders),
        "history_too_short": Message.of("ineligible.history_too_short", first=market.days[first].item(), days=days),
        "too_many_days_missing": Message.of(
            "ineligible.too_many_days_missing", quoted=int(quoted[-days:].sum()), days=days, share=FILED_SHARE
        ),
    }
    conditions = quote_conditions(market, len(quoted) - 1, min_shareholders, peers)
    return {name: explanations[name] for name, met in conditions.items() if not met[0]}


def _as_fund(rows: pl.DataFrame, fund_id: str) -> pl.DataFrame:
    share = share_of_cdi(rows[fund_id].to_numpy(), rows["cdi"].to_numpy())
    return rows.rename({fund_id: "fund"}).with_columns(share_of_cdi=share)


def returns(connection: Connection, fund_id: str, query: ReturnsQuery) -> FundReturns:
    benchmark = benchmark_of(_todays_group(connection, fund_id))
    record = periods.common_record(_own_market(connection, fund_id, date.min))
    rows = _as_fund(periods.by_period(record, query.by), fund_id)
    return FundReturns(**_page(rows, query), benchmark=benchmark)


def drawdown(connection: Connection, fund_id: str, query: Span) -> Drawdown:
    benchmark = benchmark_of(_todays_group(connection, fund_id))
    record = periods.common_record(_own_market(connection, fund_id, date.min), *span(query))
    rows = _as_fund(periods.curves(record), fund_id)
    rows = rows.with_columns(drawdown=drawdowns(rows["fund"].to_numpy() + 1))
    deepest = rows.select(pl.min("drawdown")).item()
    return Drawdown(**_page(rows, query), max_drawdown=deepest, benchmark=benchmark)


def past_predictions(connection: Connection, fund_id: str, query: FundPredictionsQuery) -> PastPredictions:
    """A fund that has changed group has the predictions of each, for the days on which it was in it."""
    unranked = why_not_ranked(_todays_group(connection, fund_id), query.recipe)
    by_group = (
        fund_predictions(connection, fund_id, query.key_in(group), *span(query)).with_columns(group=pl.lit(group.value))
        for group in Group
        if not why_not_ranked(group, query.recipe)
    )
    page = _page(pl.concat(by_group).sort("as_of"), query)
    return PastPredictions(**page | {"items": list(map(forecast_fields, page["items"]))}, why_not_ranked=unranked)


def benchmarks(connection: Connection, query: Span) -> Benchmarks:
    stored = read_benchmarks(connection).filter(pl.col("day").is_between(*span(query)))
    values = (pl.col("value").filter(pl.col("name") == name).first().alias(name) for name in BENCHMARKS)
    rows = stored.group_by(date="day").agg(values).with_columns(pl.col("cdi", "selic") / 100).sort("date")
    return Benchmarks(**_page(rows, query))
