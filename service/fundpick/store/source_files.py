"""Records what was read from each source, when it was read, and what is failing."""

from collections.abc import Collection
from dataclasses import dataclass, fields
from datetime import date, datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection
from sqlalchemy.dialects.postgresql import insert

from fundpick.errors import FundpickError, SourceUnreachable
from fundpick.quant.vocabulary import BENCHMARKS
from fundpick.store.database import announce
from fundpick.store.quotes import last_filed_day
from fundpick.store.tables.market import benchmarks, source_files

QUOTES, REGISTRY = "cvm_quotes", "cvm_registry"
PROVIDERS = {QUOTES: "CVM", REGISTRY: "CVM", "cdi": "BCB", "selic": "BCB", "ibovespa": "B3"}
LOCAL = "local/"  # The name of a user's file starts with this, then gives its kind, its checksum and its own name.

_files = source_files.c


@dataclass(frozen=True)
class SourceFile:
    name: str
    source: str
    checksum: str | None
    etag: str | None
    last_modified: str | None
    row_counts: dict[str, int]
    first_month: date | None
    error: str | None
    outdated: bool

    @property
    def is_local(self) -> bool:
        return self.name.startswith(LOCAL)


@dataclass(frozen=True)
class SourceHealth:
    source: str
    newest_day: date | None  # The fund registry has no days.
    checked_at: datetime | None  # This is the last attempt, whether or not it succeeded.
    changed_at: datetime | None  # This is when the source last brought something new.
    failing_since: datetime | None
    error: str | None
    unreachable: bool | None


def read_files(connection: Connection, *conditions: sa.ColumnElement[bool]) -> dict[str, SourceFile]:
    """Return the files by name, in the order in which they last changed the data."""
    query = sa.select(*(_files[field.name] for field in fields(SourceFile))).where(*conditions)
    return {row.name: SourceFile(*row) for row in connection.execute(query.order_by(_files.changed_at, _files.name))}


def record_success(connection: Connection, name: str, source: str, *, changed: bool = False, **values: Any) -> None:
    """Record a file that loaded. Call this in the transaction that stored its rows, so that the two cannot disagree."""
    values |= {"checked_at": sa.func.now(), "failing_since": None, "error": None}
    changed_at = sa.func.now() if changed else sa.func.coalesce(_files.changed_at, sa.func.now())
    new = insert(source_files).values(name=name, source=source, changed_at=sa.func.now(), **values)
    connection.execute(
        new.on_conflict_do_update(
            index_elements=["name"], set_={key: new.excluded[key] for key in values} | {"changed_at": changed_at}
        )
    )
    if changed:
        announce(connection)


def record_reread(connection: Connection, name: str) -> None:
    connection.execute(source_files.update().where(_files.name == name).values(outdated=False, unread_funds=None))
    announce(connection)


def record_failure(connection: Connection, name: str, source: str, error: FundpickError) -> None:
    now = sa.func.now()
    failure = {"checked_at": now, "error": str(error), "unreachable": isinstance(error, SourceUnreachable)}
    new = insert(source_files).values(name=name, source=source, failing_since=now, **failure)
    again = failure | {"failing_since": sa.func.coalesce(_files.failing_since, now)}
    connection.execute(new.on_conflict_do_update(index_elements=["name"], set_=again))


def clear_failures(connection: Connection, source: str, still_failing: Collection[str]) -> None:
    """Clear the errors of files that are no longer asked for, or that turned out not to exist."""
    over = (_files.source == source) & _files.error.is_not(None) & _files.name.not_in(still_failing)
    connection.execute(source_files.delete().where(over, _files.checksum.is_(None)))
    connection.execute(source_files.update().where(over).values(failing_since=None, error=None))


def forget(connection: Connection, names: Collection[str]) -> None:
    connection.execute(source_files.delete().where(_files.name.in_(names)))


def source_health(connection: Connection) -> list[SourceHealth]:
    summary = sa.select(
        _files.source,
        sa.func.max(_files.checked_at).filter(~_files.name.startswith(LOCAL)),
        sa.func.max(_files.changed_at),
        sa.func.min(_files.failing_since),
        sa.literal_column("(array_agg(error ORDER BY failing_since, name))[1]", sa.Text),
        sa.func.bool_and(_files.unreachable).filter(_files.error.is_not(None)),
    )
    states: dict[str, Any] = {source: state for source, *state in connection.execute(summary.group_by(_files.source))}
    newest = {QUOTES: last_filed_day(connection)}
    for name in BENCHMARKS:
        newest[name] = connection.scalar(sa.select(sa.func.max(benchmarks.c.day)).where(benchmarks.c.name == name))
    return [
        SourceHealth(source, newest.get(source), *states.get(source, [None] * 5))
        for source in (QUOTES, REGISTRY, *BENCHMARKS)
    ]


def local_months(connection: Connection) -> set[date]:
    """Return the months for which a user has loaded quotes, which may be those of only some funds."""
    files = read_files(connection, _files.source == QUOTES, _files.name.startswith(LOCAL)).values()
    return {date.fromisoformat(f"{month}-01") for file in files for month in file.row_counts}


def unread_funds(connection: Connection, name: str) -> list[str]:
    return (connection.scalar(sa.select(_files.unread_funds).where(_files.name == name)) or "").split()
