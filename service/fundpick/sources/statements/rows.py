"""Reads the lines of one table into entries."""

import math
import re
from collections.abc import Callable, Iterator
from datetime import date
from itertools import pairwise
from typing import Literal

from fundpick.quant.vocabulary import TaxRegime
from fundpick.sources.spellings import typed_cnpj
from fundpick.sources.statements import cells, words
from fundpick.sources.statements.cells import DATE, MASKED_CNPJ, BadCell, is_empty, is_figure
from fundpick.sources.statements.columns import Columns
from fundpick.sources.statements.days import day_in, month_in
from fundpick.sources.statements.entries import Entry, Fault
from fundpick.sources.statements.layout import Block, Line
from fundpick.sources.statements.loose import loose_money
from fundpick.sources.statements.titles import Titles
from fundpick.sources.statements.words import Kind

MONEY = ("amount", "value", "net_value", "tax_paid", "tax", "iof")
NUMBERS = (*MONEY, "units", "units_held", "quota", "price", "unit_cost")
WORTH = ("amount", "value", "net_value", "units")

_REGIMES = {"acoes": "equity", "renda variavel": "equity", "isento": "exempt"}
_REGIMES |= {"curto prazo": "short_term", "longo prazo": "long_term"}

type DayReader = Callable[[str], date | None]


