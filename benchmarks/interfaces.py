"""Throughput, and the time of every GET and command, on the store that `service` built."""

import random
import re
import socket
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import uvicorn
from fastapi import FastAPI

from benchmarks.harness import duration, heading, line, timed
from benchmarks.service import FUNDPICK, options, run_job, server
from fundpick.simulator import stand_in

SAMPLES = 40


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
            time.sleep(6)  # until the forest has both cores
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


def _targets(client: httpx.Client) -> dict[str, list[str]]:
    """For each request, SAMPLES variations that all differ."""
    funds = [item["id"] for item in client.get("/funds?eligible=true&as_of=2020-12-31&limit=5000").json()["items"]]
    alive = {item["id"] for item in client.get("/funds?eligible=true&limit=5000").json()["items"]}
    chance, funds = random.Random(0), [fund for fund in funds if fund in alive]
    versions = [item["version"] for item in client.get("/models").json()["items"]]
    values = [
        {
            "fund": funds[at],
            "six": ",".join(chance.sample(funds, 6)),
            "version": versions[at],
            "model": f"recipe={chance.choice(['peer', 'paper'])}&horizon={chance.choice(['1m', '3m'])}",
            "day": f"{2023 + at // 12}-{at % 12 + 1:02}-15",
            "month": f"{2021 + at // 12}-{at % 12 + 1:02}",
            "year_on": f"{2022 + at // 12}-{at % 12 + 1:02}",
            "n": 1000 + at,
        }
        for at in range(SAMPLES)
    ]
    patterns = [
        *(f"/{name}?{{model}}&as_of={{day}}" for name in ("picks", "portfolios", "predictions", "evidence")),
        "/picks?{model}&audience=general&max_days_to_redeem=35&max_minimum_investment={n}",
        "/funds?q=acoes&limit=100&offset={n}",
        "/funds?where=sharpe_12m>0&sort=-return_12m&as_of={day}",
        *(f"/funds/{{fund}}{name}" for name in ("", "/quotes", "/indicators", "/returns", "/drawdown", "/predictions")),
        "/benchmarks?start={month}-01",
        *(f"/{name}?limit={{n}}" for name in ("models", "promotions", "jobs")),
        "/models/{version}",
        *("/status", "/metrics", "/health/ready"),
        "/backtests?{model}&start=2022-01&end=2026-12&min_net_assets={n}",
        "/backtests/naive?start={month}&end={year_on}",
        "/backtests/custom?funds={six}&start=2022-01&end=2026-12",
        "/comparisons?funds={six}&start=2022-01-01",
        "/funds/{fund}/alternatives",
        "/picks?held={six}",
        "/picks?shelf=all&max_minimum_investment={n}",
        "/events?limit={n}",
    ]
    return {pattern: [pattern.format(**each) for each in values] for pattern in patterns}


def measure_latency(folder: Path) -> None:
    how = options(folder, {})
    serve = [*FUNDPICK, "serve", "--no-scheduler", "--port", "0"]
    with server(serve, how) as client:
        targets = _targets(client)
    with server(serve, how) as client:
        client.get("/health/live")
        heading("GET", "First", "Uncached, median", "Uncached, 95th percentile", "Repeated")
        for pattern, paths in targets.items():
            first, *rest = (timed(lambda path=path: client.get(path).raise_for_status())[0] for path in paths)
            again, _ = timed(lambda paths=paths: client.get(paths[-1]), 3)
            cells = first, statistics.median(rest), statistics.quantiles(rest, n=20)[-1], again
            line(f"`{pattern}`", *map(duration, cells))

    commands = [
        "--help",
        "picks",
        "status",
        "models",
        "evidence",
        "backtest --start 2022-01",
        "backtest naive",
        "train",
    ]

    def run(command: str) -> float:
        return timed(lambda: subprocess.run([*FUNDPICK, *command.split()], check=True, capture_output=True, **how), 2)[
            0
        ]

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
