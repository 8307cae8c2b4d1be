"""Jobs, and what they say of a service that has no picks yet."""

from dataclasses import asdict
from datetime import date, datetime

from pydantic import Field
from sqlalchemy import Connection

from fundpick.answers.base import Answer, Message, Page
from fundpick.answers.operations.problems import progress_without_picks, update_problems
from fundpick.answers.operations.queries import JobsQuery
from fundpick.errors import NotFound
from fundpick.quant.vocabulary import DEFAULT_GROUP, Group
from fundpick.store import jobs
from fundpick.store.jobs import JobRow, Kind, State
from fundpick.store.source_files import source_health


class GroupResult(Answer):
    """How far a job got with one group of funds."""

    latest_complete_day: date | None = Field(None, description="The newest day on which enough of its funds had filed.")
    lacks: list[Message] = Field([], description="What the group lacks, if it could not be trained or scored.")


class JobResult(Answer):
    """What a job did."""

    files_read: int = Field(0, description="The number of source files and replies that were new or had changed.")
    rows_stored: int = Field(0, description="The number of rows that were added or changed.")
    latest_complete_day: date | None = Field(None, description="The newest day on which enough funds had filed.")
    cleaning_notes: dict[str, int] = Field(
        {}, description="The number of rows of widely held funds that cleaning set aside or linked, by reason."
    )
    trained: list[str] = Field([], description="The new versions that passed their gates.")
    rejected: dict[str, list[str]] = Field({}, description="The new versions that failed, each with its failed gates.")
    blockers: list[str] = Field([], description="What kept the job from training or predicting.")
    waiting: list[str] = Field([], description="Why a model other than the default one cannot be trained yet.")
    groups: dict[Group, GroupResult] = Field({}, description="The result for each ranked group.")
    gave_way: bool = Field(False, description="True if past versions were left for a later job, as other work waited.")
    given_up: bool = Field(False, description="True if the job crashed three times in a row, and is not resumed.")


class Job(Answer):
    """One update, training or promotion."""

    id: int = Field(description="The job's number. Later jobs have higher numbers.")
    kind: Kind = Field(description="What the job does. `train` is an update without its downloads.")
    arguments: dict[str, str] = Field(description="What was asked for, such as the version to promote.")
    actor: str = Field(description="Who asked for the job: `scheduler`, `api` or `cli`.")
    state: State = Field(description="Where the job stands. A `stopped` one was interrupted; a `crashed` one died.")
    resumes: int | None = Field(description="The earlier job whose unfinished work this one takes up.")
    step: str | None = Field(description="What the job is doing, or was doing when it ended badly.")
    done: int = Field(description="The number of parts of the step that are done.")
    total: int = Field(description="The number of parts that the step has.")
    result: JobResult = Field(description="What the job did. It is filled in when the job ends.")
    errors: list[str] = Field(description="What went wrong. Paths on the server are shown only with the admin token.")
    queued_at: datetime = Field(description="When the work was first asked for.")
    started_at: datetime | None = Field(description="When the job started.")
    finished_at: datetime | None = Field(description="When the job ended.")


class Jobs(Page[Job]):
    """A page of jobs, newest first."""


def job_of(row: JobRow) -> Job:
    return Job(**asdict(row))


def list_jobs(connection: Connection, query: JobsQuery) -> Jobs:
    total, rows = jobs.read_page(connection, query.limit, query.offset)
    return Jobs(total=total, items=[job_of(row) for row in rows])


def job(connection: Connection, job_id: int) -> Job:
    if row := jobs.read_job(connection, job_id):
        return job_of(row)
    raise NotFound.of("no_such_job", job=job_id, days=jobs.ROUTINE_JOBS_KEPT.days)


def group_result(connection: Connection, group: Group) -> GroupResult:
    """Return how far the last update got with a group."""
    last = jobs.last_update(connection)
    return GroupResult.model_validate(last.result.get("groups", {}).get(group, {}) if last else {})


def why_not_ready(connection: Connection, group: Group = DEFAULT_GROUP) -> str:
    """Describe the progress so far, and whatever is blocking it."""
    messages = update_problems(connection, source_health(connection))
    messages = messages or group_result(connection, group).lacks
    if jobs.running(connection) or not messages:
        messages.insert(0, progress_without_picks(connection))
    return " ".join(message.detail for message in messages)
