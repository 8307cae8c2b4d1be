"""Checks a statement's totals against its rows, so that money is neither counted twice nor lost."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from fundpick.sources.statements.entries import Entry, Fault

NEARBY_SECTIONS = 100  # A total may sum this many sections before or after it, or else a whole table, sheet or file.
_FIGURES = ("amount", "value", "net_value", "worth")


def without_totals(entries: Sequence[Entry]) -> tuple[list[Entry], int]:
    """Return the entries that are not totals, and how many totals agreed with them.

    A row that only looks like a total, and sums nothing, is kept. One that says it is a total and disagrees is kept
    too: with a fault if it is in a table, and otherwise as the money that the statement does not itemise.
    """
    sums = _Sums(entries)
    summaries = _summaries(entries, sums)
    for place, entry in enumerate(entries):
        if entry.total == "possible" and entry.table not in summaries and not sums.explain(place, entry):
            entry.total = None
    sums = _Sums(entries)  # The stated totals include the rows that have turned out to be none.
    kept, agreed = [], 0
    for place, entry in enumerate(entries):
        if not entry.total:
            kept.append(entry)
        elif entry.total == "possible" or entry.table in summaries or sums.explain(place, entry):
            agreed += 1
        elif entry.table not in sums.tables_of_movements and entry.worth:
            kept.append(_disagreeing(entry, sums.difference(place, entry)))
    return kept, agreed


def _disagreeing(entry: Entry, difference: float) -> Entry:
    if entry.is_loose:
        entry.left_out = "not_itemised" if difference > 0 else "other_total"
    else:
        entry.fault = Fault("wrong_total", cell=f"{entry.worth:.2f}")
    entry.amount = entry.net_value = entry.fund = entry.asset = None
    entry.value = round(difference, 2) if difference > 0 else None
    return entry


def _summaries(entries: Sequence[Entry], sums: _Sums) -> set[int]:
    """Return the tables that only give the whole again, class by class."""
    by_table: dict[int, float] = defaultdict(float)
    for entry in entries:
        if entry.total == "possible":
            by_table[entry.table] += entry.worth or 0
    return {table for table, worth in by_table.items() if table not in sums.tables and sums.is_whole(worth)}


class _Sums:
    """The running sums of the rows' figures, at each place where a section starts or a total stands."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        counted = [not (entry.total or entry.kind or entry.is_loose) for entry in entries]
        figures = np.array([[getattr(entry, name) or 0 for name in _FIGURES] for entry in entries], float)
        figures = figures.reshape(-1, len(_FIGURES)) * np.array(counted)[:, None]
        self.running = np.vstack([np.zeros(len(_FIGURES)), figures.cumsum(axis=0)])
        self.rows = np.append(0, np.cumsum(counted))
        self.tables = {entry.table for entry, counts in zip(entries, counted, strict=True) if counts}
        self.tables_of_movements = {entry.table for entry in entries if entry.kind}
        self.bounds = np.array([at for at, entry in enumerate(entries) if entry.opens_section or entry.total], int)
        self.spans: dict[object, list[int]] = {}
        for at, entry in enumerate(entries):
            for part in (entry.table, entry.sheet or "", ...):
                self.spans.setdefault(part, [at, at])[1] = at + 1
        self.whole_parts = np.array([*list(self.spans.values())[:NEARBY_SECTIONS], [0, len(entries)]], int)
        # A total outside the tables may include other money that stands there, such as a cash balance.
        self.loose = sum(entry.worth or 0 for entry in entries if entry.is_loose and (entry.asset or not entry.total))
        self.closing = [entry.value for entry in entries if entry.kind == "closing" and entry.value]

    def _agrees(self, figure: float, starts: np.ndarray, ends: np.ndarray) -> bool:
        if figure < 0.005:  # A column that the rows lack sums to zero, and explains nothing.
            return False
        rows = np.abs(self.rows[ends] - self.rows[starts])
        gaps = np.abs(np.abs(self.running[ends] - self.running[starts]) - figure).min(axis=1)
        # Each row may have been rounded by half a cent.
        return bool(((rows > 0) & (gaps <= 0.011 + 0.005 * rows)).any())

    def is_whole(self, figure: float) -> bool:
        return self._agrees(figure, *self.whole_parts.T)

    def explain(self, place: int, entry: Entry) -> bool:
        """Return whether each figure of the entry is the sum of rows that end or start at it."""
        at = int(np.searchsorted(self.bounds, place))
        near = self.bounds[max(at - NEARBY_SECTIONS, 0) : at + NEARBY_SECTIONS]
        ends = np.concatenate([near, self.spans[entry.table], self.spans[entry.sheet or ""], self.spans[...]])
        here = np.full(len(ends), place)
        figures = [figure for figure in (entry.amount, entry.value) if figure] or [entry.net_value or 0]
        if entry.is_loose or entry.table not in self.tables:  # It stands apart, so it may sum rows from anywhere.
            [figure] = figures[-1:]
            if any(self.is_whole(figure - other) for other in (0, self.loose + sum(self.closing))):
                return True
            if any(abs(figure - closing) < 0.011 for closing in (*self.closing[:NEARBY_SECTIONS], sum(self.closing))):
                return bool(figure)
        return all(self._agrees(figure, here, ends) for figure in figures)

    def difference(self, place: int, entry: Entry) -> float:
        """Return by how much a total exceeds the rows that it most likely means."""
        if entry.is_loose:
            return (entry.worth or 0) - float(self.running[-1, -1]) - self.loose - sum(self.closing)
        earlier = self.bounds[max(int(np.searchsorted(self.bounds, place)) - 1, 0)]
        starts = [earlier, self.spans[entry.table][0], 0]
        differences = (entry.worth or 0) - (self.running[place, -1] - self.running[starts, -1])
        return float(min(differences, key=abs))
