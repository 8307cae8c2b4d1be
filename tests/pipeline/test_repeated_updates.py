"""How a backfill gives way to other work."""

import threading
from datetime import date

from fundpick.answers.operations.status import status
from fundpick.pipeline.jobs import UPDATES, run_queued
from fundpick.pipeline.run import Run
from fundpick.simulator import stand_in
from fundpick.store import jobs
from fundpick.store.database import open_database
from fundpick.store.jobs import Kind
from tests.running import FIRST_DAY, TODAY, eventually, read, run_job, sql, working

START = f"{FIRST_DAY:%Y-%m}"


def test_a_backfill_gives_way_between_versions_and_a_worker_takes_it_up_again(new_settings, market_folder):
    with (
        stand_in(market_folder, date(2024, 7, 3)) as sources,
        new_settings(history_start=START, **sources.urls) as settings,
        open_database(settings) as database,
    ):
        with database.writing() as connection:
            jobs.queue_scheduled_update(connection)
        assert run_queued(Run(settings, database, TODAY, should_give_way=lambda: True), UPDATES) == ["succeeded"]
        now = read(settings, status, TODAY, settings)
        assert now.ready and now.backfilling
        assert now.last_update.result.trained == ["peer-3m-2024q2", "peer-1m-2024q2", "peer-3m-2024q1"]

        with database.writing() as connection:
            jobs.queue_rest_of_backfill(connection)
        with working(settings):  # Its timer is due at once, so the job that resumes gives way in its turn.
            eventually(lambda: not read(settings, status, TODAY, settings).backfilling)
        ended = sql(settings, "SELECT kind, resumes, result -> 'gave_way' FROM jobs ORDER BY id")
        assert ended == [("update", None, True), ("train", 1, True), ("update", None, False)]
        trained = [name for (name,) in sql(settings, "SELECT version FROM versions ORDER BY trained_at")]
        assert trained[5:8] == ["peer-1m-2023q4", "paper-3m-2024q2", "paper-1m-2024q2"]
        assert run_job(settings).result.trained == []


def test_a_queued_job_and_a_command_that_waits_for_the_lock_are_both_seen(settings, database):
    def wait_for_the_lock():
        with database.lock(jobs.UPDATE_LOCK):
            pass

    waiter = threading.Thread(target=wait_for_the_lock)
    with database.lock(jobs.UPDATE_LOCK):
        assert not read(settings, jobs.is_awaited, UPDATES.kinds)
        waiter.start()
        eventually(lambda: read(settings, jobs.is_awaited, UPDATES.kinds))
    waiter.join()
    with database.writing() as connection:
        jobs.queue(connection, Kind.RETRAIN, {}, "api")
        assert jobs.is_awaited(connection, UPDATES.kinds)
