"""How far a day's inputs lie from those that a version was trained on."""

import numpy as np
import polars as pl

_BINS = 10


def reference(rows: pl.DataFrame, inputs: list[str]) -> dict[str, list[list[float]]]:
    """Return, for each input with any value, the inner edges of its deciles and the share of rows in each bin."""
    found = {}
    for name in inputs:
        if len(values := rows[name].drop_nulls().to_numpy()):
            edges = np.unique(np.quantile(values, np.arange(1, _BINS) / _BINS)).tolist()
            found[name] = [edges, _shares(values, edges).tolist()]
    return found


def drift(rows: pl.DataFrame, trained_on: dict[str, list[list[float]]]) -> float | None:
    """Return the median input's population stability index, on values before any ranking. Zero is no drift."""
    indices = []
    for name, (edges, expected) in trained_on.items():
        if len(values := rows[name].drop_nulls().to_numpy()):
            shares = _shares(values, edges)
            indices.append(((shares - expected) * np.log(shares / expected)).sum())
    return float(np.median(indices)) if indices else None


def _shares(values: np.ndarray, edges: list[float]) -> np.ndarray:
    counts = np.bincount(np.searchsorted(edges, values), minlength=len(edges) + 1) + 0.5  # No bin is ever empty.
    shares: np.ndarray = counts / counts.sum()
    return shares
