"""Tells the days on which the market filed from those on which only a part of it did."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from fundpick.quant.market.alignment import benchmark_returns
from fundpick.quant.market.calendar import Days, shift
from fundpick.quant.market.facts import FACTS, facts_on
from fundpick.quant.market.series import Flags, Indices, Market

COMPLETE_SHARE = 0.9
COMPLETE_LAG = 5  # A day's filings are compared with those of this many business days earlier.
THIN_SHARE = 0.5  # A day is thin if less than this share of the expected funds filed.
EXPECTED_FOR = 21  # A silent fund is expected for this many days, not counting thin ones.
SUDDEN_GROWTH = 10  # A market that grows this many times over in one day was thin until then.


def latest_complete_day(filings: pl.DataFrame, benchmarks: pl.DataFrame, days: Days) -> date | None:
    """Return the newest of `days` with its benchmarks and most of its `filings`, which have a fund_id and a day."""
    known = np.isfinite(np.stack([*benchmark_returns(benchmarks, days).values()])).all(axis=0)
    for day in reversed(days[known].tolist()):
        now, before = (set(filings.filter(day=when)["fund_id"]) for when in (day, shift(day, -COMPLETE_LAG)))
        if now and len(now & before) >= COMPLETE_SHARE * len(before):
            complete: date = day
            return complete
    return None


@dataclass(frozen=True)
class ThinStretch:
    """A run of business days on which most of the market is missing."""

    days: list[date]
    filed: int  # At most this many of the expected funds filed on one of the days.
    expected: int


def thin_stretches(market: Market, timeline: pl.DataFrame, departed: Collection[str] = ()) -> list[ThinStretch]:
    """Find the thin days, oldest first. They are compared with the days before them, never with one another.

    A market can also really shrink. So a fund that has stopped is not expected if the registry says that it closed,
    or if it has `departed` for another group. And a day is not thin if the missing funds are of a minority of managers.
    """
    if not market.funds:
        return []
    closed, managers = _closed_and_managers(market, timeline)
    closed = closed | np.isin(market.funds, list(departed))
    length = len(market.days)
    last_row = length - 1 - market.quoted[::-1].argmax(axis=0)
    expected_until = np.where(closed, last_row, length)
    silent_for = np.full(len(market.funds), EXPECTED_FOR)
    thin: dict[int, tuple[int, int]] = {}
    for row, quoted in enumerate(market.quoted):
        expected = (silent_for < EXPECTED_FOR) & (row <= expected_until)
        filed, wanted = int((expected & quoted).sum()), int(expected.sum())
        if filed < THIN_SHARE * wanted and _widespread(managers, expected, quoted):
            thin[row] = (filed, wanted)
        else:
            silent_for = np.where(quoted, 0, silent_for + 1)
    thin = _thin_start(market.quoted) | thin

    rows = np.array(sorted(thin), dtype=np.intp)
    runs = [run.tolist() for run in np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1)] if thin else []
    return [ThinStretch(market.days[run].tolist(), max(thin[row][0] for row in run), thin[run[0]][1]) for run in runs]


def _closed_and_managers(market: Market, timeline: pl.DataFrame) -> tuple[Flags, Indices]:
    """Return whether each fund has closed by now, and a number for its manager."""
    wanted = pl.DataFrame({"fund_id": market.funds}).with_columns(subclass_id=pl.lit(""), day=date.max)
    facts = facts_on(timeline, wanted, {name: FACTS[name] for name in ("status", "manager_id")})
    facts = facts.sort("fund_id").select(
        closed=pl.col("status").is_in(["liquidation", "cancelled"]),
        manager=pl.coalesce("manager_id", "fund_id").rank("dense"),
    )
    return facts["closed"].fill_null(False).to_numpy(), facts["manager"].to_numpy().astype(np.intp)


def _widespread(managers: Indices, expected: Flags, quoted: Flags) -> bool:
    return 2 * len(np.unique(managers[expected & ~quoted])) >= len(np.unique(managers[expected]))


def _thin_start(quoted: Flags) -> dict[int, tuple[int, int]]:
    """Find thin rows at the start of the history, which have no earlier days to be compared with."""
    counts = quoted.sum(axis=1)
    most = np.maximum.accumulate(counts)
    leaps = np.flatnonzero((most[:-1] > 0) & (counts[1:] >= SUDDEN_GROWTH * most[:-1]))
    if not len(leaps):
        return {}
    first, last = int(np.argmax(counts > 0)), int(leaps[-1])
    return {row: (int(counts[row]), int(counts[last + 1])) for row in range(first, last + 1)}
