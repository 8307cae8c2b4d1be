"""Reads a statement into holdings and rows left out. Nothing of it is stored, cached or logged."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pydantic import ValidationError
from sqlalchemy import Connection

from fundpick.answers.base import Message
from fundpick.answers.funds.names import MAX_NAMES, Candidate
from fundpick.answers.reviews.movements import Movement, after_movements
from fundpick.answers.reviews.queries import Holding
from fundpick.answers.statements.funds import find_funds, names_to_match
from fundpick.answers.statements.queries import ROLES
from fundpick.answers.statements.schemas import LeftOutEntry, Statement
from fundpick.errors import RefusedFile
from fundpick.sources.statements.balances import reconcile
from fundpick.sources.statements.entries import Entry, Fault
from fundpick.sources.statements.reader import Contents, refusal
from fundpick.sources.statements.words import REDUCTIONS, Kind
from fundpick.store.funds import fund_rows

MAX_TEXT_LENGTH = 200

_COUNTED_ELSEWHERE = ("repeated", "earnings", "not_settled", "hidden_sheet", "no_balance", "not_in_last_balance")
_MAY_BE_REDEMPTIONS = ("unknown_movement", "negative")
_FUND_UNSURE = ("several_funds", "unknown_fund", "no_fund", "receivables_fund")


def statement(connection: Connection, contents: Contents) -> Statement:
    """A faulty row refuses one client's file. In a book it is left out, so that the other clients are still served."""
    contents, candidates = _with_funds(connection, contents)
    entries = contents.entries
    balances = reconcile(entries)
    holdings, moved = _holdings(connection, entries)
    faulty = next((entry for entry in entries if entry.fault), None)
    if faulty and not contents.is_book:
        reason = _reason(faulty)
        raise refusal(contents.name, contents.headings, reason.code, **reason.values)
    holdings = _without_unknown_balances(holdings, entries)
    reduced = {(entry.client, entry.text) for entry in entries if entry.kind and entry.kind != Kind.PURCHASE}
    left_out = [
        _left_out(entry, candidates, can_be_held=(entry.client, entry.text) not in reduced)
        for entry in entries
        if entry.left_out or entry.fault
    ]
    if not (holdings or left_out):
        raise RefusedFile.because(contents.name, "statement.all_redeemed")
    return Statement(
        holdings=holdings,
        left_out=left_out,
        columns={role: contents.columns[role] for role in ROLES if role in contents.columns},
        headings=contents.headings,
        hidden_rows=contents.hidden_rows,
        totals_checked=contents.totals_checked + balances,
        messages=list(_messages(contents, moved)),
    )


def _with_funds(connection: Connection, contents: Contents) -> tuple[Contents, dict[str, list[Candidate]]]:
    """A column of CNPJs that has no fund's is the clients', if the names beside it are those of funds."""
    cnpjs = {entry.fund for entry in contents.entries if entry.fund}
    if contents.with_owners_cnpjs and cnpjs and not fund_rows(connection, cnpjs):
        other, candidates = _with_funds(connection, contents.with_owners_cnpjs())
        pairs = {(entry.fund, entry.text) for entry in contents.entries if entry.fund}
        if len(pairs) > len(cnpjs) or any(entry.fund for entry in other.entries):
            return other, candidates
    if len(names_to_match(contents.entries)) > MAX_NAMES:
        raise RefusedFile.because(contents.name, "statement.too_many_names", limit=MAX_NAMES)
    return contents, find_funds(connection, contents.entries)


