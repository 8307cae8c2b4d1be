"""A fund through time, and the benchmarks."""

import datetime as dt
from datetime import date
from typing import Any

import numpy as np
import polars as pl
import sqlalchemy as sa
from pydantic import Field
from sqlalchemy import Connection

from fundpick.answers.base import Answer, MarketAnswer, Page, is_simulated, paged, span
from fundpick.answers.funds.queries import FundPredictionsQuery, IndicatorsQuery, QuotesQuery, ReturnsQuery
from fundpick.answers.funds.reader import read_funds
from fundpick.answers.funds.schemas import Indicators
from fundpick.answers.picks.predictions import PROBABILITIES, Forecast
from fundpick.answers.queries import Paged, Span
from fundpick.errors import NotFound
from fundpick.quant.features.indicators import indicators
from fundpick.quant.market import periods
from fundpick.quant.market.calendar import month_end, month_start, shift
from fundpick.quant.market.cleaning import Note
from fundpick.quant.market.eligibility import quote_conditions
from fundpick.quant.market.facts import EQUITY, FACTS, facts_on
from fundpick.quant.market.series import Market
from fundpick.quant.vocabulary import BENCHMARKS, INDICATORS, WINDOWS
from fundpick.settings import Settings
from fundpick.store.facts import read_timeline
from fundpick.store.market import cleaned_quotes, load_market, quoted_span, read_benchmarks
from fundpick.store.predictions import scorings_in_force
from fundpick.store.tables.models import predictions
from fundpick.store.universes import universe_as_of


class FiledRow(Answer):
    subclass_id: str | None
    regime: str | None = Field(description="CVM's legal type for the row, such as `FI` or `CLASSES - FIF`.")
    quota: float | None = Field(description="As filed, in reais.")
    net_assets: float | None = Field(description="In reais, like the next two.")
    subscriptions: float | None
    redemptions: float | None
    shareholders: int | None
    note: Note | None = Field(description="Why the row was set aside, or how it was joined to the one before.")


class Quote(FiledRow):
    date: dt.date
    valid: bool = Field(description="The quota is believed. If not, the fund is worth its last valid one that day.")
    daily_return: float | None = Field(description="Cleaned, as a fraction, since the last valid quota.")
    other_rows: list[FiledRow] = Field(description="Further rows filed for this day, all set aside.")


class Quotes(Page[Quote]):
    pass


class FundIndicators(MarketAnswer):
    as_of: date
    eligible: bool
    ineligible_because: list[str] = Field(
        description="Of `not_equity`, `no_valid_quota`, `too_few_shareholders`, `history_too_short` and "
        "`too_many_days_missing`."
    )
    indicators: Indicators


class Compared(Answer):
    fund: float = Field(description="The fund's return, as a fraction.")
    cdi: float | None = Field(description="Over the same days; null where the series is not stored.")
    ibovespa: float | None = Field(description="Over the same days; null where the series is not stored.")


class PeriodReturn(Compared):
    period: str = Field(examples=["2024-10", "2024"])
    start: date = Field(description="The first day whose return counts.")
    end: date
    partial: bool = Field(description="The fund's quotes cover only part of the period.")


class FundReturns(Page[PeriodReturn]):
    pass


class CurvePoint(Compared):
    date: dt.date
    drawdown: float = Field(description="The fund's fall from its peak within the span; zero or negative.")


class Drawdown(Page[CurvePoint]):
    max_drawdown: float | None = Field(description="The deepest within the span.")


class PastPrediction(Forecast):
    as_of: date
    version: str
    backfilled: bool = Field(description="Computed after the fact.")


class PastPredictions(Page[PastPrediction]):
    pass


class BenchmarkDay(Answer):
    date: dt.date
    ibovespa: float | None = Field(description="The close, in points; null where the exchange was shut.")
    cdi: float | None = Field(description="The day's rate, as a fraction.")
    selic: float | None = Field(description="The day's rate, as a fraction.")


class Benchmarks(Page[BenchmarkDay]):
    pass


