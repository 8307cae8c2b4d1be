"""Reads and writes the named lists of funds."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa
from sqlalchemy import Connection
from sqlalchemy.dialects.postgresql import insert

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
    values = {"fund_ids": fund_ids, "updated_at": sa.func.now()}
    upsert = insert(shelves).values(name=name, **values).on_conflict_do_update(index_elements=["name"], set_=values)
    return StoredShelf(name, list(fund_ids), connection.execute(upsert.returning(shelves.c.updated_at)).scalar_one())


def delete_shelf(connection: Connection, name: str) -> None:
    connection.execute(shelves.delete().filter_by(name=name))
