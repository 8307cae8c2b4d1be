"""A forest in which a better record never lowers the score, and which leans on a fixed rule while rows are few."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
lazy from sklearn.ensemble import ExtraTreesRegressor

from fundpick.quant.features.compute import robust_scores
from fundpick.quant.market.series import Floats
from fundpick.quant.recipes.excess import ExcessModel
from fundpick.quant.recipes.forest import Forest
from fundpick.quant.recipes.logistic import Logistic

MIN_PROBABILITY = 0.01  # Neither class 0 nor class 2 is ever ruled out.


@dataclass(frozen=True)
class MonotoneForest:
    """An `Estimator` that learns the score, P(2) - P(0), directly: it is the mean of the class less one.

    A few hundred rows cannot say which feature matters most, and a forest grown on them picks other funds whenever
    the history starts elsewhere. So the score is a weighted mean of the forest and of a prior that gives the rising
    features fixed weights, equal by default. The forest's weight grows with the rows. The prior is smooth, so it
    also prevents ties.
    """

    forest: Forest
    forest_weight: float
    prior_slopes: list[float]  # What one unit of each feature adds to the prior's score.
    extremes: Logistic  # It gives P(0) + P(2), which depends mostly on the fund's risk.
    excess: ExcessModel

    @classmethod
    def fit(cls, rows: pl.DataFrame, matrix: np.ndarray, horizon_months: int, parameters: Mapping[str, Any]) -> Self:
        labels, drawn = rows["label"].to_numpy(), min(rows.height, parameters["max_samples"])
        rising = np.array(parameters.get("prior_weights", parameters["monotonic_cst"]))
        forest = ExtraTreesRegressor(
            n_estimators=parameters["n_estimators"],
            max_features=parameters["max_features"],
            monotonic_cst=parameters["monotonic_cst"],
            bootstrap=True,
            max_samples=drawn,
            min_samples_leaf=max(parameters["fewest_leaf_rows"], int(drawn * parameters["leaf_share"])),
            random_state=parameters["random_state"],
        ).fit(matrix, labels - 1)
        weight = rows.height / (rows.height + parameters["prior_rows"])
        slopes = (parameters["prior_slope"] * rising / rising.sum()).tolist()
        scores = _scores(forest.predict(matrix), weight, slopes, matrix)
        extremes = Logistic.fit(_risk_matrix(rows, scores), labels != 1, standardize=False)
        return cls(Forest.of(forest), weight, slopes, extremes, ExcessModel.fit(rows, scores, horizon_months))

    @property
    def importances(self) -> Floats:
        prior = np.array(self.prior_slopes) / sum(self.prior_slopes)
        shares = self.forest_weight * self.forest.importances + (1 - self.forest_weight) * prior
        whole: Floats = shares / shares.sum()  # A forest that found no split has no importances.
        return whole

    def probabilities(self, rows: pl.DataFrame, matrix: np.ndarray) -> Floats:
        scores = _scores(self.forest.predict(matrix)[:, 0], self.forest_weight, self.prior_slopes, matrix)
        extreme = self.extremes.probabilities(_risk_matrix(rows, scores))[:, 1]
        extreme = np.clip(extreme, np.abs(scores) + 2 * MIN_PROBABILITY, 1)
        return np.column_stack([(extreme - scores) / 2, 1 - extreme, (extreme + scores) / 2])

    def forecasts(self, rows: pl.DataFrame, scores: Floats) -> dict[str, Floats]:
        return self.excess.predict(rows, scores)

    def contributions(self, matrix: np.ndarray) -> tuple[float, Floats]:
        base, added = self.forest.contributions(matrix, self.forest.value[:, 0])
        prior = matrix * np.array(self.prior_slopes)
        return self.forest_weight * base, self.forest_weight * added + (1 - self.forest_weight) * prior


def _scores(of_forest: Floats, weight: float, slopes: list[float], matrix: np.ndarray) -> Floats:
    scores: Floats = weight * of_forest + (1 - weight) * (matrix * np.array(slopes)).sum(axis=1)
    return scores


def _risk_matrix(rows: pl.DataFrame, scores: Floats) -> Floats:
    return np.column_stack([robust_scores(rows, ["active_risk"]), np.abs(scores)])
