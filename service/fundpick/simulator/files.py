"""Writes a simulation in the folders and formats of its sources, a month at a time."""

from datetime import date, timedelta
from io import BytesIO
from itertools import groupby
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import polars as pl

from fundpick.quant.market.calendar import business_days, month_start, months, shift
from fundpick.simulator.registry import masked, registry_files
from fundpick.simulator.scenario import SUBCLASSES_SINCE
from fundpick.simulator.simulation import Simulation, filings

DAILY_FOLDER = "cvm/FI/DOC/INF_DIARIO/DADOS"
MONTHLY_SINCE = date(2021, 1, 1)


def write_market(simulation: Simulation, folder: Path, *, provisional: bool = False) -> None:
    """Fill `cvm/` and `series/`. A `provisional` last month has rows that the final one changes or drops."""
    scenario = simulation.scenario
    # With dirt, the day after the last already has its benchmarks, but the filings of only a few funds.
    early_day = shift(scenario.last_day, 1)
    (folder / "series").mkdir(parents=True, exist_ok=True)
    for (name,), rows in simulation.benchmarks.group_by("name"):
        if scenario.dirt:
            rows = pl.concat([rows, rows.tail(1).with_columns(day=early_day)])
        rows.select(date="day", value="value").write_csv(folder / "series" / f"{name}.csv")
    for path, members in registry_files(simulation).items():
        if isinstance(members, bytes):
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(members)
            continue
        with _archive(folder / path) as archive:
            for member, content in members.items():
                add_member(archive, member, content)

    span = months(scenario.first_day, early_day if scenario.dirt else scenario.last_day)
    other_rows = (filings(simulation.other_funds, days, books) for days, books in simulation.other_books())
    for path, group in groupby(span, _archive_path):
        with _archive(folder / path) as archive:
            for month in group:
                last = min(month_start(month, 1) - timedelta(1), scenario.last_day)
                rows = simulation.quotes(month, last)
                if len(business_days(max(month, scenario.first_day), last)):
                    rows = pl.concat([rows, next(other_rows)])
                if provisional and month == month_start(scenario.last_day):
                    rows = _before_revision(rows)
                if scenario.dirt and month == span[-1]:
                    early = simulation.quotes(shift(scenario.last_day, 0)).head(1 + scenario.equity_funds // 200)
                    rows = pl.concat([rows, early.with_columns(day=early_day)])
                add_member(archive, f"inf_diario_fi_{month:%Y%m}.csv", _daily_csv(rows, month))


def add_member(archive: ZipFile, name: str, content: bytes) -> None:
    """Add a file without a date, so that the same rows always make the same bytes."""
    archive.writestr(ZipInfo(name), content, ZIP_DEFLATED, compresslevel=4)


def _archive(path: Path) -> ZipFile:
    path.parent.mkdir(parents=True, exist_ok=True)
    return ZipFile(path, "w")


def _archive_path(month: date) -> str:
    name = f"inf_diario_fi_{month:%Y%m}" if month >= MONTHLY_SINCE else f"HIST/inf_diario_fi_{month:%Y}"
    return f"{DAILY_FOLDER}/{name}.zip"


def _before_revision(rows: pl.DataFrame) -> pl.DataFrame:
    withdrawn = rows.filter(pl.col("day").dt.weekday() == 5, pl.col("day").dt.day() < 28).head(3)
    misstated = pl.when(pl.int_range(pl.len()) % 50 == 0).then(1.003).otherwise(1)
    withdrawn = withdrawn.with_columns(pl.col("day") + pl.duration(days=1))
    return pl.concat([rows.with_columns(pl.col("quota") * misstated), withdrawn])


def _daily_csv(rows: pl.DataFrame, month: date) -> bytes:
    cnpj = masked(pl.col("fund_id"))
    keys = {"CNPJ_FUNDO": cnpj}
    if month >= SUBCLASSES_SINCE:
        subclass = pl.col("subclass_id").replace("", None)
        keys = {"TP_FUNDO_CLASSE": pl.col("regime"), "CNPJ_FUNDO_CLASSE": cnpj, "ID_SUBCLASSE": subclass}
    elif month >= MONTHLY_SINCE:
        keys = {"TP_FUNDO": pl.col("regime"), "CNPJ_FUNDO": cnpj}
    table = rows.select(
        **keys,
        DT_COMPTC="day",
        VL_TOTAL="portfolio_value",
        VL_QUOTA=pl.col("quota").cast(pl.Decimal(30, 12)),
        VL_PATRIM_LIQ="net_assets",
        CAPTC_DIA="subscriptions",
        RESG_DIA="redemptions",
        NR_COTST=pl.col("shareholders").cast(pl.Int64),
    )
    table.write_csv(text := BytesIO(), separator=";", line_terminator="\r\n", float_precision=2)
    return text.getvalue()
