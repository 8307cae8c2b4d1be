"""What was read from each source, when, and what is failing or missing."""

import re
from collections.abc import Collection
from dataclasses import dataclass, fields
from datetime import date, datetime, timedelta
from itertools import groupby, pairwise
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection
from sqlalchemy.dialects.postgresql import insert

from fundpick.quant.market.calendar import month_end, month_start, months
from fundpick.quant.vocabulary import BENCHMARKS
from fundpick.store.benchmarks import stored_days
from fundpick.store.database import announce
from fundpick.store.quotes import funds_by_month, stored_months
from fundpick.store.tables.market import benchmarks, funds, quote_months, source_files

QUOTES, REGISTRY = "cvm_quotes", "cvm_registry"
LOCAL = "local/"  # then "quotes" or the name of the CVM file that it stands in for, and a name of its own
LONGEST_PAUSE = timedelta(10)  # between two values of a benchmark; holidays never make more than six days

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
    last_serial: int
    error: str | None

    @property
    def is_local(self) -> bool:
        return self.name.startswith(LOCAL)


@dataclass(frozen=True)
class SourceHealth:
    source: str
    newest_day: date | None  # the registry has none
    checked_at: datetime | None  # the last attempt, good or not
    changed_at: datetime | None  # the last time it brought something new
    failing_since: datetime | None
    error: str | None


def read_files(connection: Connection, *conditions: sa.ColumnElement[bool]) -> dict[str, SourceFile]:
    """In the order in which they last changed the data."""
    query = sa.select(*(_files[field.name] for field in fields(SourceFile))).where(*conditions)
    return {row.name: SourceFile(*row) for row in connection.execute(query.order_by(_files.changed_at, _files.name))}


def files_behind(connection: Connection) -> list[SourceFile]:
    """The files that hold a fund which was not yet tracked when they were read. The rest are marked as caught up."""
    newest = sa.select(sa.func.max(funds.c.serial)).scalar_subquery()
    # One search of the text per new fund would not do when thousands are new.
    holds_one = sa.literal_column(
        "EXISTS (SELECT FROM unnest(string_to_array(other_funds, ' ')) AS other JOIN funds ON id = other"
        " WHERE serial > last_serial)",
        sa.Boolean,
    )
    lagging = _files.last_serial < newest
    behind = read_files(connection, sa.case((lagging, holds_one), else_=False))
    connection.execute(source_files.update().where(lagging, _files.name.not_in(behind)).values(last_serial=newest))
    return list(behind.values())


def record_success(connection: Connection, name: str, source: str, *, changed: bool = False, **values: Any) -> None:
    """In the transaction that stored the file's rows, so that the two cannot disagree."""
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


def record_replay(connection: Connection, name: str, last_serial: int) -> None:
    connection.execute(source_files.update().where(_files.name == name).values(last_serial=last_serial))
    announce(connection)


def record_failure(connection: Connection, name: str, source: str, error: str) -> None:
    now = sa.func.now()
    new = insert(source_files).values(name=name, source=source, checked_at=now, failing_since=now, error=error)
    again = {"checked_at": now, "failing_since": sa.func.coalesce(_files.failing_since, now), "error": error}
    connection.execute(new.on_conflict_do_update(index_elements=["name"], set_=again))


def clear_failures(connection: Connection, source: str, still_failing: Collection[str]) -> None:
    """For files that are no longer asked for, or turned out not to exist."""
    over = (_files.source == source) & _files.error.is_not(None) & _files.name.not_in(still_failing)
    connection.execute(source_files.delete().where(over, _files.checksum.is_(None)))
    connection.execute(source_files.update().where(over).values(failing_since=None, error=None))


def forget(connection: Connection, names: Collection[str]) -> None:
    connection.execute(source_files.delete().where(_files.name.in_(names)))


def period(name: str) -> list[date]:
    """The months that one of CVM's quote files covers, going by its name."""
    year, month = re.findall(r"(\d{4})(\d\d)?\.zip$", name)[0]
    return [date(int(year), number, 1) for number in ([int(month)] if month else range(1, 13))]


