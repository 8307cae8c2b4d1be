"""The `doctor` command."""

import logging

import typer

from fundpick.cli.options import AsJson
from fundpick.cli.terminal import show, table
lazy from fundpick.logs import configure_logs
lazy from fundpick.pipeline.doctor import Diagnosis, diagnose
lazy from fundpick.settings import read_settings, today


def doctor(as_json: AsJson = False) -> None:
    """Check the three sources, the database, the models folder and free disk."""
    configure_logs(logging.ERROR)
    diagnosis = diagnose(read_settings(), today())
    show(diagnosis, as_json, _describe)
    if not all(check.ok for check in diagnosis.checks):
        raise typer.Exit(1)


def _describe(diagnosis: Diagnosis) -> None:
    rows = ([check.name, "ok" if check.ok else "FAILED", check.detail] for check in diagnosis.checks)
    table(["Check", "Result", "*Detail"], rows)
