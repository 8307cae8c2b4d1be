"""Real processes, started together, stopped and killed."""

import signal
from collections import Counter
from contextlib import ExitStack
from datetime import UTC, date, datetime

import pytest

from fundpick.answers.operations.jobs import list_jobs
from fundpick.answers.operations.queries import JobsQuery
from fundpick.answers.operations.status import status
from fundpick.errors import DatabaseUnavailable
from fundpick.pipeline.jobs import PROMOTIONS, UPDATES, run_now, run_queued
from fundpick.pipeline.run import Run
from fundpick.simulator import Fault, stand_in
from fundpick.store.database import open_database
from fundpick.store.jobs import Kind, count_jobs, queue, queue_scheduled_update
from tests.running import FIRST_DAY, LAST_DAY, TODAY, client_of, eventually, process, read, run_job, sql

START = f"{FIRST_DAY:%Y-%m}"


def jobs(settings):
    return read(settings, list_jobs, JobsQuery()).items[::-1]


def test_replicas_and_workers_started_together_do_each_thing_once(new_settings, market_folder):
    with (
        stand_in(market_folder, date(2024, 1, 10)) as sources,
        new_settings("template0", history_start=START, recipes="peer", **sources.urls) as settings,
        ExitStack() as stack,
    ):
        lines = [["serve", "--no-scheduler", "--port", 0]] * 2 + [["worker"]] * 2
        started = [stack.enter_context(process(settings, *line)) for line in lines]
        clients = [stack.enter_context(client_of(server)) for server in started[:2]]
        eventually(lambda: clients[0].get("/status").json()["workers"] == 2)
        eventually(lambda: {job.state for job in jobs(settings)} == {"succeeded"})

        downloads = Counter(path for path, code in sources.requests if code == 200 and path.startswith("/cvm"))
        assert set(downloads.values()) == {1}
        assert sum(len(job.result.trained) for job in jobs(settings)) == clients[0].get("/models").json()["total"] == 2
        assert clients[0].get("/picks").json()["picks"] == clients[1].get("/picks").json()["picks"]
        for child in started:
            child.terminate()
        assert [child.wait() for child in started] == [0] * 4


def test_a_stopped_and_a_killed_job_are_marked_and_resumed(new_populated, market_folder):
    with stand_in(market_folder) as sources, new_populated(**sources.urls) as settings:
        sources.fail("registro", Fault.HANG)
        for count, stop in [(2, signal.SIGTERM), (3, signal.SIGKILL)]:
            with process(settings, "worker") as worker:
                eventually(
                    lambda count=count: (
                        [job.id for job in jobs(settings) if job.state == "running" and job.step] == [count]
                    )
                )
                worker.send_signal(stop)
                assert worker.wait(30) == (0 if stop == signal.SIGTERM else -stop)
        sources.faults.clear()
        run_job(settings)

        assert [(job.state, job.resumes) for job in jobs(settings)[1:]] == [
            ("stopped", None),
            ("crashed", 2),
            ("succeeded", 3),
        ]


def test_a_kill_while_registering_leaves_nothing_and_the_next_run_finishes_it_once(new_populated):
    with new_populated() as settings, open_database(settings) as store:
        with store.writing() as connection:
            connection.exec_driver_sql("LOCK predictions IN SHARE MODE")  # the last write of the transaction waits
            with process(settings, "train", "--retrain", "--recipe", "peer", "--horizon", "3m") as child:
                eventually(
                    lambda: sql(
                        settings, "SELECT 1 FROM pg_locks WHERE NOT granted AND relation = 'predictions'::regclass"
                    )
                )
                child.kill()
        assert sql(settings, "SELECT version FROM versions WHERE revision > 1") == []

        run_job(settings, Kind.TRAIN)
        scored = "SELECT version, day FROM scorings JOIN versions USING (version) WHERE revision > 1 ORDER BY day"
        assert sql(settings, scored) == [("peer-3m-2024q4-r2", day) for day in (date(2024, 12, 31), LAST_DAY)]


def test_a_lasting_database_or_disk_error_fails_the_job_with_its_cause(new_populated):
    with new_populated() as settings:
        retrain = {"recipe": "peer", "horizon": "1m"}
        blocked = settings.model_copy(update={"models_dir": next(settings.models_folder.iterdir()) / "x"})
        assert "Not a directory" in run_job(blocked, Kind.RETRAIN, **retrain).errors[0]

        sql(settings, "CREATE FUNCTION no() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$")
        sql(settings, "CREATE TRIGGER no BEFORE INSERT ON versions EXECUTE FUNCTION no()")
        assert run_job(settings, Kind.RETRAIN, **retrain).errors == ["Postgres failed: disk_full"]
        assert [job.state for job in jobs(settings)[1:]] == ["failed", "failed"]


