"""The one reader of users' tables, whether they were saved as delimited text or as an Excel workbook."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from statistics import multimode

import charset_normalizer
import polars as pl

from fundpick.errors import RefusedFile
from fundpick.sources.archives import is_workbook
from fundpick.sources.limits import MAX_CELLS, check_cells, check_columns, check_text
from fundpick.sources.spellings import cnpj
from fundpick.sources.tables import Table, fold
from fundpick.sources.workbooks import Sheet, read_workbook

SEPARATORS = "\t;|,"  # A comma may be a decimal mark, so it comes last and loses a tie.
HEAD_ROWS = 100  # The separator and the header are looked for in this many rows.
_TOTAL = r"^(grand |sub[ -]?)?(total|totals|totais|total geral|sum|soma|average|mean|m[eé]dia):?$"


def read_user_file(
    name: str, data: bytes, known: Collection[str] = (), *, skip_ragged: bool = False, most_cells: int = MAX_CELLS
) -> Table:
    """Read a CSV or xlsx file as text cells, without title rows, empty rows, totals or padding.

    The header is the row with most of the `known` column names, or else the first that is as full as most rows. If that
    row holds a CNPJ, there is no header, and the columns are named "column 1", "column 2" and so on.
    """
    wanted, separator = set(map(fold, known)), ","
    if is_workbook(name, data):
        name, records = _read_sheet(name, data, wanted, most_cells)
    else:
        check_text(name, data)
        separator, records = _read_text(name, decode(name, data), most_cells)
    above, columns = _header(name, records, wanted)
    title = " ".join(records.head(above).head(-1).list.join(" "))
    records, lengths = records[above:], records[above:].list.len()
    check_cells(name, len(records) * len(columns), most_cells)
    cells = pl.select(pl.lit(records).list.get(at, null_on_oob=True).alias(each) for at, each in enumerate(columns))
    table = Table(name, cells, pl.int_range(above + 1, above + 1 + len(records), eager=True), separator, title).tidy()
    lengths = lengths.gather(table.lines - above - 1)
    is_data, totals = _rows_of_data(table.rows, lengths)
    ragged = is_data & (lengths < len(columns))
    if (lengths > len(columns)).any():
        overflow = records.gather(table.lines - above - 1).list.slice(len(columns)).list.join("")
        ragged |= is_data & (overflow.str.strip_chars() != "")
    if ragged.any() and not skip_ragged:
        line, fields = table.lines.filter(ragged)[0], lengths.filter(ragged)[0]
        raise RefusedFile.because(name, "file.ragged", line=line, fields=fields, columns=len(columns))
    return replace(table.filter(is_data & ~ragged), ragged=int(ragged.sum()), totals=totals)


def read_sheets(name: str, data: bytes, most_cells: int, is_heading: Callable[[str], object]) -> list[Sheet]:
    """Read every row of a file that may hold several tables. A text file is one sheet, with no name."""
    if is_workbook(name, data):
        return read_workbook(name, data, most_cells, with_units=True)
    check_text(name, data)
    rows = _read_text(name, decode(name, data), most_cells, is_heading)[1].to_list()
    # One long row makes every other as costly as itself, though a title or small print may be a little longer.
    check_cells(name, len(rows) * max(map(len, rows), default=0), 4 * most_cells)
    return [Sheet("", rows)]


def decode(name: str, data: bytes) -> str:
    matches = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1)
    if not matches:
        raise RefusedFile.because(name, "file.encoding")
    return str(max(matches, key=lambda match: match.encoding == "utf_8"))  # Text is never valid UTF-8 by chance.


def _read_text(
    name: str, text: str, most_cells: int, is_heading: Callable[[str], object] = lambda _: False
) -> tuple[str, pl.Series]:
    """Return the separator, which sets most headings apart or else splits most rows alike, and each row's cells."""
    if "\0" in text:
        raise RefusedFile.because(name, "file.not_text")
    data = text.encode().replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    check_cells(name, data.count(b"\n"), most_cells)
    lines = pl.read_lines(data).to_series()
    head = lines.head(HEAD_ROWS).str.replace_all(r'"[^"]*"', "")

    def rows_alike(separator: str) -> int:
        return max(Counter(filter(None, head.str.count_matches(separator, literal=True))).values(), default=0)

    def headings(separator: str) -> int:
        rows = (line.split(separator)[:HEAD_ROWS] for line in lines.head(HEAD_ROWS))
        most = max((sum(bool(is_heading(cell.strip(' "'))) for cell in row) for row in rows), default=0)
        return most if most > 1 else 0

    separator = max(SEPARATORS, key=lambda separator: (headings(separator), rows_alike(separator)))
    check_cells(name, len(lines) + data.count(separator.encode()), most_cells)
    records = lines.str.split(separator)
    check_columns(name, records.list.len().to_numpy().max(initial=0))
    # CVM does not quote, so in its files a quotation mark is ordinary text, and must not join two whole rows.
    if '"' in text:
        with suppress(csv.Error):
            reader = csv.reader(lines + "\n", delimiter=separator, skipinitialspace=True, strict=True)
            quoted = pl.Series(["\0".join(row) for row in reader]).str.split("\0")
            if len(quoted) == len(records) or records.list.len().n_unique() > 1 or not rows_alike(separator):
                return separator, quoted
    return separator, records


