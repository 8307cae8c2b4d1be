"""What a forest is taught to predict: a return that ends after a month-end, in three classes."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from fundpick.quant.market.calendar import Calendar, month_end, month_ends
from fundpick.quant.market.series import Floats, Indices, Market
from fundpick.quant.vocabulary import WINDOWS, Horizon

CLASSES = (0, 1, 2)
PROBABILITIES = [f"probability_{label}" for label in CLASSES]
FIRST_CUTOFF_MONTHS = 12


@dataclass(frozen=True)
class Label:
    trailing: bool  # If set, the return is the horizon's trailing one as of the next month-end, so part of it is past.
    pooled: bool  # If set, all months share one pair of class limits. Otherwise each month has its own.


FORWARD = Label(trailing=False, pooled=False)  # The return that really followed, by which every recipe is judged.


@dataclass(frozen=True)
class ClassLimits:
    """Returns at or below `lower` are class 0, and returns at or above `upper` are class 2."""

    lower: float
    upper: float
    pooled: bool  # If not set, each month has limits of its own, and these are their means.


def class_limits(returns: Floats) -> tuple[float, float]:
    """Return the limits that lie half a standard deviation below and above the mean."""
    half = returns.std(ddof=1) / 2 if len(returns) > 1 else 0
    return returns.mean() - half, returns.mean() + half


def classes_of(returns: Floats, lower: float | Floats, upper: float | Floats) -> Indices:
    """Return each return's class. Where the limits coincide no fund stands out, and all are class 1."""
    return np.select([np.equal(lower, upper), returns <= lower, returns >= upper], [1, 0, 2], default=1)


def label_end(day: date, label: Label, horizon: Horizon, calendar: Calendar | None = None) -> date:
    return month_end(day, 1 if label.trailing else horizon.months, calendar)


def with_label_returns(rows: pl.DataFrame, market: Market, label: Label, horizon: Horizon) -> pl.DataFrame:
    """Return the month-end rows whose label has ended within the market, with `label_end` and `label_return`."""
    ends = {day: label_end(day, label, horizon, market.calendar) for day in rows["day"].unique()}
    ended = rows.with_columns(label_end=pl.col("day").replace(ends)).filter(pl.col("label_end") <= market.last_day)
    columns = market.columns(ended["fund_id"].to_list())
    start, stop = (np.searchsorted(market.days, ended[name].to_numpy()) for name in ("day", "label_end"))
    if label.trailing:
        start = stop - WINDOWS[horizon]
    return ended.with_columns(label_return=market.levels[stop, columns] / market.levels[start, columns] - 1)


def training_rows(rows: pl.DataFrame, label: Label, cutoff: date) -> tuple[pl.DataFrame, ClassLimits]:
    """Return the rows of `with_label_returns` that had ended by the cutoff, by day and id, with a class in `label`."""
    known = rows.filter(pl.col("label_end") <= cutoff).sort("day", "fund_id")
    returns = known["label_return"].to_numpy()
    # numpy's sums do not depend on how many threads share them, so the classes are the same on every machine.
    month_starts = np.flatnonzero(np.diff(known["day"].to_physical().to_numpy())) + 1
    groups = [returns] if label.pooled else np.split(returns, month_starts)
    limits = np.array([class_limits(group) for group in groups])
    lower, upper = np.repeat(limits, [len(group) for group in groups], axis=0).T
    mean_lower, mean_upper = limits.mean(axis=0).tolist()
    return known.with_columns(label=classes_of(returns, lower, upper)), ClassLimits(
        mean_lower, mean_upper, label.pooled
    )


def cutoffs(
    months_with_funds: list[date], last_day: date, label: Label, horizon: Horizon, calendar: Calendar | None = None
) -> list[date]:
    """Return every quarter's last business day that has enough labelled months behind it, oldest first."""
    if len(months_with_funds) < FIRST_CUTOFF_MONTHS:
        return []
    first = label_end(sorted(months_with_funds)[FIRST_CUTOFF_MONTHS - 1], label, horizon, calendar)
    return [day for day in month_ends(first, last_day, calendar) if day.month % 3 == 0]
