"""Times the real service, in its own processes: the first start, and the updates that the scheduler runs after it."""

import os
import re
import shutil
import statistics
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import httpx
import psutil

from benchmarks.harness import duration, heading, line, slower, timed
from benchmarks.ingest import QUOTES, unzip
from fundpick.simulator import stand_in

TOKEN = "benchmark"
FUNDPICK = [sys.executable, "-m", "fundpick"]
ONE_LATE_ROW_IN = 1000
POLL_SECONDS = 0.5
FIRST_UNRANKED = "credit"  # An update turns to this group once the ranked ones are done.


def options(folder: Path, urls: dict[str, str], recipes: str = "peer") -> dict:
    """Return `subprocess` options for a store in `folder`, with none of the caller's settings."""
    settings = urls | {"data_dir": str(folder / "data"), "admin_token": TOKEN, "recipes": recipes}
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


def measure_first_start(market: Path, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    publish = partial(_publish, market, folder / "sources")
    publish(23)
    floor, _ = timed(lambda: unzip(sorted((market / QUOTES).rglob("*.zip"))))
    heading("Work", "Time", "Beside", "That", "Ratio")
    with stand_in(folder / "sources") as sources, _peak_memory() as peak:
        started = time.perf_counter()
        with server([*FUNDPICK, "serve", "--port", "0"], options(folder, sources.urls)) as client:
            steps = _Steps(client)
            steps.follow("/jobs/1", until=lambda job: job["step"] and "picks" in job["step"])
            steps.follow("/jobs/1", until=lambda job: client.get("/picks").status_code == 200)
            slower("An empty database to the first equity picks", time.perf_counter() - started, "unzipping", floor)
            steps.follow("/jobs/1", until=lambda job: job["finished_at"] or job["step"].endswith(FIRST_UNRANKED))
            slower(
                "To every ranked group's picks, past and evidence", time.perf_counter() - started, "unzipping", floor
            )
            steps.follow("/jobs/1")
            slower("To the other groups' twins, and the job's end", time.perf_counter() - started, "unzipping", floor)
            steps.report("The first start")
            _measure_updates(client, publish)
        memory = peak()
    parts = ", ".join(f"{name} {_gigabytes(folder / 'data' / name):.2f}" for name in ("cache", "postgres", "models"))
    print(f"\nPeak memory: {memory:.2f} GB. Disk: {_gigabytes(folder / 'data'):.2f} GB ({parts}).")


def measure_paper(folder: Path) -> None:
    """Add `paper` to the store that `measure_first_start` built."""
    with stand_in(folder / "sources") as sources, _peak_memory() as peak:
        how = options(folder, sources.urls, "peer,paper")
        seconds, _ = timed(lambda: subprocess.run([*FUNDPICK, "train"], check=True, capture_output=True, **how))
        disk = _gigabytes(folder / "data" / "models")
        print(f"\nEvery version of `paper`: {duration(seconds)}, {peak():.2f} GB of memory, {disk:.2f} GB of models.")


def _measure_updates(client: httpx.Client, publish: Callable[..., None]) -> None:
    def update(day: int, *, late: bool = True) -> float:
        publish(day, late=late)
        job = run_job(client, {"kind": "update"})
        assert job["result"]["latest_complete_day"] == f"2026-12-{day}", job
        return _seconds(job)

    heading("The scheduler's job", "Time")
    line("A new day", duration(update(24)))
    line("A new day, with late rows in two months", duration(update(28, late=False)))
    idle = statistics.median(_seconds(run_job(client, {"kind": "update"})) for _ in range(3))
    line("Nothing new (median of three)", duration(idle))
    line("Retraining equity's newest versions", duration(_seconds(run_job(client, {"kind": "retrain"}))))


class _Steps:
    """Adds up the time of each step of a job, and the CPU time that the API, the worker and Postgres take in it."""

    def __init__(self, client: httpx.Client) -> None:
        self.client, self.seconds, self.cpu = client, Counter[str](), Counter[str]()

    def follow(self, location: str, until: Callable[[dict], object] = lambda job: job["finished_at"]) -> None:
        clock, cpu = time.perf_counter(), _cpu_seconds()
        while True:
            time.sleep(POLL_SECONDS)
            if (reply := self.client.get(location)).status_code == 404:  # The worker is still starting.
                continue
            job = reply.json()
            assert job["state"] != "failed", job
            if job["step"]:
                step = re.sub(":.*", "", job["step"])
                self.seconds[step] += (now := time.perf_counter()) - clock
                self.cpu[step] += (used := _cpu_seconds()) - cpu
                clock, cpu = now, used
            if until(job):
                return

    def report(self, title: str) -> None:
        heading(title, "Time", "CPU time")
        for step, seconds in self.seconds.items():
            line(step, f"{seconds:.0f} s", f"{self.cpu[step]:.0f} s")


def _cpu_seconds() -> float:
    total = 0.0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):  # A process may end while it is being measured.
            times = process.cpu_times()
            total += times.user + times.system + times.children_user + times.children_system
    return total


@contextmanager
def _peak_memory() -> Iterator[Callable[[], float]]:
    """Give a function for the peak gigabytes of the API, the worker and Postgres, with shared pages counted once."""
    peak, stop = 0, threading.Event()

    def watch() -> None:
        nonlocal peak
        while not stop.wait(1):
            with suppress(psutil.Error):
                processes = psutil.Process().children(recursive=True)
                peak = max(peak, sum(process.memory_full_info().pss for process in processes))

    threading.Thread(target=watch).start()
    try:
        yield lambda: peak / 1e9
    finally:
        stop.set()


def _publish(market: Path, sources: Path, day: int, *, late: bool = True) -> None:
    """Show the market as CVM does on a day of December 2026. If `late`, some rows of two months are yet to come."""
    last_day = f"2026-12-{day}".encode()
    for path in market.rglob("*.*"):
        copy, month = sources / path.relative_to(market), path.stem[-6:]
        copy.parent.mkdir(parents=True, exist_ok=True)
        if month == "202612" or (month == "202611" and not (late and copy.exists())):
            with ZipFile(path) as whole, ZipFile(copy, "w", ZIP_DEFLATED, compresslevel=1) as cut:
                header, *rows = whole.read(name := whole.namelist()[0]).splitlines(keepends=True)
                filed = (row for at, row in enumerate(rows) if not late or at % ONE_LATE_ROW_IN)
                cut.writestr(name, header + b"".join(row for row in filed if row.split(b";", 4)[3] <= last_day))
        elif month != "202701" and not copy.exists():
            copy.hardlink_to(path)


def _gigabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e9


def _seconds(job: dict) -> float:
    return (datetime.fromisoformat(job["finished_at"]) - datetime.fromisoformat(job["started_at"])).total_seconds()


def run_job(client: httpx.Client, body: dict) -> dict:
    location = client.post("/jobs", json=body, headers={"Authorization": f"Bearer {TOKEN}"}).headers["location"]
    while not (job := client.get(location).json())["finished_at"]:
        time.sleep(POLL_SECONDS)
    assert job["state"] == "succeeded", job
    return job
