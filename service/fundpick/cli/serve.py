"""The commands that keep running."""

import gc
import multiprocessing
import os
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import date
from functools import partial
from pathlib import Path
from types import FrameType
from typing import Annotated, Any

import typer
lazy import uvicorn

lazy from fundpick.api.app import create_app
lazy from fundpick.api.server import server_config
lazy from fundpick.api.service import Service
lazy from fundpick.logs import configure_logs
lazy from fundpick.pipeline.worker import work
lazy from fundpick.quant.market.calendar import shift
lazy from fundpick.settings import Settings, read_settings, today
lazy from fundpick.simulator import Scenario, simulate, stand_in, write_market
lazy from fundpick.store.database import open_database

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")]

STOP_SECONDS = 8  # The worker has this long to end its step, which is less than the ten that a container is given.
DEMO_YEARS, SMALL_DEMO_YEARS = 7, 4
DEMO_FUNDS = {
    "equity_funds": 200,
    "cash_funds": 60,
    "multimarket_funds": 80,
    "credit_funds": 30,
    "bond_funds": 18,
    "fx_funds": 6,
}


def stop_on(*signals: signal.Signals) -> None:
    """Make the first of these signals unwind the stack, so that jobs are marked and the private Postgres stops."""

    def stop(number: int, frame: FrameType | None) -> None:
        for each in signals:
            signal.signal(each, signal.SIG_IGN)
        sys.exit(128 + number)

    for each in signals:
        signal.signal(each, stop)


@contextmanager
def _exit_cleanly_when_stopped() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        pass
    except SystemExit as stop:
        if stop.code != 128 + signal.SIGTERM:
            raise


def serve(
    host: Host = "127.0.0.1",
    port: Port = 8000,
    scheduler: Annotated[bool, typer.Option(help="Keep the data up to date too, in a second process.")] = True,
) -> None:
    """Serve the API and the dashboard, and keep everything up to date."""
    _serve(read_settings(), host, port, scheduler)


def worker() -> None:
    """Run the scheduler alone."""
    _work(read_settings())


def demo(
    host: Host = "127.0.0.1",
    port: Port = 8000,
    small: Annotated[bool, typer.Option("--small", help="Use fewer funds and years, for a quicker start.")] = False,
) -> None:
    """Serve a simulated market, offline. Nothing is kept."""
    last_day = shift(today(), -1)
    years, divisor = (SMALL_DEMO_YEARS, 3) if small else (DEMO_YEARS, 1)
    counts: dict[str, Any] = {name: count // divisor for name, count in DEMO_FUNDS.items()}
    scenario = Scenario(date(last_day.year - years, last_day.month, 1), last_day, dirt=True, **counts)
    with tempfile.TemporaryDirectory(prefix="fundpick-demo-") as name:
        folder = Path(name)
        write_market(simulate(scenario), folder / "sources")
        with stand_in(folder / "sources") as sources:
            own: dict[str, object] = {
                "database_url": None,
                "data_dir": folder / "data",
                "models_dir": None,
                "request_interval": None,
            }
            own |= {"history_start": f"{scenario.first_day:%Y-%m}", "min_shareholders": 100}
            _serve(read_settings().model_copy(update=own | sources.urls), host, port, scheduler=True)


def _serve(settings: Settings, host: str, port: int, scheduler: bool) -> None:
    configure_logs()
    with (
        _exit_cleanly_when_stopped(),
        # The port is bound first, so that a port in use is reported before any work starts.
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET) as listener,
        open_database(settings, statement_timeout=settings.statement_timeout) as database,
        _worker_process(settings) if scheduler else nullcontext(),
    ):
        config = server_config(create_app(Service(settings, database, today)))
        gc.freeze()  # Otherwise each full collection walks every imported object, and stalls a request.
        gc.set_threshold(50_000)  # A large answer makes thousands of objects, and hardly any of them form cycles.
        print(f"fundpick is at http://{host}:{listener.getsockname()[1]}/", flush=True)
        uvicorn.Server(config).run([listener])


def _work(settings: Settings) -> None:
    configure_logs()
    with _exit_cleanly_when_stopped(), open_database(settings) as database:
        run_until = partial(work, settings, database, today)  # Naming `work` imports the pipeline.
        gc.freeze()  # Otherwise each full collection walks every imported object.
        run_until(threading.Event())


@contextmanager
def _worker_process(settings: Settings) -> Iterator[None]:
    """Run a worker in its own process, so that training never holds up a request. If it dies, start another."""
    stop = threading.Event()

    def supervise() -> None:
        while not stop.is_set():
            child = multiprocessing.get_context("spawn").Process(target=_work_for_parent, args=(settings,))
            child.start()
            while not stop.wait(0.2) and child.is_alive():
                pass
            child.terminate()
            child.join(STOP_SECONDS)
            child.kill()
            stop.wait(3)

    supervisor = threading.Thread(target=supervise)
    supervisor.start()
    try:
        yield
    finally:
        stop.set()
        supervisor.join()


def _work_for_parent(settings: Settings) -> None:
    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os.kill(os.getpid(), signal.SIGTERM)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the parent too, which then stops this process.
    stop_on(signal.SIGTERM)
    os.nice(10)
    threading.Thread(target=follow_parent, daemon=True).start()
    _work(settings)
