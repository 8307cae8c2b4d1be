"""Every eligible fund's prediction for a day."""

from datetime import date
from typing import Any

import polars as pl
from pydantic import Field
from sqlalchemy import Connection

from fundpick.answers.base import Answer, FundName, MarketAnswer, Page, is_simulated
from fundpick.answers.operations.jobs import why_not_ready
from fundpick.answers.picks.queries import PredictionsQuery
from fundpick.answers.queries import ModelChoice
from fundpick.errors import NotFound, NotReady
from fundpick.quant.market.calendar import is_stale
from fundpick.quant.recipes.labels import CLASSES
from fundpick.quant.vocabulary import Horizon, RecipeName
from fundpick.store.predictions import Scoring, read_predictions, read_scorings, scoring_as_of

PROBABILITIES = [f"probability_{label}" for label in CLASSES]
PREDICTION_COLUMNS = ["fund_id", "subclass_id", "name", "manager", "predicted_class", "score", "barred", *PROBABILITIES]


class ModelName(Answer):
    version: str = Field(examples=["peer-3m-2025q3"])
    recipe: RecipeName
    cutoff: date = Field(description="It was trained only on labels that had ended by this day.")


class DayAnswer(MarketAnswer):
    horizon: Horizon
    as_of: date = Field(description="The day whose data gave this answer.")
    stale: bool = Field(description="That day is more than five business days ago.")
    backfilled: bool = Field(description="Computed after the fact, though only from data dated up to that day.")
    model: ModelName


class Forecast(Answer):
    predicted_class: int = Field(description="0 is expected to trail, 1 to be near the mean, 2 to lead.")
    probabilities: list[float] = Field(description="Of classes 0, 1 and 2.", examples=[[0.19, 0.43, 0.38]])
    score: float = Field(description="P(class 2) - P(class 0), from -1 to 1.", examples=[0.19])


class Prediction(Forecast):
    fund: FundName
    barred: str | None = Field(
        description="Why it is never picked: `exclusive`, `closed_end`, `liquidation`, `cancelled` or `frozen`."
    )


class Predictions(Page[Prediction], DayAnswer):
    pass


def find_scoring(connection: Connection, choice: ModelChoice, as_of: date | None) -> Scoring:
    if scoring := scoring_as_of(connection, choice.recipe, choice.horizon, as_of):
        return scoring
    what = f"{choice.recipe} {choice.horizon}"
    if stored := read_scorings(connection, choice.recipe, choice.horizon):
        raise NotFound(f"No {what} answer is as old as {as_of}. They run from {stored[0].day} to {stored[-1].day}.")
    raise NotReady(f"There are no {what} picks yet. {why_not_ready(connection)}")


def day_fields(connection: Connection, scoring: Scoring, today: date) -> dict[str, Any]:
    """Those of DayAnswer."""
    return {
        "simulated": is_simulated(connection),
        "horizon": scoring.horizon,
        "as_of": scoring.day,
        "stale": is_stale(scoring.day, today),
        "backfilled": scoring.backfilled,
        "model": {"version": scoring.version, "recipe": scoring.recipe, "cutoff": scoring.cutoff},
    }


def prediction_fields(row: dict[str, Any]) -> dict[str, Any]:
    """A row of PREDICTION_COLUMNS, with the nested fields of Prediction."""
    return row | {"fund": FundName.of(row), "probabilities": [row[name] for name in PROBABILITIES]}


def predictions(connection: Connection, query: PredictionsQuery, today: date) -> Predictions:
    scoring = find_scoring(connection, query, query.as_of)
    rows = read_predictions(connection, [scoring.id], [*PREDICTION_COLUMNS, "return_1m"])
    if query.predicted_class is not None:
        rows = rows.filter(pl.col("predicted_class") == query.predicted_class)
    best_first = rows.sort("score", "return_1m", "fund_id", descending=[True, True, False])  # ties go as in the picks
    page = (best_first if query.sort == "-score" else best_first.reverse()).slice(query.offset, query.limit)
    items = [Prediction(**prediction_fields(row)) for row in page.iter_rows(named=True)]
    return Predictions(**day_fields(connection, scoring, today), total=rows.height, items=items)
