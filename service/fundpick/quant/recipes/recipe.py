"""What a recipe is, and how the recipes in `definitions/` are found."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
import polars as pl

from fundpick.quant.features.compute import FeatureSet
from fundpick.quant.market.calendar import quarter
from fundpick.quant.market.series import Floats, Indices
from fundpick.quant.portfolio.selection import Rules
from fundpick.quant.recipes.estimator import Estimator
from fundpick.quant.recipes.labels import Label
from fundpick.quant.vocabulary import DEFAULT_GROUP, Group, Horizon, ModelKey, RecipeName


@dataclass(frozen=True, eq=False)
class Recipe:
    """Everything that sets one way of scoring funds apart from another.

    The API imports every recipe, so an estimator imports scikit-learn only inside its `fit`.
    """

    name: str  # The name of its file.
    definition: int  # Raise this with any change to the fields below, or to the code of its features.
    horizons: tuple[Horizon, ...]
    features: Callable[[Horizon], list[str]]  # The columns that the model reads.
    feature_sets: tuple[FeatureSet, ...]  # These compute the features that a universe does not have already.
    label: Label
    scale: Callable[[pl.DataFrame, Sequence[str]], Floats]  # Turns whole days of features into the model's matrix.
    estimator: type[Estimator]
    parameters: Mapping[str, Any]  # The estimator reads these, and model cards show them.
    classify: Callable[[Floats], Indices]  # Turns (rows, classes) probabilities into the predicted classes.
    reasons: int  # This many features are stored to explain each score.
    selection: Rules  # How picks are chosen where a request does not say.
    configurations_tried: int  # The deflated Sharpe ratio allows for this many.
    group: Group = DEFAULT_GROUP  # The funds that it ranks.
    has_large_models: bool = False  # If so, only one is held in memory while past versions are trained.

    def matrix(self, rows: pl.DataFrame, features: Sequence[str]) -> np.ndarray:
        """Return the (rows, features) matrix that the forest reads. `rows` must hold whole days."""
        return np.ascontiguousarray(self.scale(rows, features), dtype=np.float32)


def version_name(key: ModelKey, cutoff: date, revision: int) -> str:
    name = f"{key} {cutoff.year}q{quarter(cutoff)}".replace(" ", "-")
    return name if revision == 1 else f"{name}-r{revision}"


def recipe_of(key: ModelKey) -> Recipe:
    return recipe_named(key.recipe, key.group)


def recipe_named(name: str, group: Group = DEFAULT_GROUP) -> Recipe:
    return recipes_for(group)[RecipeName(name)]


@cache
def recipes_for(group: Group) -> dict[RecipeName, Recipe]:
    """Return the recipes that rank a group, with the default first. A group that has none is not ranked."""
    files = {name: import_module(f"{__package__}.definitions.{name}") for name in RecipeName}
    forms = ((name, form) for name, file in files.items() for form in (file.RECIPE, *getattr(file, "OTHER_GROUPS", ())))
    return {name: form for name, form in forms if form.group == group}
