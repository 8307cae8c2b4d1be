"""Stored predictions, and which of them are the answer for a day."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import date, datetime
from typing import Any

import polars as pl
import sqlalchemy as sa
from sqlalchemy import Connection
from sqlalchemy.dialects.postgresql import distinct_on

from fundpick.quant.portfolio.selection import SELECTION_NEEDS
from fundpick.quant.vocabulary import ModelKey
from fundpick.store.postgres.frames import read_frame, write_frame
from fundpick.store.tables.market import funds
from fundpick.store.tables.models import predictions, scorings, universe_funds, versions
from fundpick.store.universes import newest_universes
from fundpick.store.versions import BOUND_KEY, in_force, of_model


@dataclass(frozen=True)
class Scoring:
    id: int
    universe_id: int
    day: date
    definition: int
    version: str
    cutoff: date
    backfilled: bool
    base_score: float
    drift: float | None
    created_at: datetime
    key: ModelKey


SCORING_COLUMNS = [
    (versions if each.name == "cutoff" else scorings).c[each.name] for each in fields(Scoring) if each.name != "key"
]


@dataclass(frozen=True)
class Unscored:
    day: date
    universe_id: int
    version: str
    served_by: int | None  # The definition that has answered for the day so far, if any has.


def scorings_in_force(model: Any) -> sa.Select[*tuple[Any, ...]]:
    """Return SQL for each day's predictions as they are served, newest first.

    They are the latest scoring of the day by the version that the promotion log names.
    """
    return _by_versions_in_force(model).ext(distinct_on(scorings.c.day))


def _by_versions_in_force(model: Any) -> sa.Select[*tuple[Any, ...]]:
    is_in_force = scorings.c.version == in_force(model, scorings.c.day, scorings.c.definition)
    return (
        sa.select(*SCORING_COLUMNS)
        .join_from(scorings, versions)
        .where(of_model(scorings, model), ~scorings.c.record_only)
        # Postgres expects a plain equality to match almost nothing, and would read every day to find the newest.
        .where(sa.func.coalesce(is_in_force, False))
        .order_by(scorings.c.day.desc(), scorings.c.universe_id.desc(), scorings.c.id.desc())
    )


_NEWEST = _by_versions_in_force(BOUND_KEY).where(scorings.c.day <= sa.bindparam("as_of")).limit(1)


def scoring_as_of(connection: Connection, key: ModelKey, as_of: date | None = None) -> Scoring | None:
    """Return the newest answer on or before a day."""
    row = connection.execute(_NEWEST, vars(key) | {"as_of": as_of or date.max}).first()
    return Scoring(**row._asdict(), key=key) if row else None


def read_scorings(connection: Connection, key: ModelKey, days: Sequence[date] | None = None) -> list[Scoring]:
    """Return the answers for those of `days` that have one, or for all days, oldest first."""
    query = scorings_in_force(vars(key))
    rows = connection.execute(query if days is None else query.where(scorings.c.day.in_(days)))
    return [Scoring(**row._asdict(), key=key) for row in rows][::-1]


def read_predictions(connection: Connection, scoring_ids: Sequence[int], columns: Sequence[str]) -> pl.DataFrame:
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
        .where(predictions.c.scoring_id.in_(scoring_ids), scorings.c.id.in_(scoring_ids))
    )
    return read_frame(connection, query.order_by(scorings.c.day, predictions.c.fund_id))


_OF_SCORING = (
    predictions.c.scoring_id == sa.bindparam("scoring"),
    universe_funds.c.universe_id == sa.bindparam("universe"),
    predictions.c.fund_id == universe_funds.c.fund_id,
)
# Each column travels as one array, which is several times quicker to read than a row for each fund.
_CANDIDATES = sa.select(
    *(sa.func.array_agg(predictions.c.get(name, universe_funds.c.get(name))).label(name) for name in SELECTION_NEEDS)
).where(*_OF_SCORING)


def read_candidates(connection: Connection, scoring: Scoring) -> pl.DataFrame:
    """Return the SELECTION_NEEDS of a scoring's funds, in any order."""
    columns = connection.execute(_CANDIDATES, {"scoring": scoring.id, "universe": scoring.universe_id}).one()
    return pl.DataFrame(columns._asdict())


_DETAILS = (
    sa.select(
        predictions,
        *universe_funds.c["subclass_id", "return_1m", "volatility_1m", "return_12m", "net_assets", "audience"],
    )
    .where(*_OF_SCORING)
    .where(*(table.c.fund_id == sa.any_(sa.bindparam("funds")) for table in (predictions, universe_funds)))
)


def prediction_details(connection: Connection, scoring: Scoring, ids: list[str]) -> dict[str, dict[str, Any]]:
    """Return all that is stored of a few funds' predictions, with their main facts of that day, by fund."""
    rows = connection.execute(_DETAILS, {"scoring": scoring.id, "universe": scoring.universe_id, "funds": ids})
    return {row.fund_id: row._asdict() for row in rows}


def unscored(connection: Connection, key: ModelKey, definition: int) -> list[Unscored]:
    """Return the days on which the definition's version in force has not scored the newest universe, oldest first."""
    newest = newest_universes(key.group).subquery()
    version = in_force(vars(key), newest.c.day, definition).label("version")
    wanted = sa.select(newest.c.day, newest.c.id, version).subquery()
    scored = sa.exists().where(scorings.c.universe_id == wanted.c.id, scorings.c.version == wanted.c.version)
    same_day = of_model(scorings, vars(key)) & (scorings.c.day == wanted.c.day)
    served_by = sa.select(sa.func.max(scorings.c.definition)).where(same_day, ~scorings.c.record_only)
    query = sa.select(wanted, served_by.scalar_subquery()).where(wanted.c.version.is_not(None), ~scored)
    return [Unscored(*row) for row in connection.execute(query.order_by(wanted.c.day))]


def scoring_id_of(connection: Connection, universe_id: int, version: str) -> int | None:
    found: int | None = connection.scalar(sa.select(scorings.c.id).filter_by(universe_id=universe_id, version=version))
    return found


def add_scoring(connection: Connection, heading: dict[str, Any], rows: pl.DataFrame) -> int:
    scoring_id: int = connection.execute(scorings.insert().returning(scorings.c.id), heading).scalar_one()
    write_frame(connection, predictions, rows.drop("day").with_columns(scoring_id=scoring_id))
    return scoring_id


def newest_scored_day(connection: Connection, key: ModelKey, definition: int) -> date:
    query = sa.select(sa.func.max(scorings.c.day)).filter_by(**vars(key), definition=definition)
    return connection.scalar(query) or date.min


def fund_predictions(connection: Connection, fund_id: str, key: ModelKey, first: date, last: date) -> pl.DataFrame:
    """Return what the version in force predicted for a fund on each scored day (`as_of`), oldest first."""
    answers = scorings_in_force(vars(key)).subquery()
    figures = (column for column in predictions.c if not isinstance(column.type, sa.ARRAY))
    query = (
        sa.select(answers.c.day.label("as_of"), *answers.c["version", "backfilled"], *figures)
        .join_from(answers, predictions, predictions.c.scoring_id == answers.c.id)
        .where(predictions.c.fund_id == fund_id, answers.c.day.between(first, last))
    )
    return read_frame(connection, query.order_by(answers.c.day))
