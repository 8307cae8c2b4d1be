"""Reads, once for any number of clients, all that their holdings could be switched to."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from sqlalchemy import Connection

from fundpick.answers.alternatives.offers import Buyer, Facts, When, line_facts, refusals, with_warnings
from fundpick.answers.alternatives.reader import Compared, stored_twins
from fundpick.answers.reviews.decisions import Adviser, Decision
from fundpick.answers.reviews.outlook import Outlook, outlook_on
from fundpick.answers.reviews.positions import Position
from fundpick.answers.reviews.queries import ReviewOptions
from fundpick.store.standings import Line


@dataclass(frozen=True)
class Choices:
    options: ReviewOptions
    twins: Mapping[Line, Compared]
    outlook: Outlook | None
    facts: Mapping[Line, Facts]  # These cover the known lines that are held, and those that may be suggested.
    refused: Collection[Line]

    @classmethod
    def read(cls, connection: Connection, options: ReviewOptions, when: When, held: Collection[Line]) -> Self:
        twins, outlook = stored_twins(connection, held, when), outlook_on(connection, options)
        others = {twin.line for compared in twins.values() for twin in compared.twins}
        others.update(outlook.picks if outlook else [])
        facts = line_facts(connection, {*held, *others}, when)
        refused = refusals(connection, facts, options)
        facts |= with_warnings(connection, {line: facts[line] for line in others - refused.keys()}, when)
        return cls(options, twins, outlook, facts, refused)

    def outlook_for(self, line: Line) -> Outlook | None:
        """Return the list that could rank a held line."""
        return self.outlook

    def decide(self, positions: Sequence[Position]) -> list[Decision]:
        """Decide one client's positions, in their order. No other client has any bearing on them."""
        held = {position.line for position in positions}
        buyer = Buyer.of(self.options, [self.facts[line] for line in held if line in self.facts])

        def can_buy(line: Line) -> bool:
            return line not in self.refused and not buyer.refusal(self.facts[line])

        return Adviser(self.twins, self.outlook, self.facts, can_buy, held).decide(positions)
