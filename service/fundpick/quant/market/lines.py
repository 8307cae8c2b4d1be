"""Chooses one row for each fund and day. A line is a fund's class itself, or one of its subclasses."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fundpick.quant.market.calendar import Days, shift
from fundpick.quant.market.notes import CODE, NO_NOTE, Note, NoteCodes
from fundpick.quant.market.series import Flags, Floats, Indices

SAME_HOLDERS = 1.25  # Two lines continue each other if their shareholders are within this factor.
SAME_QUOTA = 0.001  # New subclasses whose quotas are this close are parts of one divided line.
LINE_PATIENCE = 5  # A silent line is awaited for this many business days before a lesser one is followed.


def drop_duplicates(quotes: pl.DataFrame, rows: Indices, fund_day: NDArray[np.int64], notes: NoteCodes) -> Indices:
    """Return `rows` less the duplicates, which are marked in `notes`.

    Of rows with one fund, subclass and day, the one filed as a class wins, and otherwise the last one filed.
    """
    same = np.diff(fund_day[rows]) == 0
    if not same.any():
        return rows
    crowded = rows[np.append(same, False) | np.insert(same, 0, False)]
    rivals = quotes.select("subclass_id", "regime")[crowded].with_columns(row=crowded, fund_day=fund_day[crowded])
    ranked = rivals.sort(pl.col("regime").str.to_uppercase().str.starts_with("CLASSE"), "row")
    losers = ranked.filter(~pl.struct("fund_day", "subclass_id").is_last_distinct())["row"].to_numpy()
    notes[losers] = CODE[Note.DUPLICATE]
    return rows.compress(notes[rows] == NO_NOTE)


def follow_lines(
    quotes: pl.DataFrame, rows: Indices, fund: NDArray[np.int64], notes: NoteCodes, flows: Floats
) -> Indices:
    """Return those of `rows` that are on the line followed, and mark the others and each change of line in `notes`.

    When a line divides, the money that goes to its other parts is taken off `flows`, so that the books still add up.
    """
    divided = np.unique(fund[(quotes["subclass_id"] != "").to_numpy()])
    if not len(divided):
        return rows
    funds, subclasses = fund[rows], quotes["subclass_id"]
    days, quota, net_assets = (quotes[name].to_numpy() for name in ("day", "quota", "net_assets"))
    holders = quotes["shareholders"].fill_null(0).to_numpy()
    for code in divided:
        own = rows[np.searchsorted(funds, code) : np.searchsorted(funds, code, side="right")]
        if not len(own):
            continue
        names = subclasses.gather(own)
        line = (names.rank("dense") * (names != "")).to_numpy()
        notes[own] = _line_notes(line, days[own], holders[own], quota[own])
        for row in own[notes[own] == CODE[Note.LINE_CONTINUED]]:
            parts = own[(days[own] == days[row]) & _same_quota(quota[own], quota[row]) & (own != row)]
            if len(parts):
                flows[row] = np.nansum(flows[[row, *parts]]) - net_assets[parts].sum()
    return rows.compress(notes[rows] != CODE[Note.OTHER_SUBCLASS])


def _same_quota(quotas: Floats, quota: float) -> Flags:
    return np.abs(quotas / quota - 1) <= SAME_QUOTA


def _line_notes(line: Indices, days: Days, holders: Floats, quota: Floats) -> NoteCodes:
    """Return the notes of one fund's rows, which are ordered by day. Line 0 is the class.

    A line is followed until it stops, and then the one with most shareholders is.
    """
    notes = np.full(len(line), CODE[Note.OTHER_SUBCLASS], dtype=np.int8)
    day_start, day_stop = np.searchsorted(days, days), np.searchsorted(days, days, side="right")
    start, last = 0, None
    while start < len(line):
        today = np.arange(start, day_stop[start])
        note = NO_NOTE
        if last is None:
            best = today[np.argmax(holders[today])]
        elif line[last] in line[today]:
            best = today[line[today] == line[last]][0]
        else:
            # A line that ran beside the followed one, or a sliver of it, is no successor to one that is only late.
            is_followed: Flags = line[:start] == line[last]
            followed_days: Days = days[:start][is_followed]
            is_beside: Flags = np.isin(days, followed_days)
            siblings = line[is_beside]
            heirs = today[~np.isin(line[today], siblings) & (holders[today] >= holders[last] / 10)]
            if days[start].item() > shift(days[last].item(), LINE_PATIENCE):
                heirs = today
            if not len(heirs):
                start = day_stop[start]
                continue
            best = heirs[np.argmax(holders[heirs])]
            parts = today[_same_quota(quota[today], quota[best])]
            nearest = abs(holders[best] - holders[last]) == np.abs(holders[heirs] - holders[last]).min()
            inherited = nearest and _about_as_many(holders[best], holders[last])
            divided = len(parts) > 1 and _about_as_many(holders[parts].sum(), holders[last])
            apart = line[last] != 0 and line[best] in siblings  # Two subclasses each have a quota of their own.
            note = CODE[Note.LINE_CONTINUED if (inherited or divided) and not apart else Note.LINE_CHANGED]
        own = start + np.flatnonzero(line[start:] == line[best])
        gaps = np.flatnonzero(day_start[own[1:]] != day_stop[own[:-1]])
        own = own[: gaps[0] + 1] if len(gaps) else own
        notes[own], notes[best] = NO_NOTE, note
        start, last = day_stop[own[-1]], own[-1]
    return notes


def _about_as_many(holders: float, others: float) -> bool:
    return 0 < max(holders, others) <= min(holders, others) * SAME_HOLDERS
