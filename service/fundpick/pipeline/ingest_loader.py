"""Stores a file whole or not at all, keeps its copy, and counts what happened."""

import hashlib
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import cached_property
from pathlib import Path

import polars as pl
from sqlalchemy import Connection

from fundpick.errors import RefusedFile, SourceFailure
from fundpick.pipeline.run import Run
from fundpick.quant.calendar import month_start
from fundpick.sources.quotes import NO_QUOTES, Quotes, read_quote_file
from fundpick.sources.registry import PATHS, Registry, read_registry
from fundpick.store import source_files
from fundpick.store.facts import track, tracked_funds, write_facts
from fundpick.store.quote_changes import write_month
from fundpick.store.source_files import LOCAL, QUOTES, REGISTRY, SourceFile, period

READERS = 2  # threads that unzip and parse, each one member at a time, while the caller's downloads and stores
REGISTRY_NAMES = {origin: path.rpartition("/")[2] for origin, path in PATHS.items()}


@dataclass(frozen=True)
class FileReport:
    name: str
    rows_read: int
    rows_stored: int  # new or changed; of a registry file, facts
    rows_removed: int
    set_aside: dict[str, int]


@dataclass(frozen=True)
class IngestReport:
    files: list[FileReport]
    errors: list[str]
    changed: bool


@dataclass(frozen=True)
class File:
    name: str  # in `source_files` and in the cache
    body: bytes = field(repr=False)
    etag: str | None = None
    last_modified: str | None = None

    @property
    def is_local(self) -> bool:
        return self.name.startswith(LOCAL)

    @property
    def label(self) -> str:
        return self.name.rpartition("/")[2]

    @cached_property
    def checksum(self) -> str:
        return hashlib.sha256(self.body).hexdigest()


