"""Writes a month of daily rows. Only the lines that changed are touched; a line is a class or a subclass."""

import struct
from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl
from sqlalchemy import Connection

from fundpick.store.postgres.frames import driver
from fundpick.store.quotes import AMOUNTS, LINE, POSTGRES_EPOCH, read_quotes

_COPY_START, _COPY_END = b"PGCOPY\n\xff\r\n\0" + bytes(8), b"\xff\xff"
_DATE_TYPE, _DOUBLE_TYPE = 1082, 701
_LINES_AT_A_TIME = 200  # Postgres stores one batch while the next is packed.


@dataclass(frozen=True)
class MonthChange:
    rows_before: int
    rows_stored: int
    rows_removed: int


def write_month(connection: Connection, month: date, rows: pl.DataFrame, *, replace: bool) -> MonthChange:
    """With `replace`, make the month equal to `rows`. Otherwise add or correct those rows, and keep all others."""
    stored = read_quotes(connection, None if replace else rows["fund_id"].unique().to_list(), month, month)
    if stored.is_empty():
        _copy_lines(connection, month, rows)
        return MonthChange(0, rows.height, 0)
    # A file can repeat a line's day, and then the order says which row was filed last.
    key = [*LINE, "day", "repeat"]
    rows, stored = (frame.with_columns(repeat=_repeat(frame)) for frame in (rows, stored))
    fresh = rows.join(stored, on=rows.columns, how="anti", nulls_equal=True)
    if replace:
        gone = stored.join(rows, on=key, how="anti")
    else:
        gone = rows.clear()
        rows = pl.concat([stored.join(rows, on=key, how="anti"), rows]).sort("repeat")
    lines = pl.concat([fresh, gone]).select(LINE).unique()
    if lines.height:
        driver(connection).execute(
            f"DELETE FROM quote_months WHERE month = %s AND ({', '.join(LINE)}) IN"
            " (SELECT * FROM unnest(%s::text[], %s::text[], %s::text[]))",
            [month, *(column.to_list() for column in lines)],
        )
        _copy_lines(connection, month, rows.join(lines, on=LINE, how="semi", maintain_order="left"))
    return MonthChange(stored.height, fresh.height, gone.height)


def _repeat(rows: pl.DataFrame) -> pl.Expr:
    """Number the rows that share a line and a day. Most files have none, which is quicker to check."""
    if rows.select(pl.struct(*LINE, "day").hash().n_unique()).item() == rows.height:
        return pl.lit(0, pl.Int64)
    return pl.int_range(pl.len()).over(*LINE, "day")


def _copy_lines(connection: Connection, month: date, rows: pl.DataFrame) -> None:
    """Insert the rows with a binary COPY. The ingest benchmark measures what that saves over a COPY of CSV text."""
    rows = rows.sort(*LINE, "day", maintain_order=True)
    most = pl.col("shareholders").max().fill_null(0).clip(0, 2**31 - 1).cast(pl.Int32)
    lines = rows.group_by(LINE, maintain_order=True).agg(most, pl.len())

    def elements(values: np.ndarray, kind: str) -> tuple[bytes, int]:
        packed = np.empty(len(values), [("size", ">i4"), ("value", f">{kind}")])
        packed["size"], packed["value"] = np.dtype(kind).itemsize, values
        return packed.tobytes(), packed.itemsize

    arrays = [(*elements(rows["day"].to_physical().to_numpy() - POSTGRES_EPOCH, "i4"), _DATE_TYPE)]
    arrays += [(*elements(rows[name].to_numpy(), "f8"), _DOUBLE_TYPE) for name in AMOUNTS]
    month_number = (month - date(2000, 1, 1)).days
    columns = ", ".join([*LINE, "month", "most_shareholders", "day", *AMOUNTS])
    with driver(connection).cursor().copy(f"COPY quote_months ({columns}) FROM STDIN (FORMAT binary)") as copy:
        copy.write(_COPY_START)
        start = 0
        for batch in lines.iter_slices(_LINES_AT_A_TIME):
            parts = []
            for *labels, shareholders, count in batch.iter_rows():
                parts.append(struct.pack(">h", 5 + len(arrays)))
                for label in map(str.encode, labels):
                    parts += len(label).to_bytes(4), label
                parts.append(struct.pack(">4i", 4, month_number, 4, shareholders))
                for data, size, element_type in arrays:
                    # The field's length, then: one dimension, no nulls, the type, the length and the first index.
                    parts.append(struct.pack(">6i", 20 + size * count, 1, 0, element_type, count, 1))
                    parts.append(data[size * start : size * (start + count)])
                start += count
            copy.write(b"".join(parts))
        copy.write(_COPY_END)
