"""Reads, once for any number of clients, all that their holdings could be switched to."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from sqlalchemy import Connection

from fundpick.answers.alternatives.cheaper import Cheaper, current_month, mismatches, read_cheaper
from fundpick.answers.alternatives.offers import When, buyer_of, fund_facts, line_facts, refusals
from fundpick.answers.alternatives.record import TwinRecord, stored_twin_record
from fundpick.answers.base import Message
from fundpick.answers.reviews.decisions import Adviser, Decision, Shop
from fundpick.answers.reviews.outlook import Outlook, horizons_for, outlook_on
from fundpick.answers.reviews.positions import Position
from fundpick.answers.reviews.queries import ReviewOptions
from fundpick.answers.shelves.reader import find_shelf, shelf_caveat
from fundpick.quant.evaluation.evidence import Verdict
from fundpick.quant.market.series import Market
from fundpick.quant.market.warnings import WarningKind
from fundpick.quant.portfolio.switching import UNPROVEN_MARGIN
from fundpick.quant.portfolio.terms import Terms
from fundpick.quant.vocabulary import DEFAULT_GROUP, Group, Horizon
from fundpick.store.groups import groups_on
from fundpick.store.standings import Facts, Line, with_warnings


@dataclass(frozen=True)
class Choices:
    options: ReviewOptions
    shop: Shop
    refused: Collection[Line]
    records: Mapping[Group, TwinRecord]
    shelved: Collection[Group]  # The shelf has funds of these groups.
    caveats: list[Message]

    @classmethod
    def read(
        cls, connection: Connection, options: ReviewOptions, when: When, held: Collection[Line], market: Market
    ) -> Self:
        funds = fund_facts(connection, {fund for fund, _ in held}, when)
        by_group: dict[Group, list[Line]] = defaultdict(list, {DEFAULT_GROUP: []})
        for line in held:
            if line[0] in funds and funds[line[0]]["group"]:
                by_group[Group(funds[line[0]]["group"])].append(line)
        cheaper: dict[Line, list[Cheaper]] = {}
        outlooks = {}
        for group, lines in by_group.items():
            if lines and (month := current_month(connection, group, when)):
                cheaper |= {line: own.cheaper for line, own in read_cheaper(connection, group, month.id, lines).items()}
            if outlook := outlook_on(connection, options, group, market, {fund for fund, _ in lines}):
                outlooks[group] = outlook

        others = {each.line for own in cheaper.values() for each in own}
        others.update(line for outlook in outlooks.values() if outlook.alike for line in outlook.picks)
        facts = line_facts(connection, {*held, *others}, when)
        refused, terms = refusals(connection, facts, options), {line: Terms.of(own) for line, own in facts.items()}
        for line, own in cheaper.items():
            unfit = mismatches(line, own, facts, terms)
            cheaper[line] = [each for each in own if each.line not in unfit and each.line not in refused]
        facts |= with_warnings(connection, {line: facts[line] for line in others - refused.keys()}, when.day)
        harmless = {WarningKind.MAY_BE_CLOSED} if options.include_closed else set()
        warned = {
            line for line in others - refused.keys() for sign in facts[line]["warnings"] if sign["kind"] not in harmless
        }
        shelf = find_shelf(connection, options.shelf).fund_ids if options.shelf else None
        return cls(
            options,
            Shop(cheaper, outlooks, facts, terms, warned, options.has_shelf),
            refused,
            {group: stored_twin_record(connection, when.day, group) for group in by_group},
            set(Group if shelf is None else groups_on(connection, shelf, when.day).values()),
            shelf_caveat(connection, options.shelf if options.as_of else None),
        )

    @property
    def facts(self) -> Mapping[Line, Facts]:
        return self.shop.facts

    @property
    def outlook(self) -> Outlook | None:
        """A review's heading describes the default group's list."""
        return self.shop.outlooks.get(DEFAULT_GROUP)

    @property
    def horizon(self) -> Horizon:
        return self.outlook.horizon if self.outlook else horizons_for(self.options, DEFAULT_GROUP)[0]

    def decide(self, positions: Sequence[Position]) -> list[Decision]:
        """Decide one client's positions, in their order. No other client has any bearing on them."""
        held = {position.line for position in positions}
        buyer = buyer_of(self.options, [self.facts[line] for line in held if line in self.facts])

        def can_buy(line: Line) -> bool:
            return line not in self.refused and not buyer.refusal(self.facts[line])

        return Adviser(self.shop, can_buy, held).decide(positions)

    def groups_of(self, positions: Sequence[Position]) -> list[Group]:
        held = {self.shop.group_of(position.line) for position in positions}
        return [group for group in Group if group in held]

    def limits(self, positions: Sequence[Position], decisions: Sequence[Decision]) -> Iterator[Message]:
        """Say what one client's decisions rest on, and what was not checked."""
        groups = self.groups_of(positions)
        outlooks = [self.shop.outlooks[group] for group in groups if group in self.shop.outlooks]
        if outlooks:
            yield Message.of("review.limit_model")
        if any(each.ranking_verdict == Verdict.SKILL and each.verdict == Verdict.INCONCLUSIVE for each in outlooks):
            yield Message.of("review.limit_margin", margin=UNPROVEN_MARGIN)
        if days := [each.day for each in outlooks if each.backfilled]:
            yield Message.of("review.limit_backfilled", day=max(days))
        if not self.shop.has_shelf and any(each.alternative for each in decisions):
            yield Message.of("twins.availability_unchecked")
        yield from (Message.of(f"review.shelf_lacks.{group}") for group in groups if group not in self.shelved)
        yield from self.caveats
