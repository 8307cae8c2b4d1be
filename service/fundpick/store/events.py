"""The log of events that clients poll."""

from datetime import date
from enum import StrEnum
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection, RowMapping

from fundpick.quant.vocabulary import ModelKey
from fundpick.store.database import lock_until_commit
from fundpick.store.tables.lists import events


class EventKind(StrEnum):
    LIST_PUBLISHED = "list_published"
    WARNING = "warning"
    PROMOTION = "promotion"
    VERSION_REJECTED = "version_rejected"
    MONTH_REVISED = "month_revised"


def add_event(
    connection: Connection, kind: EventKind, day: date, values: dict[str, Any], code: str | None = None, **subject: Any
) -> None:
    """Log an event in the transaction that causes it. `subject` holds further columns, such as the version."""
    # Ids must become visible in order. Otherwise a client could poll past an event that is yet to be committed.
    lock_until_commit(connection, "events")
    event = {"kind": kind, "day": day, "code": code or f"event.{kind}", "values": values}
    connection.execute(events.insert(), event | subject)


def events_after(connection: Connection, after: int, limit: int) -> tuple[int, list[RowMapping]]:
    """Count the events after an id, and return the first `limit` of them."""
    later = events.c.id > after
    total = connection.execute(sa.select(sa.func.count()).where(later)).scalar_one()
    return total, list(connection.execute(sa.select(events).where(later).order_by(events.c.id).limit(limit)).mappings())


def last_event_id(connection: Connection) -> int:
    return connection.scalar(sa.select(sa.func.max(events.c.id))) or 0


def warnings_logged(connection: Connection, key: ModelKey, since: date) -> set[tuple[str, ...]]:
    """Return the fund and code of each warning about a model's picks that was logged for a day from `since` on."""
    query = sa.select(*events.c["fund_id", "code"]).filter_by(**vars(key), kind=EventKind.WARNING)
    return {tuple(row) for row in connection.execute(query.where(events.c.day >= since))}
