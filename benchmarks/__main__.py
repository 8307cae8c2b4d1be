import argparse
import os
import platform
import shutil
import tempfile
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # The `fundpick` command does this. The alternatives get it too.

from benchmarks import core, ingest, interfaces, service, twins
from benchmarks.harness import heading
from fundpick.simulator import REAL_SIZE, simulate, write_market

USUAL_PARTS = ["start", "requests", "commands", "ingest"]
PARTS = [*USUAL_PARTS, "throughput", "paper", "libraries"]
NEED_THE_STORE = {"requests", "commands", "throughput", "paper"}

parser = argparse.ArgumentParser(description="Times fundpick on a simulated market, and prints Markdown tables.")
parser.add_argument("parts", nargs="*", choices=PARTS, help=f"by default: {', '.join(USUAL_PARTS)}")
parser.add_argument("--keep", type=Path, help="a folder in which the market and the store stay for the next run")
given = parser.parse_args()
parts = set(given.parts or USUAL_PARTS)
if "throughput" in parts and not shutil.which("wrk"):
    parser.error("`throughput` needs wrk, which Debian packages")

with tempfile.TemporaryDirectory(prefix="fundpick-bench-") as scratch:
    folder = (given.keep or Path(scratch)).absolute()
    market, store = folder / "market", folder / "store"
    if parts & NEED_THE_STORE and not store.exists():
        parts.add("start")
    if parts & {"start", "ingest"} and not market.exists():
        write_market(simulate(REAL_SIZE), unfinished := folder / "unfinished")
        unfinished.rename(market)

    def libraries() -> None:
        heading("Work", "fundpick", "Beside", "That", "Ratio")
        core.measure_indicators()
        core.measure_training()
        core.measure_backtest()
        twins.measure()
        core.measure_precision()

    measures = {
        "start": lambda: service.measure_first_start(market, store),
        "requests": lambda: interfaces.measure_http(store),
        "commands": lambda: interfaces.measure_commands(store),
        "ingest": lambda: ingest.measure(market),
        "throughput": lambda: interfaces.measure_throughput(store),
        "paper": lambda: service.measure_paper(store),
        "libraries": libraries,
    }
    print(f"A simulated market, on {os.cpu_count()} {platform.machine()} cores, Python {platform.python_version()}.")
    for part in filter(parts.__contains__, PARTS):
        measures[part]()
