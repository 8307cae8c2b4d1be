"""Reads cached files again, for the funds that have become equity since they were read."""

from collections.abc import Iterable, Iterator
from datetime import date

import polars as pl

from fundpick.pipeline.ingest import quotes as ingest_quotes
from fundpick.pipeline.ingest.cache import File, read_copy
from fundpick.pipeline.ingest.loader import Loader
from fundpick.sources.quotes import Quotes
from fundpick.sources.registry import origin_of, read_registry
from fundpick.store import source_files
from fundpick.store.facts import unknown_facts, write_facts
from fundpick.store.source_files import LOCAL, QUOTES, REGISTRY, SourceFile


def replay(loader: Loader) -> set[str]:
    """Store the new funds' rows, and return the names of the files that must be fetched because their copy is gone."""
    with loader.transaction() as connection:
        behind = {file.name: file for file in source_files.files_behind(connection)}
    tracked, lost = loader.tracked(), set[str]()
    last_serial = max(tracked["serial"], default=0)

    def copies(source: str, order: Iterable[SourceFile]) -> Iterator[File]:
        for done, known in enumerate(own := [known for known in order if known.source == source]):
            loader.run.progress("Reading cached files for new funds", done, len(own))
            if file := read_copy(loader.run.settings.cache_folder, known):
                yield file
            else:
                lost.add(known.name)

    def new_funds(file: File) -> pl.Series:
        return tracked.filter(pl.col("serial") > behind[file.name].last_serial)["id"]

    # The newest file goes first and only blanks are filled, so that an old file never undoes a newer one.
    for file in copies(REGISTRY, reversed(behind.values())):
        origin = origin_of(file.name)
        with loader.attempt(file.name, REGISTRY):
            registry = read_registry(origin, file.label, file.body, new_funds(file), from_cvm=not file.is_local)
            facts = registry.facts.filter(pl.col("fund_id").is_in(new_funds(file).implode()))
            with loader.transaction() as connection:
                counts = write_facts(connection, origin, unknown_facts(connection, origin, facts), loader.run.today)
                source_files.record_replay(connection, file.name, last_serial)
            loader.count(file.name, registry.rows_read, *counts)

    def read(file: File) -> Quotes:
        return ingest_quotes.read(file, new_funds(file), behind[file.name].first_month or date.min, loader.run.today)

    for file, reading in ingest_quotes.read_ahead(copies(QUOTES, behind.values()), read):
        with loader.attempt(file.name, QUOTES):
            with loader.transaction() as connection:
                stored = ingest_quotes.merge(connection, reading.result())
                source_files.record_replay(connection, file.name, last_serial)
            loader.count(file.name, sum(reading.result().row_counts.values()), stored, 0)

    # Only its user can mend a local file, so its fault is reported once.
    for name in [name for name in behind if name.startswith(LOCAL) and name in lost | loader.failed]:
        if name in lost:
            loader.errors.append(
                f"{name.rpartition('/')[2]}: it has new equity funds, but its copy is gone. Load it again"
            )
        with loader.transaction() as connection:
            source_files.record_replay(connection, name, last_serial)
    return lost