def _read_sheet(name: str, data: bytes, wanted: set[str], most_cells: int) -> tuple[str, pl.Series]:
    """Return the name and rows of the first visible sheet that has a wanted column, or else of the first with cells."""
    sheets = [sheet for sheet in read_workbook(name, data, most_cells) if sheet.visible]
    if not sheets:
        raise RefusedFile.because(name, "file.no_sheet")
    sheet = max(sheets, key=lambda sheet: any(fold(cell) in wanted for row in sheet.rows[:HEAD_ROWS] for cell in row))
    width = max(map(len, sheet.rows))
    cells = pl.Series([cell for row in sheet.rows for cell in (*row, *[""] * (width - len(row)))])
    return f"{name}, sheet {sheet.name}", cells.reshape((-1, width)).arr.to_list()


def _header(name: str, records: pl.Series, wanted: set[str]) -> tuple[int, list[str]]:
    """Return the number of rows above the first row of data, and the columns' names."""
    head = [[" ".join(cell.split()) for cell in row] for row in records.head(HEAD_ROWS).to_list()]
    filled = [sum(map(bool, row)) for row in head]
    if not any(filled):
        raise RefusedFile.because(name, "file.empty")
    usual = max(multimode(filter(None, filled)))
    named = [len(wanted.intersection(map(fold, row))) for row in head]
    at = max(range(len(head)), key=lambda at: (named[at], filled[at] if named[at] else filled[at] >= usual))
    ids = pl.Series([cell for cell in head[at] if re.search(r"\d{7}|\..*/", cell)], dtype=pl.String)
    is_data = not named[at] and pl.select(cnpj(pl.lit(ids))).count().item() > 0
    columns = [cell if cell and not is_data else f"column {place}" for place, cell in enumerate(head[at], 1)]
    for column, count in Counter(map(str.lower, columns)).items():
        if count > 1:
            raise RefusedFile.because(name, "file.repeated_column", column=repr(column))
        if re.fullmatch(r"\*|\^.*\$", column):  # polars would read the name as a pattern.
            raise RefusedFile.because(name, "file.column_name", column=repr(column))
    return at if is_data else at + 1, columns


def _rows_of_data(rows: pl.DataFrame, lengths: pl.Series) -> tuple[pl.Series, int]:
    """Tell the data from a row of units, repeated headers, and notes and totals at the foot. Also count the totals."""
    has_units = not any(re.search(r"\w", cell or "") for row in rows.head(1).rows() for cell in row)
    is_header = pl.all_horizontal(pl.col(column).eq_missing(column) for column in rows.columns[:2])
    foot = rows.tail(HEAD_ROWS).select(pl.coalesce(pl.all()).str.to_lowercase()).to_series()
    is_note = (lengths.tail(HEAD_ROWS) == 1) & foot.str.contains(r"^\D") & (rows.width > 1)
    is_total = foot.str.contains(_TOTAL)
    below = int((is_note | is_total).cum_min(reverse=True).sum())
    in_body = pl.int_range(pl.len()).is_between(int(has_units), rows.height - below - 1)
    return rows.select(in_body & ~is_header).to_series(), int(is_total.tail(below).sum())
