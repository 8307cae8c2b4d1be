"""What followed one month-end's predictions, reduced to figures that can be averaged or added over months."""

import zlib
from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from fundpick.quant.evaluation.classification import auc, calibration_sums, confusion_matrix
from fundpick.quant.evaluation.figures import RANDOM_SETS, RANKINGS, USUAL_LEAD
from fundpick.quant.evaluation.ranking import TOP_FUNDS, ranking_figures
from fundpick.quant.market.calendar import month_end
from fundpick.quant.market.series import Floats, Market
from fundpick.quant.recipes.labels import PROBABILITIES, ClassLimits, class_limits, classes_of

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
    for ranking, column in (RANKINGS | ({USUAL_LEAD: USUAL_LEAD} if USUAL_LEAD in rows else {})).items():
        found = ranking_figures(rows[column].to_numpy(), returns)
        figures |= {f"{ranking}_{name}": value for name, value in found.items()}
    size = min(TOP_FUNDS, rows.height)
    drawn = np.argpartition([priorities[fund] for fund in rows["fund_id"]], size - 1, axis=0)[:size]
    return {name: value if np.isfinite(value) else None for name, value in figures.items()} | {
        "fund_count": rows.height,
        "confusion": confusion_matrix(actual, rows["predicted_class"].to_numpy()).tolist(),
        "calibration": calibration_sums(actual, probabilities).tolist(),
        "random_returns": returns[drawn].mean(axis=0).tolist(),
    }


def average_returns(market: Market, members: Mapping[date, list[str]]) -> dict[date, float]:
    """Return the average fund's daily returns: equal amounts in each month-end's eligible funds, until the next."""
    returns: dict[date, float] = {}
    for day, funds in members.items():
        start, stop = market.row(day), market.row(month_end(day, 1, market.calendar)) + 1
        levels = market.levels[start:stop, market.columns(funds)]
        value = (levels / levels[0]).mean(axis=1)
        returns |= zip(market.days[start + 1 : stop].tolist(), (value[1:] / value[:-1] - 1).tolist(), strict=True)
    return returns
