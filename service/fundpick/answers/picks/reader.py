"""The picks, why each was chosen, and what changed since the last rebalancing."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

from pydantic import Field
from sqlalchemy import Connection

from fundpick.answers.base import Answer, FundName
from fundpick.answers.evidence.reader import evidence_summary
from fundpick.answers.evidence.schemas import EvidenceSummary
from fundpick.answers.funds.filters import exclusions, uses_terms
from fundpick.answers.funds.reader import read_funds
from fundpick.answers.funds.schemas import Terms
from fundpick.answers.picks.predictions import (
    PREDICTION_COLUMNS,
    DayAnswer,
    Forecast,
    day_fields,
    find_scoring,
    prediction_fields,
)
from fundpick.answers.picks.queries import PicksQuery, Selection
from fundpick.quant.market.calendar import last_quarter_end
from fundpick.quant.portfolio import selection
from fundpick.quant.recipes.recipe import recipe_named
from fundpick.quant.vocabulary import Criterion
from fundpick.store.predictions import Scoring, read_predictions, read_scorings
from fundpick.store.tables.models import predictions

REASON_COLUMNS = ["reason_inputs", "reason_contributions", "reason_percentiles"]
PICK_COLUMNS = [
    *PREDICTION_COLUMNS,
    *REASON_COLUMNS,
    "return_1m",
    "volatility_1m",
    "return_12m",
    "net_assets",
    "audience",
]


class Reason(Answer):
    input: str = Field(examples=["sharpe_12m"])
    contribution: float = Field(description="What this input added to the score.", examples=[0.04])
    percentile: float | None = Field(description="The fund's place on it that day, from 0 (lowest) to 1.")


class Pick(Forecast):
    label: str = Field(examples=["A"])
    fund: FundName
    return_1m: float = Field(description="Over the last 21 business days, as a fraction.", examples=[0.031])
    volatility_1m: float = Field(description="Over the same days, annualised.", examples=[0.14])
    return_12m: float = Field(description="Over the last 252 business days.")
    net_assets: float | None = Field(description="In reais.")
    audience: str | None = Field(description="Who may buy it: `general`, `qualified` or `professional`.")
    terms: Terms
    filler: bool = Field(description="Class 2 had too few funds, so this one was taken by score.")
    twins: list[FundName] = Field(description="Funds skipped because their returns copy this one's.")
    reasons: list[Reason] = Field(description="The inputs that moved the score most.")
    other_contributions: float = Field(description="With `base_score` and the reasons, this adds up to the score.")


class Changes(Answer):
    since: date = Field(description="The last rebalancing: the quarter's end before `as_of`.")
    entered: list[FundName]
    left: list[FundName]


class Selected(DayAnswer):
    criterion: Criterion
    diversify: bool
    uses_todays_terms: bool = Field(
        description="The choice depended on dealing terms or categories, of which CVM publishes only today's."
    )


class Picks(Selected):
    evidence: EvidenceSummary
    base_score: float = Field(description="Every fund's score before any input is looked at.")
    picks: list[Pick] = Field(description="Fewer than `n` only if no more funds qualify.")
    changes: Changes | None = Field(description="Null where the last rebalancing has no stored answer.")


def selection_fields(query: Selection) -> dict[str, Any]:
    """Those of Selected, with the recipe's defaults filled in."""
    diversify = recipe_named(query.recipe).selection.diversify if query.diversify is None else query.diversify
    criterion = query.criterion or recipe_named(query.recipe).selection.criterion
    return {"criterion": criterion, "diversify": diversify, "uses_todays_terms": diversify or uses_terms(query)}


def choose(connection: Connection, scorings: Sequence[Scoring], query: Selection) -> dict[date, list[selection.Pick]]:
    """Each answer's picks, by day. Filters apply first, so the list is full wherever enough funds pass."""
    fields = selection_fields(query)
    ids = [scoring.id for scoring in scorings]
    rows = read_predictions(connection, ids, selection.SELECTION_NEEDS)
    excluded = exclusions(connection, query, [scoring.universe_id for scoring in scorings])
    failing = {scoring.day: excluded[scoring.universe_id] for scoring in scorings}
    return {scoring.day: [] for scoring in scorings} | {
        day: selection.select(
            selection.Ranking.of(scored),
            selection.Rules(fields["criterion"], fields["diversify"], query.n),
            filtered=failing[day],
        ).picks
        for (day,), scored in rows.partition_by("day", as_dict=True).items()
    }


def picks(connection: Connection, query: PicksQuery, today: date) -> Picks:
    scoring = find_scoring(connection, query, query.as_of)
    rebalanced = last_quarter_end(scoring.day - timedelta(1))
    by_day = choose(connection, [*read_scorings(connection, query.recipe, query.horizon, [rebalanced]), scoring], query)
    now, before = ([pick.fund_id for pick in by_day.get(day, [])] for day in (scoring.day, rebalanced))
    shown = now + [twin for pick in by_day[scoring.day] for twin in pick.twins]
    stored = read_predictions(connection, [scoring.id], PICK_COLUMNS, predictions.c.fund_id.in_(shown + before))
    rows = stored.rows_by_key("fund_id", named=True, include_key=True, unique=True)
    facts = read_funds(connection, now + before)

    def names(ids: list[str]) -> list[FundName]:
        return [FundName.of(rows.get(fund) or facts[fund]) for fund in ids]

    def described(pick: selection.Pick) -> Pick:
        row = rows[pick.fund_id]
        reasons = [
            Reason(input=name, contribution=added, percentile=place)
            for name, added, place in zip(*(row[column] for column in REASON_COLUMNS), strict=True)
        ]
        return Pick(
            **prediction_fields(row),
            label=pick.label,
            terms=Terms(**facts[pick.fund_id]),
            filler=pick.filler,
            twins=names(pick.twins),
            reasons=reasons,
            other_contributions=row["score"] - scoring.base_score - sum(row["reason_contributions"]),
        )

    entered, left = [fund for fund in now if fund not in before], [fund for fund in before if fund not in now]
    return Picks(
        **day_fields(connection, scoring, today),
        **selection_fields(query),
        evidence=evidence_summary(connection, scoring),
        base_score=scoring.base_score,
        picks=[described(pick) for pick in by_day[scoring.day]],
        changes=Changes(since=rebalanced, entered=names(entered), left=names(left)) if rebalanced in by_day else None,
    )
