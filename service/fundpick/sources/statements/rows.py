"""Reads the lines of one table into entries."""

import math
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

from fundpick.quant.vocabulary import TaxRegime
from fundpick.sources.spellings import typed_cnpj
from fundpick.sources.statements import words
from fundpick.sources.statements.cells import DATE, MASKED_CNPJ, is_figure
from fundpick.sources.statements.days import day_in
from fundpick.sources.statements.drafts import Columns
from fundpick.sources.statements.entries import Entry, Fault
from fundpick.sources.statements.fields import DayReader, Fields
from fundpick.sources.statements.layout import Block, Line
from fundpick.sources.statements.loose import loose_money
from fundpick.sources.statements.movements import read_movement, read_redemption
from fundpick.sources.statements.titles import Titles
from fundpick.sources.statements.words import Kind

WORTH = ("amount", "value", "net_value", "units")

_REGIMES = {"acoes": "equity", "renda variavel": "equity", "isento": "exempt"}
_REGIMES |= {"curto prazo": "short_term", "longo prazo": "long_term"}


class TableReader:
    def __init__(
        self, block: Block, number: int, columns: Columns, titles: Titles, mark: str | None, day_of: DayReader
    ) -> None:
        self.block, self.number, self.columns, self.titles = block, number, columns, titles
        self.stated_mark, self.fields = mark, Fields(block, columns, mark, day_of)
        kinds = set(map(words.kind_of, set(self.fields.column("kind")) - {""}))
        self.is_readable = any(role in columns for role in WORTH)
        value_column = columns.get("value", columns.get("net_value"))
        self.heading_day = None if value_column is None else day_in(block.headings[value_column])
        paid = [line for line in block.lines if words.kind_of(self.fields.cell(line, "kind")) == Kind.PURCHASE]
        # An account's ledger shows every purchase as a debit.
        self.purchases_are_debits = bool(paid) and all(
            re.search(r"^[^\d]*[-(]|[-dD]$", self.fields.cell(line, "amount")) for line in paid
        )
        # Only a table of movements has a column for redemptions, or a running balance of units.
        is_ledger = ("redeemed" in columns or "units_held" in columns) and not self._has_values
        self.has_movements = bool(kinds - {Kind.PURCHASE}) or is_ledger or self.purchases_are_debits
        # With no column of movements, a ledger's description may say both what was done and to which fund.
        self.may_describe_movements = "bought" in columns and "kind" not in columns and not self._has_values

    @property
    def _has_values(self) -> bool:
        return "value" in self.columns or "net_value" in self.columns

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
        has_day = bool(DATE.match(self.fields.cell(line, "bought")))
        if has_day and (self.fields.cell(line, "fund") or self.fields.cell(line, "kind")):
            return True
        # A spreadsheet shows "#REF!" and the like where a formula has failed, which does not mean that nothing is held.
        if self.fields.cell(line, "fund") and any(line.at(self.columns.get(role)).startswith("#") for role in WORTH):
            return True
        if not any(re.search(r"\d", self.fields.cell(line, role)) for role in (*WORTH, "units_held", "redeemed")):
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
        text = self.fields.cell(line, "name") or self.fields.cell(line, "fund")
        if not (self.is_readable and text) or line.is_label or words.is_category(text) or words.is_total(text):
            return
        is_title = not self.fields.cell(following, "fund") if following else line.after_gap
        names_fund = words.has_legal_form(text) or typed_cnpj(self.fields.cell(line, "fund"))
        if any(line.at(self.columns.get(role)) for role in WORTH) or (names_fund and not is_title):
            entry = self._new(line)
            entry.text, entry.client = text, self.fields.cell(line, "client") or entry.client
            entry.account, entry.left_out = self.fields.cell(line, "account") or None, "no_figure"
            yield entry

    def _entry(self, line: Line) -> Entry:
        if self.titles.unread:
            self.titles.read(rows_name_funds="fund" in self.columns)
        entry = self._new(line)
        entry.client = self.fields.cell(line, "client") or entry.client
        entry.account = self.fields.cell(line, "account") or None
        entry.custodian = words.plain_words(self.fields.cell(line, "custodian")) or None
        entry.subclass = self.fields.cell(line, "subclass") or None
        if not self.block.sheet.name and any(extra := line.cells[len(self.block.headings) :]):
            entry.fault = Fault("extra_cells", cell=next(filter(None, extra)))
        self._read_fund(entry, line)
        for role in ("amount", "value", "net_value"):
            setattr(entry, role, self.fields.number(entry, line, role))
        movement = self.fields.cell(line, "kind")
        if self.may_describe_movements and (described := words.split_movement(entry.text))[1]:
            movement, entry.text = described
        kind = words.kind_of(movement)
        entry.total = None if kind else self._total(entry, line)
        if entry.total == "stated":
            return entry
        entry.units = self.fields.number(entry, line, "units")
        unit_cost = self.fields.number(entry, line, "unit_cost")
        # A redemption takes its units at the day's quota, and not at their cost.
        if unit_cost and entry.units and entry.amount is None and kind in (None, Kind.PURCHASE):
            entry.amount = round(unit_cost * entry.units, 2)
        if self.titles.other_unit:
            entry.fault = entry.fault or Fault("other_unit", cell=self.titles.other_unit[:40])
            entry.amount = entry.value = entry.net_value = None
        entry.bought = self.fields.day(entry, line, "bought")
        entry.quota, entry.price = self.fields.number(entry, line, "quota"), self.fields.number(entry, line, "price")
        entry.tax_paid = self.fields.number(entry, line, "tax_paid")
        regime = words.plain_words(self.fields.cell(line, "tax_regime"))
        is_pension = re.search(r"\b[pv]gbl\b|^previdencia", words.plain_words(self.fields.cell(line, "type")))
        regime = "pension" if is_pension else _REGIMES.get(regime, regime.replace(" ", "_"))
        entry.tax_regime = TaxRegime(regime) if regime in TaxRegime else None
        if words.plain_words(self.fields.cell(line, "currency")) not in ("", "brl", "r", "real", "reais"):
            self.fields.blame(entry, line, "currency", "not_reais")
            entry.amount = entry.value = entry.net_value = None
        if words.is_unsettled(self.fields.cell(line, "status")) and not self._has_values:
            entry.left_out = "not_settled"
        if "kind" in self.columns and not kind and (self.has_movements or not self._has_values):
            self.fields.blame(entry, line, "kind", "unknown_movement")
        is_listed_as_redeemed = self.titles.lists_redemptions and not re.search(
            "saldo|posicao", self.fields.heading("value")
        )
        if is_listed_as_redeemed and not entry.total and kind in (None, Kind.REDEMPTION):
            kind = Kind.REDEMPTION
            entry.bought = self.fields.day(entry, line, "valued_on") or entry.bought
            entry.amount = entry.value or entry.amount or entry.net_value
            if words.is_unsettled(f"{self.titles.section} {self.titles.sheet}"):
                entry.left_out = "not_settled"
        if self.has_movements or kind not in (None, Kind.PURCHASE):
            read_movement(
                self.fields, entry, line, kind, self.titles.day, purchases_are_debits=self.purchases_are_debits
            )
            read_redemption(self.fields, entry, line, words.plain_words(movement))
        else:
            self._read_holding(entry, line)
        return entry

    def _read_fund(self, entry: Entry, line: Line) -> None:
        fund, name = self.fields.cell(line, "fund"), self.fields.cell(line, "name")
        if found := MASKED_CNPJ.search(fund) or MASKED_CNPJ.search(name):
            entry.fund = typed_cnpj(found[0])
        if fund and (not re.search(r"[^\W\d_]{3}", fund) or typed_cnpj(fund)) and len(re.findall(r"\d", fund)) > 4:
            entry.fund = typed_cnpj(fund)
            if not entry.fund:
                self.fields.blame(entry, line, "fund", "not_a_cnpj")
        entry.text = (name or fund) if entry.fund or words.is_category(fund) else (fund or name)
        titles = self.titles
        if entry.text and not words.is_total(entry.text):
            titles.fund = titles.cnpj = ""
        if not entry.text and ("fund" not in self.columns or titles.cnpj or words.has_legal_form(titles.fund)):
            entry.text, entry.fund = titles.fund or titles.cnpj, typed_cnpj(titles.cnpj)
            entry.text = entry.text or self.block.sheet.name
        entry.asset = words.other_asset(entry.text) or words.other_asset(self.fields.cell(line, "type"))
        if not entry.asset and not entry.fund and not words.has_legal_form(entry.text):
            entry.asset = titles.asset or ("not_a_fund" if DATE.match(self.fields.cell(line, "maturity")) else None)

    def _total(self, entry: Entry, line: Line) -> Literal["stated", "possible"] | None:
        if re.match(r"\d", self.fields.cell(line, "bought")):
            return None
        label = self.fields.cell(line, "fund") or self.fields.cell(line, "name")
        names_asset = label and not (words.is_total(label) or words.is_category(label))
        for role in ("fund", "name", "client", "account", "bought", "valued_on", "kind", "type", None):
            cell = self.fields.cell(line, role) if role else line.filled[0]
            if words.is_total(cell) and not (names_asset and len(cell.split()) > 1):
                return "possible" if words.has_legal_form(cell) else "stated"
        if "fund" in self.columns:
            return None if names_asset else "possible"
        is_under_a_fund = entry.fund or words.has_legal_form(entry.text)
        return None if is_under_a_fund and "bought" not in self.columns else "possible"

    def _read_holding(self, entry: Entry, line: Line) -> None:
        entry.valued_on = self.fields.day(entry, line, "valued_on")
        value = entry.value if entry.value is not None else entry.net_value
        if not entry.valued_on and (value or not entry.bought):
            day = self.heading_day or self.titles.day
            entry.valued_on = None if day and entry.bought and day < entry.bought else day
        # A quota with no other word is today's if it explains the value, and otherwise the purchase's.
        if entry.price and entry.bought:
            is_todays = value and not (entry.units and not math.isclose(entry.units * entry.price, value, rel_tol=1e-4))
            if not is_todays and not entry.quota and not re.search("atual|ultim|hoje", self.fields.heading("price")):
                entry.quota, entry.price = entry.price, None
        for role in WORTH:
            if (getattr(entry, role) or 0) < 0:
                self.fields.blame(entry, line, role, "negative")
        status = "" if value else words.plain_words(self.fields.cell(line, "status"))
        is_redeemed = re.search(r"\b(resgatad|encerrad|vendid|zerad)[ao]\b|^(redeemed|sold|closed)$", status)
        if is_redeemed and re.search("parcial|nao", status):
            self.fields.blame(entry, line, "status", "redeemed")
        if value and re.search("resgatado|resgates", self.fields.heading("redeemed")):
            entry.partly_redeemed = bool(re.search("[1-9]", self.fields.cell(line, "redeemed")))
        if value == 0 or (entry.units == 0 and not value) or is_redeemed:
            entry.left_out = entry.left_out or "no_balance"
        elif not (value or entry.units or (entry.amount and entry.bought)):
            role = "bought" if entry.amount else next(role for role in WORTH if role in self.columns)
            self.fields.blame(entry, line, role, "no_day" if entry.amount else "no_amount")
        elif entry.bought and entry.valued_on and entry.valued_on < entry.bought:
            self.fields.blame(entry, line, "bought", "bought_later")
