"""The log of events that clients poll."""

from collections.abc import Collection, Mapping
from datetime import date
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection, RowMapping

from fundpick.quant.vocabulary import EventKind, Group, ModelKey
from fundpick.store.database import lock_until_commit
from fundpick.store.tables.lists import events


def add_event(
    connection: Connection, kind: EventKind, day: date, values: dict[str, Any], code: str | None = None, **subject: Any
) -> None:
    """Log an event in the transaction that causes it. `subject` holds further columns, such as the version."""
    # Ids must become visible in order. Otherwise a client could poll past an event that is yet to be committed.
    lock_until_commit(connection, "events")
    event = {"kind": kind, "day": day, "code": code or f"event.{kind}", "values": values}
    connection.execute(events.insert(), event | subject)


def events_after(
    connection: Connection, after: int, limit: int, group: Group | None, wanted: Mapping[str, Collection[Any]]
) -> tuple[int, list[RowMapping]]:
    """Count the events after an id whose columns have `wanted` values, and return the first `limit` of them.

    An event that concerns no model belongs to every group. No filter hides a restore, which every client must hear of.
    """
    chosen = sa.and_(sa.true(), *(events.c[name].in_(values) for name, values in wanted.items()))
    later = (events.c.id > after) & (chosen | (events.c.kind == EventKind.RESTORED))
    if group:
        later &= (events.c.group == group) | events.c.recipe.is_(None)
    total = connection.execute(sa.select(sa.func.count()).where(later)).scalar_one()
    return total, list(connection.execute(sa.select(events).where(later).order_by(events.c.id).limit(limit)).mappings())


def log_restore(connection: Connection, taken_on: date) -> None:
    """Log that a backup was restored, under an id above any that a client may hold: the time in milliseconds."""
    now = sa.cast(sa.func.extract("epoch", sa.func.clock_timestamp()) * 1000, sa.BigInteger)
    newest = sa.select(sa.func.max(events.c.id)).scalar_subquery()
    sequence = sa.func.pg_get_serial_sequence(events.name, "id")
    connection.execute(sa.select(sa.func.setval(sequence, sa.func.greatest(now, newest))))
    add_event(connection, EventKind.RESTORED, taken_on, {"day": str(taken_on)})


def is_of_another_history(connection: Connection, event_id: int) -> bool:
    """Return whether this id is beyond the newest event, or among those that a restore skipped."""
    following = sa.select(events.c.id, events.c.kind).where(events.c.id >= event_id).order_by(events.c.id).limit(1)
    row = connection.execute(following).first()
    return row is None or (row.id > event_id and row.kind == EventKind.RESTORED)


def warnings_logged(connection: Connection, key: ModelKey, since: date) -> set[tuple[str, ...]]:
    """Return the fund and code of each warning about a model's picks that was logged for a day from `since` on."""
    query = sa.select(*events.c["fund_id", "code"]).filter_by(**vars(key), kind=EventKind.WARNING)
    return {tuple(row) for row in connection.execute(query.where(events.c.day >= since))}
