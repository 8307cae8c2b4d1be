"""Fits a recipe's model, and scores and explains funds with it."""

from dataclasses import asdict, dataclass, fields, is_dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from fundpick.quant.features.compute import percentiles
from fundpick.quant.market.series import Floats
from fundpick.quant.recipes.estimator import Estimator
from fundpick.quant.recipes.labels import CLASSES
from fundpick.quant.recipes.logistic import Logistic
from fundpick.quant.recipes.recipe import Recipe, recipe_named
from fundpick.quant.vocabulary import Group, Horizon


@dataclass(frozen=True)
class Model:
    recipe: Recipe
    inputs: list[str]  # The names of the features that it reads.
    base_rates: list[float]  # Each class's share of the training rows.
    baseline: Logistic  # It reads the same features, and the forest has to beat it.
    estimator: Estimator

    @property
    def importances(self) -> dict[str, float]:
        return dict(zip(self.inputs, self.estimator.importances.tolist(), strict=True))

    def contents(self) -> dict[str, Any]:
        """Return what the model's file holds, as plain data. Released files have these keys, and must still load."""
        parts: dict[str, Any] = {"baseline": self.baseline, "estimator": self.estimator}
        own: dict[str, Any] = {"recipe": self.recipe.name, "group": self.recipe.group.value}
        own |= {"inputs": self.inputs, "base_rates": self.base_rates}
        return own | {name: asdict(part) for name, part in parts.items()}

    @classmethod
    def from_contents(cls, contents: dict[str, Any]) -> Self:
        recipe = recipe_named(contents["recipe"], Group(contents["group"]))
        estimator = _from_dict(recipe.estimator, contents["estimator"])
        return cls(recipe, contents["inputs"], contents["base_rates"], Logistic(**contents["baseline"]), estimator)


def _from_dict(kind: Any, value: Any) -> Any:
    """Undo `asdict`."""
    if not isinstance(kind, type) or not is_dataclass(kind):
        return value
    return kind(**{field.name: _from_dict(field.type, value[field.name]) for field in fields(kind)})


def fit(rows: pl.DataFrame, recipe: Recipe, horizon: Horizon) -> Model:
    """Fit a model on rows from `training_rows`, which must hold every class."""
    inputs = recipe.features(horizon)
    matrix, labels = recipe.matrix(rows, inputs), rows["label"].to_numpy()
    baseline = Logistic.fit(_without_gaps(matrix), labels, standardize=True)
    base_rates = (np.bincount(labels, minlength=len(CLASSES)) / len(labels)).tolist()
    estimator = recipe.estimator.fit(rows, matrix, horizon.months, recipe.parameters)
    return Model(recipe, inputs, base_rates, baseline, estimator)


def _without_gaps(matrix: np.ndarray) -> Floats:
    """Fill the gaps with zero. A gap is a ratio over zero, for which zero is neutral."""
    filled: Floats = np.nan_to_num(matrix.astype(float))
    return filled


def probabilities(model: Model, rows: pl.DataFrame) -> Floats:
    """Return (rows, classes) probabilities for whole days of rows."""
    return model.estimator.probabilities(rows, model.recipe.matrix(rows, model.inputs))


def predict(model: Model, rows: pl.DataFrame) -> pl.DataFrame:
    """Return day, fund_id, probability_0 to 2, predicted_class, score and baseline_score, for whole days of rows.

    Every column but the day is stored. A model may also return expected_excess, excess_low and excess_high.
    """
    matrix = model.recipe.matrix(rows, model.inputs)
    found, linear = model.estimator.probabilities(rows, matrix), model.baseline.probabilities(_without_gaps(matrix))
    scores = found[:, 2] - found[:, 0]
    return rows.select(
        "day",
        "fund_id",
        *(pl.Series(f"probability_{label}", found[:, label]) for label in CLASSES),
        predicted_class=model.recipe.classify(found),
        score=scores,
        baseline_score=linear[:, 2] - linear[:, 0],
        **model.estimator.forecasts(rows, scores),
    )


def contributions(model: Model, rows: pl.DataFrame) -> tuple[float, Floats]:
    """Return the base score, and (rows, features) what each feature adds to it. Together they are the score."""
    return model.estimator.contributions(model.recipe.matrix(rows, model.inputs))


def explain(model: Model, rows: pl.DataFrame) -> tuple[float, pl.DataFrame]:
    """Return the base score, and each row's strongest reasons in reason_inputs, _contributions and _percentiles."""
    base, added = contributions(model, rows)
    strongest = np.argsort(-np.abs(added), axis=1, kind="stable")[:, : model.recipe.reasons]
    places = np.where(np.isnan(rows.select(model.inputs).to_numpy()), np.nan, percentiles(rows, model.inputs))
    reasons = {
        "reason_inputs": pl.Series(model.inputs).gather(strongest.ravel()).reshape(strongest.shape),
        "reason_contributions": np.take_along_axis(added, strongest, axis=1),
        "reason_percentiles": np.take_along_axis(places, strongest, axis=1),
    }
    return base, pl.DataFrame(reasons).select(pl.all().arr.to_list())
