"""Stored predictions, and which of them are the answer for a day."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import polars as pl
import sqlalchemy as sa
from sqlalchemy import Connection
from sqlalchemy.dialects.postgresql import distinct_on

from fundpick.quant.vocabulary import Horizon, Recipe
from fundpick.store.postgres.frames import read_frame, write_frame
from fundpick.store.tables.market import funds
from fundpick.store.tables.models import predictions, scorings, universe_funds, versions
from fundpick.store.universes import newest_universes
from fundpick.store.versions import in_force


@dataclass(frozen=True)
class Scoring:
    id: int
    universe_id: int
    day: date
    recipe: str
    horizon: str
    version: str
    cutoff: date
    backfilled: bool
    base_score: float
    drift: float | None


def scorings_in_force(recipe: Recipe, horizon: Horizon) -> sa.Select[*tuple[Any, ...]]:
    """SQL for each day's answer, newest first: the latest scoring by the version that the promotion log names."""
    columns = [versions.c.cutoff if name == "cutoff" else scorings.c[name] for name in Scoring.__annotations__]
    return (
        sa.select(*columns)
        .join_from(scorings, versions)
        .where(scorings.c.recipe == recipe, scorings.c.horizon == horizon)
        .where(scorings.c.version == in_force(recipe, horizon, scorings.c.day))
        .ext(distinct_on(scorings.c.day))
        .order_by(scorings.c.day.desc(), scorings.c.id.desc())
    )


def scoring_as_of(
    connection: Connection, recipe: Recipe, horizon: Horizon, as_of: date | None = None
) -> Scoring | None:
    """The newest answer on or before a day."""
    query = scorings_in_force(recipe, horizon).where(scorings.c.day <= (as_of or date.max)).limit(1)
    row = connection.execute(query).first()
    return Scoring(*row) if row else None


def read_scorings(
    connection: Connection, recipe: Recipe, horizon: Horizon, days: Sequence[date] | None = None
) -> list[Scoring]:
    """The answers for those of `days` that have one, or for all days; oldest first."""
    query = scorings_in_force(recipe, horizon)
    rows = connection.execute(query if days is None else query.where(scorings.c.day.in_(days)))
    return [Scoring(*row) for row in rows][::-1]


def read_predictions(
    connection: Connection, scoring_ids: Sequence[int], columns: Sequence[str], *conditions: sa.ColumnElement[bool]
) -> pl.DataFrame:
    """`day` and `columns`, by day and fund. Each comes from `predictions`, else `universe_funds`, else `funds`."""
    tables = (predictions, universe_funds, funds)
    chosen = [next(table.c[name] for table in tables if name in table.c) for name in columns]
    same_fund = (universe_funds.c.universe_id == scorings.c.universe_id) & (
        universe_funds.c.fund_id == predictions.c.fund_id
    )
    # Said twice, or Postgres reads every universe to join a few.
    wanted = sa.select(scorings.c.universe_id).where(scorings.c.id.in_(scoring_ids)).correlate(None)
    same_fund &= universe_funds.c.universe_id == sa.any_(sa.func.array(wanted.scalar_subquery()))
    query = (
        sa.select(scorings.c.day, *chosen)
        .join_from(scorings, predictions, predictions.c.scoring_id == scorings.c.id)
        # Outer, so that Postgres drops the joins that a query does not use.
        .outerjoin(universe_funds, same_fund)
        .outerjoin(funds, funds.c.id == predictions.c.fund_id)
        .where(predictions.c.scoring_id.in_(scoring_ids), scorings.c.id.in_(scoring_ids), *conditions)
    )
    return read_frame(connection, query.order_by(scorings.c.day, predictions.c.fund_id))


def unscored(connection: Connection, recipe: Recipe, horizon: Horizon) -> list[tuple[date, int, str]]:
    """(day, universe id, version) wherever the version in force has not scored the day's newest universe."""
    newest = newest_universes().subquery()
    wanted = sa.select(newest.c.day, newest.c.id, in_force(recipe, horizon, newest.c.day).label("version")).subquery()
    scored = sa.exists().where(scorings.c.universe_id == wanted.c.id, scorings.c.version == wanted.c.version)
    query = sa.select(wanted).where(wanted.c.version.is_not(None), ~scored).order_by(wanted.c.day)
    return [(day, universe_id, version) for day, universe_id, version in connection.execute(query)]


def add_scoring(connection: Connection, heading: dict[str, Any], rows: pl.DataFrame) -> None:
    scoring_id = connection.scalar(scorings.insert().returning(scorings.c.id), heading)
    write_frame(connection, predictions, rows.drop("day").with_columns(scoring_id=scoring_id))
