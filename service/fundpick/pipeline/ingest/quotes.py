"""Applies quote files. A download replaces its months; a user's file is laid over them."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import date, timedelta

import polars as pl
from sqlalchemy import Connection

from fundpick.errors import RefusedFile
from fundpick.pipeline.ingest.loader import File, Loader, refuse_if_shrunken
from fundpick.quant.market.calendar import month_start
from fundpick.sources.quotes import NO_QUOTES, Quotes, read_quote_file
from fundpick.store import source_files
from fundpick.store.quote_changes import write_month
from fundpick.store.source_files import QUOTES, period

READERS = 2  # threads that unzip and parse, each one member at a time, while the caller's downloads and stores
LARGE_BYTES = 50 * 10**6  # a year's file, of which no spare is held in memory


def load_quotes(loader: Loader, files: Iterable[File]) -> None:
    tracked, run = loader.tracked(), loader.run
    for file, reading in read_ahead(files, lambda file: read(file, tracked["id"], run.settings.first_day, run.today)):
        with loader.attempt(file.name, QUOTES):
            quotes = reading.result()
            with loader.transaction() as connection:
                if file.is_local:
                    stored, removed = merge(connection, quotes), 0
                else:
                    stored, removed = _replace(connection, file, quotes, run.settings.first_day)
                loader.record(connection, file, QUOTES, quotes, stored + removed > 0, tracked)
            loader.count(file.name, sum(quotes.row_counts.values()), stored, removed, quotes.set_aside)


def read_ahead(files: Iterable[File], read: Callable[[File], Quotes]) -> Iterator[tuple[File, Future[Quotes]]]:
    """In order, and never more than a few files ahead of the caller."""
    pending: deque[tuple[File, Future[Quotes]]] = deque()
    with ThreadPoolExecutor(READERS) as pool:
        for file in files:
            pending.append((file, pool.submit(read, file)))
            if len(pending) > READERS or (len(pending) > 1 and len(file.body) > LARGE_BYTES):
                yield pending.popleft()
        yield from pending


def read(file: File, funds: pl.Series, first_month: date, today: date) -> Quotes:
    if file.is_local:
        return read_quote_file(file.label, file.body, funds, date.min, today, from_cvm=False)
    own = period(file.name)
    first, last = max(own[0], first_month), month_start(own[-1], 1) - timedelta(1)
    quotes = read_quote_file(file.label, file.body, funds, first, last, from_cvm=True)
    if sum(quotes.row_counts.get(f"{month:%Y-%m}", 0) for month in own) < sum(quotes.row_counts.values()) / 2:
        raise RefusedFile(file.label, "most of its rows are dated outside its period")
    return quotes


def merge(connection: Connection, quotes: Quotes) -> int:
    return sum(write_month(connection, month, rows, replace=False).rows_stored for month, rows in quotes.months.items())


def _replace(connection: Connection, file: File, quotes: Quotes, first_month: date) -> tuple[int, int]:
    """The file is now the whole truth about its months, also those that came in files of their own before."""
    own = period(file.name)
    earlier = [
        known
        for known in source_files.read_files(connection).values()
        if known.source == QUOTES and not known.is_local and set(period(known.name)) <= set(own)
    ]
    keys = {f"{month:%Y-%m}": month for month in own if month >= first_month}
    before = {key: count for known in earlier for key, count in known.row_counts.items() if key in keys}
    refuse_if_shrunken(file, before, quotes.row_counts)
    stored = removed = 0
    for key, month in keys.items():
        if key in quotes.row_counts:
            rows = quotes.months.get(month, NO_QUOTES)
            change = write_month(connection, month, rows, replace=True)
            if key in before:
                part = f"equity funds in {key}"
                refuse_if_shrunken(file, {part: change.rows_before}, {part: rows.height})
            stored, removed = stored + change.rows_stored, removed + change.rows_removed
    source_files.forget(connection, [known.name for known in earlier if known.name != file.name])
    return stored, removed
