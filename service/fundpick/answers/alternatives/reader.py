"""The funds that cost less than a fund, and that the caller can buy."""

from collections import Counter

from sqlalchemy import Connection

from fundpick.answers.alternatives.cheaper import Cheaper, current_month, described, mismatches, read_cheaper
from fundpick.answers.alternatives.offers import When, buyer_of, fund_facts, line_facts, refusals
from fundpick.answers.alternatives.queries import AlternativesQuery
from fundpick.answers.alternatives.record import kind_in, stored_twin_record
from fundpick.answers.alternatives.schemas import Alternatives, CheaperFund
from fundpick.answers.base import FundName, Message
from fundpick.answers.funds.filters import line_exclusions
from fundpick.answers.funds.schemas import Terms
from fundpick.answers.shelves.reader import shelf_caveat
from fundpick.errors import NotFound, NotReady
from fundpick.quant.portfolio import terms
from fundpick.quant.vocabulary import DEFAULT_GROUP, Group
from fundpick.store.standings import Line, with_warnings
from fundpick.store.subclasses import filed_subclasses
from fundpick.store.twins import measured_as_of


def alternatives(connection: Connection, fund_id: str, query: AlternativesQuery) -> Alternatives:
    when = When.of(connection, query.as_of)
    if not (fund := fund_facts(connection, [fund_id], when).get(fund_id)):
        raise NotFound.of("fund.unknown", funds=fund_id)
    group = Group(fund["group"] or DEFAULT_GROUP)
    if not (month := current_month(connection, group, when)):
        if query.as_of and measured_as_of(connection, group, None) and not measured_as_of(connection, group, when.day):
            raise NotFound.of("fund.no_stored_day", day=query.as_of)
        raise NotReady.of("twins.not_ready")
    subclasses = filed_subclasses(connection, [fund_id], when.day).get(fund_id, [])
    if query.subclass and query.subclass not in subclasses:
        raise NotFound.of("review.unknown_subclass", subclass=query.subclass)

    asked = (fund_id, query.subclass or "")
    compared = read_cheaper(connection, group, month.id, [asked]).get(asked)
    own, found = ((fund_id, compared.subclass), compared.cheaper) if compared else (asked, [])
    items, own_manager, excluded = _offers(connection, own, found, query, when)
    if items:
        messages = [] if query.has_shelf else [Message.of("twins.availability_unchecked")]
    else:
        none = "twins.none" if kind_in(group) == "twin" else "twins.no_cheaper_cash"
        messages = [
            Message.of("twins.not_compared" if not compared else "twins.all_excluded" if found else none, day=month.day)
        ]
    return Alternatives(
        fund=FundName.of(fund | {"subclass_id": own[1]}),
        group=fund["group"],
        terms=Terms(**fund),
        as_of=when.day,
        measured_on=month.day,
        compared=bool(compared),
        subclasses=subclasses,
        total=len(found) - excluded.total(),
        items=items,
        own_manager=own_manager,
        excluded=excluded,
        record=stored_twin_record(connection, when.day, group),
        messages=[*messages, *shelf_caveat(connection, query.shelf if query.as_of else None)],
    )


def _offers(
    connection: Connection, own: Line, found: list[Cheaper], query: AlternativesQuery, when: When
) -> tuple[list[CheaperFund], CheaperFund | None, Counter[str]]:
    """Return the first funds that the caller can buy, the best of the same manager, and why others are left out."""
    if not found:
        line_exclusions(connection, query, {})  # A filter that names nothing is an error all the same.
        return [], None, Counter()
    facts = line_facts(connection, {own, *(each.line for each in found)}, when)
    buyer, dealing = buyer_of(query, [facts[own]]), {line: terms.Terms.of(each) for line, each in facts.items()}
    refused = mismatches(own, found, facts, dealing) | refusals(connection, facts, query)
    reasons = {each.line: refused.get(each.line) or buyer.refusal(facts[each.line]) for each in found}
    offered = [each for each in found if not reasons[each.line]]
    managed = [each for each in offered if facts[each.line]["manager_key"] == facts[own]["manager_key"]]
    shown, managed = offered[: query.limit], [] if query.has_shelf else managed[:1]
    facts |= with_warnings(connection, {each.line: facts[each.line] for each in shown + managed}, when.day)
    items = [described(facts[own], each, facts[each.line], query.amount) for each in shown + managed]
    return items[: len(shown)], items[-1] if managed else None, Counter(filter(None, reasons.values()))
