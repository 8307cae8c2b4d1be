"""Writes a month of daily rows. Only the lines that changed are touched; a line is a class or a subclass."""

from dataclasses import dataclass
from datetime import date

import polars as pl
from psycopg.types.numeric import Int4
from sqlalchemy import Connection

from fundpick.quant.vocabulary import EventKind
from fundpick.store.events import add_event
from fundpick.store.postgres.arrays import POSTGRES_EPOCH, binary_arrays
from fundpick.store.postgres.frames import driver
from fundpick.store.quotes import AMOUNTS, LINE, read_quotes


@dataclass(frozen=True)
class MonthChange:
    rows_stored: int
    rows_removed: int


def write_month(connection: Connection, month: date, rows: pl.DataFrame, *, replace: bool) -> MonthChange:
    """With `replace`, make the month equal to `rows`. Otherwise add or correct those rows, and keep all others."""
    stored = read_quotes(connection, None if replace else rows["fund_id"].unique().to_list(), month, month)
    if stored.is_empty():
        _copy_lines(connection, month, rows)
        return MonthChange(rows.height, 0)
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
    if revised := gone.height + fresh.join(stored, on=key, how="semi").height:
        add_event(connection, EventKind.MONTH_REVISED, month, {"month": f"{month:%Y-%m}", "rows": revised})
    return MonthChange(fresh.height, gone.height)


def _repeat(rows: pl.DataFrame) -> pl.Expr:
    """Number the rows that share a line and a day. Most files have none, which is quicker to check."""
    if rows.select(pl.struct(*LINE, "day").hash().n_unique()).item() == rows.height:
        return pl.lit(0, pl.Int64)
    return pl.int_range(pl.len()).over(*LINE, "day")


def _copy_lines(connection: Connection, month: date, rows: pl.DataFrame) -> None:
    """Insert one table row for each line, with its days and amounts as arrays."""
    rows = rows.sort(*LINE, "day", maintain_order=True)
    most = pl.col("shareholders").max().fill_null(0).clip(0, 2**31 - 1).cast(pl.Int32)
    lines = rows.group_by(LINE, maintain_order=True).agg(most, pl.len())
    lengths = lines["len"].to_list()
    arrays = [binary_arrays(rows["day"].to_physical().to_numpy() - POSTGRES_EPOCH, "i4", "date", lengths)]
    arrays += [binary_arrays(rows[name].to_numpy(), "f8", "float8", lengths) for name in AMOUNTS]
    columns = ", ".join(["month", *LINE, "most_shareholders", "day", *AMOUNTS])
    with driver(connection).cursor().copy(f"COPY quote_months ({columns}) FROM STDIN (FORMAT binary)") as copy:
        # The arrays are in Postgres's binary format already, and the driver sends bytes as they are.
        for (*line, holders), *own in zip(lines.drop("len").iter_rows(), *arrays, strict=True):
            copy.write_row((month, *line, Int4(holders), *own))
