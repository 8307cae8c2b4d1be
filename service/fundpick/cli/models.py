from typing import Annotated

import typer

from fundpick.answers.models.queries import ModelsQuery, PromotionsQuery
from fundpick.answers.queries import ModelChoice
from fundpick.cli import terminal
from fundpick.cli.options import AsJson, is_alone, with_query
from fundpick.cli.picks import evidence_in_words
from fundpick.cli.pipeline import run_job
from fundpick.cli.terminal import percent, read, say, table
from fundpick.quant.vocabulary import PromotionKind
lazy from fundpick.answers.models.reader import list_promotions, list_versions, model_card, rollback_target
lazy from fundpick.answers.models.schemas import ModelCard, Promotions, Version, Versions
lazy from fundpick.cli.version_diff import VersionDiff, diff_versions

commands = typer.Typer()


@commands.callback(invoke_without_command=True)
@with_query
def models(context: typer.Context, query: ModelsQuery, as_json: AsJson = False) -> None:
    """List the versions, or show, compare, promote or roll back one."""
    if is_alone(context, query, as_json):
        terminal.show(read(list_versions, query), as_json, _describe_versions)


@commands.command()
def show(version: str, as_json: AsJson = False) -> None:
    """Show a model card."""
    terminal.show(read(model_card, version), as_json, _describe_card)


@commands.command()
def promote(
    version: str,
    reason: Annotated[str, typer.Option(help="The reason, for the promotion log.")],
    as_json: AsJson = False,
) -> None:
    """Make a version live, or roll back to it, until the next quarter's."""
    run_job("promote", {"version": version, "reason": reason}, as_json)


@commands.command()
@with_query
def rollback(
    query: ModelChoice,
    reason: Annotated[str, typer.Option(help="The reason, for the promotion log.")] = "No reason was given",
    as_json: AsJson = False,
) -> None:
    """Go back to the version that was live before the present one. Run it again to go further back."""
    version = read(rollback_target, query).version
    run_job("promote", {"version": version, "kind": PromotionKind.ROLLBACK, "reason": f"Rollback: {reason}"}, as_json)


@commands.command()
def diff(before: str, after: str, as_json: AsJson = False) -> None:
    """Show what would change if the second version took the place of the first."""
    with terminal.running() as run:
        answer = diff_versions(run, before, after)
    terminal.show(answer, as_json, _describe_diff)


@commands.command()
@with_query
def log(query: PromotionsQuery, as_json: AsJson = False) -> None:
    """Show what was live when, and why."""
    terminal.show(read(list_promotions, query), as_json, _describe_log)


def _state(version: Version) -> str:
    marks = [mark for mark, holds in (("live", version.active), ("backfilled", version.backfilled)) if holds]
    marks += [f"rejected: {gate}" for gate in version.failed_gates]
    return "; ".join([*marks, version.file_fault] if version.file_fault else marks)


def _describe_versions(answer: Versions) -> None:
    rows = (
        [item.version, item.definition, item.cutoff, f"{item.row_count:,}", item.trained_at.date(), _state(item)]
        for item in answer.items
    )
    table(["Version", ">Definition", "Cutoff", ">Rows", "Trained", "*State"], rows)


def _describe_card(card: ModelCard) -> None:
    limits = card.class_limits
    scope = "pooled" if limits.pooled else "in the mean month"
    facts = {
        "State": _state(card),
        "Definition": card.definition,
        "Cutoff": card.cutoff,
        "Rows": f"{card.row_count:,} of {card.fund_count:,} funds, {card.first_month} to {card.last_month}",
        "Class limits": f"{percent(limits.lower)} and {percent(limits.upper)}, {scope}",
        "Rows by class": card.class_counts,
        "Parameters": ", ".join(f"{name}={value}" for name, value in card.parameters.items()),
        "Top features": ", ".join(f"{name} {percent(share)}" for name, share in list(card.importances.items())[:5]),
        "Libraries": ", ".join(f"{name} {version}" for name, version in card.libraries.items()),
        "Data SHA-256": card.data_fingerprint,
        "File": card.file,
        "File SHA-256": card.checksum,
    }
    table(["Version", f"*{card.version}"], facts.items())
    say(evidence_in_words(card.record, "The recipe's record up to the cutoff"))
    say(evidence_in_words(card.results, "This version's own lists"))


def _describe_diff(answer: VersionDiff) -> None:
    before, after = answer.before, answer.after
    rows: list[list[object]] = [[name, *pair] for name, pair in answer.differences.items()]
    shares = {
        name: (before.importances.get(name), after.importances.get(name))
        for name in after.importances | before.importances
    }
    most_changed = sorted(shares, key=lambda name: -abs((shares[name][0] or 0) - (shares[name][1] or 0)))[:5]
    rows += [[f"importance of {name}", *map(percent, shares[name])] for name in most_changed]
    table(["", f"*{before.version}", f"*{after.version}"], rows)
    for card in (before, after):
        say(evidence_in_words(card.results, f"The lists of {card.version}"))
    if (picks := answer.picks) is None:
        say(f"Their picks cannot be compared. {answer.why_no_picks}", "yellow")
        return
    agreement = (
        "" if picks.rank_correlation is None else f" Their scores' rank correlation is {picks.rank_correlation:.3f}."
    )
    say(f"On the funds of {picks.as_of}, {len(picks.kept)} picks would stay.{agreement}", "bold")
    for verb, funds in (("leave", picks.left), ("enter", picks.entered)):
        for fund in funds:
            say(f"Would {verb}: {fund.short_name} ({fund.cnpj})")


def _describe_log(answer: Promotions) -> None:
    rows = (
        [
            item.effective_from,
            item.version,
            item.actor,
            f"{item.reason} (backfilled)" if item.backfilled else item.reason,
        ]
        for item in answer.items
    )
    table(["From", "Version", "By", "*Reason"], rows)
