"""Tells from the tables themselves whether anything has changed, whoever changed it and however."""

import pkgutil
from datetime import date
from functools import cache
from importlib import import_module
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy import Connection

from fundpick.store import tables
from fundpick.store.source_files import read_files
from fundpick.store.tables.market import changed_months

# Every table is in the stamp unless it is named here, so a new one is safe by default.
_NOT_STAMPED = {
    *("jobs", "pruned_jobs", "shelves"),  # These make nothing due.
    *("quote_months", "benchmarks"),  # Their triggers write to `changed_months`.
    *("universe_funds", "predictions", "twin_pairs"),  # These are large, and written only with their heading's row.
    "source_files",  # Every look at a source rewrites its row, so its contents are compared instead.
}


def month_marks(connection: Connection) -> dict[date, UUID]:
    """Return, by month, a mark that is replaced whenever the month's quotes or benchmarks change."""
    return dict(connection.execute(sa.select(changed_months.c.month, changed_months.c.mark)).all())


def months_changed(before: dict[date, UUID], now: dict[date, UUID]) -> set[date]:
    return {month for month, _ in before.items() ^ now.items()}


def stamp(connection: Connection) -> object:
    """Return a value that is equal on two occasions only if nothing that an update reads has changed in between."""
    return connection.execute(_row_versions()).all(), read_files(connection)


@cache
def _row_versions() -> sa.TextClause:
    """Return SQL that sums a hash of each row's place and of the transaction that wrote it."""
    for module in pkgutil.iter_modules(tables.__path__):
        import_module(f"{tables.__name__}.{module.name}")
    sums = (
        f"(SELECT sum(hashtidextended(ctid, hashtext(xmin::text))) FROM {name})"
        for name in sorted(tables.metadata.tables.keys() - _NOT_STAMPED)
    )
    return sa.text(f"SELECT {', '.join(sums)}")
