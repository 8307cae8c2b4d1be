"""Grows a recipe's forest, and scores funds with it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from fundpick.quant.features.compute import percentiles
from fundpick.quant.market.series import Floats
from fundpick.quant.recipes.labels import CLASSES
from fundpick.quant.recipes.recipe import Recipe, recipe_named
from fundpick.quant.vocabulary import Horizon

REASONS = 5  # inputs kept to explain each score


@dataclass(frozen=True)
class Model:
    recipe: Recipe
    inputs: list[str]
    base_rates: list[float]  # each class's share of the training rows
    forest: RandomForestClassifier
    baseline: Pipeline  # logistic regression on the same inputs, which the forest has to beat

    @property
    def importances(self) -> dict[str, float]:
        return dict(zip(self.inputs, self.forest.feature_importances_.tolist(), strict=True))

    def contents(self) -> dict[str, Any]:
        """Return what the model's file holds. Released files have these keys, and must still load."""
        return vars(self) | {"recipe": self.recipe.name}

    @classmethod
    def from_contents(cls, contents: dict[str, Any]) -> "Model":
        fields = dict(contents)
        return cls(recipe_named(fields.pop("recipe")), **fields)


def fit(rows: pl.DataFrame, recipe: Recipe, horizon: Horizon) -> Model:
    """`rows` come from `training_rows`, and hold every class."""
    inputs = recipe.features(horizon)
    matrix, labels = recipe.matrix(rows, inputs), rows["label"].to_numpy()
    # Trees are seeded one by one, so growing them in parallel is repeatable. Adding up their votes in parallel is not.
    forest = recipe.estimator(**recipe.parameters, n_jobs=-1).fit(matrix, labels).set_params(n_jobs=None)
    baseline = make_pipeline(StandardScaler(), LogisticRegression(solver="newton-cholesky"))
    baseline.fit(_without_gaps(matrix), labels)
    return Model(recipe, inputs, (np.bincount(labels, minlength=len(CLASSES)) / len(labels)).tolist(), forest, baseline)


def _without_gaps(matrix: np.ndarray) -> Floats:
    """Only `paper` has any: a ratio over zero, for which zero is neutral."""
    filled: Floats = np.nan_to_num(matrix.astype(float))
    return filled


def probabilities(model: Model, rows: pl.DataFrame) -> Floats:
    """(rows, CLASSES)."""
    found: Floats = model.forest.predict_proba(model.recipe.matrix(rows, model.inputs))
    return found


def predict(model: Model, rows: pl.DataFrame) -> pl.DataFrame:
    """Return day, fund_id, probability_0 to 2, predicted_class, score and baseline_score, for whole days of rows.

    Every column but the day is stored. A model may also return expected_excess, excess_low and excess_high.
    """
    matrix = model.recipe.matrix(rows, model.inputs)
    found, linear = model.forest.predict_proba(matrix), model.baseline.predict_proba(_without_gaps(matrix))
    return rows.select(
        "day",
        "fund_id",
        *(pl.Series(f"probability_{label}", found[:, label]) for label in CLASSES),
        predicted_class=model.recipe.classify(found, model.base_rates),
        score=found[:, 2] - found[:, 0],
        baseline_score=linear[:, 2] - linear[:, 0],
    )


def contributions(model: Model, rows: pl.DataFrame) -> tuple[float, Floats]:
    """The score before any split, and (rows, inputs) what each input's splits add to it. Together, the score."""
    matrix = model.recipe.matrix(rows, model.inputs)
    base, added = 0.0, np.zeros(matrix.size)
    for estimator in model.forest.estimators_:
        tree = estimator.tree_
        score = tree.value[:, 0, 2] - tree.value[:, 0, 0]
        paths = tree.decision_path(matrix)  # each row's nodes, from the root down
        row = np.repeat(np.arange(len(matrix)), np.diff(paths.indptr))
        steps = np.flatnonzero(row[1:] == row[:-1])
        parent, child = paths.indices[steps], paths.indices[steps + 1]
        cell = row[steps] * matrix.shape[1] + tree.feature[parent]
        added += np.bincount(cell, score[child] - score[parent], minlength=matrix.size)
        base += score[0]
    trees = len(model.forest.estimators_)
    return base / trees, added.reshape(matrix.shape) / trees


def explain(model: Model, rows: pl.DataFrame) -> tuple[float, pl.DataFrame]:
    """The base score, and each row's strongest reasons: lists of reason_inputs, _contributions and _percentiles."""
    base, added = contributions(model, rows)
    strongest = np.argsort(-np.abs(added), axis=1, kind="stable")[:, :REASONS]
    places = np.where(np.isnan(rows.select(model.inputs).to_numpy()), np.nan, percentiles(rows, model.inputs))
    reasons = {
        "reason_inputs": pl.Series(model.inputs).gather(strongest.ravel()).reshape(strongest.shape),
        "reason_contributions": np.take_along_axis(added, strongest, axis=1),
        "reason_percentiles": np.take_along_axis(places, strongest, axis=1),
    }
    return base, pl.DataFrame(reasons).select(pl.all().arr.to_list())
