"""Zips to committed rows."""

import math
import tempfile
from pathlib import Path
from zipfile import ZipFile

import pandas as pd

from benchmarks.harness import duration, faster, line, timed
from fundpick.pipeline.ingest.loader import File, Loader
from fundpick.pipeline.ingest.local_files import ingest_files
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
            run = Run(settings, database, today())
            assert not ingest_files(run, [market / "cvm/FI/CAD"]).errors
            loader = Loader(run)
            tracked = set(loader.tracked()["id"])

            def with_pandas() -> None:
                for path in paths:
                    rows = pd.read_csv(path, sep=";", encoding="latin-1", dtype={"ID_SUBCLASSE": str})
                    cnpjs = rows["CNPJ_FUNDO_CLASSE"]
                    wanted = [cnpj for cnpj in cnpjs.unique() if cnpj.translate(dict.fromkeys(b"./-")) in tracked]
                    with database.writing() as connection:
                        rows[cnpjs.isin(wanted)].to_sql("from_pandas", connection, if_exists="append", index=False)

            ours, _ = timed(lambda: load_quotes(loader, (File(path.name, path.read_bytes()) for path in paths)))
            theirs, _ = timed(with_pandas)
            with database.reading() as connection:
                stored = connection.exec_driver_sql("SELECT count(*), sum(quota) FROM quotes").one()
                expected = connection.exec_driver_sql('SELECT count(*), sum("VL_QUOTA") FROM from_pandas').one()
    assert stored[0] == expected[0] and math.isclose(stored[1], expected[1]), (stored, expected)
    floor, _ = timed(lambda: unzip(paths), 2)
    faster(f"Twelve zips to {stored[0]:,} committed rows", ours, "pandas `read_csv`, filter, `to_sql`", theirs)
    line(
        "The same", duration(ours), "unzipping them on one thread", duration(floor), f"{ours / floor:.1f} times as long"
    )
