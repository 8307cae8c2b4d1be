"""Reads the rankings that picks are chosen from. A stored ranking never changes, so it is kept in memory."""

import threading
from collections.abc import Sequence

from cachetools import LRUCache
from sqlalchemy import Connection, Engine

from fundpick.quant.features.twins import Twins
from fundpick.quant.market.warnings import Sign, WarningKind
from fundpick.quant.portfolio.selection import SELECTION_NEEDS, Ranking
from fundpick.store.lists import Edition
from fundpick.store.notices import read_notices
from fundpick.store.predictions import Scoring, read_predictions
from fundpick.store.twins import CHEAPER, NEAR_COPY, twins_of_lists

MAX_FUNDS_KEPT = 120_000  # These take about 60 MB, and are every monthly list of two models for eight years.
FAR_DOWN = 0.4  # A pick has fallen far once it is this share of the eligible funds below its rank on the list.

# By database, scoring and list.
_kept: LRUCache[tuple[Engine, int, int | None], Ranking] = LRUCache(MAX_FUNDS_KEPT, lambda ranking: len(ranking.funds))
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
        twins = twins_of_lists(connection, [list_id for _, list_id in missing if list_id])
        for scoring, list_id in missing:
            own = Twins(twins[list_id or 0, NEAR_COPY], twins[list_id or 0, CHEAPER])
            ranking = found[scoring] = Ranking.of(by_day[scoring.day,], own)
            with _lock:
                _kept[connection.engine, scoring.id, list_id] = ranking
    return [ranking for ranking in found.values() if ranking]


def pick_warnings(connection: Connection, edition: Edition, funds: list[str], daily: Scoring) -> dict[str, list[Sign]]:
    """Return these picks' warnings on the day of `daily`, which are the predictions to compare their list with."""
    stored = read_notices(connection, "warnings", max(daily.day, edition.day), funds, daily.key.group)
    (listed,) = list_rankings(connection, [edition])
    # Another definition's ranks differ from the list's for reasons that have nothing to do with the fund.
    is_comparable = daily.day > edition.day and daily.definition == edition.scoring.definition
    ranks = (daily_ranking(connection, daily) if is_comparable else listed).ranks
    found = {}
    for fund in funds:
        signs = found[fund] = [Sign(**sign) for sign in stored.get(fund, [])]
        if fund not in ranks:
            if all(sign.kind != WarningKind.STOPPED_FILING for sign in signs):
                signs.append(Sign(WarningKind.NO_LONGER_ELIGIBLE, {"day": str(daily.day)}))
        elif ranks[fund] - listed.ranks[fund] >= FAR_DOWN * len(ranks):
            values = {"was": listed.ranks[fund], "rank": ranks[fund], "eligible": len(ranks)}
            signs.append(Sign(WarningKind.FELL_IN_RANKING, {**values, "day": str(daily.day)}))
    return found
