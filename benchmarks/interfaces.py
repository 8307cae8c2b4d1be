"""Throughput, and the time of every request and command, on the store that `service` built."""

import re
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import uvicorn
from fastapi import FastAPI

from benchmarks.harness import duration, heading, line, timed
from benchmarks.requests import Client, measure_requests
from benchmarks.service import FUNDPICK, TOKEN, options, run_job, server
from fundpick.simulator import stand_in


def _rate(client: httpx.Client, path: str) -> float:
    """Requests a second."""
    load = ["wrk", "-t1", "-c32", "-d8s", "-H", "Accept-Encoding: gzip", str(client.base_url.join(path))]
    report = subprocess.run(load, capture_output=True, text=True, check=True).stdout
    assert "Non-2xx" not in report and "Socket errors" not in report, report
    return float(re.findall(r"Requests/sec:\s*(\S+)", report)[0])


def measure_throughput(folder: Path) -> None:
    with stand_in(folder / "sources") as sources:
        how = options(folder, sources.urls)
        with server(
            [sys.executable, "-m", __name__], how | {"env": how["env"] | {"PYTHONPATH": str(Path.cwd())}}
        ) as bare:
            bare.get("/").raise_for_status()
            empty = _rate(bare, "/")
        with server([*FUNDPICK, "serve", "--port", "0"], how) as client, ThreadPoolExecutor() as pool:
            run_job(client, {"kind": "update"})
            idle = _rate(client, "/picks")
            retrain = pool.submit(run_job, client, {"kind": "retrain", "recipe": "paper"})
            time.sleep(6)  # Wait until the forest has both cores.
            busy = _rate(client, "/picks")
            assert not retrain.done()
            retrain.result()
    line(
        "`/picks`, with logs and metrics",
        f"{idle:,.0f}/s",
        "an empty FastAPI route, with neither",
        f"{empty:,.0f}/s",
        f"{idle / empty:.0%} of it",
    )
    line(
        "The same, during a `paper` retrain",
        f"{busy:,.0f}/s",
        "with no retrain",
        f"{idle:,.0f}/s",
        f"{busy / idle:.0%} of it",
    )


def measure_latency(folder: Path) -> None:
    how = options(folder, {})
    serve = [*FUNDPICK, "serve", "--no-scheduler", "--port", "0"]
    with server(serve, how) as client:
        measure_requests(Client(str(client.base_url), TOKEN))

    commands = [
        "--help",
        "picks",
        "status",
        "models",
        "evidence",
        "backtest --start 2022-01",
        "backtest naive",
        "train",
        "export FOLDER",
    ]

    def run(command: str) -> float:
        def once() -> None:
            with tempfile.TemporaryDirectory() as empty:
                arguments = command.replace("FOLDER", empty).split()
                subprocess.run([*FUNDPICK, *arguments], check=True, capture_output=True, **how)

        return timed(once, 2)[0]

    cold = list(map(run, commands))
    heading("Command", "Starting its own Postgres", "Beside a running service")
    with server(serve, how) as client:
        client.get("/health/live")
        for command, alone in zip(commands, cold, strict=True):
            line(f"`fundpick {command}`", duration(alone), duration(run(command)))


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
