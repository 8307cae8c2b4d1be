"""What a forest is taught to predict: a month-end's return ahead, in three classes."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from fundpick.quant.market.calendar import month_end, month_ends
from fundpick.quant.market.series import Market
from fundpick.quant.vocabulary import WINDOWS, Horizon, Recipe

CLASSES = (0, 1, 2)
FIRST_CUTOFF_MONTHS = 12


@dataclass(frozen=True)
class ClassLimits:
    """Returns at or below `lower` are class 0, and at or above `upper` class 2."""

    lower: float
    upper: float
    pooled: bool  # if not, each month has limits of its own, and these are their means


def label_end(day: date, recipe: Recipe, horizon: Horizon) -> date:
    return month_end(day, 1 if recipe == Recipe.PAPER else horizon.months)


def with_label_returns(rows: pl.DataFrame, market: Market, recipe: Recipe, horizon: Horizon) -> pl.DataFrame:
    """The month-end rows whose label has ended within the market, with `label_end` and `label_return`.

    `peer`'s is the real forward return. `paper`'s is the trailing one as of the next month-end.
    """
    ends = {day: label_end(day, recipe, horizon) for day in rows["day"].unique()}
    ended = rows.with_columns(label_end=pl.col("day").replace(ends)).filter(pl.col("label_end") <= market.last_day)
    columns = market.columns(ended["fund_id"].to_list())
    start, stop = (np.searchsorted(market.days, ended[name].to_numpy()) for name in ("day", "label_end"))
    if recipe == Recipe.PAPER:
        start = stop - WINDOWS[horizon]
    return ended.with_columns(label_return=market.levels[stop, columns] / market.levels[start, columns] - 1)


def training_rows(rows: pl.DataFrame, recipe: Recipe, cutoff: date) -> tuple[pl.DataFrame, ClassLimits]:
    """Those of `with_label_returns` that had ended by the cutoff, by day and id, with their class in `label`."""
    known = rows.filter(pl.col("label_end") <= cutoff).sort("day", "fund_id")
    pooled = recipe == Recipe.PAPER
    # numpy's sums do not depend on how many threads share them, so the classes are the same on every machine.
    groups = [
        group["label_return"].to_numpy()
        for group in ([known] if pooled else known.select("day", "label_return").partition_by("day"))
    ]
    limits = np.array([_limits(group) for group in groups])
    lower, upper = np.repeat(limits, [len(group) for group in groups], axis=0).T
    returns = known["label_return"].to_numpy()
    label = np.select([lower == upper, returns <= lower, returns >= upper], [1, 0, 2], default=1)
    return known.with_columns(label=label), ClassLimits(*limits.mean(axis=0).tolist(), pooled=pooled)  # type: ignore[misc]


def _limits(returns: np.ndarray) -> tuple[float, float]:
    half = returns.std(ddof=1) / 2 if len(returns) > 1 else 0
    return returns.mean() - half, returns.mean() + half


def cutoffs(month_ends_with_funds: list[date], last_day: date, recipe: Recipe, horizon: Horizon) -> list[date]:
    """Every quarter's last business day that has enough labelled months behind it, oldest first."""
    if len(month_ends_with_funds) < FIRST_CUTOFF_MONTHS:
        return []
    first = label_end(sorted(month_ends_with_funds)[FIRST_CUTOFF_MONTHS - 1], recipe, horizon)
    return [day for day in month_ends(first, last_day) if day.month % 3 == 0]
