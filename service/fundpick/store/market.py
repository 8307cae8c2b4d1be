"""Loads the stored quotes as a cleaned market."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import polars as pl
import sqlalchemy as sa
from sqlalchemy import Connection

from fundpick.quant.market.alignment import build_market
from fundpick.quant.market.calendar import business_days, month_start
from fundpick.quant.market.cleaning import clean
from fundpick.quant.market.series import Market
from fundpick.store.postgres.frames import driver
from fundpick.store.quotes import AMOUNTS, read_quotes
from fundpick.store.tables.market import quote_months

FUNDS_AT_A_TIME = 100  # bounds memory, and keeps the work in the processor's cache
CLEANING_NEEDS = [name for name in AMOUNTS if name != "portfolio_value"]


def read_benchmarks(connection: Connection) -> pl.DataFrame:
    """name, day and value, in that order. Every market needs them, so they travel as three arrays, not as rows."""
    query = """
        SELECT name, array_agg(day - DATE '1970-01-01' ORDER BY day), array_agg(value ORDER BY day)
        FROM benchmarks GROUP BY name ORDER BY name
    """
    schema = pl.Schema({"name": pl.String, "day": pl.Date, "value": pl.Float64})
    series = [
        pl.DataFrame({"name": name, "day": pl.Series(days, dtype=pl.Int32), "value": values}).cast(schema)
        for name, days, values in driver(connection).execute(query, binary=True)
    ]
    return pl.concat([schema.to_frame(), *series])


def load_market(connection: Connection, funds: Iterable[str], first: date, last: date) -> Market:
    """These funds from `first` to `last`, which must span a business day."""
    ids, series = sorted(set(funds)), read_benchmarks(connection)

    def read(start: int) -> pl.DataFrame:
        batch = ids[start : start + FUNDS_AT_A_TIME]
        return read_quotes(connection, batch, _first_month(connection, batch, first), last, CLEANING_NEEDS)

    with ThreadPoolExecutor(1) as reader:  # Postgres fetches the next batch while this one is cleaned
        filed = reader.map(read, range(0, len(ids), FUNDS_AT_A_TIME))
        return build_market(map(clean, filed), ids, series, business_days(first, last))


def cleaned_quotes(connection: Connection, fund: str) -> pl.DataFrame:
    """Return every row that one fund filed, with the `valid`, `daily_return` and `note` that cleaning gives it."""
    return clean(read_quotes(connection, [fund]))


def _first_month(connection: Connection, funds: list[str], first: date) -> date:
    """Which subclass is followed was settled when the subclasses began, so cleaning has to start before that."""
    start = month_start(first)
    divided = (quote_months.c.subclass_id != "") & (quote_months.c.month <= start) & quote_months.c.fund_id.in_(funds)
    months = connection.scalars(sa.select(quote_months.c.month).where(divided).distinct())
    return min((month_start(month, -1) for month in months), default=start)


def quoted_span(connection: Connection, fund: str) -> tuple[date, date] | None:
    """The first and last day that a fund filed."""
    days = sa.select(sa.func.unnest(quote_months.c.day).label("day")).where(quote_months.c.fund_id == fund).subquery()
    first, last = connection.execute(sa.select(sa.func.min(days.c.day), sa.func.max(days.c.day))).one()
    return (first, last) if first else None
