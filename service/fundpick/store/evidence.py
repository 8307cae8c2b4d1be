"""Reads and writes what came of the predictions."""

from collections.abc import Collection, Sequence
from datetime import date
from typing import Any

import polars as pl
import sqlalchemy as sa
from sqlalchemy import Connection
from sqlalchemy.dialects.postgresql import aggregate_order_by, insert

from fundpick.quant.evaluation.follower import FollowedMonth
from fundpick.quant.vocabulary import Group, ModelKey
from fundpick.store.postgres.frames import driver, write_frame
from fundpick.store.tables.evidence import average_fund, evidence_months, followed_months
from fundpick.store.tables.models import universe_funds, versions
from fundpick.store.versions import BOUND_KEY, of_model

Months = dict[str, tuple[Any, ...]]  # This maps each column's name to its values, in month order.


def read_months(connection: Connection, columns: Sequence[str], as_of: date | None = None, **equal: object) -> Months:
    """Return columns of the months that had matured by a day, and whose other columns have these values."""
    query = sa.select(*evidence_months.c[tuple(columns)]).filter_by(**equal).order_by(evidence_months.c.day)
    compiled = query.where(evidence_months.c.matured <= (as_of or date.max)).compile(connection)
    # In binary, since parsing the arrays from text would be most of the request.
    rows = driver(connection).execute(str(compiled), compiled.params, binary=True).fetchall()
    return {name: tuple(row[at] for row in rows) for at, name in enumerate(columns)}


def write_months(connection: Connection, months: list[dict[str, Any]]) -> None:
    upsert = insert(evidence_months)
    connection.execute(upsert.on_conflict_do_update(evidence_months.primary_key, set_=upsert.excluded), months)


def read_members(connection: Connection, universe_ids: Collection[int]) -> dict[int, list[str]]:
    """Return the ids of each universe's funds, in ascending order."""
    ids = sa.func.string_agg(universe_funds.c.fund_id, " ")
    query = sa.select(universe_funds.c.universe_id, ids).where(universe_funds.c.universe_id.in_(universe_ids))
    return {universe: sorted(funds.split()) for universe, funds in connection.execute(query.group_by("universe_id"))}


def read_average_fund(
    connection: Connection, group: Group, first: date = date.min, last: date = date.max
) -> dict[date, float]:
    query = 'SELECT day, daily_return FROM average_fund WHERE "group" = %s AND day BETWEEN %s AND %s'
    return dict(driver(connection).execute(query, [group.value, first, last], binary=True).fetchall())


def write_average_fund(connection: Connection, group: Group, returns: dict[date, float]) -> None:
    connection.execute(average_fund.delete().where(average_fund.c.group == group, average_fund.c.day.in_(returns)))
    write_frame(
        connection,
        average_fund,
        pl.DataFrame({"group": group.value, "day": list(returns), "daily_return": list(returns.values())}),
    )


def read_importances(connection: Connection, key: ModelKey, definition: int, as_of: date) -> list[dict[str, float]]:
    """Return the feature importances of each cutoff's newest version that passed its gates, oldest first."""
    query = sa.select(versions.c.cutoff, versions.c.importances).filter_by(**vars(key), definition=definition)
    query = query.where(versions.c.cutoff <= as_of, sa.func.cardinality(versions.c.failed_gates) == 0)
    rows = connection.execute(query.order_by(versions.c.cutoff, versions.c.revision))
    return list({row.cutoff: row.importances for row in rows}.values())


def _arrays(table: sa.Table, known_on: str, *columns: str) -> sa.Select[*tuple[Any, ...]]:
    """Return SQL for one definition's rows up to a day, as an array for each column."""
    same_model = of_model(table, BOUND_KEY), table.c.definition == sa.bindparam("definition")
    arrays = (sa.func.array_agg(aggregate_order_by(table.c[name], table.c.day)) for name in columns)
    return sa.select(*arrays).where(*same_model, table.c[known_on] <= sa.bindparam("as_of"))


_JUDGED = _arrays(evidence_months, "matured", "day", "version", "backfilled", "model_rank_ic")
_FOLLOWED = _arrays(followed_months, "day", *FollowedMonth._fields)


def read_judged(
    connection: Connection, as_of: date | None, **model: object
) -> list[tuple[date, str, bool, float | None]]:
    """Return the day, version, `backfilled` and rank IC of each month-end whose horizon had passed by `as_of`."""
    arrays = connection.execute(_JUDGED, model | {"as_of": as_of or date.max}).one()
    return list(zip(*(array or () for array in arrays), strict=True))


def read_followed(connection: Connection, as_of: date | None, **model: object) -> list[FollowedMonth]:
    """Return the follower's months that had ended by `as_of`."""
    arrays = connection.execute(_FOLLOWED, model | {"as_of": as_of or date.max}).one()
    return list(map(FollowedMonth._make, zip(*(array or () for array in arrays), strict=True)))


def is_followed(connection: Connection, **equal: object) -> bool:
    return bool(connection.scalar(sa.select(followed_months.select().filter_by(**equal).exists())))


def replace_followed(
    connection: Connection, months: Sequence[FollowedMonth], fingerprint: str, **model: object
) -> None:
    connection.execute(followed_months.delete().filter_by(**model))
    if months:
        rows = [model | month._asdict() | {"fingerprint": fingerprint} for month in months]
        connection.execute(followed_months.insert(), rows)
