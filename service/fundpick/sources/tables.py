"""The one reader of delimited text, as CVM writes it and as people save it."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice

import charset_normalizer
import numpy as np
import polars as pl

from fundpick.errors import RefusedFile
from fundpick.sources import spellings

SEPARATORS = "\t;|,"  # a comma may be a decimal mark, so it loses a tie
HEAD_BYTES = 1 << 16  # the header is looked for within these
MAX_CELLS = 30_000_000  # bounds memory; a month of quotes has 6 million
CUT_SHORT = "it is cut short: its last line is incomplete"


@dataclass(frozen=True)
class Table:
    name: str
    rows: pl.DataFrame  # text under the file's own column names; null where empty
    lines: pl.Series  # each row's line in the file
    separator: str = ","
    title: str = ""  # whatever stands above the header
    ragged: int = 0  # rows left out for having the wrong number of fields

    def find(self, *names: str) -> str | None:
        """The column that has the first of these names, whatever its case, accents and punctuation."""
        columns = {fold(column): column for column in self.rows.columns}
        return next((columns[fold(name)] for name in names if fold(name) in columns), None)

    def need(self, *names: str) -> str:
        if column := self.find(*names):
            return column
        raise RefusedFile(self.name, f"it has no column {' or '.join(names)}")

    def filter(self, keep: pl.Series) -> "Table":
        return replace(self, rows=self.rows.filter(keep), lines=self.lines.filter(keep))

    def tidy(self) -> "Table":
        """Without padding around cells, and without empty rows."""
        rows = self.rows.select(pl.all().str.strip_chars().replace("", None))
        return replace(self, rows=rows).filter(_has_text(rows))

    def fault(self, column: str, value: str | None, cause: str) -> RefusedFile:
        """An error that points at the first cell with that value."""
        line = self.lines.filter(self.rows[column].eq_missing(value))[0]
        shown = "an empty cell" if value is None else repr(value[:40])
        return RefusedFile(self.name, f"line {line}, column {column}: {shown} {cause}")

    def dates(self, column: str, *, strict: bool = True) -> pl.Series:
        """Unless `strict`, a cell that is no date is read as empty."""
        brazilian = self.separator == ";" or fold(column).startswith(("data", "dt"))
        try:
            return spellings.dates(self.rows[column], brazilian=brazilian, strict=strict)
        except spellings.Misspelt as error:
            raise self.fault(*error.args) from None

    def numbers(self, columns: Sequence[str], *, strict: bool = True) -> pl.DataFrame:
        """Columns that share one decimal mark: together they settle what 1.234 means."""
        try:
            return spellings.numbers(self.rows[list(columns)], strict=strict)
        except spellings.Misspelt as error:
            raise self.fault(*error.args) from None

    def is_numeric(self, column: str) -> bool:
        """Whether most of the filled cells look like numbers."""
        return spellings.share_of_numbers(self.rows[column]) > 0.5


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", unicodedata.normalize("NFKD", name).lower())


def read_table(name: str, data: bytes, known: Collection[str] = ()) -> Table:
    """A user's table. Its header is the first row with a `known` name, or else the first that is mostly filled."""
    return split_table(name, data, known).tidy()


def split_table(
    name: str, data: bytes, known: Collection[str] = (), *, from_cvm: bool = False, skip_ragged: bool = False
) -> Table:
    """`read_table` before tidying, which is worth putting off until a large table has been filtered."""
    data = to_utf8(name, data, "latin-1" if from_cvm else None)
    if b"\n" not in data[:HEAD_BYTES]:
        data = data.replace(b"\r", b"\n")
    table, above = _header(name, data, known)
    columns = table.rows.columns
    if (rows := _split_regular(table, data, above)) is None:
        table = _split_irregular(table, data.decode(), above, columns, from_cvm, skip_ragged)
    else:
        if not from_cvm and b'"' in data:
            cell = pl.all().str.strip_chars()
            unquoted = cell.str.slice(1).str.head(-1).str.replace_all('""', '"', literal=True)
            rows = rows.select(pl.when(cell.str.contains('^"([^"]|"")*"$')).then(unquoted).otherwise(cell))
        table = replace(table, rows=rows, lines=pl.int_range(above + 2, above + 2 + rows.height, eager=True))
    # Files that were joined end to end repeat their header.
    first, second = (table.rows[column].ne_missing(column) for column in columns[:2])
    keep = _has_text(table.rows) & (first | second)
    return table if keep.all() else table.filter(keep)


def read_header(name: str, data: bytes, known: Collection[str] = ()) -> Table:
    """The table's columns without its rows, from the start of a file."""
    return _header(name, re.sub(b"\r\n?", b"\n", to_utf8(name, data)), known)[0]


def to_utf8(name: str, data: bytes, encoding: str | None = None) -> bytes:
    if not data.isascii():
        text = data.decode(encoding) if encoding else _decode(name, data)
        data = text.removeprefix("\ufeff").encode()
    if is_page(data):
        raise RefusedFile(name, "it is an HTML page, not data")
    if b"\0" in data:
        raise RefusedFile(name, "it is not a text file. Save it as CSV")
    return data


def is_page(data: bytes) -> bool:
    return re.match(rb"(\xef\xbb\xbf)?\s*<(!|\?|html|head|body|h1|div|meta|script|title)", data, re.I) is not None


