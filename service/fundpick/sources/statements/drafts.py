"""Holds a table's columns while their roles are being decided."""

from collections.abc import Callable, Mapping
from datetime import date

from fundpick.sources.statements.cells import DATE, is_data, is_empty, is_figure, likeliest_day, likeliest_numbers
from fundpick.sources.statements.days import day_in
from fundpick.sources.statements.headings import meaning_of
from fundpick.sources.statements.layout import Block
from fundpick.sources.statements.words import (
    is_total,
    plain_words,
)

COSTS = ("amount", "unit_cost")

type Columns = dict[str, int]  # This gives the place of the column that has each role.


class Draft:
    """It starts with the meanings of the headings, of which some are no roles yet."""

    def __init__(self, block: Block, overrides: Mapping[str, str]) -> None:
        self.block = block
        self.lines = [
            line
            for line in block.lines
            if len(line.filled) > 1
            and any(is_figure(cell) or is_data(cell) for cell in line.cells)
            and not is_total(line.filled[0])
        ]
        places = range(len(block.headings))
        by_name = {plain_words(block.heading(at)): at for at in reversed(places)}
        self.banned = {role for role, heading in overrides.items() if not heading}
        self.roles: Columns = {
            role: by_name[plain_words(heading)]
            for role, heading in overrides.items()
            if heading and plain_words(heading) in by_name
        }
        self.overruled = set(self.roles)
        self.value_is_bare = False  # "Data" and "Valor" belong together, as "Data" and "Valor aplicado" do.
        meanings = {at: meaning_of(block.headings[at]) for at in places if at not in self.roles.values()}
        self.unknown = [at for at, meaning in meanings.items() if not meaning and self.cells(at)]
        known = [(meaning, at) for at, meaning in meanings.items() if meaning and meaning[0] != "other"]
        # Of "Saldo em 31/08/2023" and "Saldo em 29/09/2023", the later is read.
        for (meaning, _), at in sorted(known, key=lambda each: (-self.heading_day(each[1]).toordinal(), each[0][1])):
            self.give(meaning, at)
        if not block.has_header:
            self._guess_from_cells()

    def heading_day(self, column: int) -> date:
        return day_in(self.block.headings[column]) or date.min

    def cells(self, column: int | None) -> list[str]:
        return [cell for line in self.lines if not is_empty(cell := line.at(column))]

    def first_of(self, *roles: str) -> int | None:
        return next((self.roles[role] for role in roles if role in self.roles), None)

    def numbers(self, column: int | None) -> list[float]:
        return likeliest_numbers([line.at(column) for line in self.lines])

    def mostly(self, column: int | None, test: Callable[[str], object]) -> bool:
        cells = self.cells(column)[:200]
        return 2 * sum(bool(test(cell)) for cell in cells) > len(cells)

    def give(self, role: str, column: int | None) -> None:
        """Give a column this role, unless another has it or the caller wants none to."""
        if column is not None and role not in self.roles and role not in self.banned:
            self.roles[role] = column

    def has(self, *roles: str) -> bool:
        return any(role in self.roles for role in roles)

    def _guess_from_cells(self) -> None:
        """With no header, only a fund, an amount and a date can be told apart."""
        if len(self.unknown) == 3 and not self.roles:
            fund, *others = self.unknown
            for day, amount in (others, others[::-1]):
                if self.mostly(day, DATE.match) or (
                    self.mostly(day, likeliest_day) and not self.mostly(amount, likeliest_day)
                ):
                    self.roles = {"fund": fund, "bought": day, "amount": amount}
                    self.unknown = []
