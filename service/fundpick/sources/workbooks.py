"""Excel workbooks, turned into delimited text so that one set of rules finds the header and reads the numbers."""

import re
from collections.abc import Collection

import fastexcel
import polars as pl

from fundpick.errors import RefusedFile
from fundpick.sources.archives import members
from fundpick.sources.tables import MAX_CELLS, Table, fold, read_table

HEAD_ROWS = 100  # a sheet's header is looked for within these


def is_workbook(name: str, data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04") or name.lower().endswith(".xlsx")


def read_workbook(name: str, data: bytes, known: Collection[str] = ()) -> Table:
    """The first visible sheet that has a `known` column, or else the first with anything on it."""
    _check_extent(name, data)
    wanted = set(map(fold, known))
    try:
        book = fastexcel.read_excel(data)
        sheets = (book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string") for sheet in book.sheet_names)
        texts = {sheet.name: sheet.to_polars() for sheet in sheets if sheet.visible == "visible" and sheet.height}
        if not texts:
            raise RefusedFile(name, "no visible sheet holds anything: it is empty, or damaged")
        heads = {sheet: text.head(HEAD_ROWS).unpivot()["value"].drop_nulls() for sheet, text in texts.items()}
        sheet = max(texts, key=lambda sheet: not wanted.isdisjoint(map(fold, heads[sheet])))
        # Only a cell that is stored as a number can be read as a boolean: numbers saved as text cannot.
        numbers, stored = (
            book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=kind).to_polars()
            for kind in ("float", "boolean")
        )
    except fastexcel.FastExcelError:
        raise RefusedFile(name, "it is damaged, or is not an xlsx workbook. Save it again as xlsx or CSV") from None
    cells = pl.select(
        pl.when(stored[text.name].is_not_null() & (numbers[text.name] % 1 != 0))
        .then(_without_mark(numbers[text.name]))
        .otherwise(text.str.replace_all(r"\s+", " "))
        .alias(text.name)
        for text in texts[sheet]
    )
    return read_table(f"{name}, sheet {sheet}", cells.write_csv(include_header=False, separator="\t").encode(), known)


def _without_mark(numbers: pl.Series) -> pl.Expr:
    """1.234 as 1234e-3, which means the same beside numbers that were typed with either decimal mark."""
    parts = pl.lit(numbers).cast(pl.String).str.extract_groups(r"^(-?\d+)\.?(\d*)(?:e(.+))?$").struct
    exponent = parts[2].cast(pl.Int64).fill_null(0) - parts[1].str.len_bytes()
    return pl.format("{}{}e{}", parts[0], parts[1], exponent)


def _check_extent(name: str, data: bytes) -> None:
    """The reader fills the whole rectangle up to the furthest cell, and dies if that does not fit in memory."""
    if not data.startswith(b"PK"):
        raise RefusedFile(name, "it is not an xlsx workbook, or has a password. Save it again as xlsx or CSV")
    for _, part in members(name, data, (".xml",)):
        if cells := re.findall(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+[0-9]+)"[^>/]*>', part):
            places = pl.Series(cells).cast(pl.String).str.extract_groups(r"(\D+)(\d+)").struct.unnest()
            letters = max(places["1"].unique(), key=lambda letters: (len(letters), letters))
            width = sum((ord(letter) - ord("A") + 1) * 26**at for at, letter in enumerate(reversed(letters)))
            if width * (height := max(map(int, places["2"].unique()))) > MAX_CELLS:
                cause = f"a sheet reaches column {letters} and row {height:,}, past the limit of {MAX_CELLS:,} cells"
                raise RefusedFile(name, f"{cause}. Delete what lies outside the table")
