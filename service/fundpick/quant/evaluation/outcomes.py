"""What followed one month-end's predictions, reduced to figures that can be averaged or added over months."""

import zlib
from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from fundpick.quant.evaluation.classification import auc, calibration_sums, confusion_matrix
from fundpick.quant.evaluation.figures import RANDOM_SETS, RANKINGS
from fundpick.quant.evaluation.ranking import quintile_spread, rank_ic, top_mean
from fundpick.quant.market.calendar import month_end, month_ends
from fundpick.quant.market.series import Floats, Market
from fundpick.quant.recipes.labels import CLASSES, ClassLimits, class_limits, classes_of

PICKS = 6

PROBABILITIES = [f"probability_{label}" for label in CLASSES]
OUTCOME_NEEDS = ["fund_id", "predicted_class", *PROBABILITIES, *RANKINGS.values()]


def random_priorities(funds: Iterable[str]) -> dict[str, Floats]:
    """Give each fund a random priority in every random portfolio, which holds the eligible funds with the lowest.

    Priorities never change, so a portfolio keeps its funds from month to month, as picks tend to. Portfolios that were
    drawn afresh each month would average their luck away, and be too easy to beat.
    """
    return {fund: np.random.default_rng(zlib.crc32(fund.encode())).random(RANDOM_SETS) for fund in funds}


def month_outcome(rows: pl.DataFrame, limits: ClassLimits, priorities: dict[str, Floats]) -> dict[str, Any]:
    """Judge one day's predictions. `rows` has OUTCOME_NEEDS, and the real forward return in `label_return`."""
    returns, probabilities = rows["label_return"].to_numpy(), rows.select(PROBABILITIES).to_numpy()
    actual = classes_of(returns, *((limits.lower, limits.upper) if limits.pooled else class_limits(returns)))
    figures = {"average_return": float(returns.mean()), "auc": auc(actual, probabilities)}
    for ranking, column in RANKINGS.items():
        scores = rows[column].to_numpy()
        figures[f"{ranking}_rank_ic"] = rank_ic(scores, returns)
        figures[f"{ranking}_quintile_spread"] = quintile_spread(scores, returns)
        figures[f"{ranking}_picks_return"] = top_mean(scores, returns, PICKS)
    size = min(PICKS, rows.height)
    drawn = np.argpartition([priorities[fund] for fund in rows["fund_id"]], size - 1, axis=0)[:size]
    return {name: value if np.isfinite(value) else None for name, value in figures.items()} | {
        "fund_count": rows.height,
        "confusion": confusion_matrix(actual, rows["predicted_class"].to_numpy()).tolist(),
        "calibration": calibration_sums(actual, probabilities).tolist(),
        "random_returns": returns[drawn].mean(axis=0).tolist(),
    }


def average_returns(market: Market, day: date, funds: list[str]) -> dict[date, float]:
    """Return the daily returns of equal amounts put in these funds at a month-end, until the next."""
    start, stop = market.row(day), market.row(month_end(day, 1, market.calendar)) + 1
    levels = market.levels[start:stop, market.columns(funds)]
    value = (levels / levels[0]).mean(axis=1)
    return dict(zip(market.days[start + 1 : stop].tolist(), (value[1:] / value[:-1] - 1).tolist(), strict=True))


def monthly_returns(
    days: Sequence[date], picks: Sequence[float], average: Sequence[float | None]
) -> list[tuple[date, float, float]]:
    """Turn a backtest's two cumulative curves into each whole month's last day and its two returns."""
    positions = {day: at for at, day in enumerate(days)}
    ends = month_ends(days[0], days[-1])
    levels = 1 + np.array([picks, average], dtype=float)[:, [positions[day] for day in ends]]
    returns = (levels[:, 1:] / levels[:, :-1] - 1).T.tolist()
    return [(day, own, other) for day, (own, other) in zip(ends[1:], returns, strict=True) if np.isfinite(other)]
