"""Finds the published list for a request, and chooses the request's picks from it."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from sqlalchemy import Connection

from fundpick.answers.base import Message
from fundpick.answers.evidence.summary import evidence_summary
from fundpick.answers.funds.filters import exclusions, require_funds, uses_terms
from fundpick.answers.operations.jobs import why_not_ready
from fundpick.answers.picks.queries import PicksQuery, SelectionQuery
from fundpick.answers.queries import ModelChoice
from fundpick.answers.shelves.reader import shelf_caveat
from fundpick.errors import NotFound, NotReady
from fundpick.quant.market.buying import Bar
from fundpick.quant.market.calendar import is_stale, last_month_end, month_end
from fundpick.quant.portfolio import selection
from fundpick.quant.portfolio.selection import KEEP_WITHIN, Ranking, Rules
from fundpick.store.lists import Edition, daily_edition, list_span, recent_editions
from fundpick.store.predictions import Scoring, scoring_as_of
from fundpick.store.rankings import list_rankings

_RULES_ASKED = ("criterion", "diversify", "keep_within", "include_single_stock", "include_closed")


@dataclass(frozen=True)
class FoundList:
    edition: Edition
    previous: Edition | None  # The last edition that was served of the list before it.


@dataclass(frozen=True)
class Choice:
    """The picks that one request gets from one edition."""

    edition: Edition
    ranking: Ranking
    rules: Rules
    selection: selection.Selection


def find_list(connection: Connection, model: ModelChoice, as_of: date | None, number: int | None = None) -> FoundList:
    """Return the edition that is in force on `as_of`, or else the one with this number."""
    recent = recent_editions(connection, model.key, as_of, months=2)
    if not recent:
        if as_of and (span := list_span(connection, model.key)):
            raise NotFound.of("picks.none_so_old", day=as_of, first=span[0], last=span[1])
        raise NotReady.of("not_ready.picks", model=str(model.key), why=why_not_ready(connection, model.group))
    day = recent[-1].day
    own = [each for each in recent if each.day == day]
    if number and number > len(own):
        raise NotFound.of("picks.no_such_edition", day=day, editions=len(own))
    edition = own[number - 1] if number else [each for each in own if each.effective_from <= (as_of or date.max)][-1]
    earlier = [each for each in recent if each.day < day and each.effective_from < day]
    return FoundList(edition, earlier[-1] if earlier else None)


def rules_for(edition: Edition, query: SelectionQuery) -> Rules:
    """Return the rules that the list was published with, as far as the request leaves them alone."""
    asked: dict[str, Any] = {name: getattr(query, name) for name in _RULES_ASKED}
    if query.has_shelf:
        asked["any_clientele"] = True
    if query.include_single_stock is None and any("mono" in words.lower() for words in query.category):
        asked["include_single_stock"] = True  # To name their category, "Mono Ação", is to ask for them.
    if query.min_net_assets is not None:
        asked["min_net_assets"] = 0  # The request's own filter takes the default's place.
    return replace(edition.rules, count=query.n, **{name: value for name, value in asked.items() if value is not None})


def choose(
    connection: Connection, editions: Sequence[Edition], query: SelectionQuery, held: Collection[str] = ()
) -> list[Choice]:
    filtered = exclusions(connection, query, [edition.scoring.universe_id for edition in editions])
    choices = []
    for edition, ranking in zip(editions, list_rankings(connection, editions), strict=True):
        rules = rules_for(edition, query)
        if held and query.keep_within is None:  # Naming what is held asks for the holding rule.
            rules = replace(rules, keep_within=rules.keep_within or KEEP_WITHIN)
        chosen = selection.select(ranking, rules, set(held), filtered[edition.scoring.universe_id])
        choices.append(Choice(edition, ranking, rules, chosen))
    return choices


def depends_on_todays_terms(rules: Rules, query: SelectionQuery) -> bool:
    return rules.diversify or not rules.include_single_stock or uses_terms(query)


def model_name(scoring: Scoring) -> dict[str, Any]:
    return vars(scoring) | vars(scoring.key)


@dataclass(frozen=True)
class Answered:
    """What /picks and /portfolios share."""

    found: FoundList
    choice: Choice
    previous: Choice | None  # What the same request got from the list before, if that was asked for.
    daily: Scoring  # The newest predictions up to the day that was asked for.
    fields: dict[str, Any]  # Those of the schema Selected.


def answer_list(connection: Connection, query: PicksQuery, today: date, *, with_previous: bool = False) -> Answered:
    require_funds(connection, query.held)
    found = find_list(connection, query, query.as_of, query.edition)
    daily = scoring_as_of(connection, query.key, query.as_of) or found.edition.scoring
    # A past day keeps the picks that it was given, even by the release that chose them anew each day.
    if query.as_of and not query.edition and (served := daily_edition(connection, query.key, daily.day)):
        found = FoundList(served, found.edition)
    edition = found.edition
    editions = [found.previous, edition] if with_previous and found.previous else [edition]
    *previous, choice = choose(connection, editions, query, query.held)
    newest = (scoring_as_of(connection, query.key) or daily) if query.as_of else daily
    next_review = month_end(last_month_end(edition.day), 1)
    fields = {
        "horizon": query.horizon,
        "as_of": edition.day,
        "stale": is_stale(min(newest.day, next_review), min(query.as_of or today, today)),
        "backfilled": edition.backfilled,
        "model": model_name(edition.scoring),
        "eligible_funds": len(choice.ranking.funds),
        "published_at": edition.published_at,
        "next_review": next_review,
        "edition": edition.edition,
        "criterion": choice.rules.criterion,
        "diversify": choice.rules.diversify,
        "uses_todays_terms": depends_on_todays_terms(choice.rules, query),
        "excluded": dict(Counter(choice.selection.excluded.values()).most_common()),
        "messages": [
            *_messages(choice),
            *shelf_caveat(connection, query.shelf if query.as_of or query.edition else None),
        ],
        "evidence": evidence_summary(connection, edition.scoring),
    }
    return Answered(found, choice, previous[0] if previous else None, daily, fields)


def _messages(choice: Choice) -> list[Message]:
    picks, excluded, ranks = choice.selection.picks, choice.selection.excluded, choice.ranking.ranks
    if len(picks) < choice.rules.count:
        short = Message.of("picks.short_list", picks=len(picks), wanted=choice.rules.count, eligible=len(ranks))
        reasons = Counter(excluded.values()).most_common()
        return [short, *(Message.of(f"excluded.{reason}", funds=count) for reason, count in reasons)]
    last = max(pick.rank for pick in picks)
    better = sum(reason == "terms_unknown" and ranks[fund] < last for fund, reason in excluded.items())
    closed = Counter(excluded.values())[Bar.MAY_BE_CLOSED]
    counts = {"picks.better_with_unknown_terms": better, "picks.closed_left_out": closed}
    return [Message.of(code, funds=count) for code, count in counts.items() if count]
