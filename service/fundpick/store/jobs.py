"""The job queue, which is also the record of past runs."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection
from sqlalchemy.dialects.postgresql import distinct_on, insert

from fundpick.store.database import Database, lock_key, lock_until_commit
from fundpick.store.tables.jobs import jobs, pruned_jobs

UPDATE_LOCK = "updates"  # Whatever ingests or trains holds this lock.
PROMOTE_LOCK = "promote jobs"
WORKERS_LOCK = "workers"  # Every live worker holds this lock, shared.
MAX_CRASHES = 3
PAUSE_AFTER_CRASHES = timedelta(days=1)
ROUTINE_JOBS_KEPT = timedelta(days=90)


class Kind(StrEnum):
    UPDATE = "update"
    TRAIN = "train"  # This is an update without its downloads.
    RETRAIN = "retrain"
    PROMOTE = "promote"


class State(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    STOPPED = "stopped"
    CRASHED = "crashed"


CATCH_UP_KINDS = (Kind.UPDATE, Kind.TRAIN)
UNFINISHED = (State.QUEUED, State.RUNNING)


@dataclass(frozen=True)
class JobRow:
    """One job. The API's `Job` describes the fields."""

    id: int
    kind: Kind
    arguments: dict[str, str]
    actor: str
    state: State
    resumes: int | None
    step: str | None
    done: int
    total: int
    result: dict[str, Any]
    errors: list[str]
    queued_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


_NEWEST_FIRST = sa.select(jobs).order_by(jobs.c.id.desc())


def _read(connection: Connection, query: sa.Select[*tuple[Any, ...]]) -> list[JobRow]:
    rows = connection.execute(query).mappings()
    return [JobRow(**{**row, "kind": Kind(row["kind"]), "state": State(row["state"])}) for row in rows]


def read_job(connection: Connection, job_id: int) -> JobRow | None:
    return next(iter(_read(connection, _NEWEST_FIRST.where(jobs.c.id == job_id))), None)


def read_page(connection: Connection, limit: int, offset: int) -> tuple[int, list[JobRow]]:
    """Return the number of jobs, and one page of them, newest first."""
    total = connection.execute(sa.select(sa.func.count()).select_from(jobs)).scalar_one()
    return total, _read(connection, _NEWEST_FIRST.limit(limit).offset(offset))


def newest(connection: Connection, kinds: Sequence[Kind], states: Sequence[State] = tuple(State)) -> JobRow | None:
    query = _NEWEST_FIRST.where(jobs.c.kind.in_(kinds), jobs.c.state.in_(states))
    return next(iter(_read(connection, query.limit(1))), None)


def last_update(connection: Connection) -> JobRow | None:
    """Return the newest `update` or `train` job that ran to its end, well or badly."""
    return newest(connection, CATCH_UP_KINDS, [State.SUCCEEDED, State.FAILED])


def running(connection: Connection) -> JobRow | None:
    """Return the job that is running, leaving out promotions, which take only seconds."""
    return newest(connection, [*CATCH_UP_KINDS, Kind.RETRAIN], [State.RUNNING])


def unfinished(connection: Connection, kinds: Sequence[Kind]) -> list[JobRow]:
    """Return running jobs, and then queued ones in the order in which they were asked for."""
    query = sa.select(jobs).where(jobs.c.state.in_(UNFINISHED), jobs.c.kind.in_(kinds))
    return _read(connection, query.order_by(jobs.c.state.desc(), jobs.c.queued_at))


def unattended(connection: Connection) -> list[JobRow]:
    """Return the unfinished jobs of the queues that no process is working on."""
    return [
        job
        for job in unfinished(connection, list(Kind))
        if not _count_holders(connection, PROMOTE_LOCK if job.kind == Kind.PROMOTE else UPDATE_LOCK)
    ]


def count_jobs(connection: Connection) -> Counter[tuple[str, str]]:
    """Count every job there has been, pruned ones included, by kind and state."""
    kept = sa.select(jobs.c.kind, jobs.c.state, sa.func.count()).group_by(jobs.c.kind, jobs.c.state)
    counts: Counter[tuple[str, str]] = Counter()
    for kind, state, count in connection.execute(kept.union_all(sa.select(pruned_jobs))):
        counts[kind, state] += count
    return counts


def queue(connection: Connection, kind: Kind, arguments: dict[str, Any], actor: str, **columns: Any) -> int:
    """Return the id of a new job, or of an equal one that is waiting. Promotions never merge, as order matters."""
    lock_until_commit(connection, "queue")
    equal = sa.select(jobs.c.id).filter_by(state=State.QUEUED, kind=kind, arguments=arguments)
    if kind != Kind.PROMOTE and (waiting := connection.scalar(equal)):
        return int(waiting)
    job = {"kind": kind, "arguments": arguments, "actor": actor, "state": State.QUEUED} | columns
    return int(connection.execute(jobs.insert().returning(jobs.c.id), job).scalar_one())


def queue_scheduled_update(connection: Connection) -> None:
    """Queue an update, unless one is unfinished or updates are paused.

    A worker that restarts after a crash must resume the crashed job. A new one would outlive the limit on crashes.
    """
    lock_until_commit(connection, "queue")
    if not unfinished(connection, [Kind.UPDATE]) and not paused_until(connection):
        queue(connection, Kind.UPDATE, {}, "scheduler")


