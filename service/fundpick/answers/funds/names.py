"""The index of all the funds' names, which statements, shelves and the search share."""

import threading

import polars as pl
from cachetools import LRUCache, cached
from sqlalchemy import Connection

from fundpick.quant.market.facts import asset_class
from fundpick.quant.names.index import FundEntry, NameIndex
from fundpick.store.names import last_change, read_names

MAX_CANDIDATES = 5
MAX_NAMES = 5000  # One file may have this many different names, each of which takes a millisecond or two.
MIN_SHAREHOLDERS = 10  # A master's shareholders are its feeders, and it seldom has as many as this.


@cached(
    LRUCache(1),
    key=lambda connection: (connection.engine.url, last_change(connection)),
    condition=threading.Condition(),
)
def name_index(connection: Connection) -> NameIndex:
    is_receivables = pl.col("fund_class").str.contains("(?i)fidc|credit[oó]rios")
    rows = read_names(connection).select(
        "id",
        "name",
        asset_class(pl.col("fund_class")).fill_null(pl.when(is_receivables).then(pl.lit("receivables"))),
        pl.col("exclusive").fill_null(False) | (pl.col("shareholders").fill_null(0) < MIN_SHAREHOLDERS),
        pl.col("former").fill_null(False),
        pl.col("manager").fill_null(""),
    )
    return NameIndex([FundEntry(*row) for row in rows.iter_rows()])
