"""Spoils the books in the ways that CVM's files are spoilt, and keeps what cleaning should make of them."""

from enum import StrEnum

import numpy as np
import polars as pl
from numpy.random import Generator

from fundpick.quant.market.calendar import Days
from fundpick.quant.market.series import Flags
from fundpick.simulator.economy import Books
from fundpick.simulator.scenario import SUBCLASSES_SINCE

RUN = 25  # A quota stays frozen, or rows come twice, for this many days.


class Dirt(StrEnum):
    INVALID_QUOTA = "invalid_quota"
    MISPLACED_DECIMAL = "misplaced_decimal"
    SPLIT = "split"
    FROZEN = "frozen"
    WEEKEND = "weekend"
    DUPLICATE = "duplicate"
    SUBCLASSES = "subclasses"
    FEEDER_STOPPED = "feeder_stopped"
    FEEDER_ABSORBED = "feeder_absorbed"  # The event is that of the master, which absorbs the feeder.


EVENTS = pl.Schema({"kind": pl.String, "fund_id": pl.String, "day": pl.Date})
_NEED_NEWEST_LAYOUT = {Dirt.DUPLICATE, Dirt.SUBCLASSES, Dirt.FEEDER_ABSORBED}


def spoil(books: Books, quoted: Flags, funds: pl.DataFrame, days: Days, rng: Generator) -> pl.DataFrame:
    """Change `books` and `quoted` in place, and return the EVENTS. A fund has at most one.

    Afterwards `books.returns` and `quoted` are the right result of cleaning, and the rest is as filed.
    """
    lasting = np.flatnonzero(quoted.all(axis=0) & ~funds["special"].to_numpy())
    victims = rng.permutation(lasting).tolist()
    newest = int(np.searchsorted(days, np.datetime64(SUBCLASSES_SINCE)))
    kinds = [kind for kind in Dirt if kind != Dirt.FEEDER_STOPPED]
    events = []
    for kind in kinds * max(1, len(victims) // 20):
        earliest = max(2, newest if kind in _NEED_NEWEST_LAYOUT else 0)
        if len(victims) < 2 or earliest >= len(days) - RUN - 2:
            continue
        fund, row = victims.pop(), int(rng.integers(earliest, len(days) - RUN - 2))
        events.append((kind.value, funds["fund_id"][fund], days[row].item()))
        returns, quota = books.returns[:, fund], books.quota[:, fund]
        if kind in (Dirt.INVALID_QUOTA, Dirt.MISPLACED_DECIMAL):
            quota[row] *= rng.choice([0, -1] if kind == Dirt.INVALID_QUOTA else [0.01, 0.1, 10, 100, 1000])
            returns[row : row + 2], quoted[row, fund] = (0, quota[row + 1] / quota[row - 1] - 1), False
        elif kind == Dirt.SPLIT:
            quota[row:] *= rng.choice([0.1, 0.2, 0.5, 2, 10, 100])
            returns[row], quoted[row, fund] = 0, False
        elif kind == Dirt.FROZEN:
            still = slice(row, row + RUN)
            books.net_assets[still, fund] = (books.net_assets[still, fund] * quota[row - 1] / quota[still]).round(2)
            quota[still], returns[still], returns[row + RUN] = quota[row - 1], 0, quota[row + RUN] / quota[row - 1] - 1
        elif kind == Dirt.FEEDER_ABSORBED:
            feeder = victims.pop()
            events.append((Dirt.FEEDER_STOPPED.value, funds["fund_id"][feeder], days[row].item()))
            for array in (books.returns, books.quota, books.net_assets, books.flows, books.shareholders):
                array[row:, fund] = array[row:, feeder]
            books.shareholders[:row, fund] = 3 if books.shareholders[row, fund] > 5 else 9
            returns[row], quoted[row:, feeder] = 0, False
    return pl.DataFrame(events, schema=EVENTS, orient="row")


def add_rows(rows: pl.DataFrame, events: pl.DataFrame) -> pl.DataFrame:
    """Add the dirt that consists of extra rows and lines. `rows` has one row for each fund and business day."""
    rows = rows.join(events.rename({"day": "since"}), on="fund_id", how="left", maintain_order="left")
    day, kind = pl.col("day"), pl.col("kind")
    begun = day >= pl.col("since")
    lately = begun & (day < pl.col("since") + pl.duration(days=RUN))
    divided = begun & kind.is_in([Dirt.SUBCLASSES, Dirt.FEEDER_ABSORBED])
    twice = rows.filter(lately, kind == Dirt.DUPLICATE).with_columns(
        regime=pl.lit("FI"), quota=pl.col("quota") * pl.when(day.dt.weekday() == 3).then(1.02).otherwise(1)
    )
    parts = [
        twice.filter(day.dt.day() % 2 == 0),
        rows.filter(begun, kind == Dirt.SUBCLASSES).with_columns(
            subclass_id=subclass_id("A"), quota=pl.col("quota") * 1.1, net_assets=1000.0, shareholders=0.0
        ),
        rows.with_columns(subclass_id=pl.when(divided).then(subclass_id("B")).otherwise("subclass_id")),
        twice.filter(day.dt.day() % 2 == 1),
        rows.filter(lately, kind == Dirt.WEEKEND, day.dt.weekday() == 5, day.dt.day() < 28).with_columns(
            day=day + pl.duration(days=1), quota=pl.col("quota") * 1.01
        ),
    ]
    return pl.concat(parts).drop("kind", "since")


def subclass_id(letter: str) -> pl.Expr:
    """Name a subclass. A fund's main line is subclass B, so that a reader who takes the first one is wrong."""
    return letter + pl.col("fund_id")
