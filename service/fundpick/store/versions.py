"""The model registry: versions, and the log that says which one answers for a day."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import date, datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection, RowMapping
from sqlalchemy.dialects.postgresql import insert

from fundpick.errors import Conflict, NotFound
from fundpick.quant.vocabulary import EventKind, ModelKey, PromotionKind
from fundpick.store.events import add_event
from fundpick.store.tables.jobs import file_faults
from fundpick.store.tables.models import pending_files, promotions, universe_funds, universes, versions

KEY_COLUMNS = tuple(field.name for field in fields(ModelKey))
# A prepared query is run with `vars(key)`.
BOUND_KEY: dict[str, sa.BindParameter[str]] = {name: sa.bindparam(name) for name in KEY_COLUMNS}


@dataclass(frozen=True)
class StoredVersion:
    """A registered model. The table `versions` explains the fields."""

    version: str
    key: ModelKey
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
class Cause:
    """Why a version goes live, and who asked for it."""

    kind: PromotionKind
    reason: str
    actor: str = "pipeline"


@dataclass(frozen=True)
class Attempt:
    """The little of a version that decides whether its cutoff is trained again."""

    cutoff: date
    failed_gates: list[str]
    data_fingerprint: str
    trained_at: datetime


def of_model(table: sa.FromClause, model: Any) -> sa.ColumnElement[bool]:
    """Return SQL for a model's rows. `model` is `vars(key)`, BOUND_KEY, or the columns of another table."""
    return sa.and_(*(table.c[name] == model[name] for name in KEY_COLUMNS))


def in_force(
    model: Any, day: Any, definition: Any = None, column: sa.Column[Any] = promotions.c.version
) -> sa.ScalarSelect[Any]:
    """Return SQL for a column of the promotion in force on a day, by default under the newest definition.

    `model` is as in `of_model`. The day and the definition may each be a value or a column.
    """
    log = promotions.alias()
    query = sa.select(log.c[column.name]).where(of_model(log, model))
    if definition is not None:
        query = query.where(log.c.definition == definition)
    newest_first = log.c.definition.desc(), log.c.effective_from.desc(), log.c.id.desc()
    query = query.where(log.c.effective_from <= day).order_by(*newest_first).limit(1)
    return query.correlate_except(log).scalar_subquery()


def live_version(connection: Connection, key: ModelKey, definition: int | None = None) -> str | None:
    version: str | None = connection.scalar(sa.select(in_force(vars(key), date.max, definition)))
    return version


def live_definition(connection: Connection, key: ModelKey) -> int | None:
    query = sa.select(sa.func.max(promotions.c.definition)).filter_by(**vars(key))
    definition: int | None = connection.scalar(query)
    return definition


def read_version(connection: Connection, version: str) -> StoredVersion:
    query = sa.select(versions, file_faults.c.fault.label("file_fault")).outerjoin(file_faults)
    if row := connection.execute(query.where(versions.c.version == version)).first():
        own = {name: value for name, value in row._asdict().items() if name not in KEY_COLUMNS}
        return StoredVersion(key=ModelKey.of(row), **own)
    raise NotFound.of("no_such_version", version=repr(version))


def version_rows(connection: Connection, chosen: Mapping[str, str]) -> Sequence[RowMapping]:
    """Return the versions' plain columns, with `active` and `file_fault`, newest first. `chosen` is part of a key."""
    active = versions.c.version.is_not_distinct_from(in_force(versions.c, date.max))
    plain = (column for column in versions.c if not isinstance(column.type, sa.JSON))
    query = sa.select(*plain, active.label("active"), file_faults.c.fault.label("file_fault")).filter_by(**chosen)
    newest_first = (versions.c[name].desc() for name in ("cutoff", "definition", "revision", *KEY_COLUMNS))
    return connection.execute(query.outerjoin(file_faults).order_by(*newest_first)).mappings().all()


def promotion_rows(connection: Connection, chosen: Mapping[str, str], as_of: date | None) -> Sequence[RowMapping]:
    """Return the promotion log newest first, or with `as_of` only each definition's entry in force on that day."""
    log = promotions.c
    query = sa.select(promotions).filter_by(**chosen)
    if as_of:
        query = query.where(log.id == in_force(log, as_of, log.definition, log.id))
    return connection.execute(query.order_by(log.effective_from.desc(), log.id.desc())).mappings().all()


