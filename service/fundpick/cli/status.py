from typing import TYPE_CHECKING

from fundpick.cli.options import AsJson
from fundpick.cli.terminal import read, say, show, table

if TYPE_CHECKING:
    from fundpick.answers.operations.status import Status


def status(as_json: AsJson = False) -> None:
    """Show live versions, each source's freshness, and any problem."""
    from fundpick.answers.operations import status
    from fundpick.settings import read_settings, today

    show(read(status.status, today(), read_settings()), as_json, _describe)


def _describe(now: "Status") -> None:
    day = f"{now.latest_complete_day}{' (stale)' * now.stale}" if now.latest_complete_day else "none"
    say(f"Latest complete day: {day}. Eligible funds: {now.eligible_funds}. Workers: {now.workers}.", "bold")
    if job := now.running:
        say(f"Job {job.id} ({job.kind}) is running: {job.step}, {job.done} of {job.total}.")
    if now.models:
        rows = (
            [model.version, model.cutoff, model.as_of, model.drift and f"{model.drift:.2f}", model.evidence.verdict]
            for model in now.models
        )
        table(["Live version", "Cutoff", "Answers as of", ">Drift", "Evidence"], rows)
    states = (
        [
            source.source,
            source.newest_day,
            source.error or ("stale" if source.stale else "fresh")
            if source.checked_at or source.newest_day
            else "not read yet",
        ]
        for source in now.sources
    )
    table(["Source", "Newest day", "*State"], states)
    for problem in now.problems:
        say(problem, "yellow")
