"""The commands that change the store."""

from pathlib import Path
from typing import Annotated, Any

import typer
lazy from pydantic_core import to_json

from fundpick.answers.models.queries import RetrainQuery
from fundpick.cli.options import AsJson, with_query
from fundpick.cli.terminal import running, say, show, table
from fundpick.errors import InvalidInput
lazy from fundpick.answers.operations.jobs import Job
lazy from fundpick.answers.operations.jobs import job as read_job
lazy from fundpick.pipeline.ingest.downloads import ingest_sources
lazy from fundpick.pipeline.ingest.local_files import ingest_files
lazy from fundpick.pipeline.jobs import run_now
lazy from fundpick.quant.market.calendar import is_stale
lazy from fundpick.settings import today
lazy from fundpick.store.jobs import UPDATE_LOCK, Kind


def update(as_json: AsJson = False) -> None:
    """Catch up once: run waiting jobs, then ingest, train, predict and evaluate."""
    run_job("update", {}, as_json)


@with_query
def train(
    query: RetrainQuery,
    retrain: Annotated[bool, typer.Option("--retrain", help="Make a new version, and make it live.")] = False,
    as_json: AsJson = False,
) -> None:
    """Train and predict what the stored data makes due, with no download."""
    arguments = query.model_dump(mode="json", exclude_none=True)
    if arguments and not retrain:
        raise InvalidInput("--group, --recipe, --horizon and --version need --retrain. Add it, or leave them out.")
    run_job("retrain" if retrain else "train", arguments, as_json)


def run_job(kind: str, arguments: dict[str, Any], as_json: bool) -> None:
    with running() as run:
        job_id = run_now(run, Kind(kind), arguments, "cli")
        with run.database.reading() as connection:
            ended = read_job(connection, job_id)
    show(ended, as_json, _describe)
    _fail_on(ended.errors)


def _describe(job: Job) -> None:
    result = job.result
    if job.kind == "promote":
        say("" if job.errors else f"{job.arguments['version']} is live.")
        return
    if job.kind == "update":
        say(f"Read {result.files_read} new or changed files, and stored {result.rows_stored:,} rows.")
    if result.latest_complete_day:
        stale = ", which is stale" if is_stale(result.latest_complete_day, today()) else ""
        say(f"The latest complete day is {result.latest_complete_day}{stale}.")
        more = f" and {len(result.trained) - 4} more" if len(result.trained) > 4 else ""
        say(f"Trained {', '.join(result.trained[:4])}{more}." if result.trained else "No new version.")
    for version, gates in result.rejected.items():
        say(f"{version} failed its gates: {'; '.join(gates)}.", "yellow")
    for blocker in result.blockers:
        say(blocker, "yellow")
    for group, found in result.groups.items():
        for lack in found.lacks:
            if not any(blocker in lack.detail for blocker in result.blockers):
                say(f"{group}: {lack.detail}", "yellow")


def ingest(
    paths: Annotated[list[Path] | None, typer.Argument(metavar="[FILE]...", help="Files or folders.")] = None,
    as_json: AsJson = False,
) -> None:
    """Load quotes, registry and benchmarks, from the sources or from local files."""
    with running() as run:
        run.progress("Waiting for other jobs", 0, 1)
        with run.database.lock(UPDATE_LOCK):
            report = ingest_files(run, paths) if paths else ingest_sources(run)
    if as_json:
        print(to_json(report, indent=2).decode())
    elif report.files:
        table(
            ["*File", ">Read", ">Stored", ">Removed", "*Set aside"],
            (
                [
                    file.name,
                    *(f"{count:,}" for count in (file.rows_read, file.rows_stored, file.rows_removed)),
                    ", ".join(f"{count:,} {reason}" for reason, count in file.set_aside.items()),
                ]
                for file in report.files
            ),
        )
    elif not report.errors:
        say("Nothing has changed.")
    _fail_on(report.errors)


def _fail_on(errors: list[str]) -> None:
    for error in errors:
        typer.echo(f"Error: {error}", err=True)
    if errors:
        raise typer.Exit(1)
