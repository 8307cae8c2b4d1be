"""The funds that hold a fund's portfolio for less."""

from collections import Counter
from collections.abc import Collection
from datetime import date
from typing import NamedTuple

from sqlalchemy import Connection, Row

from fundpick.answers.alternatives.offers import Buyer, Facts, When, line_facts, offer, refusals, with_warnings
from fundpick.answers.alternatives.queries import AlternativesQuery
from fundpick.answers.alternatives.schemas import Alternatives, CheaperTwin
from fundpick.answers.base import FundName, Message
from fundpick.answers.funds.filters import require_funds
from fundpick.answers.funds.schemas import Terms
from fundpick.errors import NotFound, NotReady
from fundpick.quant.market.calendar import month_end
from fundpick.quant.vocabulary import DEFAULT_GROUP
from fundpick.store import twins
from fundpick.store.standings import Line
from fundpick.store.subclasses import filed_subclasses, fund_of, series_name


class Twin(NamedTuple):
    line: Line
    yearly_saving: float
    tracking_error: float


class Compared(NamedTuple):
    subclass: str  # This is the subclass whose quotas were compared.
    twins: list[Twin]  # The cheapest comes first.


def _current_month(connection: Connection, when: When) -> Row[int, date] | None:
    """Return the newest month-end with twins up to the day. While the past is being filled in, it may be too old."""
    month = twins.measured_as_of(connection, DEFAULT_GROUP, when.day)
    return month if month and month.day >= month_end(when.day, -2) else None


def stored_twins(connection: Connection, lines: Collection[Line], when: When) -> dict[Line, Compared]:
    """Return the cheaper twins of those lines that were compared on the newest stored month-end up to the day.

    A line with no subclass stands for the fund's usual series.
    """
    if not (month := _current_month(connection, when)):
        return {}
    names = {name for line in lines for name in (line[0], series_name(*line))}
    pairs = twins.read_cheaper(connection, month.id, names)
    subclasses = twins.read_compared(connection, month.id, {*names, *pairs["twin"]})
    found: dict[str, list[Twin]] = {name: [] for name in names}
    for name, twin, saving, tracking_error in pairs.iter_rows():
        found[name].append(Twin((fund_of(twin), subclasses[twin]), saving, tracking_error))
    series = {line: line[0] if subclasses.get(line[0]) == line[1] else series_name(*line) for line in lines}
    return {line: Compared(subclasses[name], found[name]) for line, name in series.items() if name in subclasses}


def depends_on_market(*funds: Facts) -> bool:
    return any(facts["performance_fee"] for facts in funds)


def alternatives(connection: Connection, fund_id: str, query: AlternativesQuery) -> Alternatives:
    require_funds(connection, [fund_id])
    when = When.of(connection, query.as_of)
    if not (month := _current_month(connection, when)):
        if (
            query.as_of
            and twins.measured_as_of(connection, DEFAULT_GROUP, None)
            and not twins.measured_as_of(connection, DEFAULT_GROUP, when.day)
        ):
            raise NotFound.of("fund.no_stored_day", day=query.as_of)
        raise NotReady.of("twins.not_ready")
    subclasses = filed_subclasses(connection, [fund_id], when.day).get(fund_id, [])
    if query.subclass and query.subclass not in subclasses:
        raise NotFound.of("review.unknown_subclass", subclass=query.subclass)

    asked = (fund_id, query.subclass or "")
    compared = stored_twins(connection, [asked], when).get(asked)
    own, found = ((fund_id, compared.subclass), compared.twins) if compared else (asked, [])
    facts = line_facts(connection, {own, *(twin.line for twin in found)}, when)
    refused, buyer = refusals(connection, facts, query), Buyer.of(query, [facts[own]])
    reasons = {twin.line: refused.get(twin.line) or buyer.refusal(facts[twin.line]) for twin in found}
    offered = [twin for twin in found if not reasons[twin.line]]
    facts |= with_warnings(connection, {twin.line: facts[twin.line] for twin in offered[: query.limit]}, when)

    def described(twin: Twin) -> CheaperTwin:
        varies = depends_on_market(facts[own], facts[twin.line])
        return CheaperTwin(
            **dict(offer(facts[twin.line])),
            yearly_saving=twin.yearly_saving,
            tracking_error=twin.tracking_error,
            depends_on_market=varies,
            messages=[Message.of("twins.performance_fee")] if varies else [],
        )

    why_none = "twins.not_compared" if not compared else "twins.all_excluded" if found else "twins.none"
    return Alternatives(
        fund=FundName.of(facts[own]),
        terms=Terms(**facts[own]),
        as_of=when.day,
        measured_on=month.day,
        compared=bool(compared),
        subclasses=subclasses,
        total=len(offered),
        items=[described(twin) for twin in offered[: query.limit]],
        excluded=Counter(filter(None, reasons.values())),
        messages=[] if offered else [Message.of(why_none, day=month.day)],
    )
