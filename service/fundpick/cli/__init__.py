"""The `fundpick` command. The subcommands import their work lazily, so that `--help` is quick."""

import os
import signal
import sys

import typer

from fundpick.cli import (
    backtest,
    backup,
    doctor,
    evidence,
    models,
    picks,
    pipeline,
    research,
    review,
    serve,
    shelves,
    status,
    validate,
)
from fundpick.errors import FundpickError


def create_cli() -> typer.Typer:
    cli = typer.Typer(
        help="Finds cheaper Brazilian funds, and ranks equity, cash and multimarket ones. It is not investment advice.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for command in (serve.serve, serve.worker, serve.demo, pipeline.update, pipeline.ingest, pipeline.train):
        cli.command()(command)
    cli.command()(picks.picks)
    cli.command()(review.review)
    cli.add_typer(backtest.commands, name="backtest")
    cli.command()(evidence.evidence)
    cli.add_typer(models.commands, name="models")
    cli.add_typer(shelves.commands, name="shelves")
    cli.command()(status.status)
    cli.command()(doctor.doctor)
    cli.command()(status.groups)
    cli.command()(research.study)
    cli.command()(research.compare)
    cli.command()(validate.validate)
    cli.command()(validate.export)
    cli.command()(backup.backup)
    cli.command()(backup.restore)
    return cli


def main() -> None:
    # Our matrices are small: BLAS's own threads only get in the way of the forests' and of polars's.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]  # a terminal may lack accents
    serve.stop_on(signal.SIGTERM)
    try:
        create_cli()(prog_name="fundpick")
    except (FundpickError, OSError) as error:
        sys.exit(f"Error: {error}")