def source_health(connection: Connection) -> list[SourceHealth]:
    summary = sa.select(
        _files.source,
        sa.func.max(_files.checked_at).filter(~_files.name.startswith(LOCAL)),
        sa.func.max(_files.changed_at),
        sa.func.min(_files.failing_since),
        sa.literal_column("(array_agg(error ORDER BY failing_since, name))[1]", sa.Text),
    )
    states: dict[str, Any] = {source: state for source, *state in connection.execute(summary.group_by(_files.source))}
    newest = {QUOTES: _last_day(connection, sa.select(sa.func.max(quote_months.c.month)).scalar_subquery())}
    for name in BENCHMARKS:
        newest[name] = connection.scalar(sa.select(sa.func.max(benchmarks.c.day)).where(benchmarks.c.name == name))
    return [
        SourceHealth(source, newest.get(source), *states.get(source, [None] * 4))
        for source in (QUOTES, REGISTRY, *BENCHMARKS)
    ]


def gaps(connection: Connection, first_day: date) -> list[str]:
    """What is missing between things that are stored, from `first_day` on."""
    stored = [month for month in stored_months(connection) if month >= month_start(first_day)]
    found = []
    for is_missing, run in groupby(months(stored[0], stored[-1]) if stored else [], lambda month: month not in stored):
        if is_missing:
            names = [f"inf_diario_fi_{month:%Y%m}.zip" for month in run]
            span = names[0] if len(names) == 1 else f"{names[0]} to {names[-1]}"
            found.append(f"{span}: missing, though there are quotes for earlier and later months")
    for name in BENCHMARKS:
        days = stored_days(connection, name, first_day)
        if days and stored and days[0] - month_end(stored[0]) > LONGEST_PAUSE:
            found.append(f"{name}: no values before {days[0]}, though quotes start in {stored[0]:%Y-%m}")
        found += [f"{name}: no values between {a} and {b}" for a, b in pairwise(days) if b - a > LONGEST_PAUSE]
    return found


def local_months(connection: Connection) -> set[date]:
    """The months for which a user has loaded quotes, which may be those of only some funds."""
    files = read_files(connection, _files.source == QUOTES, _files.name.startswith(LOCAL)).values()
    return {date.fromisoformat(f"{month}-01") for file in files for month in file.row_counts}


def holes(connection: Connection, first_day: date) -> list[str]:
    """What makes it unsafe to train now: a version never changes, so it would keep the hole for good."""
    files, stored = read_files(connection).values(), stored_months(connection)
    found = gaps(connection, first_day)
    if local := local_months(connection):
        counts = funds_by_month(connection, month_start(first_day))
        sizes = list(counts.values())
        found += [
            f"{month:%Y-%m} has only {count} funds, from a partial file. Load inf_diario_fi_{month:%Y%m}.zip"
            for at, (month, count) in enumerate(counts.items())
            if month in local and count < min(max(sizes[: at + 1]), max(sizes[at:])) / 2
        ]
    if connection.scalar(sa.select(funds.c.id).limit(1)) is None:
        found.append("No registry with equity funds has been loaded")
    answering = {file.source for file in files if file.checksum and not file.is_local}
    for file in [file for file in files if file.error and file.source in answering]:
        if file.source == REGISTRY:
            if not file.checksum and not any(other.name.startswith(f"{LOCAL}{file.name}/") for other in files):
                found.append(f"{file.error}. It has never been loaded")
            continue
        needed = [month for month in period(file.name) if month >= month_start(first_day)]
        if not file.checksum and not set(needed) <= set(stored):
            found.append(f"{file.error}. It has never been loaded")
        elif any(
            (_last_day(connection, month) or month) < month_end(month) for month in needed if month in stored[:-1]
        ):
            found.append(f"{file.error}. The stored copy stops before the month's end")
    return found


def _last_day(connection: Connection, month: date | sa.ScalarSelect[date]) -> date | None:
    last = sa.func.max(quote_months.c.day[sa.func.cardinality(quote_months.c.day)])
    day: date | None = connection.scalar(sa.select(last).where(quote_months.c.month == month))
    return day
