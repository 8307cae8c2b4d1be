"""Opens the store for a command, and shows tables and progress."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Concatenate

from rich import box
from rich.console import Console
from rich.table import Column, Table
lazy from pydantic import BaseModel
lazy from rich import progress
lazy from sqlalchemy import Connection

lazy from fundpick.answers.reading import check_queries, read_answer
lazy from fundpick.logs import configure_logs
lazy from fundpick.pipeline.run import Run
lazy from fundpick.settings import read_settings, today
lazy from fundpick.store.database import open_database


def read[**Arguments, AnyAnswer: BaseModel](
    reader: Callable[Concatenate[Connection, Arguments], AnyAnswer],
    /,
    *args: Arguments.args,
    **kwargs: Arguments.kwargs,
) -> AnyAnswer:
    """Call `reader` with a connection to the configured database, followed by the arguments."""
    check_queries(settings := read_settings(), *args)
    with open_database(settings) as database, database.reading() as connection:
        return read_answer(connection, reader, *args, **kwargs)


@contextmanager
def running() -> Iterator[Run]:
    """Open a run on the configured database, which shows its progress."""
    configure_logs(logging.ERROR)
    settings = read_settings()
    with open_database(settings) as database, progress_bar() as report:
        yield Run(settings, database, today(), report)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Show progress on standard error: as a bar in a terminal, or else as a line per step."""
    console = Console(stderr=True, markup=False, highlight=False)
    columns = [progress.SpinnerColumn(), progress.TextColumn("{task.description}", markup=False), progress.BarColumn()]
    columns += [progress.MofNCompleteColumn(), progress.TimeElapsedColumn()]
    bar = progress.Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    task = bar.add_task("Starting", total=None)

    def report(step: str, done: int, total: int) -> None:
        if bar.disable and step != bar.tasks[task].description:
            console.print(step)
        bar.update(task, description=step, completed=done, total=total)

    with bar:
        yield report


def show[AnyAnswer: BaseModel](answer: AnyAnswer, as_json: bool, describe: Callable[[AnyAnswer], None]) -> None:
    if as_json:
        print(answer.model_dump_json(indent=2, ensure_ascii=True))
        return
    if getattr(answer, "simulated", False):
        say("SIMULATED MARKET: no figure here is real.", "bold yellow")
    describe(answer)


def _console() -> Console:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 200
    return console


def _text(value: object) -> str:
    """Remove control characters, by which a fund's name could send commands to the terminal."""
    return "" if value is None else re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", str(value))


def say(text: str, style: str | None = None) -> None:
    _console().print(_text(text), style=style, soft_wrap=True)


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table. Start a header with `>` to align its column right, or with `*` to let long text wrap."""
    columns = [
        Column(
            name.lstrip(">*"), justify="right" if name[:1] == ">" else "left", no_wrap=name[:1] != "*", overflow="fold"
        )
        for name in headers
    ]
    shown = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for row in rows:
        shown.add_row(*map(_text, row))
    _console().print(shown, crop=False)


def percent(fraction: float | None) -> str:
    return "" if fraction is None or fraction != fraction else f"{fraction:z.1%}"
