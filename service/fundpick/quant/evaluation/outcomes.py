"""What followed one month-end's predictions, reduced to figures that can be averaged or added over months."""

import zlib
from collections.abc import Iterable
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from fundpick.quant.evaluation.classification import auc, calibration_sums, confusion_matrix
from fundpick.quant.evaluation.evidence import quintile_spread, rank_ic, top_mean
from fundpick.quant.market.calendar import month_end
from fundpick.quant.market.series import Floats, Market
from fundpick.quant.recipes.labels import CLASSES, ClassLimits, training_rows
from fundpick.quant.vocabulary import Recipe

PICKS = 6
RANDOM_SETS = 200

RANKINGS = {"model": "score", "logistic": "baseline_score", "momentum": "return_12m"}  # and the column of each
PROBABILITIES = [f"probability_{label}" for label in CLASSES]
OUTCOME_NEEDS = ["fund_id", "predicted_class", *PROBABILITIES, *RANKINGS.values()]
FIGURES = [
    "average_return",
    "auc",
    *(f"{ranking}_{figure}" for ranking in RANKINGS for figure in ("rank_ic", "quintile_spread", "picks_return")),
]


def lottery(funds: Iterable[str]) -> dict[str, Floats]:
    """Each fund's ticket in every random set. A set holds the eligible funds with the lowest tickets.

    Tickets never change, so a set keeps its funds from month to month as picks tend to. Sets drawn afresh each month
    would average their luck away, and be too easy to beat.
    """
    return {fund: np.random.default_rng(zlib.crc32(fund.encode())).random(RANDOM_SETS) for fund in funds}


def month_outcome(rows: pl.DataFrame, limits: ClassLimits, tickets: dict[str, Floats]) -> dict[str, Any]:
    """From a day's OUTCOME_NEEDS, by fund, with the real forward return as `with_label_returns` gives it for `peer`."""
    returns, probabilities = rows["label_return"].to_numpy(), rows.select(PROBABILITIES).to_numpy()
    if limits.pooled:
        actual = (returns > limits.lower).astype(int) + (returns >= limits.upper)
    else:
        actual = training_rows(rows, Recipe.PEER, date.max)[0]["label"].to_numpy()
    figures = {"average_return": float(returns.mean()), "auc": auc(actual, probabilities)}
    for ranking, column in RANKINGS.items():
        scores = rows[column].to_numpy()
        figures[f"{ranking}_rank_ic"] = rank_ic(scores, returns)
        figures[f"{ranking}_quintile_spread"] = quintile_spread(scores, returns)
        figures[f"{ranking}_picks_return"] = top_mean(scores, returns, PICKS)
    size = min(PICKS, rows.height)
    drawn = np.argpartition([tickets[fund] for fund in rows["fund_id"]], size - 1, axis=0)[:size]
    return {name: value if np.isfinite(value) else None for name, value in figures.items()} | {
        "fund_count": rows.height,
        "confusion": confusion_matrix(actual, rows["predicted_class"].to_numpy()).tolist(),
        "calibration": calibration_sums(actual, probabilities).tolist(),
        "random_returns": returns[drawn].mean(axis=0).tolist(),
    }


def average_returns(market: Market, day: date, funds: list[str]) -> dict[date, float]:
    """The daily returns of equal amounts put in these funds at a month-end, until the next."""
    start, stop = market.row(day), market.row(month_end(day, 1)) + 1
    levels = market.levels[start:stop, market.columns(funds)]
    value = (levels / levels[0]).mean(axis=1)
    return dict(zip(market.days[start + 1 : stop].tolist(), (value[1:] / value[:-1] - 1).tolist(), strict=True))
