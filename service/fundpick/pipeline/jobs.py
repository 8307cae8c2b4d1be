"""Runs queued jobs, one at a time in each lane, across every process that shares the database."""

import time
from dataclasses import asdict, dataclass, replace
from typing import Any

import structlog
from pydantic_core import to_jsonable_python

from fundpick.errors import FundpickError
from fundpick.pipeline.ingest.downloads import ingest_sources
from fundpick.pipeline.promote import promote
from fundpick.pipeline.retrain import retrain
from fundpick.pipeline.run import Run
from fundpick.pipeline.update import catch_up
from fundpick.quant.vocabulary import PromotionKind
from fundpick.store import jobs
from fundpick.store.jobs import JobRow, Kind, State
from fundpick.store.versions import Cause

log = structlog.get_logger()


@dataclass(frozen=True)
class Lane:
    """A queue of jobs of some kinds, which only the process that holds its lock may run."""

    lock: str
    kinds: tuple[Kind, ...]


UPDATES = Lane(jobs.UPDATE_LOCK, (Kind.UPDATE, Kind.TRAIN, Kind.RETRAIN))
PROMOTIONS = Lane(jobs.PROMOTE_LOCK, (Kind.PROMOTE,))  # They have their own, so a rollback never waits for a backfill.


def run_queued(run: Run, lane: Lane) -> list[State]:
    """Run the lane's jobs, unless another process is doing so. Return the states in which they ended."""
    with run.database.reading() as connection:
        if not jobs.unfinished(connection, lane.kinds):
            return []
    with run.database.lock(lane.lock, wait=False) as check:
        return _drain(replace(run, check_lock=check), lane) if check else []


def run_now(run: Run, kind: Kind, arguments: dict[str, Any], actor: str) -> int:
    """Run a job in this process, after any that are ahead of it, and return its id. An interrupt cancels it.

    Waiting promotions are run before and after, since a service that is updated from cron has no worker for them.
    """
    run_queued(run, PROMOTIONS)
    lane = PROMOTIONS if kind == Kind.PROMOTE else UPDATES
    run.progress("Waiting for other jobs", 0, 1)
    with run.database.lock(lane.lock) as check:
        assert check is not None
        with run.database.writing(changes_answers=False) as connection:
            job_id = jobs.queue(connection, kind, arguments, actor)
        _drain(replace(run, check_lock=check), lane, own=job_id)
    run_queued(run, PROMOTIONS)
    return job_id


def _drain(run: Run, lane: Lane, own: int | None = None) -> list[State]:
    states: list[State] = []
    while True:
        run.check_lock()
        with run.database.writing(changes_answers=False) as connection:
            if not (waiting := jobs.unfinished(connection, lane.kinds)):
                return states
            job = waiting[0]
            if job.state == State.RUNNING:  # Its process is gone, or this one would not hold the lock.
                jobs.mark_crashed(connection, job)
                continue
            jobs.start(connection, job.id)
        try:
            states.append(_run(run, job))
        except KeyboardInterrupt, SystemExit:
            with run.database.writing(changes_answers=False) as connection:
                for each in jobs.unfinished(connection, lane.kinds):
                    if each.id in (job.id, own):
                        jobs.finish(connection, each.id, State.STOPPED)
                if job.id != own:
                    jobs.queue_again(connection, job)
            raise


def _run(run: Run, job: JobRow) -> State:
    result: dict[str, Any] = {}
    errors: list[str] = []
    steps = _Steps(run, job.id, errors)
    started = time.monotonic()
    log.info("job started", job=job.id, kind=job.kind)
    try:
        _work(replace(run, progress=steps.report, errors=errors), job, result)
    except (FundpickError, OSError) as error:
        errors.append(str(error))
    except Exception as error:
        # An unforeseen message may hold anything, so only the log gets it.
        log.exception("job broke", job=job.id)
        errors.append(f"Unexpected {type(error).__name__}. The worker's log has the trace.")
    run.check_lock()  # If the lock is lost, another process marks and resumes the job.
    state = State.FAILED if errors else State.SUCCEEDED
    with run.database.writing(changes_answers=False) as connection:
        ended = (steps.failed or steps.current) if errors else {"step": None, "done": 0, "total": 0}
        jobs.finish(connection, job.id, state, result=to_jsonable_python(result), errors=errors, **ended)
        jobs.prune(connection)
    seconds = round(time.monotonic() - started, 3)
    log.info("job ended", job=job.id, state=state, seconds=seconds, errors=errors, blockers=result.get("blockers"))
    return state


def _work(run: Run, job: JobRow, result: dict[str, Any]) -> None:
    """Fill in `result` and the run's errors as it goes, so that a later failure loses neither."""
    arguments = job.arguments
    if job.kind == Kind.PROMOTE:
        cause = Cause(PromotionKind(arguments.get("kind", PromotionKind.MANUAL)), arguments["reason"], job.actor)
        promote(run, arguments["version"], cause, job.queued_at)
    elif job.kind == Kind.RETRAIN:
        outcome = retrain(run, job.actor, job.queued_at, **arguments)
        result |= asdict(outcome)
        run.errors.extend(f"{name} failed its gates: {'; '.join(gates)}" for name, gates in outcome.rejected.items())
    else:
        if job.kind == Kind.UPDATE:
            report = ingest_sources(run)
            result |= {"files_read": len(report.files), "rows_stored": sum(file.rows_stored for file in report.files)}
            result["ingest_errors"] = len(report.errors)
        result |= asdict(catch_up(run))


class _Steps:
    """Writes a job's progress to its row, at each new step and twice a second, and remembers the step that failed."""

    def __init__(self, run: Run, job_id: int, errors: list[str]) -> None:
        self.run, self.job_id, self.errors = run, job_id, errors
        self.current: dict[str, Any] = {}
        self.failed: dict[str, Any] = {}
        self.written_at = 0.0

    def report(self, step: str, done: int, total: int) -> None:
        self.run.check_lock()
        self.run.progress(step, done, total)
        if self.errors and not self.failed:  # A job goes on after most errors, so its last step is rarely to blame.
            self.failed = self.current
        is_due = step != self.current.get("step") or time.monotonic() > self.written_at + 0.5
        self.current = {"step": step, "done": done, "total": total}
        if is_due:
            self.written_at = time.monotonic()
            with self.run.database.writing(changes_answers=False) as connection:
                jobs.change(connection, self.job_id, **self.current)
