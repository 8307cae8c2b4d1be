"""Decides which jumps of a quota are returns, and which are typos or splits.

A doubted row has no return and is not believed. Later rows show what it was: the quota goes back, or it goes on from
the new level. That changes the doubted row's note, but never its return, so a real move is booked on the row that
confirms it.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from fundpick.quant.market.moves import (
    ABSURD,
    Assets,
    Filings,
    Habit,
    Limit,
    Move,
    habit_until,
    is_small,
    suspects,
    weigh,
)
from fundpick.quant.market.notes import Note
from fundpick.quant.market.scales import PAST
from fundpick.quant.market.series import Flags, Floats

DOUBT_MEMORY = 5  # A doubted quota may prove to be the new level for this many rows.
UNDO_MEMORY = 21  # A jump that was accepted may still be undone for this many rows.
SETTLING_ROWS = PAST + UNDO_MEMORY + 2 * DOUBT_MEMORY  # After this many undoubted rows, earlier ones no longer matter.
LARGE_MOVE = 0.35  # A believed move beyond this gets a note.

# Where net assets never say anything, a lasting move beyond these limits is taken for a split. A wrong guess must not
# lift a fund, so a fall is given much more benefit of the doubt than a rise.
BLIND_RISE = Limit(math.log(1.2), 12)
BLIND_FALL = Limit(math.log(1.5), 80)


@dataclass
class Verdicts:
    """What became of each row of the filings."""

    returns: Floats  # NaN on a row that starts a series.
    believed: Flags
    notes: dict[int, Note] = field(default_factory=dict)


def judge_jumps(filings: Filings) -> Verdicts:
    """Give every row its return. All but a few are believed at once, and only those few are visited one by one."""
    ratios = np.ones(len(filings.quota))
    with np.errstate(over="ignore"):
        np.divide(filings.quota[1:], filings.quota[:-1], out=ratios[1:])
    verdicts = Verdicts(ratios - 1, np.ones(len(ratios), dtype=bool))
    verdicts.returns[filings.starts] = np.nan
    settled = -1
    for row in suspects(filings, ratios).tolist():
        if row <= settled:
            continue
        habit = habit_until(filings, row - 1)
        move = weigh(filings, habit, verdicts.believed, row - 1, row)
        if not move.believable and not _undo(filings, habit, verdicts, row):
            settled = _resolve_doubt(filings, habit, verdicts, row)
    for row in np.flatnonzero(np.abs(verdicts.returns) > LARGE_MOVE).tolist():
        verdicts.notes.setdefault(row, Note.LARGE_MOVE_BELIEVED)
    return verdicts


def _undo(filings: Filings, habit: Habit, verdicts: Verdicts, row: int) -> bool:
    """If this row takes back a recent jump, give it the return that makes the whole stretch right, and say so."""
    earliest = max(filings.first_of_past(row), row - UNDO_MEMORY)
    recent = slice(earliest, row + 1)
    *earlier, jump = np.diff(np.log(filings.quota[recent]) - habit.beta * filings.market(recent)).tolist()
    tolerance = min(abs(jump) / 3, 5 * habit.noise + 0.02 * habit.scale)
    for before, surprise in reversed(list(enumerate(earlier, earliest))):
        if abs(surprise + jump) > tolerance or not verdicts.believed[before]:
            continue
        needs_assets = filings.net_assets[before] > 0 and not is_small(jump, habit.scale)
        if not needs_assets or abs(filings.mismatch(before, row)) < abs(jump) / 3:
            booked = np.prod(1 + verdicts.returns[before + 1 : row])
            verdicts.returns[row] = filings.quota[row] / filings.quota[before] / booked - 1
            if verdicts.notes.get(before + 1) is Note.SPLIT:
                verdicts.notes[before + 1] = Note.MISPLACED_DECIMAL
            return True
    return False


def _resolve_doubt(filings: Filings, habit: Habit, verdicts: Verdicts, first: int) -> int:
    """Set rows aside from `first` on, until one can be believed. Return the last row that was judged."""
    trusted = first - 1
    level_since: dict[int, int] = {}  # For each doubted row, this has the first row at its level.
    for row in range(first, len(filings.quota)):
        if filings.starts[row]:
            return row - 1
        bases = [trusted, *range(max(first, row - DOUBT_MEMORY), row)] if row > first else []
        moves = {base: weigh(filings, habit, verdicts.believed, base, row) for base in bases}
        # A move that net assets bear out comes first, unless it is so small that they may agree by chance.
        ranked = [
            (move.is_small or move.assets is not Assets.FOLLOW, abs(move.surprise), base)
            for base, move in moves.items()
            if move.believable
        ]
        base = min(ranked)[-1] if ranked else row
        jumped = level_since[row] = level_since.get(base, base)
        note = None if base in (trusted, row) else _lasting_jump(filings, habit, verdicts, trusted, jumped, row)
        if base != trusted and note is None and row > first and _is_real_loss(moves[trusted]):
            note = Note.LARGE_MOVE_BELIEVED
        if base != trusted and note is None:
            verdicts.returns[row], verdicts.believed[row], verdicts.notes[row] = 0, False, Note.UNCONFIRMED_JUMP
            continue

        for doubted in range(first, row):
            if level_since[doubted] != jumped and not _on_the_way(filings, trusted, doubted, row, note):
                verdicts.notes[doubted] = Note.MISPLACED_DECIMAL
        if note is not None:
            verdicts.notes[jumped if note is Note.SPLIT else row] = note
        verdicts.returns[row] = filings.quota[row] / filings.quota[jumped if note is Note.SPLIT else trusted] - 1
        return row
    return len(filings.quota) - 1


def _is_real_loss(move: Move) -> bool:
    """Judge a fall that has outlasted its first row. Credit losses come in runs, so they need not settle at a level."""
    return move.is_small and move.surprise < 0 and move.assets is not Assets.STAY


def _on_the_way(filings: Filings, trusted: int, doubted: int, row: int, note: Note | None) -> bool:
    """Return whether a doubted quota was a step of a real move, and so no typo."""
    between = filings.change(trusted, doubted) * filings.change(doubted, row) > 0
    is_large = abs(filings.change(trusted, row)) > filings.scales[trusted] * math.log(1.1)
    return bool(between and is_large and note is not Note.SPLIT)


def _lasting_jump(
    filings: Filings, habit: Habit, verdicts: Verdicts, trusted: int, jumped: int, row: int
) -> Note | None:
    """Say whether a jump whose level has lasted until `row` is a split or real. None means that it is too early."""
    moves = [weigh(filings, habit, verdicts.believed, trusted, at) for at in range(jumped, row + 1)]
    jump = moves[0]
    if jump.surprise > ABSURD:
        return Note.SPLIT
    mismatches = [move.mismatch for move in moves]
    if abs(filings.mismatch(row - 1, row)) > abs(jump.surprise) / 2:
        # Net assets that are filed a day late have only now jumped, and match the quota of the row before.
        mismatches.append(filings.mismatch(trusted, row) - filings.change(row - 1, row))
    if any(abs(mismatch) <= abs(jump.surprise) / 4 for mismatch in mismatches):
        return Note.LARGE_MOVE_BELIEVED
    if any(move.assets is Assets.STAY for move in moves):
        return Note.SPLIT
    files_assets = (filings.net_assets[max(filings.first_of_past(trusted), trusted - DOUBT_MEMORY) : row] > 0).any()
    if files_assets and not jump.is_lost_in_flows and row - jumped < DOUBT_MEMORY - 1:
        return None
    return Note.SPLIT if _looks_like_a_split(jump) else Note.LARGE_MOVE_BELIEVED


def _looks_like_a_split(jump: Move) -> bool:
    """Judge a lasting jump by its size alone, where net assets have not settled the matter."""
    if jump.adapted or abs(jump.surprise) > ABSURD:
        return True
    if jump.surprise > 0:
        return jump.beyond(BLIND_RISE)
    factor = round(math.exp(-jump.surprise))
    whole = factor >= 2 and abs(jump.surprise + math.log(factor)) < min(3 * jump.noise, 0.04)
    return whole or -jump.surprise > max(BLIND_FALL.size, BLIND_FALL.noises * jump.noise)
