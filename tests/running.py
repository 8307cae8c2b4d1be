"""Ways to run fundpick in a test: a job, a server in a thread, or the command in a process."""

import multiprocessing
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from datetime import date
from pathlib import Path

import httpx
import uvicorn
from pydantic import SecretStr

from fundpick.answers.operations.jobs import job
from fundpick.answers.reading import read_answer
from fundpick.api.app import create_app
from fundpick.api.server import server_config
from fundpick.api.service import Service
from fundpick.pipeline.jobs import run_now
from fundpick.pipeline.run import Run
from fundpick.pipeline.worker import work
from fundpick.store.database import open_database
from fundpick.store.jobs import Kind
from tests.forked import run_command

FIRST_DAY, LAST_DAY = date(2020, 10, 1), date(2025, 1, 15)  # of the shared simulated market
TODAY = date(2025, 1, 17)
ADMIN = {"Authorization": "Bearer sesame"}


def run_job(settings, job_kind=Kind.UPDATE, today=TODAY, **arguments):
    with open_database(settings) as database:
        job_id = run_now(Run(settings, database, today), job_kind, arguments, "test")
        with database.reading() as connection:
            return job(connection, job_id)


def read(settings, answer, *arguments):
    with open_database(settings) as database, database.reading() as connection:
        return read_answer(connection, answer, *arguments)


def sql(settings, statement):
    with open_database(settings) as database, database.writing() as connection:
        result = connection.exec_driver_sql(statement)
        return [tuple(row) for row in result] if result.returns_rows else None


def eventually(condition, seconds=180):
    """The condition's first true value. The limit only ends a test that would hang."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


@contextmanager
def serving(settings, today=TODAY):
    """A client of a real server."""
    with (
        open_database(settings, statement_timeout=settings.statement_timeout) as database,
        socket.create_server(("127.0.0.1", 0)) as listener,
    ):
        app = create_app(Service(settings, database, lambda: today))
        server = uvicorn.Server(server_config(app))
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            eventually(lambda: server.started, 30)
            with httpx.Client(base_url=address, timeout=120, trust_env=False) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def working(settings, today=TODAY):
    """A scheduler in a thread."""
    stop = threading.Event()
    with open_database(settings) as database:
        thread = threading.Thread(target=work, args=[settings, database, lambda: today, stop])
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()


def process_options(settings):
    values = {name: value.get_secret_value() if isinstance(value, SecretStr) else value for name, value in settings}
    variables = {
        f"FUNDPICK_{name.upper()}": ",".join(map(str, value)) if isinstance(value, list) else str(value)
        for name, value in values.items()
        if value not in (None, [])
    }
    return {"env": os.environ | variables, "cwd": settings.data_dir, "text": True}


def command(settings, *arguments):
    """Run the command in a process of its own. It is forked with the libraries loaded, which saves two seconds."""
    forking = multiprocessing.get_context("forkserver")
    forking.set_forkserver_preload(["tests.forked"])
    line, options = list(map(str, arguments)), process_options(settings)
    with tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder, name) for name in ("stdout", "stderr")]
        child = forking.Process(target=run_command, args=[line, options["env"], options["cwd"], outputs])
        child.start()
        child.join(300)
        child.kill()
        return subprocess.CompletedProcess(line, child.exitcode, *(path.read_text() for path in outputs))


@contextmanager
def process(settings, *arguments):
    """The command, running. Its log goes to `log` in the data folder."""
    line = [sys.executable, "-m", "fundpick", *map(str, arguments)]
    with (
        (settings.data_dir / "log").open("a") as log,
        subprocess.Popen(line, stdout=subprocess.PIPE, stderr=log, **process_options(settings)) as child,
    ):
        try:
            yield child
        finally:
            child.terminate()


def client_of(server):
    """For a `serve` or `demo` process, which prints its address."""
    return httpx.Client(base_url=server.stdout.readline().split()[-1], timeout=120, trust_env=False)
