"""Reads and writes the named lists of funds."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa
from sqlalchemy import Connection
from sqlalchemy.dialects.postgresql import insert

from fundpick.quant.vocabulary import EventKind
from fundpick.settings import TIME_ZONE
from fundpick.store.events import add_event
from fundpick.store.tables.market import shelves


@dataclass(frozen=True)
class StoredShelf:
    name: str
    fund_ids: list[str]  # These include CNPJs that are not equity funds today, since one may become so.
    updated_at: datetime


def read_shelves(connection: Connection, name: str | None = None) -> list[StoredShelf]:
    """Return every shelf by name, or only the one that is named."""
    query = sa.select(shelves).order_by(shelves.c.name)
    return [StoredShelf(*row) for row in connection.execute(query.filter_by(name=name) if name else query)]


def write_shelf(connection: Connection, name: str, fund_ids: Sequence[str]) -> StoredShelf:
    """Create the shelf, or replace all its funds."""
    _log_change(connection, name, fund_ids)
    values = {"fund_ids": fund_ids, "updated_at": sa.func.now()}
    upsert = insert(shelves).values(name=name, **values).on_conflict_do_update(index_elements=["name"], set_=values)
    return StoredShelf(name, list(fund_ids), connection.execute(upsert.returning(shelves.c.updated_at)).scalar_one())


def delete_shelf(connection: Connection, name: str) -> None:
    _log_change(connection, name, [])
    connection.execute(shelves.delete().filter_by(name=name))


def _log_change(connection: Connection, name: str, fund_ids: Sequence[str]) -> None:
    """A shelf has no past, so whoever kept a list that was chosen from it must learn that it has changed."""
    before, after = {fund for stored in read_shelves(connection, name) for fund in stored.fund_ids}, set(fund_ids)
    if before != after:
        today = connection.execute(sa.select(sa.func.date(sa.func.timezone(TIME_ZONE, sa.func.now())))).scalar_one()
        values = {"name": name, "added": len(after - before), "removed": len(before - after)}
        add_event(connection, EventKind.SHELF_CHANGED, today, values)
