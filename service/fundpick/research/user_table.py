"""A user's table of funds as the case study needs it: a return, and traits that are numbers or categories."""

import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import polars as pl

from fundpick.errors import RefusedFile
from fundpick.quant.market.facts import plain
from fundpick.sources.archives import check_size
from fundpick.sources.spellings import NOTHING
from fundpick.sources.tables import Table, fold, read_table
from fundpick.sources.workbooks import is_workbook, read_workbook

MAX_BYTES = 50 * 10**6
MAX_ROWS = 50_000
MAX_COLUMNS = 200
LARGEST = 1e18  # trees compute in 32 bits

IDENTIFIER_WORDS = {"id", "cnpj", "cpf", "isin", "cusip", "sedol", "cik", "ticker", "symbol"}
CODE_WORDS = {"code", "codigo", "cod", "cd", "no", "number", "numero", "key"}  # identify only if they seldom repeat
DATE_WORDS = {"date", "data", "dt", "inception"}
_DATE = r"^(\d{4}[-/]\d\d[-/]\d\d|\d\d?[-/. ](\d\d?|[a-z]{3})[-/. ](\d\d|\d{4}))([t ]|$)"
_DAY_NUMBER = r"^(\d{5}|\d{8})$"  # a spreadsheet's serial, or 20240131
_SUMMARY = r"^(grand |sub ?)?(total|totals|totais|total geral|sum|soma|average|mean|media):?$"


@dataclass(frozen=True)
class UserTable:
    name: str
    returns: pl.Series  # under the target's own name; null where empty
    traits: pl.DataFrame  # floats, and text for categories
    left_out: dict[str, str]  # columns, and why
    summary_rows: int  # totals and averages under the table, which are not funds


def read_user_table(path: Path, target: str) -> UserTable:
    whole = _read(path, target)
    column = _target_column(whole, target)
    first_cell = plain(pl.coalesce(pl.all()))
    below = whole.rows.select(first_cell.str.contains(_SUMMARY).cum_min(reverse=True)).to_series()
    table = whole.filter(~below)
    if table.rows.is_empty():
        raise RefusedFile(table.name, "it has no rows under its header")
    if not table.is_numeric(column):
        raise RefusedFile(table.name, f"column {column} does not hold numbers. --target names the funds' return")

    spelling = pl.all().str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ")
    words = table.rows.select(spelling.replace(NOTHING, None))
    others = [name for name in table.rows.columns if name != column]
    left_out = {name: why for name in others if (why := _unusable(words[name], table.is_numeric(name)))}
    used = [name for name in others if name not in left_out]
    if not used:
        cause = "; ".join(f"{name!r}: {why}" for name, why in left_out.items())
        raise RefusedFile(table.name, f"no column besides {column} can be learnt from ({cause})")
    numbers = table.numbers([column, *filter(table.is_numeric, used)])
    for values in numbers:
        if (huge := values.abs() > LARGEST).any():
            raise table.fault(values.name, table.rows[values.name].filter(huge)[0], f"is beyond {LARGEST:.0e}")
    traits = pl.DataFrame([numbers[name] if name in numbers else words[name] for name in used])
    return UserTable(table.name, numbers[column], traits, left_out, int(below.sum()))


def _target_column(table: Table, target: str) -> str:
    """By its exact name, or else by its letters and digits if only one column has them."""
    columns = table.rows.columns
    alike = [target] if target in columns else [name for name in columns if fold(name) == fold(target) != ""]
    if len(alike) != 1:
        raise RefusedFile(table.name, f"it has no column {target!r}. Its columns are {', '.join(map(repr, columns))}")
    return alike[0]


def _read(path: Path, target: str) -> Table:
    if not path.is_file():
        raise RefusedFile(str(path), "there is no such file")
    check_size(path.name, path.stat().st_size, MAX_BYTES)
    data, known = path.read_bytes(), [target] if fold(target) else []
    if is_workbook(path.name, data):
        table = read_workbook(path.name, data, known)
    elif next(islice(re.finditer(rb"[0-9][^\r\n]*", data), 2 * MAX_ROWS, None), None):  # spares parsing a vast file
        raise RefusedFile(path.name, f"it has over {2 * MAX_ROWS:,} lines, and the limit is {MAX_ROWS:,} rows")
    else:
        table = read_table(path.name, data, known)
    for count, most, what in ((table.rows.height, MAX_ROWS, "rows"), (table.rows.width, MAX_COLUMNS, "columns")):
        if count > most:
            raise RefusedFile(table.name, f"it has {count:,} {what}, and the limit is {most:,}")
    return table


def _unusable(column: pl.Series, numeric: bool) -> str | None:
    """Why a column says nothing about a fund that the model has not seen, if so."""
    cells = column.drop_nulls()
    if cells.n_unique() < 2:
        return "constant" if len(cells) else "empty"
    words = {fold(word) for word in re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", column.name)}
    if cells.str.contains(f"{_DATE}|{_DAY_NUMBER}" if words & DATE_WORDS else _DATE).all():
        return "date"
    distinct = cells.n_unique() > len(cells) / 2
    if words & IDENTIFIER_WORDS or (distinct and not numeric):
        return "identifier"
    whole = cells.cast(pl.Int64, strict=False)
    if distinct and not whole.has_nulls():
        coded = words & CODE_WORDS and not words & {"of", "de"}  # "number of holdings" is a trait
        if coded or (whole.sort().diff().drop_nulls() == 1).mean() > 0.9:  # type: ignore[operator]
            return "identifier"
    return None
