"""Reads the funds that would give a fund's holder the same thing for less."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from datetime import date
from typing import NamedTuple

from sqlalchemy import Connection, Row

from fundpick.answers.alternatives.offers import When, offer
from fundpick.answers.alternatives.record import Kind
from fundpick.answers.alternatives.schemas import CheaperFund
from fundpick.answers.base import Message
from fundpick.quant.features.cheaper_cash import cheaper_cash, cheapest_first, why_less_liquid
from fundpick.quant.groups import PEER_GROUPS
from fundpick.quant.market.calendar import month_end
from fundpick.quant.portfolio.switching import cents
from fundpick.quant.portfolio.terms import Terms
from fundpick.quant.vocabulary import Group
from fundpick.store import twins
from fundpick.store.standings import Facts, Line
from fundpick.store.subclasses import fund_of, series_name


class Cheaper(NamedTuple):
    line: Line
    yearly_saving: float
    tracking_error: float | None = None  # Only a twin has one.

    @property
    def kind(self) -> Kind:
        return "cash" if self.tracking_error is None else "twin"


class ComparedLine(NamedTuple):
    subclass: str
    cheaper: list[Cheaper]  # The cheapest comes first.


def current_month(connection: Connection, group: Group, when: When) -> Row[int, date] | None:
    """Return the newest measured month-end up to the day. While the past is being filled in, it may be too old."""
    month = twins.measured_as_of(connection, group, when.day)
    return month if month and month.day >= month_end(when.day, -2) else None


def read_cheaper(
    connection: Connection, group: Group, month_id: int, lines: Collection[Line]
) -> dict[Line, ComparedLine]:
    """Return the cheaper funds of those lines that were compared. No subclass means the usual series."""
    names = {name for line in lines for name in (line[0], series_name(*line))}
    found: dict[str, list[tuple[str, float, float | None]]] = defaultdict(list)
    if PEER_GROUPS[group].interchangeable:
        years = twins.read_cash_years(connection, month_id)
        candidates = cheapest_first(years)
        for own in (year for year in years if year.series in names):
            found[own.series] = [(other, saving, None) for other, saving in cheaper_cash(own, candidates)]
    else:
        for name, other, saving, error in twins.read_pairs(connection, month_id, twins.CHEAPER, names).iter_rows():
            found[name].append((other, saving, error))
    subclasses = twins.read_compared(connection, month_id, names.union(row[0] for own in found.values() for row in own))

    def compared(name: str) -> ComparedLine:
        cheaper = [Cheaper((fund_of(other), subclasses[other]), saving, error) for other, saving, error in found[name]]
        return ComparedLine(subclasses[name], cheaper)

    series = {line: line[0] if subclasses.get(line[0]) == line[1] else series_name(*line) for line in lines}
    return {line: compared(name) for line, name in series.items() if name in subclasses}


def mismatches(
    held: Line, cheaper: list[Cheaper], facts: Mapping[Line, Facts], terms: Mapping[Line, Terms]
) -> dict[Line, str]:
    """Return the cheaper funds that would not do for this one, whoever holds it, each with the reason."""
    found = {each.line: why_less_liquid(terms[held], terms[each.line]) for each in cheaper if each.kind == "cash"}
    found |= {each.line: "other_group" for each in cheaper if facts[each.line]["group"] != facts[held]["group"]}
    return {line: reason for line, reason in found.items() if reason}


def described(held: Facts, cheaper: Cheaper, facts: Facts, amount: float | None) -> CheaperFund:
    varies = bool(held["performance_fee"] or facts["performance_fee"])
    messages = [Message.of("twins.performance_fee")] if varies else []
    if amount and amount < (facts["minimum_investment"] or 0):
        messages.append(Message.of("twins.under_minimum", minimum=facts["minimum_investment"]))
    return CheaperFund(
        **dict(offer(facts)),
        kind=cheaper.kind,
        yearly_saving=cheaper.yearly_saving,
        saving_in_reais=amount and cents(amount * cheaper.yearly_saving),
        tracking_error=cheaper.tracking_error,
        depends_on_market=varies,
        same_manager=facts["manager_key"] == held["manager_key"],
        messages=messages,
    )