def gave_way(connection: Connection) -> JobRow | None:
    """Return the last update, if it left past versions for later because other work was waiting."""
    last = last_update(connection)
    return last if last and last.result.get("gave_way") else None


def queue_rest_of_backfill(connection: Connection) -> None:
    """Queue a job for the past versions that an update left, unless another job is about to train them."""
    if gave_way(connection):
        lock_until_commit(connection, "queue")
        if not unfinished(connection, CATCH_UP_KINDS) and (last := gave_way(connection)):
            queue(connection, Kind.TRAIN, {}, "scheduler", resumes=last.id)


def is_awaited(connection: Connection, kinds: Sequence[Kind]) -> bool:
    """Return whether a job of these kinds is queued, or a command is waiting for the update lock."""
    queued = any(job.state == State.QUEUED for job in unfinished(connection, kinds))
    return queued or _count_holders(connection, UPDATE_LOCK) > 1  # The count includes those that wait.


def paused_until(connection: Connection) -> datetime | None:
    """Return when scheduled updates start again, if the newest was given up. Asking for an update ends the pause."""
    last = newest(connection, [Kind.UPDATE])
    if last and last.finished_at and last.result.get("given_up"):
        until = last.finished_at + PAUSE_AFTER_CRASHES
        return until if until > now(connection) else None
    return None


def now(connection: Connection) -> datetime:
    """Return the time on the clock that stamps the jobs."""
    moment: datetime = connection.execute(sa.select(sa.func.clock_timestamp())).scalar_one()
    return moment


def queue_again(connection: Connection, job: JobRow) -> None:
    again = queue(connection, job.kind, job.arguments, job.actor, queued_at=job.queued_at)
    change(connection, again, resumes=job.id)


def mark_crashed(connection: Connection, job: JobRow) -> None:
    """Queue the job again, unless it keeps killing its process and so would hold up every job behind it."""
    equal = sa.and_(jobs.c.kind == job.kind, jobs.c.arguments == job.arguments)
    last_end = sa.select(sa.func.max(jobs.c.id)).where(equal, jobs.c.state.in_([State.SUCCEEDED, State.FAILED]))
    in_a_row = jobs.c.id > (connection.scalar(last_end) or 0)
    crashes = sa.select(sa.func.count()).where(equal, in_a_row, jobs.c.state == State.CRASHED)
    if connection.execute(crashes).scalar_one() + 1 < MAX_CRASHES:
        finish(connection, job.id, State.CRASHED, errors=["Its process died, or lost the database."])
        queue_again(connection, job)
    else:
        cause = f"The {job.kind} job crashed {MAX_CRASHES} times, and was given up. Look for out-of-memory kills."
        finish(connection, job.id, State.FAILED, errors=[cause], result={"given_up": True})


def change(connection: Connection, job_id: int, **columns: Any) -> None:
    connection.execute(jobs.update().filter_by(id=job_id).values(columns))


def start(connection: Connection, job_id: int) -> None:
    change(connection, job_id, state=State.RUNNING, started_at=sa.func.clock_timestamp())


def finish(connection: Connection, job_id: int, state: State, **columns: Any) -> None:
    change(connection, job_id, state=state, finished_at=sa.func.clock_timestamp(), **columns)


def prune(connection: Connection) -> None:
    """Delete old updates that made no version, except the newest of each outcome, and keep only their count."""
    latest = sa.select(jobs.c.id).ext(distinct_on(jobs.c.kind, jobs.c.state)).correlate(None)
    deleted = jobs.delete().where(
        jobs.c.kind.in_(CATCH_UP_KINDS),
        jobs.c.finished_at < sa.func.now() - ROUTINE_JOBS_KEPT,
        sa.func.coalesce(jobs.c.result["trained"].astext, "[]") == "[]",
        sa.func.coalesce(jobs.c.result["rejected"].astext, "{}") == "{}",
        jobs.c.id.not_in(latest.order_by(jobs.c.kind, jobs.c.state, jobs.c.id.desc())),
    )
    for (kind, state), count in Counter(connection.execute(deleted.returning(jobs.c.kind, jobs.c.state))).items():
        added = insert(pruned_jobs).values(kind=kind, state=state, job_count=count)
        total = {"job_count": pruned_jobs.c.job_count + count}
        connection.execute(added.on_conflict_do_update(index_elements=["kind", "state"], set_=total))


@contextmanager
def worker_presence(database: Database) -> Iterator[Callable[[], object]]:
    """Count this process as a worker. The function that is given raises if the connection has been lost."""
    with database.connect() as connection:
        connection.autocommit = True
        connection.execute("SELECT pg_advisory_lock_shared(%s)", [lock_key(WORKERS_LOCK)])
        yield lambda: connection.execute("SELECT 1")


def count_workers(connection: Connection) -> int:
    return _count_holders(connection, WORKERS_LOCK)


def _count_holders(connection: Connection, lock: str) -> int:
    query = sa.text(
        "SELECT count(*) FROM pg_locks JOIN pg_database ON oid = database"
        " WHERE locktype = 'advisory' AND objid::bigint = :key AND datname = current_database()"
    )
    return int(connection.execute(query, {"key": lock_key(lock)}).scalar_one())