class TableReader:
    def __init__(
        self, block: Block, number: int, columns: Columns, titles: Titles, mark: str | None, day_of: DayReader
    ) -> None:
        self.block, self.number, self.columns, self.titles = block, number, columns, titles
        self.stated_mark, self.day_of = mark, day_of
        shown = {
            role: cells.decimal_mark(self._cells(role), mark, money=role in MONEY)
            for role in NUMBERS
            if role in columns
        }
        marks = set(shown.values()) - {None}
        self.marks = {role: own or (next(iter(marks)) if len(marks) == 1 else mark) for role, own in shown.items()}
        kinds = set(map(words.kind_of, set(self._cells("kind")) - {""}))
        self.is_readable = any(role in columns for role in WORTH)
        self._has_months = bool(re.match(r"mes\b|month|competencia", self._heading("valued_on")))
        value_column = columns.get("value", columns.get("net_value"))
        self.heading_day = None if value_column is None else day_in(block.headings[value_column])
        paid = [line for line in block.lines if words.kind_of(self._cell(line, "kind")) == Kind.PURCHASE]
        # An account's ledger shows every purchase as a debit.
        self.purchases_are_debits = bool(paid) and all(
            re.search(r"^[^\d]*[-(]|[-dD]$", self._cell(line, "amount")) for line in paid
        )
        # Only a table of movements has a column for redemptions, or a running balance of units.
        is_ledger = ("redeemed" in columns or "units_held" in columns) and not self._has_values
        self.has_movements = bool(kinds - {Kind.PURCHASE}) or is_ledger or self.purchases_are_debits
        # With no column of movements, a ledger's description may say both what was done and to which fund.
        self.may_describe_movements = "bought" in columns and "kind" not in columns and not self._has_values

    @property
    def _has_values(self) -> bool:
        return "value" in self.columns or "net_value" in self.columns

    def _cell(self, line: Line, role: str) -> str:
        cell = line.at(self.columns.get(role))
        return "" if not cell or is_empty(cell) else cell

    def _cells(self, role: str) -> list[str]:
        return [self._cell(line, role) for line in self.block.lines]

    def entries(self) -> Iterator[Entry]:
        parent: Entry | None = None
        opens = True
        for line, following in pairwise([*self.block.lines, None]):
            assert line
            if not self._is_row(line, following):
                self.titles.unread.append(line)
                opens, parent = True, None
                yield from list(self._loose(line)) or self._without_figure(line, following)
                continue
            entry = self._entry(line)
            entry.opens_section, opens = opens, False
            if entry.text or entry.fund or entry.total:
                parent = None if entry.bought or entry.total else entry
            elif parent and entry.bought:  # A fund's row sums up the dated lots that stand under it.
                parent.total = "stated"
                entry.text, entry.fund = parent.text, parent.fund
                entry.client, entry.account = entry.client or parent.client, entry.account or parent.account
            yield entry
            beside = Line(line.number, line.cells[len(self.block.headings) :], after_gap=False)
            if self.block.sheet.name and len(beside.filled) > 1:
                yield from self._loose(beside)

    def _is_row(self, line: Line, following: Line | None) -> bool:
        if not self.is_readable or line.is_label:
            return False
        has_day = bool(DATE.match(self._cell(line, "bought")))
        if has_day and (self._cell(line, "fund") or self._cell(line, "kind")):
            return True
        # A spreadsheet shows "#REF!" and the like where a formula has failed, which does not mean that nothing is held.
        if self._cell(line, "fund") and any(line.at(self.columns.get(role)).startswith("#") for role in WORTH):
            return True
        if not any(re.search(r"\d", self._cell(line, role)) for role in (*WORTH, "units_held", "redeemed")):
            return False
        if len(line.filled) == 1 and not is_figure(line.filled[0]):
            return False
        # The title of the next block may show that block's total, under any column of this one.
        is_apart = line.after_gap and following is None and len(line.filled) == 2 < len(self.columns)
        return not (is_apart and words.is_category(line.filled[0]))

    def _new(self, line: Line) -> Entry:
        entry = Entry(self.block.sheet.name or None, line.number, self.number, client=self.titles.client)
        entry.section, entry.taxpayer = self.titles.section, self.titles.taxpayer
        entry.titled_account = self.titles.account
        return entry

    def _loose(self, line: Line) -> Iterator[Entry]:
        is_unread = bool(self.block.headings) and not self.is_readable
        yield from loose_money(
            self._new(line), line, self.stated_mark, in_table=bool(self.block.headings), is_unread=is_unread
        )

    def _without_figure(self, line: Line, following: Line | None) -> Iterator[Entry]:
        """List a fund whose figures are blank or in words, unless it is the title of the rows under it."""
        text = self._cell(line, "name") or self._cell(line, "fund")
        if not (self.is_readable and text) or line.is_label or words.is_category(text) or words.is_total(text):
            return
        is_title = not self._cell(following, "fund") if following else line.after_gap
        names_fund = words.has_legal_form(text) or typed_cnpj(self._cell(line, "fund"))
        if any(line.at(self.columns.get(role)) for role in WORTH) or (names_fund and not is_title):
            entry = self._new(line)
            entry.text, entry.client = text, self._cell(line, "client") or entry.client
            entry.left_out, entry.is_loose = "no_figure", True
            yield entry

    def _entry(self, line: Line) -> Entry:
        if self.titles.unread:
            self.titles.read(rows_name_funds="fund" in self.columns)
        entry = self._new(line)
        entry.client = self._cell(line, "client") or entry.client
        entry.account = self._cell(line, "account") or None
        entry.custodian = words.plain_words(self._cell(line, "custodian")) or None
        entry.subclass = self._cell(line, "subclass") or None
        if not self.block.sheet.name and any(extra := line.cells[len(self.block.headings) :]):
            entry.fault = Fault("extra_cells", cell=next(filter(None, extra)))
        self._read_fund(entry, line)
        for role in ("amount", "value", "net_value"):
            setattr(entry, role, self._number(entry, line, role))
        movement = self._cell(line, "kind")
        if self.may_describe_movements and (described := words.split_movement(entry.text))[1]:
            movement, entry.text = described
        kind = words.kind_of(movement)
        entry.total = None if kind else self._total(entry, line)
        if entry.total == "stated":
            return entry
        entry.units = self._number(entry, line, "units")
        unit_cost = self._number(entry, line, "unit_cost")
        # A redemption takes its units at the day's quota, and not at their cost.
        if unit_cost and entry.units and entry.amount is None and kind in (None, Kind.PURCHASE):
            entry.amount = round(unit_cost * entry.units, 2)
        if self.titles.other_unit:
            entry.fault = entry.fault or Fault("other_unit", cell=self.titles.other_unit[:40])
            entry.amount = entry.value = entry.net_value = None
        entry.bought = self._day(entry, line, "bought")
        entry.quota, entry.price = self._number(entry, line, "quota"), self._number(entry, line, "price")
        entry.tax_paid = self._number(entry, line, "tax_paid")
        regime = words.plain_words(self._cell(line, "tax_regime"))
        is_pension = re.search(r"\b[pv]gbl\b|^previdencia", words.plain_words(self._cell(line, "type")))
        regime = "pension" if is_pension else _REGIMES.get(regime, regime.replace(" ", "_"))
        entry.tax_regime = TaxRegime(regime) if regime in TaxRegime else None
        if words.plain_words(self._cell(line, "currency")) not in ("", "brl", "r", "real", "reais"):
            self._blame(entry, line, "currency", "not_reais")
            entry.amount = entry.value = entry.net_value = None
        if words.is_unsettled(self._cell(line, "status")) and not self._has_values:
            entry.left_out = "not_settled"
        if "kind" in self.columns and not kind and (self.has_movements or not self._has_values):
            self._blame(entry, line, "kind", "unknown_movement")
        is_listed_as_redeemed = self.titles.lists_redemptions and not re.search("saldo|posicao", self._heading("value"))
        if is_listed_as_redeemed and not entry.total and kind in (None, Kind.REDEMPTION):
            kind = Kind.REDEMPTION
            entry.bought = self._day(entry, line, "valued_on") or entry.bought
            entry.amount = entry.value or entry.amount or entry.net_value
            if words.is_unsettled(f"{self.titles.section} {self.titles.sheet}"):
                entry.left_out = "not_settled"
        if self.has_movements or kind not in (None, Kind.PURCHASE):
            self._read_movement(entry, line, kind)
            self._read_redemption(entry, line, words.plain_words(movement))
        else:
            self._read_holding(entry, line)
        return entry

    def _read_fund(self, entry: Entry, line: Line) -> None:
        fund, name = self._cell(line, "fund"), self._cell(line, "name")
        if found := MASKED_CNPJ.search(fund) or MASKED_CNPJ.search(name):
            entry.fund = typed_cnpj(found[0])
        if fund and (not re.search(r"[^\W\d_]{3}", fund) or typed_cnpj(fund)) and len(re.findall(r"\d", fund)) > 4:
            entry.fund = typed_cnpj(fund)
            if not entry.fund:
                self._blame(entry, line, "fund", "not_a_cnpj")
        entry.text = (name or fund) if entry.fund or words.is_category(fund) else (fund or name)
        titles = self.titles
        if entry.text and not words.is_total(entry.text):
            titles.fund = titles.cnpj = ""
        if not entry.text and ("fund" not in self.columns or titles.cnpj or words.has_legal_form(titles.fund)):
            entry.text, entry.fund = titles.fund or titles.cnpj, typed_cnpj(titles.cnpj)
            entry.text = entry.text or self.block.sheet.name
        entry.asset = words.other_asset(entry.text) or words.other_asset(self._cell(line, "type"))
        if not entry.asset and not entry.fund and not words.has_legal_form(entry.text):
            entry.asset = titles.asset or ("not_a_fund" if DATE.match(self._cell(line, "maturity")) else None)

    def _total(self, entry: Entry, line: Line) -> Literal["stated", "possible"] | None:
        if re.match(r"\d", self._cell(line, "bought")):
            return None
        label = self._cell(line, "fund") or self._cell(line, "name")
        names_asset = label and not (words.is_total(label) or words.is_category(label))
        for role in ("fund", "name", "client", "account", "bought", "valued_on", "kind", "type", None):
            cell = self._cell(line, role) if role else line.filled[0]
            if words.is_total(cell) and not (names_asset and len(cell.split()) > 1):
                return "possible" if words.has_legal_form(cell) else "stated"
        if "fund" in self.columns:
            return None if names_asset else "possible"
        is_under_a_fund = entry.fund or words.has_legal_form(entry.text)
        return None if is_under_a_fund and "bought" not in self.columns else "possible"

    def _read_holding(self, entry: Entry, line: Line) -> None:
        entry.valued_on = self._day(entry, line, "valued_on")
        value = entry.value if entry.value is not None else entry.net_value
        if not entry.valued_on and (value or not entry.bought):
            day = self.heading_day or self.titles.day
            entry.valued_on = None if day and entry.bought and day < entry.bought else day
        # A quota with no other word is today's if it explains the value, and otherwise the purchase's.
        if entry.price and entry.bought:
            is_todays = value and not (entry.units and not math.isclose(entry.units * entry.price, value, rel_tol=1e-4))
            if not is_todays and not entry.quota and not re.search("atual|ultim|hoje", self._heading("price")):
                entry.quota, entry.price = entry.price, None
        for role in WORTH:
            if (getattr(entry, role) or 0) < 0:
                self._blame(entry, line, role, "negative")
        status = "" if value else words.plain_words(self._cell(line, "status"))
        is_redeemed = re.search(r"\b(resgatad|encerrad|vendid|zerad)[ao]\b|^(redeemed|sold|closed)$", status)
        if is_redeemed and re.search("parcial|nao", status):
            self._blame(entry, line, "status", "redeemed")
        if value and re.search("resgatado|resgates", self._heading("redeemed")):
            entry.partly_redeemed = bool(re.search("[1-9]", self._cell(line, "redeemed")))
        if value == 0 or (entry.units == 0 and not value) or is_redeemed:
            entry.left_out = entry.left_out or "no_balance"
        elif not (value or entry.units or (entry.amount and entry.bought)):
            role = "bought" if entry.amount else next(role for role in WORTH if role in self.columns)
            self._blame(entry, line, role, "no_day" if entry.amount else "no_amount")
        elif entry.bought and entry.valued_on and entry.valued_on < entry.bought:
            self._blame(entry, line, "bought", "bought_later")

    def _heading(self, role: str) -> str:
        return words.plain_words(self.block.headings[self.columns[role]]) if role in self.columns else ""

    def _read_movement(self, entry: Entry, line: Line, kind: Kind | None) -> None:
        entry.kind = kind or Kind.PURCHASE
        if "kind" not in self.columns and re.search(r"[1-9]", self._cell(line, "redeemed")):
            if not entry.amount:
                entry.kind, entry.amount = Kind.REDEMPTION, self._number(entry, line, "redeemed")
            elif not re.fullmatch(r"(D ?\+ ?)?\d{1,3}( dias.*)?", self._cell(line, "redeemed"), re.I):
                self._blame(entry, line, "redeemed", "redeemed")
        entry.units_held = self._number(entry, line, "units_held")
        entry.quota, entry.price = entry.quota or entry.price, None
        balance, entry.value, entry.net_value = entry.value or entry.net_value, None, None
        if entry.kind in (Kind.OPENING, Kind.CLOSING):
            entry.value, entry.amount = entry.amount or balance, None
            entry.units = entry.units_held = entry.units or entry.units_held
            entry.valued_on, entry.bought, entry.quota = entry.bought, None, None
            if entry.kind == Kind.CLOSING:
                entry.valued_on = entry.valued_on or self.titles.day
            elif not entry.valued_on and (entry.value or entry.units):
                self._blame(entry, line, "bought", "no_day")
            return
        if entry.kind == Kind.PURCHASE and (entry.amount or 0) < 0 and not (kind and self.purchases_are_debits):
            self._blame(entry, line, "amount", "negative")
        if entry.kind == Kind.COME_COTAS and entry.bought and entry.bought.month not in (5, 6, 11, 12):
            entry.kind = Kind.REDEMPTION  # This is the tax on a redemption, which is also paid in units.
        tax = abs(self._number(entry, line, "tax") or 0) if entry.kind == Kind.COME_COTAS else 0
        entry.amount, entry.units = abs(entry.amount or tax) or None, abs(entry.units or 0) or None
        if entry.kind == Kind.EARNINGS:
            entry.left_out = "earnings"
        elif not entry.bought:
            self._blame(entry, line, "bought", "no_day")
        elif not (entry.amount or entry.units):
            self._blame(entry, line, "amount", "no_amount")

    def _read_redemption(self, entry: Entry, line: Line, movement: str) -> None:
        if entry.kind != Kind.REDEMPTION:
            return
        entry.takes_all = bool(re.search(r"\b(total|full)\b", movement))
        if entry.amount and "liq" in f"{movement} {self._heading('amount')}":  # The tax left the fund too.
            entry.amount += sum(abs(self._number(entry, line, role) or 0) for role in ("tax", "iof"))

    def _number(self, entry: Entry, line: Line, role: str) -> float | None:
        if not (cell := self._cell(line, role)):
            return None
        try:
            mark = self.marks.get(role, self.marks.get("amount"))
            return cells.read_number(cell, mark, money=role in MONEY or role == "redeemed")
        except BadCell as error:
            self._blame(entry, line, role, error.args[0])
            return None

    def _day(self, entry: Entry, line: Line, role: str) -> date | None:
        cell = self._cell(line, role)
        is_month = role == "valued_on" and (cells.MONTH.fullmatch(cell) or self._has_months)
        try:
            return (month_in(cell) if is_month else None) or self.day_of(cell)
        except BadCell as error:
            self._blame(entry, line, role, error.args[0])
            return None

    def _blame(self, entry: Entry, line: Line, role: str, code: str) -> None:
        """Note the row's first fault. Whether it refuses the file is known only when all rows have been read."""
        column = self.columns.get(role)
        heading = "" if column is None else self.block.heading(column)
        entry.fault = entry.fault or Fault(code, heading, line.at(column)[:40])
