from fundpick.answers.picks.queries import PicksQuery
from fundpick.cli.options import AsJson, with_query
from fundpick.cli.terminal import percent, read, say, show, table
lazy from fundpick.answers.evidence.schemas import EvidenceSummary
lazy from fundpick.answers.picks import reader
lazy from fundpick.answers.picks.schemas import Pick, Picks
lazy from fundpick.settings import today


@with_query
def picks(query: PicksQuery, as_json: AsJson = False) -> None:
    """Show the month's picks, and whether such picks have worked."""
    show(read(reader.picks, query, today()), as_json, _describe)


def _describe(answer: Picks) -> None:
    marks = "".join(f", {mark}" for mark in ("stale", "backfilled") if getattr(answer, mark))
    say(f"{answer.horizon} picks as of {answer.as_of}{marks}: {answer.model.version}, by {answer.criterion}", "bold")
    say(f"Edition {answer.edition}, from {answer.eligible_funds:,} eligible funds. Next review: {answer.next_review}.")
    table(["", "*Fund", "CNPJ", ">Rank", ">Score", ">Expected", ">80% range"], map(_row, answer.picks))
    if any(pick.expected_excess is not None for pick in answer.picks):
        say(f"The expected return and its range are above the average fund's, over {answer.horizon}.")
    if any(pick.filler for pick in answer.picks):
        say("* Taken by score, since class 2 had too few funds.")
    for pick in answer.picks:
        for warning in pick.warnings:
            say(f"{pick.label}: {warning.detail}", "yellow")
    for message in answer.messages:
        say(message.detail, "yellow")
    for fund in answer.changes.left if answer.changes else []:
        say(f"Left the list: {fund.short_name}. {fund.message.detail}")
    if answer.uses_todays_terms:
        say("Dealing terms and categories are today's.")
    say(evidence_in_words(answer.evidence))
    say("This is not investment advice.")


def _row(pick: Pick) -> list[object]:
    label = f"{pick.label}*" if pick.filler else pick.label
    name = f"{pick.fund.short_name} (kept)" if pick.kept else pick.fund.short_name
    excess_range = " to ".join(map(percent, pick.excess_range or ()))
    return [label, name, pick.fund.cnpj, pick.rank, f"{pick.score:+.3f}", percent(pick.expected_excess), excess_range]


def evidence_in_words(evidence: EvidenceSummary, subject: str = "Evidence") -> str:
    if evidence.rank_ic is None:
        return f"{subject}: none yet, since no list has been judged."
    words = f"{subject}: {evidence.verdict}."
    if evidence.picks_excess is not None:
        interval = _interval(evidence.picks_excess_interval, "+.2%")
        words += f" Following the picks made {evidence.picks_excess:+.2%} a horizon against the average fund{interval}."
    months = f"{evidence.months} months, {evidence.backfilled_months} of them backfilled"
    return f"{words} Rank IC {evidence.rank_ic:+.3f}{_interval(evidence.rank_ic_interval, '+.3f')} over {months}."


def _interval(bounds: tuple[float, float] | None, form: str) -> str:
    return f" (95%: {bounds[0]:{form}} to {bounds[1]:{form}})" if bounds else ""
