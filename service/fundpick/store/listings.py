"""Reads published lists as their readers follow them."""

from collections.abc import Sequence

from sqlalchemy import Connection

from fundpick.quant.market.calendar import shift
from fundpick.quant.portfolio.following import Listing
from fundpick.store.lists import Edition
from fundpick.store.rankings import list_rankings


def read_listings(connection: Connection, editions: Sequence[Edition]) -> list[Listing]:
    """A list may come out after the day's orders have closed, so it is available from the next business day."""
    return [
        Listing(
            edition.day,
            ranking,
            edition.rules,
            available=None if edition.backfilled else shift(edition.published_on, 1),
            version=edition.scoring.version,
        )
        for edition, ranking in zip(editions, list_rankings(connection, editions), strict=True)
    ]