def read_promotable(connection: Connection, name: str) -> StoredVersion:
    version = read_version(connection, name)
    if version.failed_gates:
        raise Conflict.of("version_cannot_go_live", version=name, gates="; ".join(version.failed_gates))
    return version


def attempts(connection: Connection, key: ModelKey, definition: int) -> dict[date, list[Attempt]]:
    """Return every version of a definition, whether it passed its gates or not, by cutoff and oldest first."""
    query = sa.select(*versions.c[tuple(Attempt.__annotations__)]).order_by(versions.c.revision)
    found: dict[date, list[Attempt]] = {}
    for row in connection.execute(query.filter_by(**vars(key), definition=definition)):
        found.setdefault(row.cutoff, []).append(Attempt(*row))
    return found


def next_revision(connection: Connection, key: ModelKey, cutoff: date) -> int:
    query = sa.select(sa.func.count()).select_from(versions).filter_by(**vars(key), cutoff=cutoff)
    return connection.execute(query).scalar_one() + 1


def min_shareholders_in_force(connection: Connection, setting: int) -> int:
    """Return the number of shareholders that the stored versions asked of a fund, or the setting if there is none."""
    recorded = connection.scalar(sa.select(versions.c.settings).order_by(versions.c.trained_at.desc()).limit(1))
    if recorded is None or "min_shareholders" in recorded:
        return int((recorded or {}).get("min_shareholders", setting))
    # Schema 0003 recorded no settings, but the number cannot have been above that of a fund which was eligible.
    newest = universe_funds.c.universe_id == sa.select(sa.func.max(universes.c.id)).scalar_subquery()
    return min(
        setting,
        int(connection.execute(sa.select(sa.func.min(universe_funds.c.shareholders)).where(newest)).scalar_one()),
    )


def previous_version(connection: Connection, live: StoredVersion) -> str | None:
    """Return the version of the same definition that was live before this one, and has not been rolled back from."""
    query = sa.select(*promotions.c["version", "kind"]).order_by(promotions.c.effective_from, promotions.c.id)
    succession: list[str] = []
    for name, kind in connection.execute(query.filter_by(**vars(live.key), definition=live.definition)):
        if kind == PromotionKind.ROLLBACK and succession[-2:-1] == [name]:
            succession.pop()
        else:
            succession.append(name)
    return succession[-2] if len(succession) > 1 else None


def add_pending_file(connection: Connection, name: str) -> None:
    connection.execute(insert(pending_files).values(file=name).on_conflict_do_nothing())


def take_pending_files(connection: Connection) -> list[str]:
    """Forget and return the files that this database began to write, and never registered."""
    return list(connection.scalars(pending_files.delete().returning(pending_files.c.file)))


def register(connection: Connection, card: dict[str, Any]) -> None:
    connection.execute(versions.insert(), card)
    connection.execute(pending_files.delete().where(pending_files.c.file == card.get("file")))
    if card["failed_gates"]:
        subject = {name: card[name] for name in (*KEY_COLUMNS, "version", "backfilled")}
        values = {"version": card["version"], "gates": "; ".join(card["failed_gates"])}
        add_event(connection, EventKind.VERSION_REJECTED, card["cutoff"], values, **subject)


def log_promotion(
    connection: Connection, version: StoredVersion, effective_from: date, cause: Cause, *, backfilled: bool
) -> None:
    subject = vars(version.key) | {"version": version.version}
    why = vars(cause) | {"effective_from": effective_from, "backfilled": backfilled}
    connection.execute(promotions.insert(), subject | why | {"definition": version.definition})
    values = {"version": version.version, "day": str(effective_from), "reason": cause.reason, "kind": cause.kind}
    add_event(connection, EventKind.PROMOTION, effective_from, values, backfilled=backfilled, **subject)


def set_file_fault(connection: Connection, version: str, fault: str | None) -> None:
    if fault is None:
        connection.execute(file_faults.delete().filter_by(version=version))
    else:
        upsert = insert(file_faults).values(version=version, fault=fault)
        connection.execute(upsert.on_conflict_do_update(index_elements=["version"], set_={"fault": fault}))
