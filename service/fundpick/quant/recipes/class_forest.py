"""A plain Random Forest, whose trees vote for the three classes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from fundpick.quant.market.series import Floats
from fundpick.quant.recipes.estimator import path_contributions


def grow_classifier(matrix: np.ndarray, labels: np.ndarray, parameters: Mapping[str, Any]) -> Any:
    from sklearn.ensemble import RandomForestClassifier

    # Trees are seeded one by one, so growing them in parallel is repeatable. Adding up their votes in parallel is not.
    return RandomForestClassifier(**parameters, n_jobs=-1).fit(matrix, labels).set_params(n_jobs=None)


@dataclass(frozen=True)
class ClassForest:
    """An `Estimator` whose parameters are those of scikit-learn's RandomForestClassifier."""

    forest: Any

    @classmethod
    def fit(cls, rows: pl.DataFrame, matrix: np.ndarray, horizon_months: int, parameters: Mapping[str, Any]) -> Self:
        return cls(grow_classifier(matrix, rows["label"].to_numpy(), parameters))

    @property
    def importances(self) -> Floats:
        shares: Floats = self.forest.feature_importances_
        return shares

    def probabilities(self, rows: pl.DataFrame, matrix: np.ndarray) -> Floats:
        votes: Floats = self.forest.predict_proba(matrix)
        return votes

    def forecasts(self, rows: pl.DataFrame, scores: Floats) -> dict[str, Floats]:
        return {}

    def contributions(self, matrix: np.ndarray) -> tuple[float, Floats]:
        return path_contributions(self.forest, matrix, lambda value: value[:, 0, 2] - value[:, 0, 0])
