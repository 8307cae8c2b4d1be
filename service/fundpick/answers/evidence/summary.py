"""The verdict that comes with every list and model card."""

from datetime import date
from functools import lru_cache

import numpy as np
from sqlalchemy import Connection

from fundpick.answers.evidence.schemas import EvidenceSummary
from fundpick.quant.evaluation.evidence import estimate, joint_verdict, picks_excess
from fundpick.quant.evaluation.follower import FollowedMonth
from fundpick.quant.market.calendar import month_end
from fundpick.quant.vocabulary import Horizon, ModelKey
from fundpick.store.evidence import read_followed, read_judged
from fundpick.store.predictions import Scoring
from fundpick.store.versions import StoredVersion


def record(
    connection: Connection,
    key: ModelKey,
    definition: int,
    as_of: date | None,
    version: str | None = None,
) -> EvidenceSummary:
    """Summarise what was known of a definition by `as_of`, or with `version` only the months that it answered for."""
    model = vars(key) | {"definition": definition}
    judged = [month for month in read_judged(connection, as_of, **model) if version in (None, month[1])]
    followed = read_followed(connection, as_of, **model)
    if version:
        own = {month_end(day, 1) for day, *_ in judged}
        followed = [month for month in followed if month.day in own]
    return _summary(tuple(judged), tuple(followed), key.horizon)


@lru_cache(maxsize=512)  # Every request for a list asks for its verdict, which changes only once a month.
def _summary(
    judged: tuple[tuple[date, str, bool, float | None], ...],
    followed: tuple[FollowedMonth, ...],
    horizon: Horizon,
) -> EvidenceSummary:
    own, average, own_taxed, average_taxed = np.array([month[1:5] for month in followed]).reshape(-1, 4).T
    ranking = estimate([rank_ic for *_, rank_ic in judged], horizon.months, monthly_looks=True).within(-1, 1)
    picks = picks_excess(own, average, horizon.months)
    backfilled = sum(backfilled for *_, backfilled, rank_ic in judged if rank_ic is not None)
    return EvidenceSummary(
        months=ranking.months,
        rank_ic=ranking.mean,
        rank_ic_interval=ranking.interval,
        verdict=joint_verdict(ranking, picks),
        ranking_verdict=ranking.verdict,
        picks_excess=picks.mean,
        picks_excess_interval=picks.interval,
        picks_excess_after_tax=picks_excess(own_taxed, average_taxed, horizon.months).mean,
        followed_months=picks.months,
        backfilled_months=backfilled,
        live_months=ranking.months - backfilled,
    )


def evidence_summary(connection: Connection, scoring: Scoring) -> EvidenceSummary:
    """Summarise the record of a scoring's definition, as it was known on the scoring's day."""
    return record(connection, scoring.key, scoring.definition, scoring.day)


def version_results(connection: Connection, version: StoredVersion) -> EvidenceSummary:
    return record(connection, version.key, version.definition, None, version.version)
