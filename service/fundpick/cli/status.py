"""The `status` command."""

import typer

from fundpick.cli.options import AsJson
from fundpick.cli.terminal import read, say, show, table
lazy from fundpick.answers.operations.groups import Groups, list_groups
lazy from fundpick.answers.operations.status import Source, Status
lazy from fundpick.answers.operations.status import status as read_status
lazy from fundpick.settings import read_settings, today


def status(as_json: AsJson = False) -> None:
    """Show live versions, each source's freshness, and any problem. It fails if the last update did."""
    show(now := read(read_status, today(), read_settings()), as_json, _describe)
    if now.last_update and now.last_update.errors:
        raise typer.Exit(1)


def _describe(now: Status) -> None:
    day = now.latest_complete_day or "none"
    say(f"Latest complete day: {day}. Eligible funds: {now.eligible_funds}. Workers: {now.workers}.", "bold")
    if now.as_of and now.stale:
        say(f"The answers are stale: they are as of {now.as_of}.", "bold yellow")
    if now.backfilling:
        say("Past versions are still being filled in, so backtests and evidence are incomplete.")
    if job := now.running:
        say(f"Job {job.id} ({job.kind}) is running: {job.step}, {job.done} of {job.total}.")
    if (last := now.last_update) and last.errors:
        say(f"The last update, job {last.id}, failed at: {last.step or 'Starting'}.", "bold red")
    if models := [model for group in now.groups for model in group.models]:
        rows = (
            [model.version, model.cutoff, model.as_of, model.drift and f"{model.drift:.2f}", model.evidence.verdict]
            for model in models
        )
        table(["Live version", "Cutoff", "Answers as of", ">Drift", "Evidence"], rows)
    states = ([source.source, source.newest_day, _freshness(source)] for source in now.sources)
    table(["Source", "Newest day", "*State"], states)
    for message in now.messages:
        if message.code != "update_running":
            say(message.detail, "yellow")
    for group in now.groups[1:]:
        for message in group.messages:
            say(f"{group.group}: {message.detail}", "yellow")


def groups(as_json: AsJson = False) -> None:
    """List the groups of funds, and say which are ranked and how well."""
    show(read(list_groups, today(), read_settings()), as_json, _describe_groups)


def _describe_groups(answer: Groups) -> None:
    rows = (
        [
            item.group,
            item.benchmark,
            f"{item.funds:,}",
            f"{item.eligible_funds:,}" if item.ranked else None,
            item.models[0].evidence.verdict if item.models else None,
            " ".join(message.detail for message in item.messages),
        ]
        for item in answer.items
    )
    table(["Group", "Benchmark", ">Funds", ">Ranked", "Evidence", "*Notes"], rows)


def _freshness(source: Source) -> str:
    if source.error:
        return source.error
    if source.loading:
        return "loading"
    if not source.checked_at and not source.newest_day:
        return "not read yet"
    return "stale" if source.stale else "fresh"
