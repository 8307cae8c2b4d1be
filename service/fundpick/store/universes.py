"""Each scored day's eligible funds, as they were known then."""

import hashlib
from collections.abc import Sequence
from datetime import date
from typing import Any

import polars as pl
import sqlalchemy as sa
from sqlalchemy import Connection

from fundpick.quant.vocabulary import Group
from fundpick.store.postgres.frames import read_frame, write_frame
from fundpick.store.tables.models import universe_funds, universes

_NOT_MEASURED = ("universe_id", "further_inputs")

_NEWEST = (
    sa.select(universes)
    .where(universes.c.group == sa.bindparam("group"), universes.c.day <= sa.bindparam("day"))
    .order_by(universes.c.day.desc(), universes.c.id.desc())
    .limit(1)
)


def newest_universes(group: Group) -> sa.Select[*tuple[Any, ...]]:
    """Return SQL for each day's newest row of `universes`."""
    return sa.select(universes).where(
        universes.c.id.in_(sa.select(sa.func.max(universes.c.id)).filter_by(group=group).group_by(universes.c.day))
    )


def universe_ids(connection: Connection, group: Group) -> dict[date, int]:
    return {row.day: row.id for row in connection.execute(newest_universes(group))}


def fingerprints(connection: Connection, group: Group) -> dict[date, str]:
    return {row.day: row.fingerprint for row in connection.execute(newest_universes(group))}


def fund_counts(connection: Connection, group: Group) -> dict[date, int]:
    return {row.day: row.fund_count for row in connection.execute(newest_universes(group))}


def universe_as_of(connection: Connection, as_of: date | None, group: Group) -> sa.Row[*tuple[Any, ...]] | None:
    return connection.execute(_NEWEST, {"group": group, "day": as_of or date.max}).first()


def fingerprint(rows: pl.DataFrame) -> str:
    return hashlib.sha256(rows.write_csv().encode()).hexdigest()


def add_universe(connection: Connection, group: Group, rows: pl.DataFrame) -> None:
    """Store one day of `eligibility.universe`."""
    heading = {"group": group, "day": rows["day"][0], "fund_count": rows.height, "fingerprint": fingerprint(rows)}
    universe_id = connection.scalar(universes.insert().returning(universes.c.id), heading)
    write_frame(connection, universe_funds, rows.with_columns(universe_id=universe_id).drop("day"))


def read_universe(connection: Connection, universe_id: int, columns: Sequence[str] | None = None) -> pl.DataFrame:
    """Return `day` and these columns, by fund. With no columns named, return the rows that were stored."""
    names = columns or [column.name for column in universe_funds.c if column.name not in _NOT_MEASURED]
    query = sa.select(universes.c.day, *universe_funds.c[tuple(names)]).where(
        universes.c.id == universe_id, universe_funds.c.universe_id == universe_id
    )
    return read_frame(connection, query.order_by(universe_funds.c.fund_id))
