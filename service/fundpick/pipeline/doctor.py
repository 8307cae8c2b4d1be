"""Checks, in seconds, what an update needs: the three sources, the database, the models folder and free disk."""

import shutil
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date, timedelta
from functools import partial
from pathlib import Path

import polars as pl
from pydantic import BaseModel

from fundpick.errors import FundpickError, InvalidInput, RefusedFile, SourceFailure, UnwritableModel
from fundpick.quant.market.calendar import business_days
from fundpick.settings import Settings
from fundpick.sources.benchmarks import IBOVESPA, fetch_benchmark
from fundpick.sources.download import SourceClient, SourceReply
from fundpick.sources.limits import check_not_a_page
from fundpick.sources.registry import FILE_NAMES, PATHS
from fundpick.store.database import open_database
from fundpick.store.postgres.checks import check_server, newest_model_file

MIN_FREE_BYTES = 500 * 10**6  # With less, even a small store may fill the disk while it is being built.
TIMEOUT_SECONDS = 15
SAMPLE = timedelta(30)
WAYS_ROUND = {
    "CVM": "Check FUNDPICK_CVM_URL, or get CVM's zips another way and load them with `fundpick ingest FOLDER`.",
    "BCB": "Check FUNDPICK_BCB_URL, or load files of date,value with `fundpick ingest cdi.csv selic.csv`.",
    "B3": "Check FUNDPICK_B3_URL, or load a file of date,value with `fundpick ingest ibovespa.csv`.",
}


class Check(BaseModel, frozen=True):
    name: str
    ok: bool
    detail: str


class Diagnosis(BaseModel, frozen=True):
    checks: list[Check]


def diagnose(settings: Settings, today: date) -> Diagnosis:
    """Run every check. The sources are asked together, so that three time-outs take the time of one."""
    quick = settings.model_copy(update={"request_timeout": min(settings.request_timeout, TIMEOUT_SECONDS)})
    checks = {
        "cvm": partial(_ask, "CVM", settings.cvm_url, quick, _registry_begins),
        "bcb": partial(_ask, "BCB", settings.bcb_url, quick, partial(_sample, "cdi", settings.first_day, today)),
        "b3": partial(_ask, "B3", settings.b3_url, quick, partial(_sample, IBOVESPA, settings.first_day, today)),
        "database": partial(_check_database, settings),
    }
    with ThreadPoolExecutor() as pool:
        results = dict(zip(checks, pool.map(_outcome, checks, checks.values()), strict=True))
    models = _outcome("models", partial(_check_models, settings, ask_database=results["database"].ok))
    return Diagnosis(checks=[*results.values(), models])


def _outcome(name: str, check: Callable[[], str]) -> Check:
    try:
        return Check(name=name, ok=True, detail=check())
    except FundpickError as error:
        return Check(name=name, ok=False, detail=str(error))


def _ask(label: str, url: str, settings: Settings, question: Callable[[SourceClient], str]) -> str:
    try:
        with closing(SourceClient(label, url, settings)) as source:
            return question(source)
    except (RefusedFile, SourceFailure) as error:
        raise SourceFailure(f"{label} failed on {str(error).rstrip('.')}. {WAYS_ROUND[label]}") from None


def _registry_begins(cvm: SourceClient) -> str:
    name = FILE_NAMES["classes"]

    def check(reply: SourceReply) -> None:
        if reply.status == 404:
            raise RefusedFile(name, "CVM answered 404 Not Found")
        check_not_a_page(name, reply.body)
        if not reply.body.startswith(b"PK"):
            raise RefusedFile(name, f"it is not a zip, and begins with {reply.body[:40]!r}")

    cvm.get(name, PATHS["classes"], check, peek=True)
    return f"CVM serves {name}."


def _sample(name: str, first_day: date, today: date, source: SourceClient) -> str:
    """Ask for the last month of a benchmark. A mirror may have stopped, so failing that, ask for the first."""
    for start in (today - SAMPLE, first_day):
        values = fetch_benchmark(source, name, business_days(start, start + SAMPLE).tolist(), today)
        for _, day, value in values.filter(pl.col("day") <= today).sort("day").tail(1).iter_rows():
            return f"{source.label} gives {value:g} for {name} on {day}."
    raise SourceFailure(f"{name}: it has no values for the last month, nor for {first_day:%Y-%m}")


def _check_database(settings: Settings) -> str:
    try:
        with open_database(settings, migrate=False) as database, database.reading() as connection:
            return check_server(connection)
    except FundpickError as error:
        setting = "FUNDPICK_DATABASE_URL" if settings.database_url else "FUNDPICK_DATA_DIR"
        raise InvalidInput(
            str(error) if setting in str(error) else f"{str(error).rstrip('.')}. Check {setting}."
        ) from None


def _check_models(settings: Settings, *, ask_database: bool) -> str:
    detail = check_folders(settings)
    if ask_database:
        with open_database(settings, migrate=False) as database, database.reading() as connection:
            newest = newest_model_file(connection)
        if newest and not (settings.models_folder / newest).is_file():
            raise InvalidInput(
                f"{settings.models_folder} lacks {newest}, the database's newest model. "
                "Set FUNDPICK_MODELS_DIR to the folder that has it, or run an update to train it again."
            )
    return detail


def check_folders(settings: Settings) -> str:
    """Raise unless the models and the downloads can be written. Describe the room that they have."""
    models = _free_bytes(settings.models_folder, "FUNDPICK_MODELS_DIR")
    data = _free_bytes(settings.cache_folder, "FUNDPICK_DATA_DIR")
    return (
        f"{settings.models_folder} can be written, with {models / 1e9:,.1f} GB free. "
        f"Downloads have {data / 1e9:,.1f} GB."
    )


def _free_bytes(folder: Path, setting: str) -> int:
    try:
        # A folder that is yet to be made is judged by its parent, so that a check leaves nothing behind.
        existing = next(each for each in (folder.absolute(), *folder.absolute().parents) if each.exists())
        with tempfile.TemporaryFile(dir=existing):
            free = shutil.disk_usage(existing).free
    except OSError as error:
        raise UnwritableModel(f"{folder} cannot be written: {error.strerror}. Set {setting}.") from None
    if free < MIN_FREE_BYTES:
        raise UnwritableModel(f"The disk of {folder} has only {free / 1e6:.0f} MB free. Make room, or set {setting}.")
    return free
