"""Brings the store up to date with CVM, BCB and B3. The caller holds the update lock."""

from collections.abc import Iterator
from contextlib import closing
from datetime import date, timedelta
from itertools import groupby

from fundpick.errors import SourceFailure
from fundpick.pipeline.doctor import WAYS_ROUND, check_folders
from fundpick.pipeline.ingest.cache import File
from fundpick.pipeline.ingest.holes import gaps, unread_months
from fundpick.pipeline.ingest.loader import IngestReport, Loader
from fundpick.pipeline.ingest.plausibility import believed_values, check_benchmark
from fundpick.pipeline.ingest.quotes import load_quotes
from fundpick.pipeline.ingest.rereading import reread
from fundpick.pipeline.run import Run
from fundpick.quant.market.calendar import business_days, month_start, months
from fundpick.quant.vocabulary import BENCHMARKS
from fundpick.sources.archives import open_zip
from fundpick.sources.benchmarks import IBOVESPA, fetch_benchmark
from fundpick.sources.cvm_tables import check_last_line
from fundpick.sources.download import SourceClient, SourceReply
from fundpick.sources.limits import check_not_a_page
from fundpick.sources.quotes import monthly_path, months_of, yearly_path
from fundpick.sources.registry import FILE_NAMES, PATHS
from fundpick.store import source_files
from fundpick.store.benchmarks import write_benchmarks
from fundpick.store.source_files import PROVIDERS, QUOTES, REGISTRY, SourceFile

RECHECKED_MONTHS = 12  # CVM rewrites this many months.
RECHECKED_DAYS = timedelta(30)  # A benchmark's newest values may still be corrected.
LEAD = timedelta(31)  # Benchmarks start this much earlier, since the first day's return needs the close before it.


def ingest_sources(run: Run) -> IngestReport:
    """Fetch and store what is new. A source that is down or a file that is refused is reported, and the rest loads.

    The quotes come last, since they take an hour on a first start, and every other source has answered by then.
    """
    loader, settings = Loader(run), run.settings
    with (
        closing(SourceClient("CVM", settings.cvm_url, settings)) as cvm,
        closing(SourceClient("BCB", settings.bcb_url, settings)) as bcb,
        closing(SourceClient("B3", settings.b3_url, settings)) as b3,
    ):
        for done, name in enumerate(BENCHMARKS):
            run.progress("Fetching benchmarks", done, len(BENCHMARKS))
            with loader.attempt(name, name):
                _ingest_benchmark(loader, b3 if name == IBOVESPA else bcb, name)
        reread(loader)
        loader.load_registry(_changed_registry(loader, cvm))
        if _may_download_quotes(loader):
            load_quotes(loader, _changed_quotes(loader, cvm))
            if not cvm.down:
                with loader.transaction() as connection:
                    source_files.clear_failures(connection, QUOTES, loader.failed)
    run.progress("Looking for gaps", 0, 1)
    with run.database.reading() as connection:
        for gap in gaps(connection, settings.first_day) + unread_months(connection, settings.first_day):
            loader.fail(gap)
    return loader.finish()


def _may_download_quotes(loader: Loader) -> bool:
    """Stop a first start that lacks a benchmark, the registry or room, since its long download could give no picks."""
    with loader.run.database.reading() as connection:
        health = {each.source: each for each in source_files.source_health(connection)}
    if health.pop(QUOTES).newest_day:
        return True
    loader.run.progress("Checking the folders", 0, 1)
    check_folders(loader.run.settings)
    # A source has changed once anything of it is stored, whether it was downloaded or loaded from a user's file.
    lacking = dict.fromkeys(PROVIDERS[name] for name, each in health.items() if not each.changed_at)
    for provider in lacking:
        loader.fail(f"The first download of quotes waits for {provider}. {WAYS_ROUND[provider]}")
    return not lacking


def _download(loader: Loader, cvm: SourceClient, path: str, known: SourceFile | None) -> File | bool:
    """Return the file if it differs from the `known` one, or else whether it exists."""
    name = path.rpartition("/")[2]
    validators = {"If-None-Match": known.etag, "If-Modified-Since": known.last_modified} if known else {}

    def check(reply: SourceReply) -> None:
        """Refuse, without parsing it, a download that asking again may cure."""
        if reply.status == 200 and name.endswith(".zip"):
            open_zip(name, reply.body)
        elif reply.status == 200:
            check_not_a_page(name, reply.body)
            check_last_line(name, reply.body)

    reply = cvm.get(name, path, check, {header: value for header, value in validators.items() if value})
    if reply.status == 404:
        return False
    file = File(name, reply.body, reply.etag, reply.last_modified)
    if known is None or (reply.status == 200 and file.checksum != known.checksum):
        return file
    with loader.transaction() as connection:
        renewed = {"etag": file.etag, "last_modified": file.last_modified} if reply.status == 200 else {}
        source_files.record_success(connection, name, known.source, changed=False, **renewed)
    return True


