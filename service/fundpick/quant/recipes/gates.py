"""The checks that a version must pass to go live. Each function returns its failures in words."""

import numpy as np
import polars as pl

from fundpick.quant.market.series import Floats
from fundpick.quant.recipes.labels import CLASSES

MIN_TRAINING_ROWS = 60
MIN_TRAINING_FUNDS = 6


def row_failures(rows: pl.DataFrame) -> list[str]:
    failures = [f"no training row is in class {label}" for label in CLASSES if label not in rows["label"]]
    if rows.height < MIN_TRAINING_ROWS:
        failures.append(f"{rows.height} training rows, where {MIN_TRAINING_ROWS} are needed")
    if (funds := rows["fund_id"].n_unique()) < MIN_TRAINING_FUNDS:
        failures.append(f"{funds} funds, where {MIN_TRAINING_FUNDS} are needed")
    return failures


def probability_failures(fresh: Floats, reloaded: Floats) -> list[str]:
    """Check the (rows, classes) probabilities of a model as it was fitted, and as it came back from its file."""
    if not np.isfinite(fresh).all():
        return ["some probabilities are not finite"]
    if np.ptp(fresh, axis=0).max() < 1e-6:
        return ["every fund gets the same probabilities"]
    return [] if np.array_equal(fresh, reloaded) else ["the saved file predicts differently"]