def _holdings(connection: Connection, entries: Sequence[Entry]) -> tuple[list[Holding], int]:
    """Return what is left after the redemptions and come-cotas, and the number of those."""
    holdings: list[Holding] = []
    movements: dict[Movement, Entry] = {}
    for entry in entries:
        if entry.left_out or entry.fault or not entry.fund:
            continue
        if entry.kind in REDUCTIONS and entry.bought:
            whose = {name: getattr(entry, name) for name in ("subclass", "client", "account")}
            kind: Any = entry.kind.value
            # Lines repeat from sheet to sheet, so a movement is told from its like by its place.
            figures = (entry.amount, entry.units, entry.takes_all)
            movement = Movement(entry.fund, entry.bought, kind, *figures, line=len(movements), **whose)
            movements[movement] = entry
        elif entry.kind in (None, Kind.PURCHASE):
            try:
                holdings.append(Holding(fund=entry.fund, **_fields(entry)))
            except ValidationError as error:
                field = next(iter(error.errors()[0]["loc"]), "amount")
                entry.fault = Fault("out_of_range", str(field), str(getattr(entry, str(field)))[:40])
    if not movements:
        return holdings, 0
    holdings, failed = after_movements(connection, holdings, list(movements))
    for movement, reason in failed.items():
        is_excess = reason.code == "review.more_redeemed_than_held"
        movements[movement].fault = Fault("more_redeemed_than_held" if is_excess else "movement_not_priced")
    return holdings, len(movements) - len(failed)


def _without_unknown_balances(holdings: Sequence[Holding], entries: Sequence[Entry]) -> list[Holding]:
    """A faulty movement may have redeemed any of a client's purchases of its fund, so none of them gets advice."""
    faulty = (
        entry
        for entry in entries
        if entry.fault and entry.kind and (entry.kind != Kind.PURCHASE or entry.fault.code in _MAY_BE_REDEMPTIONS)
    )
    unknown = {(entry.client, entry.account, entry.fund) for entry in faulty if entry.fund}
    for entry in entries:
        is_money_in = entry.kind in (None, Kind.PURCHASE) and not (entry.fault or entry.left_out)
        if is_money_in and (entry.client, entry.account, entry.fund) in unknown:
            entry.left_out = "movement_unread"
    return [holding for holding in holdings if (holding.client, holding.account, holding.fund) not in unknown]


def _fields(entry: Entry) -> dict[str, Any]:
    names = ("client", "account", "line", "sheet", "subclass", "bought", "valued_on", "tax_paid", "tax_regime")
    fields = {name: getattr(entry, name) for name in names}
    figures = {"amount": None if entry.partly_redeemed else entry.amount, "value": entry.value or entry.net_value}
    fields |= {name: round(reais, 2) for name, reais in figures.items() if reais}
    fields |= {"units": entry.units or None, "quota": entry.quota or None}
    return {name: value for name, value in fields.items() if value is not None}


def _reason(entry: Entry) -> Message:
    if not entry.fault:
        return Message.of(f"left_out.{entry.left_out}")
    line = f"{entry.line} ({entry.sheet})" if entry.sheet else entry.line
    return Message.of(f"faulty.{entry.fault.code}", line=line, column=entry.fault.column, cell=entry.fault.cell)


def _left_out(entry: Entry, candidates: Mapping[str, list[Candidate]], *, can_be_held: bool) -> LeftOutEntry:
    code = "faulty_row" if entry.fault else entry.left_out or ""
    is_whole = (entry.amount and entry.bought) or entry.value or entry.net_value or entry.units
    return LeftOutEntry(
        client=entry.client and entry.client[:MAX_TEXT_LENGTH],
        account=entry.account and entry.account[:MAX_TEXT_LENGTH],
        line=entry.line,
        sheet=entry.sheet,
        text=entry.text,
        value=None if code in _COUNTED_ELSEWHERE or entry.worth is None else round(entry.worth, 2),
        code=code,
        reason=_reason(entry),
        candidates=[] if entry.fund else candidates.get(entry.text, []),
        holding=_fields(entry) if code in _FUND_UNSURE and is_whole and can_be_held else None,
    )


def _messages(contents: Contents, moved: int) -> Iterator[Message]:
    held = [entry for entry in contents.entries if not (entry.left_out or entry.fault or entry.kind)]
    counts = {
        "hidden_rows": contents.hidden_rows,
        **contents.clients_inferred,
        "movements": moved,
        "net_values": sum(bool(entry.net_value and not entry.value) for entry in held),
        "no_day": sum(bool(entry.value or entry.net_value) and not entry.valued_on for entry in held),
    }
    return (Message.of(f"statement.{name}", count=count) for name, count in counts.items() if count)
