"""Reads a table exactly as CVM publishes it: in Windows-1252, with semicolons, and with no quoting."""

import numpy as np
import polars as pl

from fundpick.errors import RefusedFile
from fundpick.sources.limits import MAX_LINE_BYTES, check_cells, check_text
from fundpick.sources.tables import Table


def read_cvm_table(name: str, data: bytes, *, skip_ragged: bool = False) -> Table:
    """Read every cell as text. A row with the wrong number of fields is an error, or is counted if `skip_ragged`."""
    check_text(name, data)
    separators, line_ends = _count(data, b";\n")
    check_cells(name, separators + line_ends)
    width, ragged = _width(data), 0
    # polars would pad a short row with empty cells, so the separators are counted first.
    if skip_ragged or separators != (width - 1) * line_ends:
        check_last_line(name, data)
        lines = data.split(b"\n")
        odd = [at for at, line in enumerate(lines) if line.count(b";") != width - 1 and line.strip()]
        if odd and not skip_ragged:
            fields = lines[odd[0]].count(b";") + 1
            raise RefusedFile(name, f"line {odd[0] + 1} has {fields} fields, and the header has {width}")
        data, ragged = b"\n".join(line for line in lines if line.count(b";") == width - 1), len(odd)
    encoding = "utf8" if data.isascii() else "windows-1252-lossy"  # polars reads the first without a copy.
    try:
        rows = pl.read_csv(data, separator=";", quote_char=None, infer_schema=False, encoding=encoding)
    except pl.exceptions.PolarsError as error:
        raise RefusedFile(name, f"it is not in CVM's format: {str(error).splitlines()[0]}") from None
    return Table(name, rows, pl.int_range(2, rows.height + 2, eager=True), ";", ragged=ragged)


def check_last_line(name: str, data: bytes) -> None:
    if not data:
        raise RefusedFile(name, "it is empty")
    if not data.endswith(b"\n") and data.count(b";", data.rfind(b"\n") + 1) + 1 < _width(data):
        raise RefusedFile(name, "it is cut short: its last line is incomplete")


def _width(data: bytes) -> int:
    return data[:MAX_LINE_BYTES].partition(b"\n")[0].count(b";") + 1


def _count(data: bytes, marks: bytes) -> list[int]:
    """Count each mark with numpy, in parts that fit the CPU's cache, so that other threads can run meanwhile."""
    parts = np.array_split(np.frombuffer(data, np.uint8), 1 + len(data) // 2**19)
    return [sum(int(np.count_nonzero(part == mark)) for part in parts) for mark in marks]
