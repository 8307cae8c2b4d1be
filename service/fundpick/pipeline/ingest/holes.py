"""Finds what is missing from the stored data. A model version never changes, so none is trained over a hole."""

from datetime import date
from itertools import groupby, pairwise

import numpy as np
from sqlalchemy import Connection

from fundpick.quant.market.alignment import LONGEST_CLOSURE
from fundpick.quant.market.calendar import business_days, month_end, month_start, months, shift
from fundpick.quant.vocabulary import BENCHMARKS
from fundpick.sources.quotes import monthly_name, months_of
from fundpick.sources.registry import FILE_NAMES
from fundpick.store import source_files
from fundpick.store.benchmarks import stored_days
from fundpick.store.quotes import funds_by_month, stored_months
from fundpick.store.source_files import LOCAL, REGISTRY


def holes(connection: Connection, first_day: date) -> list[str]:
    """Describe everything that makes it unsafe to train on the data from `first_day` on."""
    found = [*gaps(connection, first_day), *_partial_months(connection, first_day)]
    failing = _failing_files(connection, first_day)
    history = FILE_NAMES["history"]
    loaded = [file.name for file in source_files.read_files(connection).values() if file.checksum]
    if not source_files.any_fund_is_tracked(connection):
        found.append("No registry with equity funds has been loaded")
    elif not any(name.startswith((history, f"{LOCAL}{history}/")) for name in [*loaded, *failing]):
        found.append(f"{history} has never been loaded. Without it, a model would learn only from funds that survived")
    return found + failing


def gaps(connection: Connection, first_day: date) -> list[str]:
    """Describe the months of quotes and the days of benchmarks that are missing between stored ones."""
    stored = [month for month in stored_months(connection) if month >= month_start(first_day)]
    found = []
    for is_missing, run in groupby(months(stored[0], stored[-1]) if stored else [], lambda month: month not in stored):
        if is_missing:
            names = [monthly_name(month) for month in run]
            span = names[0] if len(names) == 1 else f"{names[0]} to {names[-1]}"
            found.append(f"{span}: missing, though there are quotes for earlier and later months")
    for name in BENCHMARKS:
        if not (days := stored_days(connection, name, first_day)):
            continue
        if stored and days[0] > shift(month_end(stored[0]), LONGEST_CLOSURE + 1):
            found.append(f"{name}: no values before {days[0]}, though quotes start in {stored[0]:%Y-%m}")
        places = np.searchsorted(business_days(days[0], days[-1]), np.array(days, "datetime64[D]"))
        for (before, after), step in zip(pairwise(days), np.diff(places), strict=True):
            if step - 1 > LONGEST_CLOSURE:
                found.append(f"{name}: no values between {before} and {after}")
    return found


def _partial_months(connection: Connection, first_day: date) -> list[str]:
    """Describe the months from a user's file that have under half the funds of the months on both sides."""
    if not (local := source_files.local_months(connection)):
        return []
    counts = funds_by_month(connection, month_start(first_day))
    sizes = list(counts.values())
    return [
        f"{month:%Y-%m} has only {count} funds, from a partial file. Load {monthly_name(month)}"
        for at, (month, count) in enumerate(counts.items())
        if month in local and count < min(max(sizes[: at + 1]), max(sizes[at:])) / 2
    ]


def _failing_files(connection: Connection, first_day: date) -> list[str]:
    """Describe the failing files whose rows are needed, of a source that has delivered other files."""
    files, stored = source_files.read_files(connection).values(), stored_months(connection)
    answering = {file.source for file in files if file.checksum and not file.is_local}
    found = []
    for file in [file for file in files if file.error and file.source in answering]:
        needed = [month for month in months_of(file.name) if month >= month_start(first_day)]
        if file.source == REGISTRY:
            covered = any(other.name.startswith(f"{LOCAL}{file.name}/") for other in files)
        else:
            covered = set(needed) <= set(stored)
        past = [month for month in needed if month in stored[:-1]]
        if not file.checksum and not covered:
            found.append(f"{file.error}. It has never been loaded")
        elif any((source_files.last_quoted_day(connection, month) or month) < month_end(month) for month in past):
            found.append(f"{file.error}. The stored copy stops before the month's end")
    return found
