"""Loads the stored quotes as a cleaned market."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from functools import partial

import polars as pl
import sqlalchemy as sa
from sqlalchemy import Connection

from fundpick.quant.market.alignment import build_market
from fundpick.quant.market.calendar import business_days, month_start
from fundpick.quant.market.cleaning import clean, unsettled_funds
from fundpick.quant.market.scales import with_min_scales
from fundpick.quant.market.series import Market
from fundpick.store.facts import read_timeline
from fundpick.store.postgres.arrays import as_binary, day_elements, elements
from fundpick.store.postgres.frames import driver
from fundpick.store.quotes import AMOUNTS, read_quotes
from fundpick.store.tables.market import quote_months

FUNDS_AT_A_TIME = 100  # This bounds memory, and keeps the work in the processor's cache.
LEAD_MONTHS = 5  # These months hold enough rows to settle a fund that files every day.
CLEANING_NEEDS = [name for name in AMOUNTS if name != "portfolio_value"]
_BENCHMARKS = pl.Schema({"name": pl.String, "day": pl.Date, "value": pl.Float64})


def read_benchmarks(connection: Connection) -> pl.DataFrame:
    """Return rows of name, day and value, sorted so. Every market needs them, so they travel as arrays."""
    days, values = as_binary("array_agg(day)"), as_binary("array_agg(value)")
    rows = driver(connection).execute(f"SELECT name, {days}, {values} FROM benchmarks GROUP BY name", binary=True)
    series = (
        pl.DataFrame({"name": name, "day": day_elements([days]), "value": elements([values], "f8")}).sort("day")
        for name, days, values in sorted(rows)
    )
    return pl.concat([_BENCHMARKS.to_frame(), *series], rechunk=True)


def load_market(connection: Connection, funds: Iterable[str], first: date, last: date) -> Market:
    """Return these funds from `first` to `last`, which must span a business day.

    A day's return is the one that cleaning gives it on the fund's whole history, whatever `first` is.
    """
    ids, series = sorted(set(funds)), read_benchmarks(connection)
    cleaned = _cleaned_batches(connection, ids, first, last, _ibovespa(series))
    return build_market(cleaned, ids, series, business_days(first, last))


def cleaned_quotes(connection: Connection, fund: str) -> pl.DataFrame:
    """Return every row that one fund filed, with the `valid`, `daily_return` and `note` that cleaning gives it."""
    filed = with_min_scales(read_quotes(connection, [fund]), read_classes(connection, [fund]))
    return clean(filed, _ibovespa(read_benchmarks(connection)))


def read_classes(connection: Connection, funds: list[str]) -> pl.DataFrame:
    """Return the TIMELINE of these funds' classes, which set the scale that they are cleaned at."""
    return read_timeline(connection, funds, ["fund_class"])


def _ibovespa(benchmarks: pl.DataFrame) -> pl.DataFrame:
    return benchmarks.filter(name="ibovespa")


def _cleaned_batches(
    connection: Connection, funds: list[str], first: date, last: date, index: pl.DataFrame
) -> Iterator[pl.DataFrame]:
    """Clean from a few months before `first`, or from a fund's first row where those months do not settle it."""
    classes = read_classes(connection, funds)

    def cleaned(ids: list[str], since: date) -> Iterator[pl.DataFrame]:
        batches = [ids[start : start + FUNDS_AT_A_TIME] for start in range(0, len(ids), FUNDS_AT_A_TIME)]
        with ThreadPoolExecutor(1) as reader:  # Postgres fetches the next batch while this one is cleaned.
            read = partial(read_quotes, connection, first_month=since, last_month=last, amounts=CLEANING_NEEDS)
            for filed in reader.map(read, batches, buffersize=2):
                yield clean(with_min_scales(filed, classes), index)

    lead = month_start(first, -LEAD_MONTHS)
    older, divided = _funds_with_a_past(connection, funds, lead, first)
    whole = set(divided)  # Which subclass is followed was decided when the subclasses began.
    for part in cleaned([fund for fund in funds if fund not in divided], lead):
        unsettled = older.intersection(unsettled_funds(part, first)) if older else set()
        whole |= unsettled
        yield part.filter(~pl.col("fund_id").is_in(unsettled)) if unsettled else part
    yield from cleaned(sorted(whole), date.min)


def _funds_with_a_past(connection: Connection, funds: list[str], lead: date, first: date) -> tuple[set[str], set[str]]:
    """Return the funds that filed before the month `lead`, and those of them that had a subclass by `first`."""
    query = """
        SELECT fund_id, bool_or(subclass_id <> '') FROM quote_months WHERE fund_id = ANY(%s) AND month <= %s
        GROUP BY fund_id HAVING min(month) < %s
    """
    found = dict(driver(connection).execute(query, [funds, first, lead], prepare=False).fetchall())
    return set(found), {fund for fund, divided in found.items() if divided}


def quoted_span(connection: Connection, fund: str) -> tuple[date, date] | None:
    """Return the first and the last day on which a fund filed."""
    days = sa.select(sa.func.unnest(quote_months.c.day).label("day")).where(quote_months.c.fund_id == fund).subquery()
    first, last = connection.execute(sa.select(sa.func.min(days.c.day), sa.func.max(days.c.day))).one()
    return (first, last) if first else None
