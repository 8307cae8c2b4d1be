"""A fund through time, and the benchmarks."""

from datetime import date
from typing import Any

import numpy as np
import polars as pl
from sqlalchemy import Connection

from fundpick.answers.base import Message, span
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
from fundpick.answers.funds.schemas import Indicators
from fundpick.answers.picks.schemas import FundWarning, forecast_fields
from fundpick.answers.queries import Paged, Span
from fundpick.errors import NotFound
from fundpick.quant.features.coverage import supported_indicators
from fundpick.quant.features.indicators import HISTORY, indicators
from fundpick.quant.market import periods
from fundpick.quant.market.calendar import shift
from fundpick.quant.market.cleaning import Note
from fundpick.quant.market.eligibility import FILED_SHARE, quote_conditions
from fundpick.quant.market.facts import EQUITY, FACTS, facts_on
from fundpick.quant.market.risk import drawdowns
from fundpick.quant.market.series import Market
from fundpick.quant.market.warnings import fund_warnings
from fundpick.quant.vocabulary import BENCHMARKS, INDICATORS
from fundpick.settings import Settings
from fundpick.store.facts import read_timeline
from fundpick.store.market import cleaned_quotes, load_market, quoted_span, read_benchmarks
from fundpick.store.predictions import fund_predictions
from fundpick.store.universes import universe_as_of
from fundpick.store.versions import min_shareholders_in_force


def _page(connection: Connection, rows: pl.DataFrame, query: Paged) -> dict[str, Any]:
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
    return Quotes(**_page(connection, rows, query))


def _own_market(connection: Connection, fund_id: str, first: date, last: date | None = None) -> Market:
    """Load one fund from its first quote, or from `first` if that is later, to `last` or else its last quote."""
    read_funds(connection, [fund_id])
    if not (filed := quoted_span(connection, fund_id)):
        raise NotFound.of("fund.no_quota", funds=fund_id)
    start, end = max(first, filed[0]), last or filed[1]
    if end >= start and shift(end, 0) >= start:
        market = load_market(connection, [fund_id], start, end)
        if market.quoted.any():
            return market
    raise NotFound.of("fund.no_quota_by", fund=fund_id, day=end, first=filed[0], last=filed[1])


def fund_indicators(connection: Connection, fund_id: str, query: IndicatorsQuery, settings: Settings) -> FundIndicators:
    newest = universe_as_of(connection, None)
    latest = newest.day if newest else (quoted_span(connection, fund_id) or [date.min])[-1]
    market = _own_market(connection, fund_id, settings.first_day, min(query.as_of or latest, latest))
    day, row = market.last_day, len(market.days) - 1
    values = dict(zip(INDICATORS, indicators(market, np.array([row]))[0, :, 0].tolist(), strict=True))
    supported = supported_indicators(market.quoted[:, 0])
    reasons = _why_ineligible(connection, market, min_shareholders_in_force(connection, settings.min_shareholders))
    return FundIndicators(
        as_of=day,
        last_quote=market.days[market.quoted[:, 0]][-1].item(),
        eligible=not reasons,
        ineligible_because=list(reasons),
        messages=list(reasons.values()),
        warnings=list(map(FundWarning.of_sign, fund_warnings(market, row, {fund_id: None}).get(fund_id, []))),
        indicators=Indicators(**{name: value if name in supported else None for name, value in values.items()}),
    )


def _why_ineligible(connection: Connection, market: Market, min_shareholders: int) -> dict[str, Message]:
    """Return each reason why the market's one fund is not eligible on the last day, by its name."""
    fund_id, day, quoted = market.funds[0], market.last_day, market.quoted[:, 0]
    first, last = np.flatnonzero(quoted)[[0, -1]]
    holders = market.shareholders[last, 0]
    explanations = {
        "no_valid_quota": Message.of("ineligible.no_valid_quota", last=market.days[last].item()),
        "too_few_shareholders": Message.of("ineligible.shareholders_unknown", least=min_shareholders)
        if np.isnan(holders)
        else Message.of("ineligible.too_few_shareholders", shareholders=int(holders), least=min_shareholders),
        "history_too_short": Message.of("ineligible.history_too_short", first=market.days[first].item(), days=HISTORY),
        "too_many_days_missing": Message.of(
            "ineligible.too_many_days_missing", quoted=int(quoted[-HISTORY:].sum()), days=HISTORY, share=FILED_SHARE
        ),
    }
    conditions = quote_conditions(market, len(quoted) - 1, min_shareholders)
    reasons = {name: explanations[name] for name, met in conditions.items() if not met[0]}
    wanted = pl.DataFrame({"fund_id": fund_id, "subclass_id": market.subclass(fund_id, day), "day": day})
    facts = facts_on(read_timeline(connection, [fund_id]), wanted, {"fund_class": FACTS["fund_class"]})
    if facts["fund_class"].item() != EQUITY:
        reasons["not_equity"] = Message.of("ineligible.not_equity", day=day)
    return reasons


def returns(connection: Connection, fund_id: str, query: ReturnsQuery) -> FundReturns:
    record = periods.common_record(_own_market(connection, fund_id, date.min))
    return FundReturns(**_page(connection, periods.by_period(record, query.by).rename({fund_id: "fund"}), query))


def drawdown(connection: Connection, fund_id: str, query: Span) -> Drawdown:
    record = periods.common_record(_own_market(connection, fund_id, date.min), *span(query))
    rows = periods.curves(record).rename({fund_id: "fund"})
    rows = rows.with_columns(drawdown=drawdowns(rows["fund"].to_numpy() + 1))
    return Drawdown(**_page(connection, rows, query), max_drawdown=rows.select(pl.min("drawdown")).item())


def past_predictions(connection: Connection, fund_id: str, query: FundPredictionsQuery) -> PastPredictions:
    read_funds(connection, [fund_id])
    rows = fund_predictions(connection, fund_id, query.key, *span(query))
    page = _page(connection, rows, query)
    return PastPredictions(**page | {"items": list(map(forecast_fields, page["items"]))})


def benchmarks(connection: Connection, query: Span) -> Benchmarks:
    stored = read_benchmarks(connection).filter(pl.col("day").is_between(*span(query)))
    values = (pl.col("value").filter(pl.col("name") == name).first().alias(name) for name in BENCHMARKS)
    rows = stored.group_by(date="day").agg(values).with_columns(pl.col("cdi", "selic") / 100).sort("date")
    return Benchmarks(**_page(connection, rows, query))
