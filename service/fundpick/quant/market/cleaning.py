"""From rows as filed to daily returns. A day's return depends only on rows dated up to that day."""

import math
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import polars as pl

from fundpick.quant.market.calendar import Calendar, is_business_day, shift
from fundpick.quant.market.series import Flags, Floats, Indices

LARGE_MOVE = 0.35  # beyond this, net assets must move along
BLIND_FACTOR = 5  # the largest move believed where net assets are empty
DOUBT_MEMORY = 5  # rows for which a doubted quota may still prove to be a split's new level
SAME_HOLDERS = 1.25  # two lines continue each other if their shareholders are within this factor
LINE_PATIENCE = 5  # business days for which a silent line is waited for, before a lesser one is followed


class Note(StrEnum):
    """Why a row was set aside, or how it was joined to the one before."""

    NOT_A_BUSINESS_DAY = "not_a_business_day"
    INVALID_QUOTA = "invalid_quota"
    DUPLICATE = "duplicate"
    OTHER_SUBCLASS = "other_subclass"
    MISPLACED_DECIMAL = "misplaced_decimal"
    SPLIT = "split"
    UNCONFIRMED_JUMP = "unconfirmed_jump"
    LINE_CONTINUED = "line_continued"
    LINE_CHANGED = "line_changed"
    LARGE_MOVE_BELIEVED = "large_move_believed"


_CODE = {note: code for code, note in enumerate(Note)}
_NO_NOTE = len(Note)


def clean(quotes: pl.DataFrame, calendar: Calendar | None = None) -> pl.DataFrame:
    """Adds `valid`, `daily_return` and `note` to rows that are grouped by fund.

    A fund has at most one valid row a day. Its return runs from the previous valid row; the first has none.
    """
    fund = quotes["fund_id"].rle_id().to_numpy().astype(np.int64)
    days = quotes["day"].to_numpy()
    quota = quotes["quota"].to_numpy()
    notes = np.full(quotes.height, _NO_NOTE, dtype=np.int8)
    notes[~((quota > 0) & np.isfinite(quota))] = _CODE[Note.INVALID_QUOTA]
    notes[~is_business_day(days, calendar)] = _CODE[Note.NOT_A_BUSINESS_DAY]

    fund_day = (fund << 32) + days.astype(np.int64)
    rows = np.flatnonzero(notes == _NO_NOTE)
    rows = rows[np.argsort(fund_day[rows], kind="stable")]
    rows = _drop_duplicates(quotes, rows, fund_day, notes)
    rows = _follow_lines(quotes, rows, fund, notes)

    flows = quotes["subscriptions"].fill_null(0) - quotes["redemptions"].fill_null(0)
    starts = (np.diff(fund[rows], prepend=-1) != 0) | (notes[rows] == _CODE[Note.LINE_CHANGED])
    series = _Series(quota[rows], quotes["net_assets"].to_numpy()[rows], flows.to_numpy()[rows], starts)
    returns, believed, verdicts = _judge_moves(series)
    for position, note in verdicts.items():
        notes[rows[position]] = _CODE[note]
    returns[notes[rows] == _CODE[Note.LINE_CHANGED]] = 0

    daily_return, valid = np.full(quotes.height, np.nan), np.zeros(quotes.height, dtype=bool)
    daily_return[rows], valid[rows] = returns, believed
    return quotes.with_columns(
        valid=valid,
        daily_return=pl.Series(daily_return, nan_to_null=True),
        note=pl.Series([*(note.value for note in Note), None], dtype=pl.Enum(Note)).gather(notes),
    )


def _drop_duplicates(quotes: pl.DataFrame, rows: Indices, fund_day: np.ndarray, notes: np.ndarray) -> Indices:
    """Of rows with one fund, subclass and day, the class row wins, and otherwise the last one filed."""
    same = np.diff(fund_day[rows]) == 0
    if not same.any():
        return rows
    crowded = rows[np.append(same, False) | np.insert(same, 0, False)]
    rivals = quotes.select("subclass_id", "regime")[crowded].with_columns(row=crowded, fund_day=fund_day[crowded])
    ranked = rivals.sort(pl.col("regime").str.to_uppercase().str.starts_with("CLASSE"), "row")
    losers = ranked.filter(~pl.struct("fund_day", "subclass_id").is_last_distinct())["row"].to_numpy()
    notes[losers] = _CODE[Note.DUPLICATE]
    return np.extract(notes[rows] == _NO_NOTE, rows)


def _follow_lines(quotes: pl.DataFrame, rows: Indices, fund: np.ndarray, notes: np.ndarray) -> Indices:
    """Keeps one line of each fund that files subclasses."""
    funds = fund[rows]
    lines = quotes.select("subclass_id", "day", pl.col("shareholders").fill_null(0))
    for code in np.unique(fund[(quotes["subclass_id"] != "").to_numpy()]):
        own = rows[np.searchsorted(funds, code) : np.searchsorted(funds, code, side="right")]
        if len(own):
            filed = lines[own]
            line = (filed["subclass_id"].rank("dense") * (filed["subclass_id"] != "")).to_numpy()
            notes[own] = _line_notes(line, filed["day"].to_numpy(), filed["shareholders"].to_numpy())
    return np.extract(notes[rows] != _CODE[Note.OTHER_SUBCLASS], rows)


