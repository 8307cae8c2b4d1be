"""Real processes, started together, stopped and killed."""

import signal
from collections import Counter
from contextlib import ExitStack
from datetime import date

from fundpick.answers.jobs import list_jobs
from fundpick.answers.queries import JobsQuery
from fundpick.simulator import Fault, stand_in
from fundpick.store.database import open_database
from fundpick.store.jobs import Kind
from tests.running import FIRST_DAY, client_of, eventually, process, read, run_job, sql

START = f"{FIRST_DAY:%Y-%m}"


def jobs(settings):
    return read(settings, list_jobs, JobsQuery()).items[::-1]


def test_replicas_and_workers_started_together_do_each_thing_once(new_settings, market_folder):
    with (
        stand_in(market_folder, date(2024, 1, 10)) as sources,
        new_settings("template0", history_start=START, **sources.urls) as settings,
        ExitStack() as stack,
    ):
        lines = [["serve", "--no-scheduler", "--port", 0]] * 2 + [["worker"]] * 2
        started = [stack.enter_context(process(settings, *line)) for line in lines]
        clients = [stack.enter_context(client_of(server)) for server in started[:2]]
        eventually(lambda: clients[0].get("/status").json()["workers"] == 2)
        eventually(lambda: {job.state for job in jobs(settings)} == {"succeeded"})

        downloads = Counter(path for path, code in sources.requests if code == 200 and path.startswith("/cvm"))
        assert set(downloads.values()) == {1}
        assert sum(len(job.result.trained) for job in jobs(settings)) == clients[0].get("/models").json()["total"] == 4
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
        assert sql(settings, "SELECT version FROM scorings JOIN versions USING (version) WHERE revision > 1") == [
            ("peer-3m-2024q4-r2",)
        ]
