"""Reads the rankings that picks are chosen from. A stored ranking never changes, so it is kept in memory."""

import threading
from collections.abc import Sequence

from cachetools import LRUCache
from sqlalchemy import Connection, Engine

from fundpick.quant.portfolio.selection import SELECTION_NEEDS, Ranking
from fundpick.store.lists import Edition, read_twins
from fundpick.store.predictions import Scoring, read_predictions

MOST_FUNDS_KEPT = 120_000  # These take about 60 MB, and are every monthly list of two models for eight years.

# By database, scoring and list.
_kept: LRUCache[tuple[Engine, int, int | None], Ranking] = LRUCache(MOST_FUNDS_KEPT, lambda ranking: len(ranking.funds))
_lock = threading.Lock()


def list_rankings(connection: Connection, editions: Sequence[Edition]) -> list[Ranking]:
    return _rankings(connection, [(edition.scoring, edition.id) for edition in editions])


def daily_ranking(connection: Connection, scoring: Scoring) -> Ranking:
    return _rankings(connection, [(scoring, None)])[0]


def _rankings(connection: Connection, wanted: list[tuple[Scoring, int | None]]) -> list[Ranking]:
    """Return the rankings of scorings that are all of different days."""
    with _lock:
        found = {scoring: _kept.get((connection.engine, scoring.id, list_id)) for scoring, list_id in wanted}
    if missing := [(scoring, list_id) for scoring, list_id in wanted if found[scoring] is None]:
        rows = read_predictions(connection, [scoring.id for scoring, _ in missing], SELECTION_NEEDS)
        by_day = rows.partition_by("day", as_dict=True)
        twins = read_twins(connection, [list_id for _, list_id in missing if list_id])
        for scoring, list_id in missing:
            ranking = found[scoring] = Ranking.of(by_day[scoring.day,], twins.get(list_id or 0))
            with _lock:
                _kept[connection.engine, scoring.id, list_id] = ranking
    return [ranking for ranking in found.values() if ranking]
