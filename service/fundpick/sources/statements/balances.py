"""Makes the rows of a client's fund agree, since the same money may stand as a balance, as lots and as movements."""

import math
from collections import defaultdict
from collections.abc import Sequence
from datetime import date

from fundpick.sources.statements.entries import Entry, Fault
from fundpick.sources.statements.words import Kind


def reconcile(entries: Sequence[Entry]) -> int:
    """Mark what would count twice as left out, and each balance that disagrees as faulty. Return how many agree.

    Afterwards an opening or a closing balance that is to be held has no `kind`, and the others are only checks.
    """
    by_fund = defaultdict(list)
    for entry in entries:
        if entry.fund and not (entry.left_out or entry.fault):
            by_fund[entry.client, entry.account, entry.fund, entry.subclass].append(entry)
    agreed = 0
    for own in by_fund.values():
        positions = [entry for entry in own if not entry.kind and (entry.value or entry.net_value)]
        _drop_repeats(positions)
        moves = [entry for entry in own if entry.kind]
        if positions:
            # A position shows what the movements up to its day have left.
            day = max(entry.valued_on or date.max for entry in positions)
            for entry in moves:
                if not entry.bought or entry.bought <= day:
                    entry.left_out = "repeated"
        elif moves:
            agreed += _check_balance(moves)
    return agreed


def _drop_repeats(positions: Sequence[Entry]) -> None:
    """Keep the latest of a fund's balances, and its lots rather than a summary of them."""
    undated = [entry for entry in positions if not entry.bought]
    latest = max((entry.valued_on for entry in undated if entry.valued_on), default=None)
    for entry in undated:
        if entry.valued_on and entry.valued_on != latest:
            entry.left_out = "repeated"
    by_table = defaultdict(list)
    for entry in positions:
        if not entry.left_out:
            by_table[entry.table].append(entry)
    seen: set[int] = set()
    for rows in sorted(by_table.values(), key=lambda rows: (not rows[0].bought, -len(rows))):
        worth = round(100 * sum(entry.worth or 0 for entry in rows))
        if not any(entry.bought for entry in rows) and not seen.isdisjoint(range(worth - 5, worth + 6)):
            for entry in rows:
                entry.left_out = "repeated"
        seen.add(worth)


def _check_balance(entries: Sequence[Entry]) -> bool:
    """Return whether the movements were found to lead to the last balance."""
    moves = [entry for entry in entries if entry.kind not in (Kind.OPENING, Kind.CLOSING)]
    start = min((entry.bought or date.max for entry in moves), default=date.max)
    # Statements of several months each open with the last one's close, so only the first opening is money.
    opening = min((each for each in entries if each.kind == Kind.OPENING), key=_day, default=None)
    if opening and _day(opening) > start:
        opening = None
    closing = max(reversed([each for each in entries if each.kind == Kind.CLOSING]), key=_day, default=None)
    if not closing and moves and moves[0].bought and moves[-1].bought:
        closing = moves[0] if moves[0].bought > moves[-1].bought else moves[-1]
    counted = [each for each in (opening, *moves) if each and (each.worth or each.units)]
    if closing and closing.kind != Kind.CLOSING and closing.units_held is None:
        closing = None
    if closing:
        counted = [each for each in counted if _day(each) <= _day(closing)]
    can_count = closing and closing.units_held is not None and counted and all(each.units for each in counted)
    if closing and closing.kind == Kind.CLOSING and not can_count:
        # Without units nothing shows that the movements are all there, so the balance itself is held.
        for entry in counted:
            entry.left_out = "repeated"
        closing.kind = None if closing.value or closing.units else closing.kind
        return False
    if closing and can_count:
        units = sum((each.units or 0) * (1 if each.kind in (Kind.OPENING, Kind.PURCHASE) else -1) for each in counted)
        if not math.isclose(units, closing.units_held or 0, rel_tol=1e-5, abs_tol=0.005 * len(counted)):
            closing.fault = Fault("wrong_balance", cell=f"{units:.6f}")
    if opening and (opening.value or opening.units):
        opening.kind = None
    return bool(closing and can_count and not closing.fault)


def _day(entry: Entry) -> date:
    return entry.bought or entry.valued_on or date.max
