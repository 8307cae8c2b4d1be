"""The registry: versions, and the log that says which one answers for a day."""

from datetime import date
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection, RowMapping
from sqlalchemy.dialects.postgresql import insert

from fundpick.errors import Conflict, NotFound
from fundpick.quant.vocabulary import Horizon, Recipe
from fundpick.store.tables.jobs import file_faults
from fundpick.store.tables.models import promotions, versions


def in_force(
    recipe: Any, horizon: Any, day: Any, column: sa.Column[Any] = promotions.c.version
) -> sa.ScalarSelect[Any]:
    """SQL for a column of the promotion in force on a day. Each of the first three may be a value or a column."""
    log = promotions.alias()
    return (
        sa.select(log.c[column.name])
        .where(log.c.recipe == recipe, log.c.horizon == horizon, log.c.effective_from <= day)
        .order_by(log.c.effective_from.desc(), log.c.id.desc())
        .limit(1)
        .correlate_except(log)
        .scalar_subquery()
    )


def live_version(connection: Connection, recipe: Recipe, horizon: Horizon) -> str | None:
    version: str | None = connection.scalar(sa.select(in_force(recipe, horizon, date.max)))
    return version


def read_version(connection: Connection, version: str) -> RowMapping:
    """A row of `versions`, with its `file_fault`."""
    query = sa.select(versions, file_faults.c.fault.label("file_fault")).outerjoin(file_faults)
    if row := connection.execute(query.where(versions.c.version == version)).mappings().first():
        return row
    raise NotFound(f"There is no version {version!r}. /models and `fundpick models` list them.")


def read_promotable(connection: Connection, version: str) -> RowMapping:
    row = read_version(connection, version)
    if row["failed_gates"]:
        raise Conflict(f"{version} failed its gates and cannot go live: {'; '.join(row['failed_gates'])}.")
    return row


def attempts(connection: Connection, recipe: Recipe, horizon: Horizon) -> dict[date, list[RowMapping]]:
    """Every version, passed or failed, by cutoff and oldest first."""
    columns = versions.c["cutoff", "failed_gates", "data_fingerprint", "trained_at"]
    query = sa.select(*columns).filter_by(recipe=recipe, horizon=horizon).order_by(versions.c.revision)
    found: dict[date, list[RowMapping]] = {}
    for row in connection.execute(query).mappings():
        found.setdefault(row["cutoff"], []).append(row)
    return found


def register(connection: Connection, card: dict[str, Any]) -> None:
    connection.execute(versions.insert(), card)


def log_promotion(
    connection: Connection, version: RowMapping, effective_from: date, reason: str, actor: str, *, backfilled: bool
) -> None:
    what = {name: version[name] for name in ("recipe", "horizon", "version")}
    why = {"effective_from": effective_from, "reason": reason, "actor": actor, "backfilled": backfilled}
    connection.execute(promotions.insert(), what | why)


def set_file_fault(connection: Connection, version: str, fault: str | None) -> None:
    if fault is None:
        connection.execute(file_faults.delete().filter_by(version=version))
    else:
        upsert = insert(file_faults).values(version=version, fault=fault)
        connection.execute(upsert.on_conflict_do_update(index_elements=["version"], set_={"fault": fault}))
