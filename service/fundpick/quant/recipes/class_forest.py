"""A plain Random Forest, whose trees vote for the three classes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
lazy from sklearn.ensemble import RandomForestClassifier

from fundpick.quant.market.series import Floats
from fundpick.quant.recipes.forest import Forest


def grow_classifier(matrix: np.ndarray, labels: np.ndarray, parameters: Mapping[str, Any]) -> Forest:
    # Trees are seeded one by one, so growing them in parallel is repeatable.
    return Forest.of(RandomForestClassifier(**parameters, n_jobs=-1).fit(matrix, labels))


@dataclass(frozen=True)
class ClassForest:
    """An `Estimator` whose parameters are those of scikit-learn's RandomForestClassifier."""

    forest: Forest

    @classmethod
    def fit(cls, rows: pl.DataFrame, matrix: np.ndarray, horizon_months: int, parameters: Mapping[str, Any]) -> Self:
        return cls(grow_classifier(matrix, rows["label"].to_numpy(), parameters))

    @property
    def importances(self) -> Floats:
        return self.forest.importances

    def probabilities(self, rows: pl.DataFrame, matrix: np.ndarray) -> Floats:
        return self.forest.predict(matrix)

    def forecasts(self, rows: pl.DataFrame, scores: Floats) -> dict[str, Floats]:
        return {}

    def contributions(self, matrix: np.ndarray) -> tuple[float, Floats]:
        return self.forest.contributions(matrix, self.forest.value[:, 2] - self.forest.value[:, 0])
