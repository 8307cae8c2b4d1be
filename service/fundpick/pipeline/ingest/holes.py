"""Finds what is missing from the stored data. A model version never changes, so none is trained over a hole."""

from collections import Counter
from collections.abc import Collection
from datetime import date
from itertools import groupby, pairwise

import numpy as np
from sqlalchemy import Connection

from fundpick.quant.market.alignment import MAX_CLOSURE_DAYS
from fundpick.quant.market.calendar import business_days, month_end, month_start, months, shift
from fundpick.quant.vocabulary import BENCHMARKS, Group
from fundpick.sources.quotes import monthly_name, months_of
from fundpick.sources.registry import FILE_NAMES
from fundpick.store import source_files
from fundpick.store.benchmarks import stored_days
from fundpick.store.groups import funds_ever_in
from fundpick.store.quotes import funds_by_month, last_filed_day, stored_months
from fundpick.store.source_files import LOCAL, QUOTES, REGISTRY


def holes(connection: Connection, first_day: date, group: Group = Group.EQUITY) -> list[str]:
    """Describe everything that makes it unsafe to train a group's models on the data from `first_day` on."""
    found = [] if group == Group.EQUITY else unread_months(connection, first_day)
    found += [*gaps(connection, first_day, group), *_partial_months(connection, first_day, group)]
    failing = _failing_files(connection, first_day)
    history = FILE_NAMES["history"]
    files = [file for file in source_files.read_files(connection).values() if file.checksum]
    if group != Group.EQUITY:
        outdated = (file.name for file in files if file.outdated and file.source == REGISTRY)
        found += [f"{name} has been read only for equity funds, and its copy is gone" for name in outdated]
    if not funds_ever_in(connection, group):
        found.append(f"No registry with {group} funds has been loaded")
    elif not any(name.startswith((history, f"{LOCAL}{history}/")) for name in [*(f.name for f in files), *failing]):
        found.append(f"{history} has never been loaded. Without it, a model would learn only from funds that survived")
    return found + failing


def unread_months(connection: Connection, first_day: date) -> list[str]:
    """Describe the months that an earlier release read only for equity funds, and that no file has made up for."""
    files = [file for file in source_files.read_files(connection).values() if file.source == QUOTES]
    rows = {True: Counter[date](), False: Counter[date]()}  # The most that an outdated file has, and any other.
    for file in files:
        counts = {date.fromisoformat(f"{month}-01"): count for month, count in file.row_counts.items()}
        own = counts.keys() if file.is_local else set(months_of(file.name))
        first = max(month_start(first_day), file.first_month or date.min)
        rows[file.outdated] |= Counter({month: counts[month] for month in own & counts.keys() if month >= first})
    unread = [month for month, count in rows[True].items() if rows[False][month] < count / 2]
    return [
        f"{span}: only equity funds' quotes are stored, since the cached copy is gone. "
        "The next update asks CVM again, or you can load the files with `fundpick ingest`"
        for span in _spans(unread)
    ]


def gaps(connection: Connection, first_day: date, group: Group | None = None) -> list[str]:
    """Describe the months of quotes and the days of benchmarks that are missing between stored ones."""
    stored = [month for month in stored_months(connection, group) if month >= month_start(first_day)]
    missing = set(months(stored[0], stored[-1]) if stored else []).difference(stored)
    found = [f"{span}: missing, though there are quotes for earlier and later months" for span in _spans(missing)]
    for name in BENCHMARKS:
        if not (days := stored_days(connection, name, first_day)):
            continue
        if stored and days[0] > shift(month_end(stored[0]), MAX_CLOSURE_DAYS + 1):
            found.append(f"{name}: no values before {days[0]}, though quotes start in {stored[0]:%Y-%m}")
        places = np.searchsorted(business_days(days[0], days[-1]), np.array(days, "datetime64[D]"))
        for (before, after), step in zip(pairwise(days), np.diff(places), strict=True):
            if step - 1 > MAX_CLOSURE_DAYS:
                found.append(f"{name}: no values between {before} and {after}")
    return found


def _spans(wanted: Collection[date]) -> list[str]:
    """Name each run of consecutive months by its first and last file."""
    every = months(min(wanted), max(wanted)) if wanted else []
    runs = (list(map(monthly_name, run)) for is_wanted, run in groupby(every, wanted.__contains__) if is_wanted)
    return [names[0] if len(names) == 1 else f"{names[0]} to {names[-1]}" for names in runs]


def _partial_months(connection: Connection, first_day: date, group: Group) -> list[str]:
    """Describe the months from a user's file that have under half the funds of the months on both sides."""
    if not (local := source_files.local_months(connection)):
        return []
    counts = funds_by_month(connection, month_start(first_day), group)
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
            found.append(f"{file.name} fails, and has never been loaded")
        elif any((last_filed_day(connection, month) or month) < month_end(month) for month in past):
            found.append(f"{file.name} fails, and the stored copy stops before the month's end")
    return found
