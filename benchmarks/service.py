"""Times the real service, in its own processes: the first start, the backfill and the updates that follow."""

import os
import shutil
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import httpx
import psutil

from benchmarks.harness import duration, line, timed
from benchmarks.ingest import QUOTES, unzip
from fundpick.settings import Settings
from fundpick.simulator import stand_in
from fundpick.store import jobs
from fundpick.store.database import open_database

TOKEN = "benchmark"
FUNDPICK = [sys.executable, "-m", "fundpick"]
ONE_LATE_ROW_IN = 1000


def options(folder: Path, urls: dict[str, str]) -> dict:
    """Return `subprocess` options for a store in `folder`, with none of the caller's settings."""
    settings = urls | {"data_dir": str(folder / "data"), "admin_token": TOKEN}
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("FUNDPICK_")}
    return {"env": inherited | {f"FUNDPICK_{name.upper()}": value for name, value in settings.items()}, "cwd": folder}


@contextmanager
def server(command: list[str], how: dict) -> Iterator[httpx.Client]:
    """Start a command that prints its address, and give a client of it."""
    with (
        (how["cwd"] / "log").open("w") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True, **how) as process,
    ):
        try:
            with httpx.Client(base_url=process.stdout.readline().split()[-1], timeout=60, trust_env=False) as client:
                yield client
        finally:
            process.terminate()


@contextmanager
def _peak_memory() -> Iterator[Callable[[], str]]:
    """Give a function for the peak so far of the API, the worker and Postgres, with shared pages counted once."""
    peak, stop = 0, threading.Event()

    def watch() -> None:
        nonlocal peak
        while not stop.wait(1):
            with suppress(psutil.Error):  # A process may end while it is being measured.
                processes = psutil.Process().children(recursive=True)
                peak = max(peak, sum(process.memory_full_info().pss for process in processes))

    threading.Thread(target=watch).start()
    try:
        yield lambda: f"{peak / 1e9:.2f} GB"
    finally:
        stop.set()


def _publish(market: Path, sources: Path, day: int, *, late: bool = True) -> None:
    """Show the market as CVM does on a day of December 2026. If `late`, some rows of two months are yet to come."""
    last_day = f"2026-12-{day}".encode()
    for path in market.rglob("*.*"):
        copy, month = sources / path.relative_to(market), path.stem[-6:]
        copy.parent.mkdir(parents=True, exist_ok=True)
        if month == "202612" or (month == "202611" and not (late and copy.exists())):
            with ZipFile(path) as whole, ZipFile(copy, "w", ZIP_DEFLATED) as cut:
                header, *rows = whole.read(name := whole.namelist()[0]).splitlines(keepends=True)
                filed = (row for at, row in enumerate(rows) if not late or at % ONE_LATE_ROW_IN)
                cut.writestr(name, header + b"".join(row for row in filed if row.split(b";", 4)[3] <= last_day))
        elif month != "202701" and not copy.exists():
            shutil.copyfile(path, copy)


def _gigabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e9


def _wait_until(condition: Callable[[], object]) -> None:
    while not condition():
        time.sleep(0.25)


def _seconds(job: dict, start: str = "started_at", end: str = "finished_at") -> float:
    return (datetime.fromisoformat(job[end]) - datetime.fromisoformat(job[start])).total_seconds()


def _share(work: str, seconds: float, beside: str, whole: float) -> None:
    line(work, duration(seconds), beside, duration(whole), f"{seconds / whole:.1%} of it")


def measure(market: Path, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    publish = partial(_publish, market, folder / "sources")
    publish(22)
    floor, _ = timed(lambda: unzip(sorted((market / QUOTES).rglob("*.zip"))), 2)
    with stand_in(folder / "sources") as sources, _peak_memory() as peak:
        how, started = options(folder, sources.urls), time.perf_counter()

        def milestone(work: str) -> float:
            seconds = time.perf_counter() - started
            ratio = f"{seconds / floor:.1f} times as long, in {peak()}"
            line(work, duration(seconds), "unzipping the 120 months", duration(floor), ratio)
            return seconds

        with server([*FUNDPICK, "serve", "--port", "0"], how) as client:
            _wait_until(lambda: client.get("/picks").status_code == 200)
            first = milestone("Empty database to first default picks")
            _wait_for_step(client, "paper")
            milestone("To all of `peer`: every horizon, past version and its evidence, and the twins")
            _wait_for_step(client, "Past versions: paper")
            milestone("To `paper`'s first picks")
            publish(23)
            job = _queue(client, {"kind": "update"})
            _wait_until(lambda: client.get("/predictions?limit=1").json()["as_of"] == "2026-12-23")
            waited = _seconds(client.get(job).json(), "queued_at", "started_at")
            line("An update's wait for `paper`'s backfill to give way", duration(waited), "", "", "")
            assert not _ended(client, job)["result"]["gave_way"]
            milestone(f"To all {client.get('/models').json()['total']} versions, `paper`'s too")
            _measure_updates(client, folder, publish, first)
        line("Peak memory, with those updates", peak(), "", "", "")
    parts = ", ".join(f"{name} {_gigabytes(folder / 'data' / name):.2f}" for name in ("cache", "postgres", "models"))
    line("Disk", f"{_gigabytes(folder / 'data'):.2f} GB", "", "", parts)


def _wait_for_step(client: httpx.Client, words: str) -> None:
    """Wait until the first update is at a step that has these words."""
    while words not in ((job := client.get("/jobs/1").json())["step"] or ""):
        assert not job["finished_at"], job
        time.sleep(0.25)


def _measure_updates(client: httpx.Client, folder: Path, publish: Callable[..., None], first_start: float) -> None:
    def update(day: int, files: int, *, late: bool = True) -> float:
        publish(day, late=late)
        job = run_job(client, {"kind": "update"})
        assert (job["result"]["latest_complete_day"], job["result"]["files_read"]) == (f"2026-12-{day}", files), job
        return _seconds(job)

    daily = statistics.median(update(day, 1) for day in (24, 28, 29))
    _share("A day's update: one rewritten month, five models", daily, "the first picks", first_start)
    revised = update(30, 2, late=False)
    _share("With late rows in two months, so five days are scored again", revised, "the first picks", first_start)
    confirming, *later = (_seconds(_update_without_downloads(client, folder)) for _ in range(6))
    asking = statistics.median(_seconds(run_job(client, {"kind": "update"})) for _ in range(5))
    _share("An update with nothing new, without its downloads", statistics.median(later), "a day's update", daily)
    _share("The same, asking the sources on loopback", asking, "a day's update", daily)
    _share("The first such update after a change, without its downloads", confirming, "a day's update", daily)


def _update_without_downloads(client: httpx.Client, folder: Path) -> dict:
    """Have the worker run a `train` job, which the API does not offer."""
    settings = Settings(_env_file=None, database_url=None, data_dir=folder / "data", models_dir=None)
    with open_database(settings) as database, database.writing(changes_answers=False) as connection:
        job = jobs.queue(connection, jobs.Kind.TRAIN, {}, "cli")
    return _ended(client, f"/jobs/{job}")


def _queue(client: httpx.Client, body: dict) -> str:
    return client.post("/jobs", json=body, headers={"Authorization": f"Bearer {TOKEN}"}).headers["location"]


def _ended(client: httpx.Client, location: str) -> dict:
    _wait_until(lambda: client.get(location).json()["finished_at"])
    job = client.get(location).json()
    assert job["state"] == "succeeded", job
    return job


def run_job(client: httpx.Client, body: dict) -> dict:
    return _ended(client, _queue(client, body))
