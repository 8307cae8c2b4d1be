"""The scheduler. It only asks for an update, at start and on a timer; the data decides what that has to do."""

import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import psycopg
import structlog
from apscheduler.schedulers.background import BackgroundScheduler

from fundpick.errors import DatabaseUnavailable
from fundpick.pipeline.jobs import PROMOTIONS, UPDATES, run_queued
from fundpick.pipeline.run import Run
from fundpick.settings import TIME_ZONE, Settings
from fundpick.store import jobs
from fundpick.store.database import Database

log = structlog.get_logger()

POLL_SECONDS = 0.5
RETRY_SECONDS = 300  # A failed update is tried again after this long, unless the usual interval is shorter.


def work(settings: Settings, database: Database, today: Callable[[], date], stop: threading.Event) -> None:
    """Run jobs until `stop` is set or a signal raises SystemExit. The long jobs run in this thread."""
    due = threading.Event()
    scheduler = BackgroundScheduler(timezone=TIME_ZONE, job_defaults={"misfire_grace_time": None, "coalesce": True})
    timer = scheduler.add_job(due.set, "interval", seconds=settings.update_interval, next_run_time=datetime.now(UTC))
    promoter = threading.Thread(target=_promote, args=(settings, database, today, stop), name="promotions")

    def should_give_way() -> bool:
        with database.reading() as connection:
            return due.is_set() or jobs.is_awaited(connection, UPDATES.kinds)

    scheduler.start()
    promoter.start()
    try:
        while not stop.wait(POLL_SECONDS):
            try:
                if due.is_set():
                    with database.writing(changes_answers=False) as connection:
                        jobs.queue_scheduled_update(connection)
                    due.clear()
                with database.writing(changes_answers=False) as connection:
                    jobs.queue_rest_of_backfill(connection)
                run = Run(settings, database, today(), should_give_way=should_give_way)
                states = run_queued(run, UPDATES)
            except DatabaseUnavailable as error:
                log.warning("database unavailable", error=str(error))
                stop.wait(2)
                continue
            if jobs.State.FAILED in states and settings.update_interval > RETRY_SECONDS:
                timer.modify(next_run_time=datetime.now(UTC) + timedelta(seconds=RETRY_SECONDS))
    finally:
        stop.set()
        scheduler.shutdown()
        promoter.join()


def _promote(settings: Settings, database: Database, today: Callable[[], date], stop: threading.Event) -> None:
    """Run promotions, and show that the worker is alive: to /status by a lock, and to a container by a file."""
    alive = Path(tempfile.gettempdir()) / "fundpick-worker.alive"
    while not stop.is_set():
        try:
            with jobs.worker_presence(database) as check_connection:
                while not stop.wait(POLL_SECONDS):
                    check_connection()
                    with suppress(OSError):  # Another user's worker may own the file.
                        alive.touch()
                    run_queued(Run(settings, database, today()), PROMOTIONS)
        except DatabaseUnavailable, psycopg.OperationalError:
            stop.wait(2)
