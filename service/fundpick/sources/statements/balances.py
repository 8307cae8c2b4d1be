"""Makes the rows of a client's fund agree, since the same money may stand as a balance, as lots and as movements."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date

from fundpick.sources.statements.days import MAX_QUOTA_LAG_DAYS
from fundpick.sources.statements.entries import Entry, Fault
from fundpick.sources.statements.words import Kind


def reconcile(entries: Sequence[Entry]) -> int:
    """Mark what would count twice as left out, and each balance that disagrees as faulty. Return how many agree.

    Afterwards an opening or a closing balance that is to be held has no `kind`, and the others are only checks.
    """
    rows = [entry for entry in entries if entry.fund and not entry.fault and entry.left_out in (None, "no_balance")]
    accounts = list(_by_fund_and_custodian(rows))
    _drop_older_balances(accounts)
    agreed = 0
    for account in accounts:
        own = [entry for entry in account if not entry.left_out]
        positions = [entry for entry in own if not entry.kind and (entry.value or entry.net_value)]
        _drop_summaries(positions)
        if positions:
            # A position shows what the movements and the other tables' purchases have left by its day.
            day, tables = max(entry.valued_on or date.max for entry in positions), {entry.table for entry in positions}
            for entry in own:
                is_move = entry.kind or (entry.table not in tables and entry.amount and not entry.valued_on)
                if is_move and (not entry.bought or entry.bought <= day):
                    entry.left_out = "repeated"
        elif moves := [entry for entry in own if entry.kind]:
            agreed += _check_balance(moves)
    return agreed


def _by_fund_and_custodian(entries: Sequence[Entry]) -> Iterator[list[Entry]]:
    """Yield the rows that may show the same money. A row with no custodian may sum up those of several."""
    by_fund = defaultdict(list)
    for entry in entries:
        by_fund[entry.client, entry.account, entry.fund, entry.subclass].append(entry)
    for own in by_fund.values():
        known = [name for name in ("custodian", "titled_account") if all(getattr(entry, name) for entry in own)]
        by_custodian = defaultdict(list)
        for entry in own:
            by_custodian[tuple(getattr(entry, name) for name in known)].append(entry)
        yield from by_custodian.values()


def _drop_older_balances(accounts: Sequence[Sequence[Entry]]) -> None:
    """Keep the latest balance of each fund or lot. In a history of balances, one that the later days lack is gone."""
    past_days = set()
    kept = []
    for account in accounts:
        balances = [(entry, entry.valued_on) for entry in account if entry.valued_on and not entry.kind]
        latest: dict[date | None, date] = {}
        for entry, day in balances:
            latest[entry.bought] = max(day, latest.get(entry.bought, day))
        for entry, day in balances:
            place = (entry.client, entry.account, entry.custodian, entry.titled_account, entry.table, day)
            if day == latest[entry.bought]:
                kept.append((entry, place))
            elif not entry.left_out:
                entry.left_out = "repeated"
                if (latest[entry.bought] - day).days > MAX_QUOTA_LAG_DAYS:
                    past_days.add(place)
    for entry, place in kept:
        if place in past_days:
            entry.left_out = entry.left_out or "not_in_last_balance"


def _drop_summaries(positions: Sequence[Entry]) -> None:
    """Keep a fund's lots rather than a summary of them."""
    by_table = defaultdict(list)
    for entry in positions:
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
