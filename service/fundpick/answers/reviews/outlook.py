"""What the published list says on the day of a review."""

from dataclasses import dataclass, replace
from datetime import date

from sqlalchemy import Connection

from fundpick.answers.evidence.summary import evidence_summary
from fundpick.answers.picks.lists import choose, find_list
from fundpick.answers.picks.queries import Selection
from fundpick.answers.reviews.queries import ReviewOptions
from fundpick.errors import NotFound, NotReady
from fundpick.quant.evaluation.evidence import Verdict
from fundpick.quant.market.calendar import month_end
from fundpick.quant.portfolio.selection import KEEP_WITHIN, Ranking, Rules, last_kept_rank, ranks_well
from fundpick.quant.portfolio.switching import UNPROVEN_MARGIN
from fundpick.store.predictions import prediction_details
from fundpick.store.standings import Line


@dataclass(frozen=True)
class Outlook:
    day: date
    ends: date  # The forecasts run until this day.
    backfilled: bool
    ranking: Ranking
    rules: Rules
    picks: list[Line]  # These pass the caller's filters, and the best comes first.
    verdict: Verdict  # This judges the model's record, as it was known on the list's day.

    @property
    def margin(self) -> float:
        """The share of a holding that a switch on this model must be expected to gain, after all costs."""
        return 0 if self.verdict == Verdict.SKILL else UNPROVEN_MARGIN

    @property
    def last_kept_rank(self) -> int:
        return last_kept_rank(len(self.ranking.funds), self.rules)

    def keeps(self, fund: str) -> bool:
        """Return whether a ranked fund is a pick, or ranks well enough for the holding rule."""
        return fund in dict(self.picks) or ranks_well(self.ranking, self.rules, fund)


def outlook_on(connection: Connection, options: ReviewOptions) -> Outlook | None:
    """Return the list in force on the day, under the caller's filters, or None if there is none yet."""
    try:
        edition = find_list(connection, options, options.as_of).edition
    except NotFound, NotReady:
        return None
    query = Selection(**{name: value for name, value in options if name in Selection.model_fields})
    (choice,) = choose(connection, [edition], query)
    funds = choice.selection.funds
    subclasses = {
        fund: row["subclass_id"] for fund, row in prediction_details(connection, edition.scoring, funds).items()
    }
    return Outlook(
        edition.day,
        month_end(edition.day, options.horizon.months),
        edition.backfilled,
        choice.ranking,
        replace(choice.rules, keep_within=choice.rules.keep_within or KEEP_WITHIN),
        [(fund, subclasses[fund] or "") for fund in funds],
        evidence_summary(connection, edition.scoring).verdict,
    )
