"""Reads cached files again, after a release has begun to take more from them.

This runs before anything new is loaded, and oldest file first, so that an old file never undoes a newer one. What is
done is recorded with the rows, so an interrupted run goes on where it stopped.
"""

from collections.abc import Iterator
from datetime import date

import polars as pl

from fundpick.pipeline.ingest import quotes
from fundpick.pipeline.ingest.cache import File, read_copy
from fundpick.pipeline.ingest.loader import Loader
from fundpick.quant.market.facts import UNDATED
from fundpick.quant.market.fund_registry import FACT_KEY
from fundpick.quant.vocabulary import Group
from fundpick.sources.quotes import QuoteFile
from fundpick.sources.registry import origin_of, read_registry
from fundpick.store import source_files
from fundpick.store.facts import refresh_funds, store_facts, stored_facts, track
from fundpick.store.groups import funds_ever_in
from fundpick.store.source_files import QUOTES, REGISTRY, SourceFile

# A stored class or status is left alone, since past answers rest on the days on which their changes were seen.
_CORRECTED = [*UNDATED, "name", "manager"]


def reread(loader: Loader) -> None:
    """Read the files that a migration has marked as outdated. One of CVM's whose copy is gone stays marked."""
    outdated = [known for known in loader.known().values() if known.outdated]
    if registry := [known for known in outdated if known.source == REGISTRY]:
        _reread_registry(loader, registry)
    _reread_quotes(loader, {known.name: known for known in outdated if known.source == QUOTES})


def _reread_registry(loader: Loader, outdated: list[SourceFile]) -> None:
    """Add the facts that are missing, and correct terms, dates and names."""
    with loader.run.database.writing() as connection:
        settled = {
            origin: stored_facts(connection, origin).filter(~pl.col("attribute").is_in(_CORRECTED))
            for origin in {origin_of(known.name) for known in outdated}
        }
        changed = set(funds_ever_in(connection, Group.EQUITY))  # Some of these have left for other groups.
        for done, known in enumerate(outdated):
            loader.run.progress("Reading the cached registry again", done, len(outdated))
            if file := read_copy(loader.run.settings.cache_folder, known):
                origin = origin_of(file.name)
                with loader.attempt(file.name, REGISTRY):
                    registry = read_registry(origin, file.label, file.body, from_cvm=not file.is_local)
                    track(connection, registry.funds)
                    facts = registry.facts.join(settled[origin], on=FACT_KEY, how="anti")
                    changes = store_facts(connection, origin, facts, seen=None, partial=file.is_local)
                    source_files.record_reread(connection, file.name)
                    loader.count(file.name, registry.rows_read, changes.stored, changes.removed)
                    changed.update(changes.funds)
            elif known.is_local:
                loader.fail(f"{known.name.rpartition('/')[2]}: this release reads more from it. Load it again")
            if known.is_local:  # Only its user can mend a local file, so its fault is reported once.
                source_files.record_reread(connection, known.name)
        refresh_funds(connection, changed)


def _reread_quotes(loader: Loader, outdated: dict[str, SourceFile]) -> None:
    """Store the rows of the funds that were left out of each file. Those that were stored stay as they are."""

    def copies() -> Iterator[File]:
        for done, known in enumerate(outdated.values()):
            loader.run.progress("Reading cached quotes again, for every fund", done, len(outdated))
            if file := read_copy(loader.run.settings.cache_folder, known):
                yield file

    def read(file: File) -> QuoteFile:
        return quotes.read(file, outdated[file.name].first_month or date.min, loader.run.today)

    for file, reading in quotes.read_ahead(copies(), read):
        with loader.attempt(file.name, QUOTES):
            found = reading.result()
            with loader.transaction() as connection:
                is_unread = pl.col("fund_id").is_in(source_files.unread_funds(connection, file.name))
                stored = quotes.merge(
                    connection, {month: rows.filter(is_unread) for month, rows in found.months.items()}
                )
                source_files.record_reread(connection, file.name)
            loader.count(file.name, sum(found.row_counts.values()), stored, 0)
