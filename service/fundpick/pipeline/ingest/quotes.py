"""Stores quote files. A download replaces its months, while a user's file only adds and corrects rows."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from datetime import date, timedelta
from functools import cache
from pathlib import Path

import polars as pl
from sqlalchemy import Connection

from fundpick.errors import RefusedFile
from fundpick.pipeline.ingest.cache import File, read_copy
from fundpick.pipeline.ingest.loader import SAME_SHARE, Loader, refuse_if_shrunken
from fundpick.pipeline.ingest.plausibility import check_quotes
from fundpick.quant.market.calendar import month_start
from fundpick.quant.vocabulary import Group
from fundpick.sources.quotes import NO_QUOTES, QuoteFile, filed_days, months_of, read_quote_file
from fundpick.store import source_files
from fundpick.store.groups import funds_ever_in
from fundpick.store.quote_changes import write_month
from fundpick.store.quotes import count_rows, vacuum_quotes
from fundpick.store.source_files import QUOTES

READERS = 2  # This many threads unzip and parse, while the calling thread downloads and stores.
VACUUM_AFTER_ROWS = 10**6  # Fewer new rows can wait for Postgres to vacuum them in its own time.
LARGE_BYTES = 50 * 10**6  # Only one file is read ahead of a file this large, to spare memory.


def load_quotes(loader: Loader, files: Iterable[File]) -> None:
    run, rows_stored = loader.run, 0
    for file, reading in read_ahead(files, lambda file: read(file, run.settings.first_day, run.today)):
        with loader.attempt(file.name, QUOTES):
            quotes = reading.result()
            with loader.transaction() as connection:
                if file.is_local:
                    stored, removed = merge(connection, quotes.months), 0
                    _forget_superseded(connection, run.settings.cache_folder, file, quotes)
                else:
                    stored, removed = _replace(connection, file, quotes, run.settings.first_day)
                # Months are checked once written, so that those of one file meet too. A refusal rolls them back.
                for month, rows in quotes.months.items():
                    check_quotes(connection, file.label, month, rows, own=quotes.months.keys())
                loader.record(connection, file, QUOTES, quotes, stored + removed > 0)
            loader.count(file.name, sum(quotes.row_counts.values()), stored, removed, quotes.set_aside)
            rows_stored += stored
    if rows_stored > VACUUM_AFTER_ROWS:
        vacuum_quotes(run.database)


def read_ahead(files: Iterable[File], read: Callable[[File], QuoteFile]) -> Iterator[tuple[File, Future[QuoteFile]]]:
    """Yield each file with its reading, in order. Threads read at most a few files ahead of the caller."""
    pending: deque[tuple[File, Future[QuoteFile]]] = deque()
    with ThreadPoolExecutor(READERS) as pool:
        for file in files:
            pending.append((file, pool.submit(read, file)))
            if len(pending) > READERS or (len(pending) > 1 and len(file.body) > LARGE_BYTES):
                yield pending.popleft()
        yield from pending


def read(file: File, first_month: date, today: date) -> QuoteFile:
    if file.is_local:
        return read_quote_file(file.label, file.body, date.min, today, from_cvm=False)
    own = months_of(file.name)
    first, last = max(own[0], first_month), month_start(own[-1], 1) - timedelta(1)
    quotes = read_quote_file(file.label, file.body, first, last, from_cvm=True)
    if sum(quotes.row_counts.get(f"{month:%Y-%m}", 0) for month in own) < sum(quotes.row_counts.values()) / 2:
        raise RefusedFile(file.label, "most of its rows are dated outside its period")
    return quotes


def merge(connection: Connection, months: dict[date, pl.DataFrame]) -> int:
    return sum(write_month(connection, month, rows, replace=False).rows_stored for month, rows in months.items())


def _forget_superseded(connection: Connection, cache_folder: Path, file: File, quotes: QuoteFile) -> None:
    """Forget a user's earlier files whose funds and days this one also has, so that their copies can go."""
    new_days = cache(lambda: filed_days(file.label, file.body))
    for name, earlier in source_files.read_files(connection).items():
        if not earlier.is_local or earlier.source != QUOTES or name == file.name:
            continue
        is_as_large = all(
            quotes.row_counts.get(key, 0) >= SAME_SHARE * size for key, size in earlier.row_counts.items()
        )
        if is_as_large and (copy := read_copy(cache_folder, earlier)):
            with suppress(RefusedFile):  # A copy that cannot be compared is kept.
                days = filed_days(copy.label, copy.body)
                if days.join(new_days(), on=days.columns, how="semi").height >= SAME_SHARE * days.height:
                    source_files.forget(connection, [name])


def _replace(connection: Connection, file: File, quotes: QuoteFile, first_month: date) -> tuple[int, int]:
    """Replace the file's months, and forget the other files that held only those months."""
    own = months_of(file.name)
    files = [known for known in source_files.read_files(connection).values() if known.source == QUOTES]
    earlier = [known for known in files if not known.is_local and set(months_of(known.name)) <= set(own)]
    keys = {f"{month:%Y-%m}": month for month in own if month >= first_month}
    before = {key: count for known in earlier for key, count in known.row_counts.items() if key in keys}
    refuse_if_shrunken(file, before, quotes.row_counts)
    stored = removed = 0
    for key, month in keys.items():
        if key in quotes.row_counts:
            rows = quotes.months.get(month, NO_QUOTES)
            if key in before:  # Equity is a seventh of the rows, so it could vanish without the file shrinking much.
                part = f"equity funds in {key}"
                equity = int(rows["fund_id"].is_in(funds_ever_in(connection, Group.EQUITY)).sum())
                refuse_if_shrunken(file, {part: count_rows(connection, month, Group.EQUITY)}, {part: equity})
            change = write_month(connection, month, rows, replace=True)
            stored, removed = stored + change.rows_stored, removed + change.rows_removed
    replaced = keys.keys() & quotes.row_counts.keys()
    earlier += [known for known in files if known.is_local and known.row_counts.keys() <= replaced]
    source_files.forget(connection, [known.name for known in earlier if known.name != file.name])
    return stored, removed