def _line_notes(line: np.ndarray, days: np.ndarray, holders: Floats) -> np.ndarray:
    """One fund's rows by day; line 0 is the class. A line is followed until it stops, then the most held one."""
    notes = np.full(len(line), _CODE[Note.OTHER_SUBCLASS], dtype=np.int8)
    day_start, day_stop = np.searchsorted(days, days), np.searchsorted(days, days, side="right")
    start, last = 0, None
    while start < len(line):
        today = np.arange(start, day_stop[start])
        note = _NO_NOTE
        if last is None:
            best = today[np.argmax(holders[today])]
        elif line[last] in line[today]:
            best = today[line[today] == line[last]][0]
        else:
            # A line that ran beside the followed one, or a sliver of it, is no successor to one that is only late.
            siblings = line[np.isin(days, days[:start][line[:start] == line[last]])]
            heirs = today[~np.isin(line[today], siblings) & (holders[today] >= holders[last] / 10)]
            if days[start].item() > shift(days[last].item(), LINE_PATIENCE):
                heirs = today
            if not len(heirs):
                start = day_stop[start]
                continue
            best = heirs[np.argmax(holders[heirs])]
            fewer, more = sorted([holders[best], holders[last]])
            nearest = more - fewer == np.abs(holders[heirs] - holders[last]).min()
            apart = line[last] != 0 and line[best] in siblings  # two subclasses have quotas of their own
            continues = 0 < more <= fewer * SAME_HOLDERS and nearest and not apart
            note = _CODE[Note.LINE_CONTINUED if continues else Note.LINE_CHANGED]
        own = start + np.flatnonzero(line[start:] == line[best])
        gaps = np.flatnonzero(day_start[own[1:]] != day_stop[own[:-1]])
        own = own[: gaps[0] + 1] if len(gaps) else own
        notes[own], notes[best] = _NO_NOTE, note
        start, last = day_stop[own[-1]], own[-1]
    return notes


@dataclass(frozen=True)
class _Series:
    """Every fund's followed rows, end to end."""

    quota: Floats
    net_assets: Floats
    flows: Floats
    starts: Flags  # no return may be taken from the row before

    def believes(self, before: int, row: int) -> bool:
        ratio = self.quota[row] / self.quota[before]
        if abs(ratio - 1) <= LARGE_MOVE:
            return True
        if not (self.net_assets[before] > 0 and self.net_assets[row] >= 0):
            return bool(1 / BLIND_FACTOR <= ratio <= BLIND_FACTOR)
        growth = (self.net_assets[row] - self.flows[before + 1 : row + 1].sum()) / self.net_assets[before]
        # Moving along is being nearer to the quota's move than to no move at all.
        return bool(growth > 0 and abs(math.log(growth / ratio)) < abs(math.log(ratio)) / 2)

    def distance(self, before: int, row: int) -> float:
        return abs(math.log(self.quota[row] / self.quota[before]))


def _judge_moves(series: _Series) -> tuple[Floats, Flags, dict[int, Note]]:
    """Each row's return, whether its quota is believed, and the notes by position.

    On its own day, a split looks just like a misplaced decimal: neither is believed. The next row tells them apart,
    by which level it goes on from, and that changes the earlier row's note but not its return.
    """
    quota = series.quota
    returns = np.where(series.starts, np.nan, quota / np.roll(quota, 1) - 1)
    believed = np.ones(len(quota), dtype=bool)
    verdicts: dict[int, Note] = {}
    settled = -1
    for first in np.flatnonzero(np.abs(returns) > LARGE_MOVE).tolist():
        if first <= settled:
            continue
        trusted = first - 1
        for row in range(first, len(quota)):
            if series.starts[row]:
                break
            settled = row
            bases = [trusted, *range(max(first, row - DOUBT_MEMORY), row)]
            nearest_first = sorted(bases, key=lambda before: series.distance(before, row))
            base = next((before for before in nearest_first if series.believes(before, row)), None)
            if base is None:
                returns[row], believed[row], verdicts[row] = 0, False, Note.UNCONFIRMED_JUMP
                continue
            verdicts |= dict.fromkeys(range(first, row), Note.MISPLACED_DECIMAL)
            if base != trusted:
                verdicts[base] = Note.SPLIT
            returns[row] = quota[row] / quota[base] - 1
            if abs(returns[row]) > LARGE_MOVE:
                verdicts[row] = Note.LARGE_MOVE_BELIEVED
            break
    return returns, believed, verdicts
