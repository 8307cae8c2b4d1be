"""The job queue, which is also the record of past runs."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection, RowMapping

from fundpick.store.database import lock_key, lock_until_commit
from fundpick.store.tables.jobs import jobs

UPDATE_LOCK = "updates"  # held by whatever ingests or trains
WORKERS_LOCK = lock_key("workers")  # every live worker holds it, shared
MOST_CRASHES = 3


class Kind(StrEnum):
    UPDATE = "update"
    TRAIN = "train"  # an update without its ingest
    RETRAIN = "retrain"
    PROMOTE = "promote"


class State(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    STOPPED = "stopped"
    CRASHED = "crashed"


def queue(connection: Connection, kind: Kind, arguments: dict[str, Any], actor: str, **columns: Any) -> int:
    """The id of a new job, or of an equal one that is already waiting. Promotions keep their order, so never merge."""
    lock_until_commit(connection, "queue")
    equal = sa.select(jobs.c.id).filter_by(state=State.QUEUED, kind=kind, arguments=arguments)
    if kind != Kind.PROMOTE and (waiting := connection.scalar(equal)):
        return int(waiting)
    job = {"kind": kind, "arguments": arguments, "actor": actor, "state": State.QUEUED} | columns
    return int(connection.execute(jobs.insert().returning(jobs.c.id), job).scalar_one())


def queue_again(connection: Connection, job: RowMapping) -> None:
    again = queue(connection, job["kind"], job["arguments"], job["actor"], queued_at=job["queued_at"])
    change(connection, again, resumes=job["id"])


def mark_crashed(connection: Connection, job: RowMapping) -> None:
    """And queues it again, unless it keeps killing its process, and so would hold up every job behind it."""
    crashes = sa.select(sa.func.count()).where(jobs.c.queued_at == job["queued_at"], jobs.c.state == State.CRASHED)
    if connection.execute(crashes).scalar_one() + 1 < MOST_CRASHES:
        finish(connection, job["id"], State.CRASHED, errors=["Its process died, or lost the database."])
        queue_again(connection, job)
    else:
        cause = f"The {job['kind']} job crashed {MOST_CRASHES} times, and was given up. Look for out-of-memory kills."
        finish(connection, job["id"], State.FAILED, errors=[cause])


def unfinished(connection: Connection, kinds: Sequence[Kind]) -> Sequence[RowMapping]:
    """Running jobs, then queued ones in the order they were asked for."""
    query = sa.select(jobs).where(jobs.c.state.in_([State.QUEUED, State.RUNNING]), jobs.c.kind.in_(kinds))
    return connection.execute(query.order_by(jobs.c.state.desc(), jobs.c.queued_at)).mappings().all()


def change(connection: Connection, job_id: int, **columns: Any) -> None:
    connection.execute(jobs.update().filter_by(id=job_id).values(columns))


def finish(connection: Connection, job_id: int, state: State, **columns: Any) -> None:
    change(connection, job_id, state=state, finished_at=sa.func.clock_timestamp(), **columns)


def count_workers(connection: Connection) -> int:
    query = sa.text(
        "SELECT count(*) FROM pg_locks JOIN pg_database ON oid = database"
        " WHERE locktype = 'advisory' AND objid::bigint = :key AND datname = current_database()"
    )
    return int(connection.execute(query, {"key": WORKERS_LOCK}).scalar_one())
