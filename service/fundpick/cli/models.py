from typing import TYPE_CHECKING, Annotated

import typer

from fundpick.answers.models.queries import ModelsQuery, PromotionsQuery
from fundpick.cli import terminal
from fundpick.cli.options import AsJson, is_alone, with_query
from fundpick.cli.picks import evidence_in_words
from fundpick.cli.pipeline import run_job
from fundpick.cli.terminal import percent, read, say, table

if TYPE_CHECKING:
    from fundpick.answers.models.reader import ModelCard, Promotions, Version, Versions

commands = typer.Typer()


@commands.callback(invoke_without_command=True)
@with_query
def models(context: typer.Context, query: ModelsQuery, as_json: AsJson = False) -> None:
    """List versions; show, promote or roll back to one."""
    if is_alone(context, query, as_json):
        from fundpick.answers.models.reader import list_versions

        terminal.show(read(list_versions, query), as_json, _describe_versions)


@commands.command()
def show(version: str, as_json: AsJson = False) -> None:
    """Show a model card."""
    from fundpick.answers.models.reader import model_card

    terminal.show(read(model_card, version), as_json, _describe_card)


@commands.command()
def promote(
    version: str, reason: Annotated[str, typer.Option(help="For the promotion log.")], as_json: AsJson = False
) -> None:
    """Make a version live, or roll back to it, until the next quarter's."""
    run_job("promote", {"version": version, "reason": reason}, as_json)


@commands.command()
@with_query
def log(query: PromotionsQuery, as_json: AsJson = False) -> None:
    """Show what was live when, and why."""
    from fundpick.answers.models.reader import list_promotions

    terminal.show(read(list_promotions, query), as_json, _describe_log)


def _state(version: "Version") -> str:
    marks = ["live"] * version.active + ["backfilled"] * version.backfilled
    return "; ".join(
        [*marks, *(f"rejected: {gate}" for gate in version.failed_gates), *filter(None, [version.file_fault])]
    )


def _describe_versions(answer: "Versions") -> None:
    rows = (
        [item.version, item.cutoff, f"{item.row_count:,}", item.trained_at.date(), _state(item)]
        for item in answer.items
    )
    table(["Version", "Cutoff", ">Rows", "Trained", "*State"], rows)


def _describe_card(card: "ModelCard") -> None:
    limits = card.class_limits
    scope = "pooled" if limits.pooled else "in the mean month"
    facts = {
        "State": _state(card),
        "Cutoff": card.cutoff,
        "Rows": f"{card.row_count:,} of {card.fund_count:,} funds, {card.first_month} to {card.last_month}",
        "Class limits": f"{percent(limits.lower)} and {percent(limits.upper)}, {scope}",
        "Rows by class": card.class_counts,
        "Parameters": ", ".join(f"{name}={value}" for name, value in card.parameters.items()),
        "Top inputs": ", ".join(f"{name} {percent(share)}" for name, share in list(card.importances.items())[:5]),
        "Libraries": ", ".join(f"{name} {version}" for name, version in card.libraries.items()),
        "Data SHA-256": card.data_fingerprint,
        "File": card.file,
        "File SHA-256": card.checksum,
    }
    table(["Version", f"*{card.version}"], facts.items())
    say(evidence_in_words(card.results))


def _describe_log(answer: "Promotions") -> None:
    rows = (
        [item.effective_from, item.version, item.actor, item.reason + " (backfilled)" * item.backfilled]
        for item in answer.items
    )
    table(["From", "Version", "By", "*Reason"], rows)