def test_a_job_that_keeps_crashing_is_given_up(settings):
    sql(
        settings,
        "INSERT INTO jobs (kind, arguments, actor, state, queued_at) SELECT 'retrain', '{}', 'test', state, now()"
        " FROM unnest(ARRAY['crashed', 'crashed', 'running']) AS state",
    )
    run_job(settings, Kind.TRAIN)
    assert [job.state for job in jobs(settings)] == ["crashed", "crashed", "failed", "succeeded"]


class Killed(BaseException):
    """This leaves the job marked as running, as a kill does."""


def restart_worker(settings, database):
    """Do what a worker does when it starts, and die in the first step of any job. Return whether it died."""

    def die(step, done, total):
        raise Killed

    with database.writing() as connection:
        queue_scheduled_update(connection)
    try:
        run_queued(Run(settings, database, TODAY, die), UPDATES)
    except Killed:
        return True
    return False


@pytest.mark.parametrize("way_on", ["an update is asked for", "a day passes"])
def test_scheduled_updates_pause_after_three_crashes_and_can_go_on(settings, database, way_on):
    assert [restart_worker(settings, database) for _ in range(5)] == [True, True, True, False, False]
    assert [job.state for job in jobs(settings)] == ["crashed", "crashed", "failed"]
    assert [message.code for message in read(settings, status, TODAY, settings).messages] == ["updates_paused"]

    if way_on == "a day passes":
        sql(settings, "UPDATE jobs SET finished_at = finished_at - interval '25 hours'")
    else:
        run_job(settings)
    assert read(settings, status, TODAY, settings).updates_paused_until is None
    assert [restart_worker(settings, database) for _ in range(4)] == [True, True, True, False]


def test_an_update_runs_the_promotions_that_wait_for_a_worker(new_populated):
    with new_populated() as settings, open_database(settings) as database:
        with database.writing() as connection:
            queue(connection, Kind.PROMOTE, {"version": "peer-3m-2024q2", "reason": ""}, "api")
        assert read(settings, status, TODAY, settings).worker_needed
        run_job(settings, Kind.TRAIN)
        now = read(settings, status, TODAY, settings)
        assert (now.models[0].version, now.worker_needed) == ("peer-3m-2024q2", False)


def test_old_routine_jobs_are_pruned_but_still_counted(settings):
    sql(
        settings,
        "INSERT INTO jobs (kind, arguments, actor, state, result, finished_at)"
        " SELECT kind, '{}', 'test', 'succeeded', result::jsonb, now() - age * interval '1 day' FROM (VALUES"
        """ ('update', '{"trained": ["v"]}', 100), ('update', '{"trained": [], "rejected": {}}', 100),"""
        " ('promote', '{}', 100), ('promote', '{}', 100), ('update', '{}', 100), ('update', '{}', 80),"
        " ('update', '{}', 95)) AS old (kind, result, age)",
    )
    run_job(settings, Kind.TRAIN)
    assert [job.id for job in jobs(settings)] == [1, 3, 4, 6, 7, 8]
    assert read(settings, count_jobs)["update", "succeeded"] == 5


def test_a_process_that_loses_its_lock_registers_nothing(new_populated):
    with new_populated() as settings, open_database(settings) as database:

        def cut_off(step, done, total):
            if step.startswith("Retraining"):
                holders = "pg_locks JOIN pg_database ON oid = database AND datname = current_database()"
                sql(settings, f"SELECT pg_terminate_backend(pid, 5000) FROM {holders} WHERE locktype = 'advisory'")

        with pytest.raises(DatabaseUnavailable):
            run_now(Run(settings, database, TODAY, cut_off), Kind.RETRAIN, {"recipe": "peer"}, "test")
        assert sql(settings, "SELECT version FROM versions WHERE revision > 1") == []
        assert jobs(settings)[-1].state == "running"


def test_an_interrupt_cancels_ones_own_job_and_not_the_one_ahead(settings, database):
    def interrupt(step, done, total):
        if not step.startswith("Waiting"):
            raise KeyboardInterrupt

    with database.writing() as connection:
        queue(connection, Kind.TRAIN, {}, "api")
    with pytest.raises(KeyboardInterrupt):
        run_now(Run(settings, database, TODAY, interrupt), Kind.RETRAIN, {}, "cli")

    assert [(job.actor, job.state) for job in jobs(settings)] == [
        ("api", "stopped"),
        ("cli", "stopped"),
        ("api", "queued"),
    ]
    [message] = read(settings, status, TODAY, settings).messages
    assert (message.code, message.values) == ("job_unattended", {"job": 3, "kind": "train"})


def test_a_promotion_left_waiting_past_a_new_quarters_version_is_refused(new_populated):
    with new_populated() as settings, open_database(settings) as database:
        with database.writing() as connection:
            asked = {"version": "peer-3m-2024q2", "reason": ""}
            queue(connection, Kind.PROMOTE, asked, "api", queued_at=datetime(2020, 1, 1, tzinfo=UTC))
        assert run_queued(Run(settings, database, TODAY), PROMOTIONS) == ["failed"]
        assert "Ask again" in jobs(settings)[-1].errors[0]