def _changed_registry(loader: Loader, cvm: SourceClient) -> Iterator[tuple[str, File]]:
    known = {name: file for name, file in loader.known().items() if not file.outdated}
    for done, origin in enumerate(PATHS):
        loader.run.progress("Fetching the registry", done, len(PATHS))
        name = FILE_NAMES[origin]
        with loader.attempt(name, REGISTRY):
            found = _download(loader, cvm, PATHS[origin], known.get(name))
            if not found:
                raise SourceFailure(f"{name}: CVM answered 404 Not Found")
            if isinstance(found, File):
                yield origin, found
        if cvm.down:
            return


def _changed_quotes(loader: Loader, cvm: SourceClient) -> Iterator[File]:
    """Ask for each month that is new, recent or failing: first in a file of its own, then in its year's."""
    run, first_day = loader.run, loader.run.settings.first_day
    known = {name: file for name, file in loader.known().items() if file.source == QUOTES and not file.is_local}
    holders = {
        month: file
        for file in known.values()
        for month in months_of(file.name)
        if f"{month:%Y-%m}" in file.row_counts and month >= (file.first_month or month) and not file.outdated
    }
    recent = month_start(max(holders, default=first_day), 1 - RECHECKED_MONTHS)
    due = [m for m in months(first_day, run.today) if m >= recent or m not in holders or holders[m].error]
    exists: dict[str, bool] = {}
    vanished: dict[str, date] = {}
    last_found = date.min
    for done, month in enumerate(due):
        run.progress("Fetching quotes", done, len(due))
        paths = {path.rpartition("/")[2]: path for path in (monthly_path(month), yearly_path(month))}
        holder = holders.get(month)
        # A year that has been seen is asked for first, which spares twelve requests.
        for name in sorted(paths, key=lambda name: not (exists.get(name) or (holder and holder.name == name))):
            if name not in exists:
                found: File | bool = True  # A failure is no reason to look in the year's file.
                with loader.attempt(name, QUOTES):
                    found = _download(loader, cvm, paths[name], _reusable(known.get(name), first_day))
                exists[name] = bool(found)
                if isinstance(found, File):
                    yield found
            if exists[name]:
                last_found = month
                break
        else:
            if holder:
                vanished[holder.name] = month
        if cvm.down:
            return
    for name in [name for name, month in vanished.items() if month < last_found]:
        with loader.attempt(name, QUOTES):
            raise SourceFailure(f"{name}: CVM no longer has it, though it has later months. Its rows are kept")


def _reusable(known: SourceFile | None, first_day: date) -> SourceFile | None:
    """Return the file's record, or None if it must be read again even if it has not changed."""
    if known is None or known.outdated:
        return None
    return known if (known.first_month or date.min) <= max(first_day, months_of(known.name)[0]) else None


def _ingest_benchmark(loader: Loader, source: SourceClient, name: str) -> None:
    """Fetch the business days that are recent or missing."""
    run = loader.run
    first = run.settings.first_day - LEAD
    with run.database.reading() as connection:
        stored = {day for day in believed_values(connection, name)["day"] if day >= first}
    recent = min(max(stored, default=first), run.today) - RECHECKED_DAYS
    days: list[date] = []
    for is_due, adjacent in groupby(business_days(first, run.today).tolist(), lambda d: d >= recent or d not in stored):
        span = list(adjacent)
        # The exchange closes on a few business days a year, but never on two in a row.
        if is_due and (name != IBOVESPA or len(span) > 1 or span[0] >= recent):
            days += span
    values = fetch_benchmark(source, name, days, run.today)
    values = values.filter(values["day"].is_between(first, run.today))
    if days and values.is_empty() and not stored:
        raise SourceFailure(f"{name}: {source.label} has no values from {first} on")
    with loader.transaction() as connection:
        check_benchmark(connection, name, name, values)
        count = write_benchmarks(connection, values)
        source_files.record_success(connection, name, name, changed=count > 0)
    if count:
        loader.count(name, values.height, count, 0)
