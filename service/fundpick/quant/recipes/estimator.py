"""What a recipe's estimator must do, and how a forest's score is shared out among its features."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol, Self

import numpy as np
import polars as pl

from fundpick.quant.market.series import Floats


class Estimator(Protocol):
    """A fitted dataclass. A model file holds its fields, so they are scikit-learn's objects and plain numbers only.

    `rows` are whole days of a universe, and `matrix` holds their features as the recipe scales them.
    """

    @classmethod
    def fit(cls, rows: pl.DataFrame, matrix: np.ndarray, horizon_months: int, parameters: Mapping[str, Any]) -> Self:
        """Learn from rows that have a `label` and a `label_return`."""

    @property
    def importances(self) -> Floats:
        """Each feature's share in the model."""

    def probabilities(self, rows: pl.DataFrame, matrix: np.ndarray) -> Floats:
        """Return (rows, classes) probabilities."""

    def forecasts(self, rows: pl.DataFrame, scores: Floats) -> dict[str, Floats]:
        """Return `expected_excess`, `excess_low` and `excess_high`, or nothing if it makes no such forecast."""

    def contributions(self, matrix: np.ndarray) -> tuple[float, Floats]:
        """Return the base score, and (rows, features) what each feature adds to it. Together they are the score."""


def path_contributions(forest: Any, matrix: np.ndarray, node_scores: Callable[[Any], Floats]) -> tuple[float, Floats]:
    """Follow each row down every tree, and credit each change in the score to the feature that was split on.

    `node_scores` turns a tree's `value` array into the score at each of its nodes.
    """
    base, added = 0.0, np.zeros(matrix.size)
    for estimator in forest.estimators_:
        tree = estimator.tree_
        score = node_scores(tree.value)
        paths = tree.decision_path(matrix)  # Each row lists its nodes, from the root down.
        row = np.repeat(np.arange(len(matrix)), np.diff(paths.indptr))
        steps = np.flatnonzero(row[1:] == row[:-1])
        parent, child = paths.indices[steps], paths.indices[steps + 1]
        cell = row[steps] * matrix.shape[1] + tree.feature[parent]
        added += np.bincount(cell, score[child] - score[parent], minlength=matrix.size)
        base += score[0]
    trees = len(forest.estimators_)
    return base / trees, added.reshape(matrix.shape) / trees
