"""A table of text cells that remembers where each row came from, so that an error can name its line."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import polars as pl

from fundpick.errors import RefusedFile
from fundpick.sources import spellings
from fundpick.texts import text


@dataclass(frozen=True)
class Table:
    name: str
    rows: pl.DataFrame  # The cells are text, or null where empty, under the file's own column names.
    lines: pl.Series  # This is each row's line in the file.
    separator: str = ","
    title: str = ""  # This is the text above the header.
    ragged: int = 0  # This many rows were left out for having the wrong number of fields.
    totals: int = 0  # This many rows were left out as totals or averages under the table.
    brazilian: bool = False  # Its author has said so, which settles 5.000 and 01/02/2024.

    def find(self, *names: str) -> str | None:
        """Return the column that has the first of these names, whatever its case, accents and punctuation."""
        columns = {fold(column): column for column in self.rows.columns}
        return next((columns[fold(name)] for name in names if fold(name) in columns), None)

    def need(self, *names: str) -> str:
        if column := self.find(*names):
            return column
        raise RefusedFile.because(self.name, "file.no_column", names=f" {text('invalid.or')} ".join(names))

    def filter(self, keep: pl.Series) -> Table:
        return replace(self, rows=self.rows.filter(keep), lines=self.lines.filter(keep))

    def tidy(self) -> Table:
        """Strip the spaces around cells, and drop empty rows."""
        rows = self.rows.select(pl.all().str.strip_chars().replace("", None))
        return replace(self, rows=rows).filter(rows.select(pl.any_horizontal(pl.all().is_not_null())).to_series())

    def fault(self, column: str, value: str | None, cause: str) -> RefusedFile:
        """Return an error that points at the first cell with this value."""
        line = self.lines.filter(self.rows[column].eq_missing(value))[0]
        shown = "an empty cell" if value is None else repr(value[:40])
        error = RefusedFile(self.name, f"line {line}, column {column}: {shown} {cause}")
        if value is None:
            return error.told_as("file.empty_cell", line=line, column=column)
        return error.told_as("file.bad_cell", line=line, cell=value[:40])

    def dates(self, column: str, *, strict: bool = True) -> pl.Series:
        """Read a column as dates. A cell that is no date is an error, or is read as empty if not `strict`."""
        portuguese = any(re.match("dat(a|$)|dt|fundo|valor|cota", fold(name)) for name in self.rows.columns)
        try:
            brazilian = portuguese or self.separator == ";"
            return spellings.dates(self.rows[column], brazilian=brazilian, strict=strict, stated=self.brazilian)
        except spellings.Misspelt as error:
            raise self.fault(*error.args) from None

    def numbers(self, columns: Sequence[str], *, strict: bool = True) -> pl.DataFrame:
        """Read columns as numbers. They share one decimal mark, so together they settle what 1.234 means."""
        try:
            return spellings.numbers(self.rows[list(columns)], strict=strict, brazilian=self.brazilian)
        except spellings.Misspelt as error:
            raise self.fault(*error.args) from None


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """Reduce a column's name to its letters and digits, in lower case and without accents."""
    return re.sub(r"[^a-z0-9]", "", unicodedata.normalize("NFKD", name).lower())
