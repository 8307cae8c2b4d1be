"""Computes features by name. Training, scoring and validation all come through here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from fundpick.quant.market.series import Floats, Indices, Market

MAX_SCORE = 4  # Robust scores approach this many deviations, and never reach it.
NORMAL_INTERQUARTILE_RANGE = 1.349


@dataclass(frozen=True)
class FeatureSet:
    """Features that are computed together.

    `compute` is given the market, a day's row, and the columns of all the funds that are eligible on that day. It
    returns an array for each name, with NaN for a missing value. It may read only that row and the 504 before it.
    """

    names: tuple[str, ...]
    compute: Callable[[Market, int, Indices], Mapping[str, Floats]]


def compute_features(market: Market, universe: pl.DataFrame, features: FeatureSet) -> pl.DataFrame:
    """Return a column for each of the set's features, and a row for each fund in one day's universe."""
    values = features.compute(market, market.row(universe["day"][0]), market.columns(universe["fund_id"].to_list()))
    return pl.DataFrame({name: values[name] for name in features.names}, nan_to_null=True)


def recent_returns(market: Market, row: int, columns: Indices, days: int) -> Floats:
    """Return the (days, funds) daily returns up to `row`, for features that compare funds with each other.

    A fund whose newest quotas are late is given the median fund's return on those days. Otherwise it would seem to
    have dodged a fall of the market, or missed a rise.
    """
    window = slice(row + 1 - days, row + 1)
    returns: Floats = market.returns[window][:, columns]
    late = ~market.quoted[row, columns]
    for back in range(1, days + 1):
        late &= ~market.quoted[row + 1 - back, columns]
        if not late.any() or late.all():
            break
        returns[-back, late] = np.median(returns[-back, ~late])
    return returns


def percentiles(rows: pl.DataFrame, names: Sequence[str]) -> Floats:
    """Return (rows, names) each value's place among that day's funds, from 0 to 1. A missing value gets 0.5."""
    places = (((pl.col(name).rank() - 0.5) / pl.col(name).count()).over("day").fill_null(0.5) for name in names)
    return rows.select(places).to_numpy()


def robust_scores(rows: pl.DataFrame, names: Sequence[str]) -> Floats:
    """Return (rows, names) each value's distance from that day's median, in robust deviations. A missing value gets 0.

    Unlike ranks, these tell the best funds from the good ones. Outliers are squeezed and not cut, so none of them tie.
    """

    def score(name: str) -> pl.Expr:
        value = pl.col(name)
        distance = value - value.median()
        spread = (value.quantile(0.75, "linear") - value.quantile(0.25, "linear")) / NORMAL_INTERQUARTILE_RANGE
        # Where most funds copy one portfolio the quartiles nearly meet, and a tail must stand in for them.
        spread = pl.max_horizontal(spread, distance.abs().quantile(0.9, "linear") / 10)
        return (MAX_SCORE * (distance / (MAX_SCORE * spread)).tanh()).over("day").fill_nan(0).fill_null(0)

    return rows.select(score(name).alias(name) for name in names).to_numpy()
