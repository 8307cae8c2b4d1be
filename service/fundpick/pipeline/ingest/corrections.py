"""Reads the cached registry files again, after a release has changed what it takes from them."""

import polars as pl

from fundpick.pipeline.ingest.cache import read_copy
from fundpick.pipeline.ingest.loader import Loader
from fundpick.quant.market.facts import UNDATED
from fundpick.sources.registry import origin_of, read_registry
from fundpick.store import source_files
from fundpick.store.facts import refresh_funds, write_facts
from fundpick.store.source_files import REGISTRY

# A fund's class and status are left alone, since past answers rest on the days on which their changes were seen.
_CORRECTED = [*UNDATED, "name", "manager"]


def correct_registry(loader: Loader) -> None:
    """Correct the terms, dates and names that came from files which a migration has marked as outdated.

    This runs before anything new is loaded, and oldest file first, so that an old file never undoes a newer one. One of
    CVM's files whose copy is gone stays marked, and is downloaded again.
    """
    outdated = [known for known in loader.known().values() if known.outdated]
    if not outdated:
        return
    tracked = loader.tracked()["id"]
    for done, known in enumerate(outdated):
        loader.run.progress("Reading the cached registry again", done, len(outdated))
        if file := read_copy(loader.run.settings.cache_folder, known):
            origin = origin_of(file.name)
            with loader.attempt(file.name, REGISTRY):
                registry = read_registry(origin, file.label, file.body, tracked, from_cvm=not file.is_local)
                facts = registry.facts.filter(pl.col("attribute").is_in(_CORRECTED))
                with loader.transaction() as connection:
                    counts = write_facts(connection, origin, facts, seen=None, partial=file.is_local)
                    source_files.record_corrected(connection, file.name)
                loader.count(file.name, registry.rows_read, *counts)
        elif known.is_local:
            loader.errors.append(f"{known.name.rpartition('/')[2]}: this release reads more from it. Load it again")
        if known.is_local:  # Only its user can mend a local file, so its fault is reported once.
            with loader.transaction() as connection:
                source_files.record_corrected(connection, known.name)
    with loader.run.database.writing() as connection:
        refresh_funds(connection, tracked.to_list())
