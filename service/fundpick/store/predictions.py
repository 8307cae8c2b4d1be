"""Stored predictions, and which of them are the answer for a day."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import polars as pl
import sqlalchemy as sa
from sqlalchemy import Connection
from sqlalchemy.dialects.postgresql import distinct_on

from fundpick.quant.vocabulary import Horizon, RecipeName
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
    recipe: RecipeName
    horizon: Horizon
    definition: int
    version: str
    cutoff: date
    backfilled: bool
    base_score: float
    drift: float | None

    @classmethod
    def of(cls, row: sa.Row[*tuple[Any, ...]]) -> "Scoring":
        return replace(cls(*row), recipe=RecipeName(row.recipe), horizon=Horizon(row.horizon))


@dataclass(frozen=True)
class Unscored:
    day: date
    universe_id: int
    version: str
    served_by: int | None  # The definition that has answered for the day so far, if any has.


def scorings_in_force(recipe: str, horizon: Horizon, definition: int | None = None) -> sa.Select[*tuple[Any, ...]]:
    """Return SQL for each day's answer, newest first: the latest scoring by the version that the promotion log names.

    These are the answers as they were served. With a `definition`, they are that definition's own record instead.
    """
    columns = [versions.c.cutoff if name == "cutoff" else scorings.c[name] for name in Scoring.__annotations__]
    return (
        sa.select(*columns)
        .join_from(scorings, versions)
        .where(scorings.c.recipe == recipe, scorings.c.horizon == horizon)
        .where(~scorings.c.record_only if definition is None else scorings.c.definition == definition)
        .where(scorings.c.version == in_force(recipe, horizon, scorings.c.day, scorings.c.definition))
        .ext(distinct_on(scorings.c.day))
        .order_by(scorings.c.day.desc(), scorings.c.id.desc())
    )


def scoring_as_of(connection: Connection, recipe: str, horizon: Horizon, as_of: date | None = None) -> Scoring | None:
    """Return the newest answer on or before a day."""
    query = scorings_in_force(recipe, horizon).where(scorings.c.day <= (as_of or date.max)).limit(1)
    row = connection.execute(query).first()
    return Scoring.of(row) if row else None


def read_scorings(
    connection: Connection,
    recipe: str,
    horizon: Horizon,
    days: Sequence[date] | None = None,
    definition: int | None = None,
) -> list[Scoring]:
    """Return the answers for those of `days` that have one, or for all days, oldest first."""
    query = scorings_in_force(recipe, horizon, definition)
    rows = connection.execute(query if days is None else query.where(scorings.c.day.in_(days)))
    return [Scoring.of(row) for row in rows][::-1]


def read_predictions(
    connection: Connection, scoring_ids: Sequence[int], columns: Sequence[str], *conditions: sa.ColumnElement[bool]
) -> pl.DataFrame:
    """Return `day` and these columns of `predictions`, `universe_funds` or `funds`, by day and fund."""
    tables = (predictions, universe_funds, funds)
    chosen = [next(table.c[name] for table in tables if name in table.c) for name in columns]
    same_fund = (universe_funds.c.universe_id == scorings.c.universe_id) & (
        universe_funds.c.fund_id == predictions.c.fund_id
    )
    # Without this redundant condition, Postgres reads every universe in order to join a few.
    wanted = sa.select(scorings.c.universe_id).where(scorings.c.id.in_(scoring_ids)).correlate(None)
    same_fund &= universe_funds.c.universe_id == sa.any_(sa.func.array(wanted.scalar_subquery()))
    query = (
        sa.select(scorings.c.day, *chosen)
        .join_from(scorings, predictions, predictions.c.scoring_id == scorings.c.id)
        # The joins are outer ones, so that Postgres drops those that a query does not use.
        .outerjoin(universe_funds, same_fund)
        .outerjoin(funds, funds.c.id == predictions.c.fund_id)
        .where(predictions.c.scoring_id.in_(scoring_ids), scorings.c.id.in_(scoring_ids), *conditions)
    )
    return read_frame(connection, query.order_by(scorings.c.day, predictions.c.fund_id))


def unscored(connection: Connection, recipe: str, horizon: Horizon, definition: int) -> list[Unscored]:
    """Return the days on which the definition's version in force has not scored the newest universe, oldest first."""
    newest = newest_universes().subquery()
    version = in_force(recipe, horizon, newest.c.day, definition).label("version")
    wanted = sa.select(newest.c.day, newest.c.id, version).subquery()
    scored = sa.exists().where(scorings.c.universe_id == wanted.c.id, scorings.c.version == wanted.c.version)
    same_day = (scorings.c.recipe == recipe) & (scorings.c.horizon == horizon) & (scorings.c.day == wanted.c.day)
    served_by = sa.select(sa.func.max(scorings.c.definition)).where(same_day, ~scorings.c.record_only)
    query = sa.select(wanted, served_by.scalar_subquery()).where(wanted.c.version.is_not(None), ~scored)
    return [Unscored(*row) for row in connection.execute(query.order_by(wanted.c.day))]


def add_scoring(connection: Connection, heading: dict[str, Any], rows: pl.DataFrame) -> None:
    scoring_id = connection.scalar(scorings.insert().returning(scorings.c.id), heading)
    write_frame(connection, predictions, rows.drop("day").with_columns(scoring_id=scoring_id))
