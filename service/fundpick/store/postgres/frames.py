"""Moves frames into and out of Postgres, through COPY."""

import io
from typing import Any, cast

import polars as pl
import psycopg
import sqlalchemy as sa
from sqlalchemy import Connection

_DTYPES: dict[type, Any] = {
    sa.ARRAY: pl.String,
    sa.Boolean: pl.String,  # Postgres writes a flag as t or f.
    sa.Date: pl.Date,
    sa.Float: pl.Float64,
    sa.Integer: pl.Int64,
    sa.String: pl.String,
}


def driver(connection: Connection) -> psycopg.Connection[Any]:
    """Return psycopg's own connection, inside the same transaction."""
    if not connection.in_transaction():
        connection.begin()
    return cast(psycopg.Connection[Any], connection.connection.driver_connection)


def write_frame(connection: Connection, table: sa.Table, frame: pl.DataFrame) -> None:
    """Append the frame's columns to those of the same names. Lists, of numbers, dates or ids, become arrays."""
    arrays = (
        pl.format(
            "{{{}}}", pl.col(name).list.eval(pl.element().cast(pl.String).fill_null("NULL")).list.join(",")
        ).alias(name)
        for name, dtype in frame.schema.items()
        if dtype == pl.List
    )
    text = io.BytesIO()
    frame.with_columns(arrays).write_csv(text, include_header=False)
    columns = ", ".join(f'"{table.c[name].name}"' for name in frame.columns)
    with driver(connection).cursor().copy(f"COPY {table.name} ({columns}) FROM STDIN (FORMAT csv)") as copy:
        copy.write(text.getbuffer())


def read_frame(connection: Connection, query: sa.Select[*tuple[Any, ...]]) -> pl.DataFrame:
    """Return the query's rows. Columns may be text, numbers, dates, flags, or arrays such as `write_frame` writes."""
    compiled = query.compile(connection, compile_kwargs={"render_postcompile": True})
    with driver(connection).cursor().copy(f"COPY ({compiled}) TO STDOUT (FORMAT csv, HEADER)", compiled.params) as copy:
        text = b"".join(copy)
    types = {name: column.type for name, column in query.selected_columns.items()}
    flags = [pl.col(name) == "t" for name, type_ in types.items() if isinstance(type_, sa.Boolean)]
    arrays = [_as_list(pl.col(name), type_) for name, type_ in types.items() if isinstance(type_, sa.ARRAY)]
    return pl.read_csv(text, schema={name: _dtype(type_) for name, type_ in types.items()}).with_columns(
        *flags, *arrays
    )


def _dtype(type_: sa.types.TypeEngine[Any]) -> Any:
    return next(dtype for kind, dtype in _DTYPES.items() if isinstance(type_, kind))


def _as_list(text: pl.Expr, type_: sa.ARRAY[Any]) -> pl.Expr:
    cell, dtype = pl.element().replace("NULL", None), _dtype(type_.item_type)
    return text.str.extract_all("[^{},]+").list.eval(
        cell.str.to_date("%Y-%m-%d") if dtype == pl.Date else cell.cast(dtype)
    )
