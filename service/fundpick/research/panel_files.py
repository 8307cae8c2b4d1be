"""Reads the files that `fundpick validate` takes: a panel of quotas, a benchmark, and a user's own scores."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from fundpick.errors import RefusedFile
from fundpick.sources.limits import check_size
from fundpick.sources.spellings import cnpj
from fundpick.sources.tables import Table
from fundpick.sources.user_files import read_user_file

MAX_ROWS = 10_000_000
MAX_FUND_DAYS = 25_000_000  # The market has a cell for every fund on every day, whether or not the fund filed.

# These are the names that each column may have, in order of preference. Case, accents and punctuation do not count.
FUND = ("fund_id", "fund", "cnpj", "cnpj_fundo", "cnpj_fundo_classe", "fundo", "ticker", "id")
DATE = ("date", "day", "data", "dt_comptc")
QUOTA = ("quota", "nav", "cota", "vl_quota", "price")
LEVEL = ("value", "level", "close", "valor", *QUOTA)
SCORE = ("score", "signal")
AMOUNTS = {
    "net_assets": ("net_assets", "vl_patrim_liq"),
    "subscriptions": ("subscriptions", "captc_dia"),
    "redemptions": ("redemptions", "resg_dia"),
}


def read_panel(path: Path) -> pl.DataFrame:
    """Return rows of `fund_id`, `day` and `quota`, with whichever of AMOUNTS the file has."""
    table = _read(path, (*FUND, *DATE, *QUOTA))
    amounts = {name: names for name, names in AMOUNTS.items() if table.find(*names)}
    rows = _rows(table, {"quota": QUOTA, **amounts}, by_fund=True)
    funds, days = rows["fund_id"].n_unique(), rows["day"].n_unique()
    if funds * days > MAX_FUND_DAYS:
        cause = f"it has {funds:,} funds and {days:,} days, and the limit for their product is {MAX_FUND_DAYS:,}"
        raise RefusedFile(table.name, cause)
    if (rows["quota"] <= 0).sum() > rows["quota"].count() / 4:
        raise RefusedFile(table.name, "over a quarter of its quotas are zero or negative. Give prices, not returns")
    return rows


def read_benchmark(path: Path) -> pl.DataFrame:
    """Return rows of `day` and `value`, which is an index's level."""
    table = _read(path, (*DATE, *LEVEL))
    rows = _rows(table, {"value": LEVEL}, by_fund=False)
    if (rows["value"] < 0).any():
        raise RefusedFile(table.name, "it has negative values. Give the index's level, not its returns")
    return rows


def read_scores(path: Path) -> pl.DataFrame:
    """Return rows of `fund_id`, `day` and `score`, without those whose score is empty."""
    rows = _rows(_read(path, (*FUND, *DATE, *SCORE)), {"score": SCORE}, by_fund=True)
    return rows.filter(pl.col("score").is_finite())


def _read(path: Path, known: tuple[str, ...]) -> Table:
    if not path.is_file():
        raise RefusedFile(str(path), "there is no such file")
    check_size(path.name, path.stat().st_size)
    data = path.read_bytes()
    table = _read_parquet(path.name, data) if data.startswith(b"PAR1") else read_user_file(path.name, data, known)
    if table.rows.is_empty():
        raise RefusedFile(table.name, "it has no rows under its header")
    return table


def _read_parquet(name: str, data: bytes) -> Table:
    """Return a table whose columns keep their types. Its lines are the rows' numbers."""
    try:
        count = pl.scan_parquet(data).select(pl.len()).collect().item()
        if count > MAX_ROWS:
            raise RefusedFile(name, f"it has {count:,} rows, and the limit is {MAX_ROWS:,}")
        rows = pl.read_parquet(data).select(~pl.selectors.nested() & ~pl.selectors.binary())
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise RefusedFile(name, f"it is not a whole Parquet file ({error})") from None
    return Table(name, rows, pl.int_range(1, count + 1, eager=True))


def _rows(table: Table, numbers: dict[str, tuple[str, ...]], *, by_fund: bool) -> pl.DataFrame:
    """Return the keys and the numbers under their standard names. A key may repeat only with the same numbers."""
    keys = {"fund_id": table.need(*FUND)} if by_fund else {}
    keys["day"] = table.need(*DATE)
    sources = {name: table.need(*names) for name, names in numbers.items()}
    rows = _numbers(table, list(sources.values())).select(**sources).with_columns(day=_dates(table, keys["day"]))
    if by_fund:
        rows = rows.with_columns(fund_id=_fund_ids(table.rows[keys["fund_id"]]))
    for name, column in keys.items():
        if rows[name].has_nulls():
            line = table.lines.filter(rows[name].is_null())[0]
            raise RefusedFile(table.name, f"line {line} has nothing in column {column}")
    if rows[next(iter(numbers))].count() == 0:
        raise RefusedFile(table.name, f"column {next(iter(sources.values()))} is empty")
    if rows.select(*keys).n_unique() == rows.height:
        return rows
    distinct = rows.with_columns(line=table.lines).unique(rows.columns, keep="first", maintain_order=True)
    clashes = distinct.filter(pl.len().over(*keys) > 1).sort(*keys, "line")
    if clashes.height:
        first, second = clashes["line"][:2]
        same = " and ".join(keys.values())
        raise RefusedFile(table.name, f"lines {first} and {second} have the same {same}, but different values")
    return distinct.drop("line")


def _fund_ids(cells: pl.Series) -> pl.Series:
    """Spell each id in one way, so that a fund is the same in every file: a CNPJ with or without its punctuation."""
    distinct = cells.cast(pl.String).unique().drop_nulls()
    text = pl.lit(distinct).str.normalize("NFKC").str.replace_all(r"\s+", " ").str.strip_chars()
    text = text.str.to_uppercase().str.replace(r"^(\d+)\.0$", "$1").replace("", None)
    spelt = pl.select(pl.coalesce(cnpj(text), text)).to_series()
    return cells.cast(pl.String).replace_strict(distinct, spelt, default=None, return_dtype=pl.String)


def _dates(table: Table, column: str) -> pl.Series:
    if table.rows[column].dtype in (pl.Date, pl.Datetime):
        return table.rows[column].dt.date()
    return _as_text(table, [column]).dates(column)


def _numbers(table: Table, columns: list[str]) -> pl.DataFrame:
    if all(table.rows[column].dtype.is_numeric() for column in columns):
        return table.rows[columns].cast(pl.Float64).fill_nan(None)
    return _as_text(table, columns).numbers(columns)


def _as_text(table: Table, columns: list[str]) -> Table:
    return replace(table, rows=table.rows[columns].cast(pl.String))
