"""Reads daily rows as they were filed."""

from collections.abc import Sequence
from datetime import date

import numpy as np
import polars as pl
import sqlalchemy as sa
from sqlalchemy import Connection

from fundpick.quant.vocabulary import Group
from fundpick.store.database import Database
from fundpick.store.groups import ever_in
from fundpick.store.postgres.arrays import as_binary, day_elements, elements
from fundpick.store.postgres.frames import driver
from fundpick.store.tables.market import quote_months

LINE = ["fund_id", "subclass_id", "regime"]
AMOUNTS = ["portfolio_value", "quota", "net_assets", "subscriptions", "redemptions", "shareholders"]


def read_quotes(
    connection: Connection,
    funds: Sequence[str] | None = None,
    first_month: date = date.min,
    last_month: date = date.max,
    amounts: Sequence[str] = AMOUNTS,
) -> pl.DataFrame:
    """Return the LINE columns, the day and `amounts` (null where empty), ordered by fund, month, line and day.

    Arrays travel in binary and are viewed by numpy in place, so no value becomes a Python object.
    """
    arrays = ", ".join(as_binary(quote_months.c[name].name) for name in ["day", *amounts])
    query = (
        f"SELECT {', '.join(LINE)}, cardinality(day), {arrays} FROM quote_months WHERE month BETWEEN %s AND %s"
        f"{'' if funds is None else ' AND fund_id = ANY(%s)'} ORDER BY fund_id, month, subclass_id, regime"
    )
    parameters = [first_month, last_month] + ([] if funds is None else [list(funds)])
    rows = driver(connection).execute(query, parameters, binary=True, prepare=False).fetchall()
    fund_ids, subclasses, regimes, lengths, days, *values = (
        zip(*rows, strict=True) if rows else [()] * (5 + len(amounts))
    )

    lines = pl.DataFrame([fund_ids, subclasses, regimes], schema=dict.fromkeys(LINE, pl.String), orient="col")
    return lines[np.repeat(np.arange(len(rows)), np.array(lengths, dtype=int))].with_columns(
        day_elements(days),
        *(
            pl.Series(name, elements(chunks, "f8"), nan_to_null=True)
            for name, chunks in zip(amounts, values, strict=True)
        ),
    )


def vacuum_quotes(database: Database) -> None:
    """Mark new rows as visible to all. Until then, Postgres has to read the table to answer from its index."""
    with database.connect() as connection:
        connection.autocommit = True
        connection.execute("SET statement_timeout = 0")
        connection.execute("VACUUM (ANALYZE) quote_months")


def funds_held_by(
    connection: Connection, shareholders: int, first_month: date, group: Group | None = None
) -> list[str]:
    """Return, in order, the funds that filed at least that many shareholders on some day from a month on.

    With a `group`, here and below, only the funds that were ever in it count.
    """
    fund, month = quote_months.c["fund_id", "month"]
    wide = (quote_months.c.most_shareholders >= shareholders) & (month >= first_month)
    return list(connection.scalars(sa.select(fund).where(wide, _of(group)).distinct().order_by(fund)))


def funds_by_month(connection: Connection, first_month: date, group: Group | None = None) -> dict[date, int]:
    """Return how many funds filed in each month, oldest first."""
    month = quote_months.c.month
    query = sa.select(month, sa.func.count(quote_months.c.fund_id.distinct())).where(month >= first_month, _of(group))
    return dict(connection.execute(query.group_by(month).order_by(month)).all())


def count_rows(connection: Connection, month: date, group: Group) -> int:
    """Return how many daily rows a month has."""
    days = sa.select(sa.func.sum(sa.func.cardinality(quote_months.c.day)))
    return connection.scalar(days.where(quote_months.c.month == month, _of(group))) or 0


def stored_months(connection: Connection, group: Group | None = None) -> list[date]:
    """Return the first day of each month that has any quote."""
    # The query hops along the index, where DISTINCT would read every row.
    hops = """
        WITH RECURSIVE hop AS (
            SELECT min(month) AS month FROM quote_months
            UNION ALL
            SELECT (SELECT min(month) FROM quote_months WHERE month > hop.month) FROM hop WHERE month IS NOT NULL
        ) SELECT month FROM hop WHERE month IS NOT NULL
    """
    found = list(connection.scalars(sa.text(hops)))
    if group is None:
        return found
    any_row = sa.select(quote_months.c.month).where(quote_months.c.month == sa.bindparam("month"), _of(group)).limit(1)
    return [month for month in found if connection.scalar(any_row, {"month": month})]


def last_filed_day(connection: Connection, month: date | None = None) -> date | None:
    """Return the newest day on which any fund filed, within one month or ever."""
    newest = sa.select(sa.func.max(quote_months.c.month)).correlate(None).scalar_subquery()
    last = sa.func.max(quote_months.c.day[sa.func.cardinality(quote_months.c.day)])
    day: date | None = connection.scalar(sa.select(last).where(quote_months.c.month == (month or newest)))
    return day


def _of(group: Group | None) -> sa.ColumnElement[bool]:
    return ever_in(quote_months.c.fund_id, group) if group else sa.true()
