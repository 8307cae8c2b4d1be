"""The two recipes: what each forest reads, how it is grown, and how its picks are chosen by default."""

from collections.abc import Sequence
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from fundpick.quant.features.alphas import FURTHER_INPUTS
from fundpick.quant.market.calendar import quarter
from fundpick.quant.market.series import Floats
from fundpick.quant.vocabulary import INDICATORS, Criterion, Horizon, Recipe

CONFIGURATIONS_TRIED = 21  # of `peer`, ever; the deflated Sharpe ratio discounts for them

PARAMETERS: dict[Recipe, dict[str, Any]] = {
    Recipe.PAPER: {
        "n_estimators": 100,
        "criterion": "gini",
        "max_depth": None,
        "min_samples_leaf": 1,
        "min_samples_split": 2,
        "bootstrap": True,
        "max_features": "sqrt",
        "class_weight": None,
        "random_state": 123,
    },
    # The signal is faint, so the trees are small, and take their inputs at random rather than chase the luckiest.
    Recipe.PEER: {
        "n_estimators": 200,
        "max_samples": 2000,
        "min_weight_fraction_leaf": 0.15,
        "max_features": 1,
        "random_state": 123,
    },
}

DEFAULT_CRITERION = {Recipe.PEER: Criterion.SCORE, Recipe.PAPER: Criterion.LOW_VOL_HIGH_RETURN}
DEFAULT_DIVERSIFY = {Recipe.PEER: True, Recipe.PAPER: False}


def input_names(recipe: Recipe, horizon: Horizon) -> list[str]:
    if recipe == Recipe.PAPER:
        return [name for name in INDICATORS if name != f"return_{horizon}"]
    return ["return_12m", *FURTHER_INPUTS]


def percentiles(rows: pl.DataFrame, names: Sequence[str]) -> Floats:
    """(rows, names): each value's place among that day's funds, from 0 to 1. A missing one is a neutral 0.5."""
    places = (((pl.col(name).rank() - 0.5) / pl.col(name).count()).over("day").fill_null(0.5) for name in names)
    return rows.select(places).to_numpy()


def input_matrix(rows: pl.DataFrame, recipe: Recipe, names: Sequence[str]) -> np.ndarray:
    """(rows, names) as the forest reads them. `rows` must hold whole days, since `peer` ranks within each."""
    matrix = percentiles(rows, names) if recipe == Recipe.PEER else rows.select(names).to_numpy()
    return np.ascontiguousarray(matrix, dtype=np.float32)


def version_name(recipe: Recipe, horizon: Horizon, cutoff: date, revision: int = 1) -> str:
    return f"{recipe}-{horizon}-{cutoff.year}q{quarter(cutoff)}" + (f"-r{revision}" if revision > 1 else "")
