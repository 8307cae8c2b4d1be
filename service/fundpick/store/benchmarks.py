"""Stores the benchmarks' daily values."""

from datetime import date

import polars as pl
import sqlalchemy as sa
from sqlalchemy import Connection

from fundpick.store.postgres.frames import driver, read_frame
from fundpick.store.tables.market import benchmarks


def write_benchmarks(connection: Connection, values: pl.DataFrame) -> int:
    """Add or correct rows of name, day and value, and count those that were new or different."""
    upsert = """
        INSERT INTO benchmarks SELECT * FROM json_populate_recordset(NULL::benchmarks, %s) EXCEPT TABLE benchmarks
        ON CONFLICT (name, day) DO UPDATE SET value = excluded.value
    """
    return driver(connection).execute(upsert, [values.write_json()]).rowcount


def stored_values(connection: Connection, name: str) -> pl.DataFrame:
    return read_frame(connection, sa.select(benchmarks).where(benchmarks.c.name == name).order_by(benchmarks.c.day))


def stored_days(connection: Connection, name: str, first: date) -> list[date]:
    own = sa.select(benchmarks.c.day).where(benchmarks.c.name == name, benchmarks.c.day >= first)
    return list(connection.scalars(own.order_by(benchmarks.c.day)))


def values_on(connection: Connection, name: str, days: list[date]) -> list[float]:
    """Return the values of those of the days that have one, oldest first."""
    query = "SELECT array_agg(value ORDER BY day) FROM benchmarks WHERE name = %s AND day = ANY(%b)"
    [(values,)] = driver(connection).execute(query, [name, days], binary=True)
    return values or []
