"""Throughput, and the time of every request and command, on the store that `service` built."""

import random
import re
import socket
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import httpx
import uvicorn
from fastapi import FastAPI

from benchmarks.harness import duration, heading, line, timed
from benchmarks.requests import Client, holdings, measure_requests, statement
from benchmarks.service import FUNDPICK, TOKEN, options, server

SERVE = [*FUNDPICK, "serve", "--no-scheduler", "--port", "0"]
NO_SOURCES = {f"{name}_url": f"http://127.0.0.1:9/{name}" for name in ("cvm", "bcb", "b3")}  # Nothing here downloads.
COMMANDS = [
    "--help",
    "status",
    "groups",
    "picks",
    "models",
    "evidence",
    "backtest --start 2022-01",
    "review statement.csv",
    "train",
    "validate",
    "export FOLDER",
]


def _rate(client: httpx.Client, path: str) -> float:
    """Requests a second."""
    load = ["wrk", "-t1", "-c32", "-d4s", "-H", "Accept-Encoding: gzip", str(client.base_url.join(path))]
    report = subprocess.run(load, capture_output=True, text=True, check=True).stdout
    assert "Non-2xx" not in report and "Socket errors" not in report, report
    return float(re.findall(r"Requests/sec:\s*(\S+)", report)[0])


def measure_throughput(folder: Path) -> None:
    how = options(folder, NO_SOURCES)
    with server([sys.executable, "-m", __name__], how | {"env": how["env"] | {"PYTHONPATH": str(Path.cwd())}}) as bare:
        bare.get("/").raise_for_status()
        empty = _rate(bare, "/")
    with server(SERVE, how) as client:
        client.get("/picks").raise_for_status()
        cached = _rate(client, "/picks")
    print(f"\nA cached `/picks`, with logs and metrics: {cached:,.0f} a second. An empty FastAPI route: {empty:,.0f}.")


def measure_http(folder: Path) -> None:
    with server(SERVE, options(folder, NO_SOURCES)) as client:
        measure_requests(Client(str(client.base_url), TOKEN))


def measure_commands(folder: Path) -> None:
    """Time whole processes. Each starts its own Postgres, as it does when no service is running."""
    how = options(folder, NO_SOURCES)
    with server(SERVE, how) as client:
        purchases = holdings(Client(str(client.base_url), TOKEN))
    (folder / "statement.csv").write_text(statement(random.Random(0).sample(purchases, 20)))
    heading("Command", "Time")
    for command in COMMANDS:
        with tempfile.TemporaryDirectory() as empty:
            arguments = [*FUNDPICK, *command.replace("FOLDER", empty).split()]
            seconds, _ = timed(partial(subprocess.run, arguments, check=True, capture_output=True, **how))
        line(f"`fundpick {command}`", duration(seconds))


if __name__ == "__main__":
    app = FastAPI()

    @app.get("/")
    async def nothing() -> None:
        pass

    with socket.create_server(("127.0.0.1", 0)) as listener:
        print(f"http://127.0.0.1:{listener.getsockname()[1]}/", flush=True)
        uvicorn.Server(
            uvicorn.Config(app, log_config=None, access_log=False, server_header=False, proxy_headers=False)
        ).run([listener])
