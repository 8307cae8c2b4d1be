"""The index of all the funds' names, which statements, shelves and the search share."""

import threading
from collections.abc import Mapping

import polars as pl
from cachetools import LRUCache, cached
from pydantic import Field
from sqlalchemy import Connection

from fundpick.answers.base import Answer
from fundpick.quant.market.facts import asset_class
from fundpick.quant.names.index import FundEntry, Match, NameIndex
from fundpick.store.funds import fund_rows
from fundpick.store.names import last_change, read_names

MAX_CANDIDATES = 5
MAX_NAMES = 5000  # One file may have this many different names, each of which takes a millisecond or two.
MIN_SHAREHOLDERS = 10  # A master's shareholders are its feeders, and it seldom has as many as this.


class Candidate(Answer):
    id: str = Field(description="The fund's id, which is the 14 characters of its CNPJ.")
    name: str = Field(description="The fund's name today.")


def candidates[Key](connection: Connection, matches: Mapping[Key, Match]) -> dict[Key, list[Candidate]]:
    likeliest = {key: match.candidates[:MAX_CANDIDATES] for key, match in matches.items()}
    funds = fund_rows(connection, {fund for ids in likeliest.values() for fund in ids})
    return {
        key: [Candidate(id=fund, name=funds[fund]["name"] or fund) for fund in ids] for key, ids in likeliest.items()
    }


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
