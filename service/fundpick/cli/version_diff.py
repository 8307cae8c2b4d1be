"""Says what would change if one version took another's place. Nothing is stored."""

import math
from datetime import date
from typing import Any

import polars as pl
from sqlalchemy import Connection

from fundpick.answers.base import Answer, FundName, MarketAnswer
from fundpick.answers.funds.reader import read_funds
from fundpick.answers.models.reader import model_card
from fundpick.answers.models.schemas import ModelCard
from fundpick.answers.reading import read_answer
from fundpick.errors import InvalidInput, UnusableModel
from fundpick.pipeline.predict import features_of, model_of
from fundpick.pipeline.run import Run
from fundpick.quant.evaluation.ranking import rank_ic
from fundpick.quant.portfolio.selection import SELECTION_NEEDS, Ranking, select
from fundpick.quant.recipes.fitting import predict
from fundpick.store.lists import Edition, recent_editions
from fundpick.store.predictions import read_predictions, scoring_id_of
from fundpick.store.rankings import list_rankings
from fundpick.store.versions import StoredVersion, read_version

COMPARED = (
    "definition",
    "cutoff",
    "row_count",
    "fund_count",
    "first_month",
    "last_month",
    "inputs",
    "parameters",
    "settings",
    "libraries",
)


class ListDiff(Answer):
    """The default picks that each version gives from the funds of the newest list."""

    as_of: date
    rank_correlation: float | None
    kept: list[FundName]
    left: list[FundName]
    entered: list[FundName]


class VersionDiff(MarketAnswer):
    before: ModelCard
    after: ModelCard
    differences: dict[str, tuple[Any, Any]]  # The fields of the cards that differ.
    picks: ListDiff | None
    why_no_picks: str | None


def diff_versions(run: Run, first: str, second: str) -> VersionDiff:
    with run.database.reading() as connection:
        return read_answer(connection, _diff, run, first, second)


def _diff(connection: Connection, run: Run, first: str, second: str) -> VersionDiff:
    before, after = versions = [read_version(connection, name) for name in (first, second)]
    if before.key != after.key:
        raise InvalidInput(f"{first} and {second} are of different models, so neither can replace the other.")
    picks: ListDiff | None = None
    why_no_picks: str | None = "No list has been published yet."
    if editions := recent_editions(connection, before.key):
        try:
            picks, why_no_picks = _list_diff(run, connection, versions, editions[-1]), None
        except UnusableModel as error:
            why_no_picks = f"{error}."
    pairs = {name: (getattr(before, name), getattr(after, name)) for name in COMPARED}
    return VersionDiff(
        before=read_answer(connection, model_card, first),
        after=read_answer(connection, model_card, second),
        differences={name: pair for name, pair in pairs.items() if pair[0] != pair[1]},
        picks=picks,
        why_no_picks=why_no_picks,
    )


def _list_diff(run: Run, connection: Connection, versions: list[StoredVersion], edition: Edition) -> ListDiff:
    (listed,) = list_rankings(connection, [edition])
    scored = [_scored(run, connection, version, edition.scoring.universe_id) for version in versions]
    before, after = (select(Ranking.of(rows, listed.twins, listed.bars), edition.rules).funds for rows in scored)
    names = {fund: FundName.of(row) for fund, row in read_funds(connection, before + after).items()}
    correlation = rank_ic(*(rows["score"].to_numpy() for rows in scored))
    return ListDiff(
        as_of=edition.day,
        rank_correlation=None if math.isnan(correlation) else correlation,
        kept=[names[fund] for fund in after if fund in before],
        left=[names[fund] for fund in before if fund not in after],
        entered=[names[fund] for fund in after if fund not in before],
    )


def _scored(run: Run, connection: Connection, version: StoredVersion, universe_id: int) -> pl.DataFrame:
    if stored := scoring_id_of(connection, universe_id, version.version):
        return read_predictions(connection, [stored], SELECTION_NEEDS)
    if version.failed_gates:
        raise UnusableModel(f"{version.version} failed its gates, and has no file")
    model = model_of(run, version)
    rows = features_of(connection, model.recipe, universe_id, None)
    return rows.with_columns(*predict(model, rows))