def _page(connection: Connection, rows: pl.DataFrame, query: Paged) -> dict[str, Any]:
    items = rows.slice(query.offset, query.limit).to_dicts()
    return {"simulated": is_simulated(connection), "total": rows.height, "items": items}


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
    """From its first quote, or `first` if that is later, to `last` or its last quote."""
    read_funds(connection, [fund_id])
    if filed := quoted_span(connection, fund_id):
        first, last = max(first, filed[0]), last or filed[1]
        if (
            last >= first
            and shift(last, 0) >= first
            and (market := load_market(connection, [fund_id], first, last)).quoted.any()
        ):
            return market
    raise NotFound(f"Fund {fund_id} has no valid quota{f' from {first} to {last}' if filed else ''}.")


def fund_indicators(connection: Connection, fund_id: str, query: IndicatorsQuery, settings: Settings) -> FundIndicators:
    newest = universe_as_of(connection, None)
    latest = newest.day if newest else (quoted_span(connection, fund_id) or [date.min])[-1]
    market = _own_market(connection, fund_id, settings.first_day, min(query.as_of or latest, latest))
    day, row = market.last_day, len(market.days) - 1
    values = dict(zip(INDICATORS, indicators(market, np.array([row]))[0, :, 0].tolist(), strict=True))
    days_lived = row - market.quoted[:, 0].argmax()
    values = {name: value if WINDOWS[name.rpartition("_")[2]] <= days_lived else None for name, value in values.items()}

    failures = [name for name, met in quote_conditions(market, row, settings.min_shareholders).items() if not met[0]]
    wanted = pl.DataFrame({"fund_id": fund_id, "subclass_id": market.subclass(fund_id, day), "day": day})
    facts = facts_on(read_timeline(connection, [fund_id]), wanted, {"fund_class": FACTS["fund_class"]})
    failures += ["not_equity"] * (facts["fund_class"].item() != EQUITY)
    return FundIndicators(
        simulated=is_simulated(connection),
        as_of=day,
        eligible=not failures,
        ineligible_because=failures,
        indicators=Indicators(**values),
    )


def returns(connection: Connection, fund_id: str, query: ReturnsQuery) -> FundReturns:
    record = periods.daily_record(_own_market(connection, fund_id, date.min))
    rows = periods.by_period(record, "%Y-%m" if query.by == "month" else "%Y")

    def partial(start: date, end: date) -> bool:
        first, last = (start, end) if query.by == "month" else (start.replace(month=1), end.replace(month=12))
        return shift(start, -1) >= month_start(first) or end < month_end(last)

    flags = pl.Series([partial(*period) for period in rows.select("start", "end").iter_rows()], dtype=pl.Boolean)
    return FundReturns(**_page(connection, rows.with_columns(partial=flags), query))


def drawdown(connection: Connection, fund_id: str, query: Span) -> Drawdown:
    record = periods.daily_record(_own_market(connection, fund_id, date.min)).filter(
        pl.col("date").is_between(*span(query))
    )
    rows = periods.curves(record)
    return Drawdown(**_page(connection, rows, query), max_drawdown=rows.select(pl.min("drawdown")).item())


def past_predictions(connection: Connection, fund_id: str, query: FundPredictionsQuery) -> PastPredictions:
    read_funds(connection, [fund_id])
    answers = scorings_in_force(query.recipe, query.horizon).subquery()
    select = (
        sa.select(
            answers.c.day.label("as_of"),
            *answers.c["version", "backfilled"],
            *predictions.c["predicted_class", "score", *PROBABILITIES],
        )
        .join_from(answers, predictions, predictions.c.scoring_id == answers.c.id)
        .where(predictions.c.fund_id == fund_id, answers.c.day.between(*span(query)))
    )
    total, rows = paged(connection, select.order_by(answers.c.day), query)
    items = [PastPrediction(**row, probabilities=[row[name] for name in PROBABILITIES]) for row in rows]
    return PastPredictions(simulated=is_simulated(connection), total=total, items=items)


def benchmarks(connection: Connection, query: Span) -> Benchmarks:
    stored = read_benchmarks(connection).filter(pl.col("day").is_between(*span(query)))
    values = (pl.col("value").filter(pl.col("name") == name).first().alias(name) for name in BENCHMARKS)
    rows = stored.group_by(date="day").agg(values).with_columns(pl.col("cdi", "selic") / 100).sort("date")
    return Benchmarks(**_page(connection, rows, query))
