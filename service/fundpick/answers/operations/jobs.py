"""Jobs, and what they say of a service that has no picks yet."""

from datetime import date, datetime

import sqlalchemy as sa
from pydantic import Field
from sqlalchemy import Connection

from fundpick.answers.base import Answer, Page, is_simulated, paged
from fundpick.answers.operations.queries import JobsQuery
from fundpick.errors import NotFound
from fundpick.store.jobs import Kind, State
from fundpick.store.tables.jobs import jobs

CATCHING_UP = jobs.c.kind.in_([Kind.UPDATE, Kind.TRAIN])


class JobResult(Answer):
    files_read: int = Field(0, description="Source files and replies that were new or had changed.")
    rows_stored: int = 0
    latest_complete_day: date | None = None
    cleaning_notes: dict[str, int] = Field({}, description="Rows of widely held funds set aside or linked, by reason.")
    trained: list[str] = Field([], description="New versions that passed their gates.")
    rejected: dict[str, list[str]] = Field({}, description="New versions that did not, with what they failed.")
    blockers: list[str] = Field([], description="What kept it from training or predicting.")


class Job(Answer):
    id: int
    kind: Kind
    arguments: dict[str, str]
    actor: str = Field(description="Who asked: `scheduler`, `api` or `cli`.")
    state: State
    resumes: int | None = Field(description="The crashed or stopped job whose work this one takes up.")
    step: str | None = Field(description="What it is doing, or was doing when it ended badly.")
    done: int = Field(description="Parts of the step that are done, out of `total`.")
    total: int
    result: JobResult
    errors: list[str]
    queued_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


class Jobs(Page[Job]):
    pass


def list_jobs(connection: Connection, query: JobsQuery) -> Jobs:
    total, rows = paged(connection, sa.select(jobs).order_by(jobs.c.id.desc()), query)
    return Jobs(simulated=is_simulated(connection), total=total, items=[Job(**row) for row in rows])


def newest_job(connection: Connection, *conditions: sa.ColumnElement[bool]) -> Job | None:
    row = connection.execute(sa.select(jobs).where(*conditions).order_by(jobs.c.id.desc()).limit(1)).mappings().first()
    return Job(**row) if row else None


def job(connection: Connection, job_id: int) -> Job:
    if found := newest_job(connection, jobs.c.id == job_id):
        return found
    raise NotFound(f"There is no job {job_id}.")


def running_job(connection: Connection) -> Job | None:
    return newest_job(connection, jobs.c.state == State.RUNNING, jobs.c.kind != Kind.PROMOTE)


def last_update(connection: Connection) -> Job | None:
    return newest_job(connection, CATCHING_UP, jobs.c.state.in_([State.SUCCEEDED, State.FAILED]))


def why_not_ready(connection: Connection) -> str:
    """The progress so far, or what is blocking it."""
    running, last = running_job(connection), last_update(connection)
    said = [f"In progress: {running.step or 'starting'} ({running.done} of {running.total or 1})."] if running else []
    if last:
        rejected = [f"{name} failed its gates: {'; '.join(gates)}." for name, gates in last.result.rejected.items()]
        said += [*last.result.blockers, *rejected[:2], *last.errors[:3]]
    return " ".join(said) or "No update has started. A running `fundpick serve` or `worker` starts one within seconds."
