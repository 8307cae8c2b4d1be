"""Sorts the columns of a user's table of funds into the return, numbers, categories and those of no use."""

import re
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from fundpick.errors import RefusedFile
from fundpick.sources.limits import check_size
from fundpick.sources.spellings import NOTHING, is_number
from fundpick.sources.tables import Table, fold
from fundpick.sources.user_files import read_user_file

MAX_BYTES = 50 * 10**6
MAX_ROWS = 50_000
MAX_COLUMNS = 200
MAX_MAGNITUDE = 1e18  # Trees compute in 32 bits.

IDENTIFIER_WORDS = {"id", "cnpj", "cpf", "isin", "cusip", "sedol", "cik", "ticker", "symbol"}
NAME_WORDS = {"name", "nome", "code", "codigo", "cod", "cd"}  # Such a column is text, even where it holds digits.
NUMBERING_WORDS = {"no", "number", "numero", "key"}
DATE_WORDS = {"date", "data", "dt", "inception"}
_DATE = r"^(\d{4}[-/]\d\d[-/]\d\d|\d\d?[-/. ](\d\d?|[a-z]{3})[-/. ](\d\d|\d{4}))([t ]|$)"
_DAY_NUMBER = r"^(\d\d[., ]?\d{3}|\d{8})([.,]0)?$"  # A spreadsheet's count of days matches, as does 20240131.


@dataclass(frozen=True)
class UserTable:
    name: str
    returns: pl.Series  # These keep the target column's name, and are null where empty.
    traits: pl.DataFrame  # Numbers are floats, and categories are text.
    left_out: dict[str, str]  # This gives the reason for each column that is not used.
    summary_rows: int  # This counts the totals and averages under the table, which are not funds.


def read_user_table(path: Path, target: str) -> UserTable:
    table = _read(path, target)
    column = _target_column(table, target)
    if table.rows.is_empty():
        raise RefusedFile(table.name, "it has no rows under its header")
    if not _holds_numbers(table.rows[column]):
        raise RefusedFile(table.name, f"column {column} does not hold numbers. --target names the funds' return")

    spelling = pl.all().str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ").str.strip_chars_end(".")
    words = table.rows.select(spelling.replace(NOTHING, None))
    others = [name for name in table.rows.columns if name != column]
    numeric = [name for name in others if _holds_numbers(table.rows[name]) and not _holds_names(name)]
    left_out = {name: why for name in others if (why := _unusable(words[name], name in numeric))}
    used = [name for name in others if name not in left_out]
    if not used:
        cause = "; ".join(f"{name!r}: {why}" for name, why in left_out.items())
        raise RefusedFile(table.name, f"no column besides {column} can be learnt from ({cause})")
    numbers = table.numbers([column, *(name for name in used if name in numeric)])
    for values in numbers:
        if (huge := values.abs() > MAX_MAGNITUDE).any():
            raise table.fault(values.name, table.rows[values.name].filter(huge)[0], f"is beyond {MAX_MAGNITUDE:.0e}")
    traits = pl.DataFrame([numbers[name] if name in numbers else words[name] for name in used])
    return UserTable(table.name, numbers[column], traits, left_out, table.totals)


def _target_column(table: Table, target: str) -> str:
    """Find the target by its exact name, or else by its letters and digits if only one column has them."""
    columns = table.rows.columns
    alike = [target] if target in columns else [name for name in columns if fold(name) == fold(target) != ""]
    if len(alike) != 1:
        raise RefusedFile(table.name, f"it has no column {target!r}. Its columns are {', '.join(map(repr, columns))}")
    return alike[0]


def _read(path: Path, target: str) -> Table:
    if not path.is_file():
        raise RefusedFile(str(path), "there is no such file")
    check_size(path.name, path.stat().st_size, MAX_BYTES)
    table = read_user_file(path.name, path.read_bytes(), [target] if fold(target) else [])
    for count, most, what in ((table.rows.height, MAX_ROWS, "rows"), (table.rows.width, MAX_COLUMNS, "columns")):
        if count > most:
            raise RefusedFile(table.name, f"it has {count:,} {what}, and the limit is {most:,}")
    return table


def _holds_numbers(column: pl.Series) -> bool:
    return bool(pl.select(is_number(pl.lit(column)).mean() > 0.5).item())


def _holds_names(header: str) -> bool:
    return fold(header) in ("fund", "fundo", "etf") or not NAME_WORDS.isdisjoint(_words(header))


def _words(header: str) -> set[str]:
    return {fold(word) for word in re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", header)}


def _unusable(column: pl.Series, numeric: bool) -> str | None:
    """Return why a column says nothing about a fund that the model has not seen, or None if it is of use."""
    cells = column.drop_nulls()
    if cells.n_unique() < 2:
        return "constant" if len(cells) else "empty"
    words = _words(column.name)
    if cells.str.contains(f"{_DATE}|{_DAY_NUMBER}" if words & DATE_WORDS else _DATE).all():
        return "date"
    distinct = cells.n_unique() > len(cells) / 2
    if words & IDENTIFIER_WORDS or (distinct and not numeric):
        return "identifier"
    whole = cells.str.replace(r"[.,]0$", "").cast(pl.Int64, strict=False)
    numbered = words & NUMBERING_WORDS and not words & {"of", "de"}  # "Number of holdings" is a feature.
    counts_rows = (whole.sort().diff() == 1).sum() > 0.9 * (len(whole) - 1)
    return "identifier" if distinct and (counts_rows or (numbered and not whole.has_nulls())) else None
