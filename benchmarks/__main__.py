import argparse
import os
import platform
import shutil
import tempfile
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # The `fundpick` command does this. The alternatives get it too.

from benchmarks import core, ingest, interfaces, service, twins, validation
from benchmarks.harness import heading
from fundpick.simulator import REAL_SIZE, simulate, write_market

PARTS = [
    "ingest",
    "indicators",
    "training",
    "backtest",
    "twins",
    "service",
    "throughput",
    "latency",
    "validation",
    "precision",
    "scaling",
]

parser = argparse.ArgumentParser(
    description="Prints Markdown tables. All parts take about 20 minutes, and 7 GB of disk."
)
parser.add_argument(
    "parts", nargs="*", default=PARTS, help=f"of {', '.join(PARTS)}; `service` builds the next two's store"
)
parser.add_argument("--keep", type=Path, help="a folder in which the market and the store stay for the next run")
given = parser.parse_args()
if unknown := set(given.parts) - set(PARTS):
    parser.error(f"no such part: {', '.join(unknown)}")
if "throughput" in given.parts and not shutil.which("wrk"):
    parser.error("`throughput` needs wrk, which Debian packages")

with tempfile.TemporaryDirectory(prefix="fundpick-bench-") as scratch:
    folder = (given.keep or Path(scratch)).absolute()
    market, store = folder / "market", folder / "store"
    if not market.exists():
        write_market(simulate(REAL_SIZE), market)
    measures = {
        "ingest": lambda: ingest.measure(market),
        "indicators": core.measure_indicators,
        "training": core.measure_training,
        "backtest": core.measure_backtest,
        "twins": twins.measure,
        "service": lambda: service.measure(market, store),
        "throughput": lambda: interfaces.measure_throughput(store),
        "latency": lambda: interfaces.measure_latency(store),
        "validation": lambda: validation.measure(funds=500, years=20),
        "precision": core.measure_precision,
        "scaling": core.measure_scaling,
    }
    print(f"A simulated market, on {os.cpu_count()} {platform.machine()} cores, Python {platform.python_version()}.")
    heading("Work", "fundpick", "Beside", "That", "Ratio")
    for part in filter(given.parts.__contains__, PARTS):
        measures[part]()
