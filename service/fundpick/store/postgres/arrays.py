"""Moves flat arrays in Postgres's binary format, which numpy views in place, so that no value becomes an object."""

import struct
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import accumulate

import numpy as np
import polars as pl
import psycopg

POSTGRES_EPOCH = (date(2000, 1, 1) - date(1970, 1, 1)).days
_HEADER_BYTES = 20


def as_binary(array: str) -> str:
    """Return SQL for the elements of an array that has no null."""
    return f"substr(array_send({array}), {_HEADER_BYTES + 1})"


def elements(chunks: Sequence[bytes], kind: str) -> np.ndarray:
    """Join what `as_binary` gave, as values of a numpy kind such as `f8`."""
    return np.frombuffer(b"".join(chunks), _element(kind))["value"].astype(kind)


def day_elements(chunks: Sequence[bytes]) -> pl.Series:
    return pl.Series("day", elements(chunks, "i4") + POSTGRES_EPOCH).cast(pl.Date)


def binary_arrays(values: np.ndarray, kind: str, postgres_type: str, lengths: list[int]) -> Iterator[bytes]:
    """Cut values into Postgres arrays of these lengths. Writing numbers as text, and parsing them, took far longer."""
    elements = np.empty(len(values), _element(kind))
    elements["size"], elements["value"] = np.dtype(kind).itemsize, values
    data, size, oid = elements.tobytes(), elements.itemsize, psycopg.postgres.types[postgres_type].oid
    # A header says that there is one dimension and no null, and then gives the type, the length and the first index.
    headers = {length: struct.pack(">5i", 1, 0, oid, length, 1) for length in set(lengths)}
    stops = accumulate(lengths)
    return (headers[n] + data[(stop - n) * size : stop * size] for n, stop in zip(lengths, stops, strict=True))


def _element(kind: str) -> np.dtype:
    return np.dtype([("size", ">i4"), ("value", f">{kind}")])
