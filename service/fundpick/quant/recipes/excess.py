"""Turns scores into an expected return above the average fund's, with a range that holds four outcomes in five."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from fundpick.quant.market.series import Floats

RANGE_QUANTILES = (0.1, 0.9)
PRIOR_PERIODS = 8  # The prior slope counts for as much as this many holding periods that do not overlap.
MIN_SHARE_OF_PRIOR_SLOPE = 0.25
SHARED_RISK = 0.1  # This share of the median fund's risk is added to each fund's, since the calmest are not that calm.


@dataclass(frozen=True)
class ExcessModel:
    """Its methods take whole days of rows with `active_risk`. Returns are over the horizon, not yearly."""

    slope: float  # The excess return for each unit of score above the day's mean. It is always positive.
    low: float  # The range's ends are these multiples of the fund's risk, added to its expected excess.
    high: float

    @classmethod
    def fit(cls, rows: pl.DataFrame, scores: Floats, horizon_months: int) -> Self:
        """Calibrate on training rows, whose `label_return` has matured.

        A few years give a noisy slope, and a negative one would expect the best funds to trail. So it is shrunk toward
        the typical size of an excess return, which is a little over half of what exact probabilities would imply.
        """
        excess, lead = _above_mean(rows, rows["label_return"].to_numpy()), _above_mean(rows, scores)
        prior = float(np.abs(excess).mean())
        fitted = float((lead * excess).sum() / (lead * lead).sum()) if lead.any() else prior
        periods = rows["day"].n_unique() / horizon_months
        slope = max(
            (periods * fitted + PRIOR_PERIODS * prior) / (periods + PRIOR_PERIODS), MIN_SHARE_OF_PRIOR_SLOPE * prior
        )
        low, high = np.quantile((excess - slope * lead) / _risk(rows), RANGE_QUANTILES).tolist()
        return cls(slope, min(low, 0), max(high, 0))

    def predict(self, rows: pl.DataFrame, scores: Floats) -> dict[str, Floats]:
        expected, risk = self.slope * _above_mean(rows, scores), _risk(rows)
        return {
            "expected_excess": expected,
            "excess_low": expected + self.low * risk,
            "excess_high": expected + self.high * risk,
        }


def _above_mean(rows: pl.DataFrame, values: Floats) -> Floats:
    """Subtract each day's mean. numpy's sums, unlike polars's, do not depend on the number of threads."""
    day = rows["day"].rank("dense").to_numpy() - 1
    centred: Floats = values - (np.bincount(day, values) / np.bincount(day))[day]
    return centred


def _risk(rows: pl.DataFrame) -> Floats:
    risk = pl.col("active_risk") + SHARED_RISK * pl.median("active_risk").over("day")
    return rows.select(risk.clip(lower_bound=1e-6)).to_series().to_numpy()
