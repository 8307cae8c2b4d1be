"""Each scored day's eligible funds, as they were known then."""

import hashlib
from collections.abc import Sequence
from datetime import date
from typing import Any

import polars as pl
import sqlalchemy as sa
from sqlalchemy import Connection

from fundpick.store.postgres.frames import read_frame, write_frame
from fundpick.store.tables.models import universe_funds, universes


def newest_universes() -> sa.Select[*tuple[Any, ...]]:
    """SQL for each day's newest row of `universes`."""
    return sa.select(universes).where(
        universes.c.id.in_(sa.select(sa.func.max(universes.c.id)).group_by(universes.c.day))
    )


def fingerprints(connection: Connection) -> dict[date, str]:
    return {row.day: row.fingerprint for row in connection.execute(newest_universes())}


def universe_as_of(connection: Connection, as_of: date | None) -> sa.Row[*tuple[Any, ...]] | None:
    query = sa.select(universes).where(universes.c.day <= (as_of or date.max))
    return connection.execute(query.order_by(universes.c.day.desc(), universes.c.id.desc()).limit(1)).first()


def fingerprint(rows: pl.DataFrame) -> str:
    return hashlib.sha256(rows.write_csv().encode()).hexdigest()


def add_universe(connection: Connection, rows: pl.DataFrame, twins: pl.Series) -> None:
    """One day of `quant.universe`. Inputs that have no column go in an array, so a recipe needs no migration."""
    further = [name for name in rows.columns if name not in universe_funds.c and name != "day"]
    heading = {
        "day": rows["day"][0],
        "fund_count": rows.height,
        "further_inputs": further,
        "fingerprint": fingerprint(rows),
    }
    universe_id = connection.scalar(universes.insert().returning(universes.c.id), heading)
    stored = rows.with_columns(twins, universe_id=universe_id, further_inputs=pl.concat_list(further))
    write_frame(connection, universe_funds, stored.drop("day", *further))


def read_universe(connection: Connection, universe_id: int, columns: Sequence[str] | None = None) -> pl.DataFrame:
    """`day` and these columns of `universe_funds`, by fund. With none named, all that `add_universe` was given."""
    heading = connection.execute(sa.select(universes).filter_by(id=universe_id)).one()
    query = sa.select(*(universe_funds.c[name] for name in columns or universe_funds.c.keys()))
    query = query.where(universe_funds.c.universe_id == universe_id).order_by(universe_funds.c.fund_id)
    rows = read_frame(connection, query).with_columns(day=heading.day)
    if "further_inputs" not in rows:
        return rows
    further = (pl.col("further_inputs").list.get(at).alias(name) for at, name in enumerate(heading.further_inputs))
    return rows.with_columns(further).drop("further_inputs")