class Loader:
    """One run's way into the store."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.files: dict[str, FileReport] = {}
        self.errors: list[str] = []
        self.failed: set[str] = set()

    def report(self) -> IngestReport:
        files = list(self.files.values())
        return IngestReport(files, self.errors, any(file.rows_stored or file.rows_removed for file in files))

    @contextmanager
    def attempt(self, name: str, source: str) -> Iterator[None]:
        """A bad file or source is reported, and the run goes on to the next."""
        try:
            yield
        except (RefusedFile, SourceFailure) as error:
            self.errors.append(str(error))
            self.failed.add(name)
            if not name.startswith(LOCAL):
                with self.transaction() as connection:
                    source_files.record_failure(connection, name, source, str(error))

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self.run.database.writing(changes_answers=False) as connection:
            yield connection

    def known(self) -> dict[str, SourceFile]:
        with self.run.database.reading() as connection:
            return source_files.read_files(connection)

    def tracked(self) -> pl.DataFrame:
        with self.run.database.reading() as connection:
            return tracked_funds(connection)

    def load_registry(self, origin: str, file: File) -> None:
        with self.attempt(file.name, REGISTRY):
            registry = read_registry(origin, file.label, file.body, self.tracked()["id"], from_cvm=not file.is_local)
            if not file.is_local and (before := self.known().get(file.name)):
                _refuse_if_shrunken(file, before.row_counts, registry.row_counts)
            with self.transaction() as connection:
                track(connection, registry.equity_funds)
                counts = write_facts(connection, origin, registry.facts, self.run.today)
                self._record(connection, file, REGISTRY, registry, any(counts), tracked_funds(connection))
            self.count(file.name, registry.rows_read, *counts, registry.set_aside)

    def load_quotes(self, files: Iterable[File]) -> None:
        tracked = self.tracked()
        first_month = self.run.settings.first_day
        for file, reading in _read_ahead(files, lambda file: self._read_quotes(file, tracked["id"], first_month)):
            with self.attempt(file.name, QUOTES):
                quotes = reading.result()
                with self.transaction() as connection:
                    counts = (self._merge if file.is_local else self._replace)(connection, file, quotes)
                    self._record(connection, file, QUOTES, quotes, any(counts), tracked)
                self.count(file.name, sum(quotes.row_counts.values()), *counts, quotes.set_aside)

    def replay(self) -> set[str]:
        """Reads cached files again, for funds that have become equity since. Names the downloads whose copy is gone."""
        with self.transaction() as connection:
            behind = {file.name: file for file in source_files.files_behind(connection)}
        tracked, lost = self.tracked(), set[str]()
        last_serial = max(tracked["serial"], default=0)

        def copies(source: str, order: Iterable[SourceFile]) -> Iterator[File]:
            for done, known in enumerate(own := [known for known in order if known.source == source]):
                self.run.progress("Reading cached files for new funds", done, len(own))
                path = self._path(known.name)
                if path.is_file() and (file := File(known.name, path.read_bytes())).checksum == known.checksum:
                    yield file
                else:
                    lost.add(known.name)

        def new_funds(file: File) -> pl.Series:
            return tracked.filter(pl.col("serial") > behind[file.name].last_serial)["id"]

        for file in copies(REGISTRY, reversed(behind.values())):
            origin = next(origin for origin, name in REGISTRY_NAMES.items() if name in file.name.split("/")[:2])
            with self.attempt(file.name, REGISTRY):
                registry = read_registry(origin, file.label, file.body, new_funds(file), from_cvm=not file.is_local)
                facts = registry.facts.filter(pl.col("fund_id").is_in(new_funds(file).implode()))
                with self.transaction() as connection:
                    counts = write_facts(connection, origin, facts, self.run.today, only_unknown=True)
                    source_files.record_replay(connection, file.name, last_serial)
                self.count(file.name, registry.rows_read, *counts)

        def read(file: File) -> Quotes:
            return self._read_quotes(file, new_funds(file), behind[file.name].first_month or date.min)

        for file, reading in _read_ahead(copies(QUOTES, behind.values()), read):
            with self.attempt(file.name, QUOTES):
                with self.transaction() as connection:
                    counts = self._merge(connection, file, reading.result())
                    source_files.record_replay(connection, file.name, last_serial)
                self.count(file.name, sum(reading.result().row_counts.values()), *counts)

        for name in [name for name in sorted(lost) if name.startswith(LOCAL)]:
            self.errors.append(
                f"{name.rpartition('/')[2]}: it has new equity funds, but its copy is gone. Load it again"
            )
            with self.transaction() as connection:
                source_files.record_replay(connection, name, last_serial)
        return lost

    def count(self, name: str, read: int, stored: int, removed: int, set_aside: Counter[str] | None = None) -> None:
        report = FileReport(name.rpartition("/")[2], read, stored, removed, dict(set_aside or {}))
        if earlier := self.files.get(name):
            report = replace(
                earlier, rows_stored=earlier.rows_stored + stored, rows_removed=earlier.rows_removed + removed
            )
        self.files[name] = report

    def _read_quotes(self, file: File, funds: pl.Series, first_month: date) -> Quotes:
        if file.is_local:
            return read_quote_file(file.label, file.body, funds, date.min, self.run.today, from_cvm=False)
        own = period(file.name)
        first, last = max(own[0], first_month), month_start(own[-1], 1) - timedelta(1)
        quotes = read_quote_file(file.label, file.body, funds, first, last, from_cvm=True)
        counts = {key: count for key, count in quotes.row_counts.items() if key in {f"{month:%Y-%m}" for month in own}}
        if sum(counts.values()) < sum(quotes.row_counts.values()) / 2:
            raise RefusedFile(file.label, "most of its rows are dated outside its period")
        return quotes

    def _merge(self, connection: Connection, file: File, quotes: Quotes) -> tuple[int, int]:
        changes = [write_month(connection, month, rows, replace=False) for month, rows in quotes.months.items()]
        return sum(change.rows_stored for change in changes), 0

    def _replace(self, connection: Connection, file: File, quotes: Quotes) -> tuple[int, int]:
        """The file is now the whole truth about its months, also those that came in files of their own before."""
        own = period(file.name)
        earlier = [
            known
            for known in source_files.read_files(connection).values()
            if known.source == QUOTES and not known.is_local and set(period(known.name)) <= set(own)
        ]
        keys = {f"{month:%Y-%m}": month for month in own if month >= self.run.settings.first_day}
        before = {key: count for known in earlier for key, count in known.row_counts.items() if key in keys}
        _refuse_if_shrunken(file, before, quotes.row_counts)
        stored = removed = 0
        for key, month in keys.items():
            if key in quotes.row_counts:
                rows = quotes.months.get(month, NO_QUOTES)
                change = write_month(connection, month, rows, replace=True)
                if key in before:
                    part = f"equity funds in {key}"
                    _refuse_if_shrunken(file, {part: change.rows_before}, {part: rows.height})
                stored, removed = stored + change.rows_stored, removed + change.rows_removed
        source_files.forget(connection, [known.name for known in earlier if known.name != file.name])
        return stored, removed

    def _record(
        self,
        connection: Connection,
        file: File,
        source: str,
        read: Quotes | Registry,
        changed: bool,
        funds: pl.DataFrame,
    ) -> None:
        """The copy is written last, so that a refused file never replaces a good one."""
        source_files.record_success(
            connection,
            file.name,
            source,
            changed=changed,
            checksum=file.checksum,
            etag=file.etag,
            last_modified=file.last_modified,
            row_counts=read.row_counts,
            first_month=None if file.is_local else self.run.settings.first_day,
            last_serial=max(funds["serial"], default=0),
            other_funds=" ".join(sorted(read.other_funds)),
        )
        path = self._path(file.name)
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = self.run.settings.cache_folder / "partial"  # one name, so that crashes leave no litter
        partial.write_bytes(file.body)
        partial.replace(path)

    def _path(self, name: str) -> Path:
        return self.run.settings.cache_folder / name


def _refuse_if_shrunken(file: File, before: dict[str, int], now: dict[str, int]) -> None:
    for part, count in before.items():
        if now.get(part, 0) < count / 2:
            raise RefusedFile(
                file.label, f"it has lost most of its rows: {now.get(part, 0):,} for {part}, from {count:,}"
            )


def _read_ahead(files: Iterable[File], read: Callable[[File], Quotes]) -> Iterator[tuple[File, Future[Quotes]]]:
    """In order, and never more than a few files ahead of the caller."""
    pending: deque[tuple[File, Future[Quotes]]] = deque()
    with ThreadPoolExecutor(READERS) as pool:
        for file in files:
            pending.append((file, pool.submit(read, file)))
            if len(pending) > READERS:
                yield pending.popleft()
        yield from pending
