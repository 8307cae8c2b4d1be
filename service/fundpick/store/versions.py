"""The model registry: versions, and the log that says which one answers for a day."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection
from sqlalchemy.dialects.postgresql import insert

from fundpick.errors import Conflict, NotFound
from fundpick.quant.vocabulary import Horizon, RecipeName
from fundpick.store.tables.jobs import file_faults
from fundpick.store.tables.models import promotions, versions


@dataclass(frozen=True)
class Version:
    """A registered model. The table `versions` explains the fields."""

    version: str
    recipe: RecipeName
    horizon: Horizon
    definition: int
    cutoff: date
    revision: int
    backfilled: bool
    trained_at: datetime
    training_seconds: float
    row_count: int
    fund_count: int
    first_month: date
    last_month: date
    class_limits: dict[str, Any]
    class_counts: list[int]
    parameters: dict[str, Any]
    inputs: list[str]
    importances: dict[str, float]
    drift_reference: dict[str, list[list[float]]]
    data_fingerprint: str
    libraries: dict[str, str]
    settings: dict[str, Any]
    failed_gates: list[str]
    file: str | None
    file_bytes: int | None
    checksum: str | None
    file_fault: str | None  # Why its file could not be loaded, when it was last tried.


@dataclass(frozen=True)
class Attempt:
    """The little of a version that decides whether its cutoff is trained again."""

    cutoff: date
    failed_gates: list[str]
    data_fingerprint: str
    trained_at: datetime


def in_force(
    recipe: Any, horizon: Any, day: Any, definition: Any = None, column: sa.Column[Any] = promotions.c.version
) -> sa.ScalarSelect[Any]:
    """Return SQL for a column of the promotion in force on a day, by default under the newest definition.

    Each of the first four arguments may be a value or a column.
    """
    log = promotions.alias()
    query = sa.select(log.c[column.name]).where(log.c.recipe == recipe, log.c.horizon == horizon)
    if definition is not None:
        query = query.where(log.c.definition == definition)
    newest_first = log.c.definition.desc(), log.c.effective_from.desc(), log.c.id.desc()
    query = query.where(log.c.effective_from <= day).order_by(*newest_first).limit(1)
    return query.correlate_except(log).scalar_subquery()


def live_version(connection: Connection, recipe: str, horizon: Horizon, definition: int | None = None) -> str | None:
    version: str | None = connection.scalar(sa.select(in_force(recipe, horizon, date.max, definition)))
    return version


def live_definition(connection: Connection, recipe: str, horizon: Horizon) -> int | None:
    query = sa.select(sa.func.max(promotions.c.definition)).filter_by(recipe=recipe, horizon=horizon)
    definition: int | None = connection.scalar(query)
    return definition


def read_version(connection: Connection, version: str) -> Version:
    query = sa.select(versions, file_faults.c.fault.label("file_fault")).outerjoin(file_faults)
    if row := connection.execute(query.where(versions.c.version == version)).mappings().first():
        return Version(**{**row, "recipe": RecipeName(row["recipe"]), "horizon": Horizon(row["horizon"])})
    raise NotFound(f"There is no version {version!r}. /models and `fundpick models` list them.")


def read_promotable(connection: Connection, name: str) -> Version:
    version = read_version(connection, name)
    if version.failed_gates:
        raise Conflict(f"{name} failed its gates and cannot go live: {'; '.join(version.failed_gates)}.")
    return version


def attempts(connection: Connection, recipe: str, horizon: Horizon, definition: int) -> dict[date, list[Attempt]]:
    """Return every version of a definition, whether it passed its gates or not, by cutoff and oldest first."""
    query = sa.select(*versions.c[tuple(Attempt.__annotations__)]).order_by(versions.c.revision)
    found: dict[date, list[Attempt]] = {}
    for row in connection.execute(query.filter_by(recipe=recipe, horizon=horizon, definition=definition)):
        found.setdefault(row.cutoff, []).append(Attempt(*row))
    return found


def next_revision(connection: Connection, recipe: str, horizon: Horizon, cutoff: date) -> int:
    query = sa.select(sa.func.count()).select_from(versions).filter_by(recipe=recipe, horizon=horizon, cutoff=cutoff)
    return connection.execute(query).scalar_one() + 1


def newest_settings(connection: Connection) -> dict[str, Any]:
    """Return the settings of the version that was trained last. Versions from schema 0003 recorded none."""
    return connection.scalar(sa.select(versions.c.settings).order_by(versions.c.trained_at.desc()).limit(1)) or {}


def register(connection: Connection, card: dict[str, Any]) -> None:
    connection.execute(versions.insert(), card)


def log_promotion(
    connection: Connection, version: Version, effective_from: date, reason: str, actor: str, *, backfilled: bool
) -> None:
    what = {name: getattr(version, name) for name in ("recipe", "horizon", "definition", "version")}
    why = {"effective_from": effective_from, "reason": reason, "actor": actor, "backfilled": backfilled}
    connection.execute(promotions.insert(), what | why)


def set_file_fault(connection: Connection, version: str, fault: str | None) -> None:
    if fault is None:
        connection.execute(file_faults.delete().filter_by(version=version))
    else:
        upsert = insert(file_faults).values(version=version, fault=fault)
        connection.execute(upsert.on_conflict_do_update(index_elements=["version"], set_={"fault": fault}))
