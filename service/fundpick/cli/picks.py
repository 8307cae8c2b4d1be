from typing import TYPE_CHECKING

from fundpick.answers.picks.queries import PicksQuery
from fundpick.cli.options import AsJson, with_query
from fundpick.cli.terminal import percent, read, say, show, table

if TYPE_CHECKING:
    from fundpick.answers.evidence.schemas import EvidenceSummary
    from fundpick.answers.picks.reader import Picks


@with_query
def picks(query: PicksQuery, as_json: AsJson = False) -> None:
    """Show the top funds, and whether such picks have worked."""
    from fundpick.answers.picks import reader as picks
    from fundpick.settings import today

    show(read(picks.picks, query, today()), as_json, _describe)


def _describe(answer: "Picks") -> None:
    marks = "".join(f", {mark}" for mark in ("stale", "backfilled") if getattr(answer, mark))
    say(f"{answer.horizon} picks as of {answer.as_of}{marks}: {answer.model.version}, by {answer.criterion}", "bold")
    table(
        ["", "*Fund", "CNPJ", ">Score", ">Class", ">1m return", ">1m vol."],
        (
            [
                pick.label + "*" * pick.filler,
                pick.fund.name,
                pick.fund.cnpj,
                f"{pick.score:+.3f}",
                pick.predicted_class,
                percent(pick.return_1m),
                percent(pick.volatility_1m),
            ]
            for pick in answer.picks
        ),
    )
    if any(pick.filler for pick in answer.picks):
        say("* Taken by score, since class 2 had too few funds.")
    if answer.uses_todays_terms:
        say("Dealing terms and categories are today's.")
    say(evidence_in_words(answer.evidence))
    say("This is not investment advice.")


def evidence_in_words(evidence: "EvidenceSummary") -> str:
    if evidence.rank_ic is None:
        return "Evidence: none yet, since no prediction has reached its horizon."
    interval = " (95%: {:+.3f} to {:+.3f})".format(*evidence.rank_ic_interval) if evidence.rank_ic_interval else ""
    months = f"{evidence.months} months, {evidence.backfilled_months} of them backfilled"
    return f"Evidence: {evidence.verdict}. Rank IC {evidence.rank_ic:+.3f}{interval} over {months}."
