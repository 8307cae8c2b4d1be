"""Reads the cells of a table by their roles, and notes the fault of each that cannot be read."""

import re
from collections.abc import Callable
from datetime import date

from fundpick.sources.statements import cells, words
from fundpick.sources.statements.cells import BadCell, is_empty
from fundpick.sources.statements.days import month_in
from fundpick.sources.statements.drafts import Columns
from fundpick.sources.statements.entries import Entry, Fault
from fundpick.sources.statements.layout import Block, Line

MONEY = ("amount", "value", "net_value", "tax_paid", "tax", "iof")
NUMBERS = (*MONEY, "units", "units_held", "quota", "price", "unit_cost")

type DayReader = Callable[[str], date | None]


class Fields:
    def __init__(self, block: Block, columns: Columns, mark: str | None, day_of: DayReader) -> None:
        self.block, self.columns, self.day_of = block, columns, day_of
        shown = {
            role: cells.decimal_mark(self.column(role), mark, money=role in MONEY)
            for role in NUMBERS
            if role in columns
        }
        marks = set(shown.values()) - {None}
        self.marks = {role: own or (next(iter(marks)) if len(marks) == 1 else mark) for role, own in shown.items()}
        self._has_months = bool(re.match(r"mes\b|month|competencia", self.heading("valued_on")))

    def cell(self, line: Line, role: str) -> str:
        cell = line.at(self.columns.get(role))
        return "" if not cell or is_empty(cell) else cell

    def column(self, role: str) -> list[str]:
        return [self.cell(line, role) for line in self.block.lines]

    def heading(self, role: str) -> str:
        return words.plain_words(self.block.headings[self.columns[role]]) if role in self.columns else ""

    def number(self, entry: Entry, line: Line, role: str) -> float | None:
        if not (cell := self.cell(line, role)):
            return None
        try:
            mark = self.marks.get(role, self.marks.get("amount"))
            return cells.read_number(cell, mark, money=role in MONEY or role == "redeemed")
        except BadCell as error:
            self.blame(entry, line, role, error.args[0])
            return None

    def day(self, entry: Entry, line: Line, role: str) -> date | None:
        cell = self.cell(line, role)
        is_month = role == "valued_on" and (cells.MONTH.fullmatch(cell) or self._has_months)
        try:
            return (month_in(cell) if is_month else None) or self.day_of(cell)
        except BadCell as error:
            self.blame(entry, line, role, error.args[0])
            return None

    def blame(self, entry: Entry, line: Line, role: str, code: str) -> None:
        """Note the row's first fault. Whether it refuses the file is known only when all rows have been read."""
        column = self.columns.get(role)
        heading = "" if column is None else self.block.heading(column)
        entry.fault = entry.fault or Fault(code, heading, line.at(column)[:40])
