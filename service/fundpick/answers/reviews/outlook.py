"""What the published list says on the day of a review."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date

from sqlalchemy import Connection

from fundpick.answers.evidence.summary import evidence_summary
from fundpick.answers.picks.lists import choose, find_list
from fundpick.answers.picks.queries import SelectionQuery
from fundpick.answers.queries import ModelChoice
from fundpick.answers.reviews.queries import ReviewOptions
from fundpick.errors import NotFound, NotReady
from fundpick.quant.evaluation.evidence import Verdict
from fundpick.quant.groups import PEER_GROUPS
from fundpick.quant.market.calendar import month_end, shift
from fundpick.quant.market.series import Market
from fundpick.quant.portfolio.likeness import LIKENESS_DAYS, like_for_like
from fundpick.quant.portfolio.selection import KEEP_WITHIN, Ranking, Rules, last_kept_rank, ranks_well
from fundpick.quant.portfolio.switching import UNPROVEN_MARGIN
from fundpick.quant.recipes.recipe import recipes_for
from fundpick.quant.vocabulary import Group, Horizon
from fundpick.store.lists import Edition
from fundpick.store.market import load_market
from fundpick.store.predictions import prediction_details
from fundpick.store.standings import Line


@dataclass(frozen=True)
class Outlook:
    horizon: Horizon
    day: date
    ends: date  # The forecasts run until this day.
    backfilled: bool
    ranking: Ranking
    rules: Rules
    picks: list[Line]  # These pass the caller's filters, and the best comes first.
    verdict: Verdict  # This judges the model's record, as it was known on the list's day.
    ranking_verdict: Verdict  # This judges its ranking alone.
    alike: Collection[tuple[str, str]]  # Each held fund, with each pick that is like it.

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


def horizons_for(options: ReviewOptions, group: Group) -> list[Horizon]:
    """Return the horizons to try, longest first. A short forecast has mostly run out before the cash arrives."""
    recipe = recipes_for(group).get(options.recipe)
    offered = [each for each in recipe.horizons if options.horizon in (None, each)] if recipe else []
    return sorted(offered, key=lambda horizon: -horizon.months)


def outlook_on(
    connection: Connection, options: ReviewOptions, group: Group, market: Market, held: Collection[str]
) -> Outlook | None:
    """Return the group's list in force, under the caller's filters, or None. `market` has the funds that are held."""
    if not (edition := _edition(connection, options, group)):
        return None
    asked = {name: value for name, value in options if name in SelectionQuery.model_fields}
    (choice,) = choose(connection, [edition], SelectionQuery(**asked | vars(edition.scoring.key)))
    picks, summary = choice.selection.funds, evidence_summary(connection, edition.scoring)
    details, ranked = prediction_details(connection, edition.scoring, picks), sorted(choice.ranking.ranks.keys() & held)
    alike: Collection[tuple[str, str]] = ()
    if ranked and picks and summary.ranking_verdict == Verdict.SKILL and not PEER_GROUPS[group].interchangeable:
        of_picks = load_market(connection, picks, shift(market.last_day, -LIKENESS_DAYS), market.last_day)
        alike = like_for_like(market, ranked, of_picks, picks)
    return Outlook(
        edition.scoring.key.horizon,
        edition.day,
        month_end(edition.day, edition.scoring.key.horizon.months),
        edition.backfilled,
        choice.ranking,
        replace(choice.rules, keep_within=choice.rules.keep_within or KEEP_WITHIN),
        [(fund, details[fund]["subclass_id"] or "") for fund in picks],
        summary.verdict,
        summary.ranking_verdict,
        alike,
    )


def _edition(connection: Connection, options: ReviewOptions, group: Group) -> Edition | None:
    for horizon in horizons_for(options, group):
        with suppress(NotFound, NotReady):
            model = ModelChoice(recipe=options.recipe, horizon=horizon, group=group)
            return find_list(connection, model, options.as_of).edition
    return None
