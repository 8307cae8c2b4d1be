"""Stores a file whole or not at all, keeps its copy, and counts what happened."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from fundpick.errors import RefusedFile, SourceFailure
from fundpick.pipeline.ingest.cache import File, read_copy, tidy_cache, write_copy
from fundpick.pipeline.run import Run
from fundpick.sources.quotes import QuoteFile
from fundpick.sources.registry import Registry, origin_of, read_registry
from fundpick.store import source_files
from fundpick.store.facts import refresh_funds, store_facts, track
from fundpick.store.source_files import LOCAL, REGISTRY, SourceFile

SAME_SHARE = 0.99  # A file that has this share of an earlier one is a new version of it. Revisions drop a few rows.


@dataclass(frozen=True)
class FileReport:
    name: str
    rows_read: int
    rows_stored: int  # This counts new or changed rows, or facts for a registry file.
    rows_removed: int
    set_aside: dict[str, int]


@dataclass(frozen=True)
class IngestReport:
    files: list[FileReport]
    errors: list[str]
    changed: bool


class Loader:
    """Stores the files of one run, and collects its report."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.files: dict[str, FileReport] = {}
        self.errors: list[str] = []
        self.failed: set[str] = set()

    def fail(self, error: str) -> None:
        self.errors.append(error)
        self.run.errors.append(error)

    def finish(self) -> IngestReport:
        """Tidy the cache, and report what was loaded."""
        tidy_cache(self.run.settings.cache_folder, self.known().values())
        files = list(self.files.values())
        return IngestReport(files, self.errors, any(file.rows_stored or file.rows_removed for file in files))

    @contextmanager
    def attempt(self, name: str, source: str) -> Iterator[None]:
        """Report a bad file or a failing source, and let the run go on to the next."""
        try:
            yield
        except (RefusedFile, SourceFailure) as error:
            self.fail(str(error))
            self.failed.add(name)
            if not name.startswith(LOCAL):
                with self.transaction() as connection:
                    source_files.record_failure(connection, name, source, error)

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self.run.database.writing(changes_answers=False) as connection:
            yield connection

    def known(self) -> dict[str, SourceFile]:
        with self.run.database.reading() as connection:
            return source_files.read_files(connection)

    def load_registry(self, files: Iterable[tuple[str, File]]) -> None:
        """Store each origin's file. They share a transaction, so that a fund that several change is refreshed once."""
        if not (files := list(files)):
            return
        changed = set[str]()
        with self.transaction() as connection:
            for done, (origin, file) in enumerate(files):
                self.run.progress("Storing the registry", done, len(files) + 1)
                with self.attempt(file.name, REGISTRY), connection.begin_nested():
                    changed.update(self._store_registry(connection, origin, file))
            self.run.progress("Storing the registry", len(files), len(files) + 1)
            refresh_funds(connection, changed)

    def _store_registry(self, connection: Connection, origin: str, file: File) -> list[str]:
        """Store one file, and return the funds that it changed."""
        registry = read_registry(origin, file.label, file.body, from_cvm=not file.is_local)
        before = source_files.read_files(connection).get(file.name)
        is_correction = before and before.outdated and before.checksum == file.checksum
        seen = None if is_correction else self.run.today
        # The file of unadapted funds shrinks as they adapt, and what was known of them is kept.
        if before and not file.is_local and origin != "unadapted":
            # A table of a few rows may well lose most of them.
            sizeable = {table: count for table, count in before.row_counts.items() if count >= 10}
            refuse_if_shrunken(file, sizeable, registry.row_counts)
        track(connection, registry.funds)
        changes = store_facts(connection, origin, registry.facts, seen, partial=file.is_local)
        if file.is_local:
            self._forget_superseded(connection, file, registry)
        self.record(connection, file, REGISTRY, registry, bool(changes.funds))
        self.count(file.name, registry.rows_read, changes.stored, changes.removed, registry.set_aside)
        return changes.funds

    def count(self, name: str, read: int, stored: int, removed: int, set_aside: Counter[str] | None = None) -> None:
        report = FileReport(name.rpartition("/")[2], read, stored, removed, dict(set_aside or {}))
        if earlier := self.files.get(name):
            report = replace(
                earlier, rows_stored=earlier.rows_stored + stored, rows_removed=earlier.rows_removed + removed
            )
        self.files[name] = report

    def record(
        self, connection: Connection, file: File, source: str, read: QuoteFile | Registry, changed: bool
    ) -> None:
        """Record that the file loaded. Its copy is written last, so that a refused file never replaces a good one."""
        source_files.record_success(
            connection,
            file.name,
            source,
            changed=changed,
            checksum=file.checksum,
            etag=file.etag,
            last_modified=file.last_modified,
            outdated=False,
            row_counts=read.row_counts,
            first_month=None if file.is_local else self.run.settings.first_day,
            unread_funds=None,
        )
        write_copy(self.run.settings.cache_folder, file)

    def _forget_superseded(self, connection: Connection, file: File, registry: Registry) -> None:
        """Forget a user's earlier copies of a registry file whose tables and funds this one also has."""
        origin, kind = origin_of(file.name), f"{LOCAL}{file.name.split('/')[1]}/"
        for name, earlier in source_files.read_files(connection).items():
            if not name.startswith(kind) or name == file.name:
                continue
            sizes = [(registry.row_counts.get(table, 0), count) for table, count in earlier.row_counts.items()]
            is_as_large = all(now >= SAME_SHARE * before for now, before in sizes)
            if is_as_large and (copy := read_copy(self.run.settings.cache_folder, earlier)):
                with suppress(RefusedFile):  # A copy that cannot be compared is kept.
                    funds = read_registry(origin, copy.label, copy.body, from_cvm=False).facts["fund_id"].unique()
                    if funds.is_in(registry.facts["fund_id"].implode()).sum() >= SAME_SHARE * len(funds):
                        source_files.forget(connection, [name])


def refuse_if_shrunken(file: File, before: dict[str, int], now: dict[str, int]) -> None:
    for part, count in before.items():
        if now.get(part, 0) < count / 2:
            raise RefusedFile(
                file.label, f"it has lost most of its rows: {now.get(part, 0):,} for {part}, from {count:,}"
            )
