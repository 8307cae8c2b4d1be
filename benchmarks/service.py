"""The real commands, in their own processes: the first start, the backfill and a day's update."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import httpx
import psutil

from benchmarks.harness import duration, line, timed
from benchmarks.ingest import QUOTES, unzip
from fundpick.simulator import stand_in

TOKEN = "benchmark"
FUNDPICK = [sys.executable, "-m", "fundpick"]


def options(folder: Path, urls: dict[str, str]) -> dict:
    """For `subprocess`: a store in `folder`, and none of the caller's settings."""
    settings = urls | {"data_dir": str(folder / "data"), "admin_token": TOKEN}
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("FUNDPICK_")}
    return {"env": inherited | {f"FUNDPICK_{name.upper()}": value for name, value in settings.items()}, "cwd": folder}


@contextmanager
def server(command: list[str], how: dict) -> Iterator[httpx.Client]:
    """A client of a command that prints its address."""
    with (
        (how["cwd"] / "log").open("w") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True, **how) as process,
    ):
        try:
            with httpx.Client(base_url=process.stdout.readline().split()[-1], timeout=60, trust_env=False) as client:
                yield client
        finally:
            process.terminate()


def _memory() -> int:
    """Of the API, the worker and Postgres, with shared pages counted once."""
    total = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total


def _publish(market: Path, sources: Path, last_day: str, late: int) -> None:
    """The market as CVM shows it on a day of December 2026, with that many of each recent month's rows yet to come."""
    for path in market.rglob("*.*"):
        copy = sources / path.relative_to(market)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if path.stem[-6:] in ("202611", "202612"):
            with ZipFile(path) as whole, ZipFile(copy, "w", ZIP_DEFLATED) as cut:
                header, *rows = whole.read(name := whole.namelist()[0]).splitlines(keepends=True)
                kept = [row for row in rows[late:] if row.split(b";", 4)[3].decode() <= last_day]
                cut.writestr(name, header + b"".join(kept))
        elif path.stem[-6:] != "202701" and not copy.exists():
            shutil.copyfile(path, copy)


def _size(folder: Path) -> str:
    return f"{sum(path.stat().st_size for path in folder.rglob('*') if path.is_file()) / 1e9:.2f} GB"


def measure(market: Path, folder: Path) -> None:
    _publish(market, folder / "sources", "2026-12-29", late=5000)
    floor, _ = timed(lambda: unzip(sorted((market / QUOTES).rglob("*.zip"))))
    with stand_in(folder / "sources") as sources:
        how, started, peak = options(folder, sources.urls), time.perf_counter(), 0
        with server([*FUNDPICK, "serve", "--port", "0"], how) as client:
            while client.get("/picks").status_code != 200:
                peak = max(peak, _memory())
                time.sleep(0.5)
            first = time.perf_counter() - started
            line(
                "Empty database to first default picks",
                duration(first),
                "unzipping the 120 months",
                duration(floor),
                f"{first / floor:.1f} times as long, in {peak / 1e9:.2f} GB",
            )
            while not (ended := client.get("/status").json()["last_update"]):
                peak = max(peak, _memory())
                time.sleep(5)
            assert not ended["errors"], ended
            filled = time.perf_counter() - started

            _publish(market, folder / "sources", "2026-12-30", late=0)
            daily, job = timed(lambda: run_job(client, {"kind": "update"}))
            assert job["result"]["latest_complete_day"] == "2026-12-30" and job["result"]["files_read"] == 2, job
            line(
                "A day's update: two rewritten months, four models",
                duration(daily),
                "that first start",
                duration(first),
                f"{daily / first:.0%} of it",
            )
            line(
                "An update with nothing new",
                duration(timed(lambda: run_job(client, {"kind": "update"}))[0]),
                "",
                "",
                "",
            )
    disk = ", ".join(f"{name} {_size(folder / 'data' / name)}" for name in ("postgres", "models", "cache"))
    line(
        f"All {len(ended['result']['trained'])} versions, from empty",
        duration(filled),
        "",
        "",
        f"in {peak / 1e9:.2f} GB; on disk: {disk}",
    )


def run_job(client: httpx.Client, body: dict) -> dict:
    location = client.post("/jobs", json=body, headers={"Authorization": f"Bearer {TOKEN}"}).headers["location"]
    while not (job := client.get(location).json())["finished_at"]:
        time.sleep(0.1)
    assert job["state"] == "succeeded", job
    return job
