"""Reads a row of a table of movements: a purchase, a redemption, a tax, or an opening or closing balance."""

import re
from datetime import date

from fundpick.sources.statements.entries import Entry
from fundpick.sources.statements.fields import Fields
from fundpick.sources.statements.layout import Line
from fundpick.sources.statements.words import Kind


def read_movement(
    fields: Fields, entry: Entry, line: Line, kind: Kind | None, day: date | None, *, purchases_are_debits: bool
) -> None:
    entry.kind = kind or Kind.PURCHASE
    if "kind" not in fields.columns and re.search(r"[1-9]", fields.cell(line, "redeemed")):
        if not entry.amount:
            entry.kind, entry.amount = Kind.REDEMPTION, fields.number(entry, line, "redeemed")
        elif not re.fullmatch(r"(D ?\+ ?)?\d{1,3}( dias.*)?", fields.cell(line, "redeemed"), re.I):
            fields.blame(entry, line, "redeemed", "redeemed")
    entry.units_held = fields.number(entry, line, "units_held")
    entry.quota, entry.price = entry.quota or entry.price, None
    balance, entry.value, entry.net_value = entry.value or entry.net_value, None, None
    if entry.kind in (Kind.OPENING, Kind.CLOSING):
        entry.value, entry.amount = entry.amount or balance, None
        entry.units = entry.units_held = entry.units or entry.units_held
        entry.valued_on, entry.bought, entry.quota = entry.bought, None, None
        if entry.kind == Kind.CLOSING:
            entry.valued_on = entry.valued_on or day
        elif not entry.valued_on and (entry.value or entry.units):
            fields.blame(entry, line, "bought", "no_day")
        return
    if entry.kind == Kind.PURCHASE and (entry.amount or 0) < 0 and not (kind and purchases_are_debits):
        fields.blame(entry, line, "amount", "negative")
    if entry.kind == Kind.COME_COTAS and entry.bought and entry.bought.month not in (5, 6, 11, 12):
        entry.kind = Kind.REDEMPTION  # This is the tax on a redemption, which is also paid in units.
    tax = abs(fields.number(entry, line, "tax") or 0) if entry.kind == Kind.COME_COTAS else 0
    entry.amount, entry.units = abs(entry.amount or tax) or None, abs(entry.units or 0) or None
    if entry.kind == Kind.EARNINGS:
        entry.left_out = "earnings"
    elif not entry.bought:
        fields.blame(entry, line, "bought", "no_day")
    elif not (entry.amount or entry.units):
        fields.blame(entry, line, "amount", "no_amount")


def read_redemption(fields: Fields, entry: Entry, line: Line, movement: str) -> None:
    if entry.kind != Kind.REDEMPTION:
        return
    entry.takes_all = bool(re.search(r"\b(total|full)\b", movement))
    if entry.amount and "liq" in f"{movement} {fields.heading('amount')}":  # The tax left the fund too.
        entry.amount += sum(abs(fields.number(entry, line, role) or 0) for role in ("tax", "iof"))
