"""Times the way from a year of CVM's zips to committed rows."""

import math
import tempfile
from pathlib import Path
from zipfile import ZipFile

import pandas as pd

from benchmarks.harness import faster, heading, timed
from fundpick.pipeline.ingest.cache import File
from fundpick.pipeline.ingest.loader import Loader
from fundpick.pipeline.ingest.quotes import load_quotes
from fundpick.pipeline.run import Run
from fundpick.settings import Settings, today
from fundpick.store.database import open_database

QUOTES = "cvm/FI/DOC/INF_DIARIO/DADOS"


def unzip(paths: list[Path]) -> None:
    for path in paths:
        with ZipFile(path) as archive:
            for member in archive.namelist():
                archive.read(member)


def measure(market: Path) -> None:
    paths = sorted((market / QUOTES).glob("*_2026??.zip"))
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(_env_file=None, database_url=None, data_dir=Path(folder))
        with open_database(settings) as database:
            loader = Loader(Run(settings, database, today()))

            def with_pandas() -> None:
                for path in paths:
                    rows = pd.read_csv(path, sep=";", encoding="latin-1", dtype={"ID_SUBCLASSE": str})
                    with database.writing() as connection:
                        rows.to_sql("from_pandas", connection, if_exists="append", index=False)

            ours, _ = timed(lambda: load_quotes(loader, (File(path.name, path.read_bytes()) for path in paths)))
            theirs, _ = timed(with_pandas)
            with database.reading() as connection:
                stored = connection.exec_driver_sql("SELECT count(*), sum(quota) FROM quotes").one()
                expected = connection.exec_driver_sql('SELECT count(*), sum("VL_QUOTA") FROM from_pandas').one()
    assert stored[0] == expected[0] and math.isclose(stored[1], expected[1]), (stored, expected)
    heading("Work", "Time", "Beside", "That", "Ratio")
    faster(f"Storing a year: {len(paths)} zips, {stored[0]:,} rows", ours, "pandas `read_csv` and `to_sql`", theirs)
