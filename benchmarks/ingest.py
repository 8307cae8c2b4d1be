"""Times the way from CVM's zips to committed rows, and what inflating with ISA-L saves."""

import io
import math
import tempfile
import time
from pathlib import Path
from unittest.mock import patch
from zipfile import ZipFile, ZipInfo

import pandas as pd

from benchmarks.harness import duration, faster, line, timed
from fundpick.pipeline.ingest.cache import File
from fundpick.pipeline.ingest.loader import Loader
from fundpick.pipeline.ingest.local_files import ingest_files
from fundpick.pipeline.ingest.quotes import load_quotes
from fundpick.pipeline.run import Run
from fundpick.settings import Settings, today
from fundpick.store.database import open_database

QUOTES = "cvm/FI/DOC/INF_DIARIO/DADOS"
ROUNDS = 5  # The ways take turns, so that a busy moment of the machine does not favour one.


def unzip(paths: list[Path]) -> None:
    for path in paths:
        with ZipFile(path) as archive:
            for member in archive.namelist():
                archive.read(member)


def unpack_with_zipfile(name: str, body: bytes, entry: ZipInfo, most: int) -> bytes:
    return ZipFile(io.BytesIO(body)).read(entry.filename)


def measure(market: Path) -> None:
    paths = sorted((market / QUOTES).glob("*_2026??.zip"))
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(_env_file=None, database_url=None, data_dir=Path(folder))
        with open_database(settings) as database:
            run = Run(settings, database, today())
            assert not ingest_files(run, [market / "cvm/FI/CAD"]).errors
            loader = Loader(run)

            def with_pandas() -> None:
                for path in paths:
                    rows = pd.read_csv(path, sep=";", encoding="latin-1", dtype={"ID_SUBCLASSE": str})
                    with database.writing() as connection:
                        rows.to_sql("from_pandas", connection, if_exists="append", index=False)

            def from_empty() -> tuple[float, float]:
                """Return the seconds on the clock, and those of this process's CPU, which are steadier."""
                with database.writing() as connection:
                    connection.exec_driver_sql("TRUNCATE quote_months")
                started = time.process_time()
                seconds, _ = timed(lambda: load_quotes(loader, (File(path.name, path.read_bytes()) for path in paths)))
                cpu = time.process_time() - started
                with database.reading() as connection:
                    stored = connection.exec_driver_sql("SELECT count(*), sum(quota) FROM quotes").one()
                assert stored[0] == expected[0] and math.isclose(stored[1], expected[1]), (stored, expected)
                return seconds, cpu

            theirs, _ = timed(with_pandas)
            with database.reading() as connection:
                expected = connection.exec_driver_sql('SELECT count(*), sum("VL_QUOTA") FROM from_pandas').one()
            runs, plain_runs = [], []
            for _ in range(ROUNDS):
                runs.append(from_empty())
                with patch("fundpick.sources.archives._unpack", unpack_with_zipfile):
                    plain_runs.append(from_empty())
    ours, our_cpu = map(min, zip(*runs, strict=True))
    plain_cpu = min(cpu for _, cpu in plain_runs)
    floor, _ = timed(lambda: unzip(paths), 2)
    faster(f"{len(paths)} zips to {expected[0]:,} committed rows", ours, "pandas `read_csv` and `to_sql`", theirs)
    faster("The same, in CPU time", our_cpu, "fundpick with `zipfile` in place of ISA-L", plain_cpu)
    line(
        "The same", duration(ours), "unzipping them on one thread", duration(floor), f"{ours / floor:.1f} times as long"
    )
