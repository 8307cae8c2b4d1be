"""Reads the rankings that picks are chosen from. A stored ranking never changes, so it is kept in memory."""

import threading
from collections.abc import Sequence
from datetime import datetime

from cachetools import LRUCache
from sqlalchemy import Connection

from fundpick.quant.features.twins import Twins
from fundpick.quant.market.warnings import Sign, WarningKind
from fundpick.quant.portfolio.selection import Ranking
from fundpick.store.lists import Edition, read_bars
from fundpick.store.notices import read_notices
from fundpick.store.predictions import Scoring, read_candidates
from fundpick.store.twins import CHEAPER, NEAR_COPY, twins_of_lists

MAX_FUNDS_KEPT = 120_000  # These take about 60 MB, and are every monthly list of two models for eight years.
FAR_DOWN = 0.4  # A pick has fallen far once it is this share of the eligible funds below its rank on the list.

# A restore gives old ids to new rows, so each key also holds the moment at which its row was written.
_kept: LRUCache[tuple[Scoring, int, datetime], Ranking] = LRUCache(MAX_FUNDS_KEPT, lambda ranking: len(ranking.funds))
_lock = threading.Lock()


def list_rankings(connection: Connection, editions: Sequence[Edition]) -> list[Ranking]:
    return _rankings(connection, [(edition.scoring, edition.id, edition.published_at) for edition in editions])


def daily_ranking(connection: Connection, scoring: Scoring) -> Ranking:
    return _rankings(connection, [(scoring, 0, scoring.created_at)])[0]


def _rankings(connection: Connection, wanted: list[tuple[Scoring, int, datetime]]) -> list[Ranking]:
    """Return the ranking of each scoring, with the twins and bars of a list. No list has the id 0."""
    with _lock:
        found = {key: _kept.get(key) for key in wanted}
    if missing := [key for key in wanted if found[key] is None]:
        list_ids = [list_id for _, list_id, _ in missing]
        twins, bars = twins_of_lists(connection, list_ids), read_bars(connection, list_ids)
        for key in missing:
            scoring, list_id, _ = key
            own = Twins(twins[list_id, NEAR_COPY], twins[list_id, CHEAPER])
            ranking = found[key] = Ranking.of(read_candidates(connection, scoring), own, bars.get(list_id))
            with _lock:
                _kept[key] = ranking
    return [each for key in wanted if (each := found[key])]


def pick_warnings(connection: Connection, edition: Edition, funds: list[str], daily: Scoring) -> dict[str, list[Sign]]:
    """Return these picks' warnings on the day of `daily`, which are the predictions to compare their list with."""
    stored = read_notices(connection, "warnings", max(daily.day, edition.day), funds, daily.key.group)
    (listed,) = list_rankings(connection, [edition])
    # Another definition's ranks differ from the list's for reasons that have nothing to do with the fund.
    is_comparable = daily.day > edition.day and daily.definition == edition.scoring.definition
    now = daily_ranking(connection, daily) if is_comparable else listed
    found = {}
    for fund in funds:
        signs = found[fund] = [Sign(**sign) for sign in stored.get(fund, [])]
        if fund not in now.ranks:
            if all(sign.kind != WarningKind.STOPPED_FILING for sign in signs):
                signs.append(Sign(WarningKind.NO_LONGER_ELIGIBLE, {"day": str(daily.day)}))
            continue
        fall, is_to_avoid = now.ranks[fund] - listed.ranks[fund], now[fund].predicted_class == 0
        if fall >= FAR_DOWN * len(now.ranks) or (fall > 0 and is_to_avoid):
            values = {"was": listed.ranks[fund], "rank": now.ranks[fund], "eligible": len(now.ranks)}
            signs.append(Sign(WarningKind.FELL_IN_RANKING, {**values, "day": str(daily.day)}))
        if is_to_avoid:
            signs.append(Sign(WarningKind.EXPECTED_TO_TRAIL, {"day": str(daily.day)}))
    return found
