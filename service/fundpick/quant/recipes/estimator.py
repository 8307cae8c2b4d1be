"""What a recipe's estimator must do."""

from collections.abc import Mapping
from typing import Any, Protocol, Self

import numpy as np
import polars as pl

from fundpick.quant.market.series import Floats


class Estimator(Protocol):
    """A fitted dataclass. A model file holds its fields, so they are numbers, arrays, and dataclasses of those.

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