def _decode(name: str, data: bytes) -> str:
    matches = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252", "latin_1"], threshold=1)
    if not matches:
        raise RefusedFile(name, "it is not text in UTF-8, UTF-16 or Windows-1252")
    return str(max(matches, key=lambda match: match.encoding == "utf_8"))  # which is never valid by chance


def _header(name: str, data: bytes, known: Collection[str]) -> tuple[Table, int]:
    """An empty table, and the number of lines above its header."""
    head = re.split("\r*\n", data[:HEAD_BYTES].decode(errors="ignore"))[:100]
    if len(head) == 1 and len(data) > HEAD_BYTES:
        raise RefusedFile(name, f"its first line is longer than the limit of {HEAD_BYTES:,} bytes")
    separator, above, header = _find_header(name, head, known)
    columns = [cell.strip() or f"column {place}" for place, cell in enumerate(header, 1)]
    if repeated := [column for column, count in Counter(map(str.lower, columns)).items() if count > 1]:
        raise RefusedFile(name, f"it has two columns named {repeated[0]!r}")
    if patterns := [column for column in columns if re.fullmatch(r"\*|\^.*\$", column)]:  # as polars would read them
        raise RefusedFile(name, f"a column may not be named {patterns[0]!r}. Rename it")
    rows = pl.DataFrame(schema=dict.fromkeys(columns, pl.String))
    return Table(name, rows, pl.Series(dtype=pl.Int64), separator, " ".join(head[:above])), above


def _find_header(name: str, head: list[str], known: Collection[str]) -> tuple[str, int, list[str]]:
    """The separator, the number of lines above the header, and its cells."""
    wanted = set(map(fold, known))
    guesses = []
    for separator in SEPARATORS:
        rows = [next(csv.reader([line.replace("\r", "")], delimiter=separator, skipinitialspace=True)) for line in head]
        filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
        widths = Counter(len(row) for row, count in zip(rows, filled, strict=True) if count > 1)
        if not widths:
            continue
        width, agreeing = max(widths.items(), key=lambda item: item[::-1])
        naming = (at for at, row in enumerate(rows) if filled[at] > 1 and wanted.intersection(map(fold, row)))
        named = list(islice(naming, 1))
        full = [at for at, row in enumerate(rows) if len(row) >= width and filled[at] > max(filled) / 2]
        above = (named or full or [filled.index(max(filled))])[0]
        guesses.append(((bool(named), agreeing), separator, above, rows[above]))
    if not guesses:
        raise RefusedFile(name, "it holds no table" if any(map(str.strip, head)) else "it is empty")
    return max(guesses, key=lambda guess: guess[0])[1:]


def _split_regular(table: Table, data: bytes, above: int) -> pl.DataFrame | None:
    """The rows, if every line has the header's number of separators. A quotation mark then hides none."""
    start = sum(len(line) + 1 for line in data[:HEAD_BYTES].split(b"\n")[: above + 1])
    parts = np.array_split(np.frombuffer(data, np.uint8)[start:], 1 + len(data) // 2**19)  # that fit the cache
    separators, lines = np.sum(
        [[np.count_nonzero(part == ord(mark)) for mark in (table.separator, "\n")] for part in parts], axis=0
    )
    if separators + lines > MAX_CELLS:
        raise RefusedFile(table.name, f"it has more than the limit of {MAX_CELLS:,} cells. Split it")
    if separators != (lines + (not data.endswith(b"\n"))) * (table.rows.width - 1):
        return None
    try:
        return pl.read_csv(
            data,
            separator=table.separator,
            skip_lines=above + 1,
            has_header=False,
            schema=table.rows.schema,
            quote_char=None,
        )
    except pl.exceptions.PolarsError:
        return None


def _split_irregular(
    table: Table, text: str, above: int, columns: list[str], from_cvm: bool, skip_ragged: bool
) -> Table:
    def records(quoted: bool) -> list[tuple[int, list[str]]]:
        lines = io.StringIO(text.replace("\r", ""))
        for _ in range(above + 1):
            lines.readline()
        quote = '"' if quoted else None
        reader = csv.reader(lines, delimiter=table.separator, quotechar=quote, skipinitialspace=True, strict=True)
        return [(above + 1 + reader.line_num, row) for row in reader if any(map(str.strip, row))]

    try:
        try:
            found = records(quoted=not from_cvm)
        except csv.Error:
            found = records(quoted=False)  # as in CVM's files, where a quotation mark is ordinary text
    except csv.Error as error:
        raise RefusedFile(table.name, f"it is not a table: {error}") from None
    width = len(columns)
    if found and len(found[-1][1]) < width and not text.endswith("\n"):
        raise RefusedFile(table.name, CUT_SHORT)
    while found and len(found[-1][1]) == 1 and not found[-1][1][0][0].isdigit():
        found.pop()  # a note under the table
    ragged = {line: len(row) for line, row in found if len(row) < width or any(map(str.strip, row[width:]))}
    if ragged and not skip_ragged:
        line = min(ragged)
        raise RefusedFile(table.name, f"line {line} has {ragged[line]} fields, and the header has {width}")
    cells = pl.Series([row[:width] for line, row in found if line not in ragged], dtype=pl.List(pl.String))
    rows = pl.DataFrame({column: cells.list.get(at).replace("", None) for at, column in enumerate(columns)})
    lines = pl.Series([line for line, _ in found if line not in ragged], dtype=pl.Int64)
    return replace(table, rows=rows, lines=lines, ragged=len(ragged))


def _has_text(rows: pl.DataFrame) -> pl.Series:
    return rows.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
