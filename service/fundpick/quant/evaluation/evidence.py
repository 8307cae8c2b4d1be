"""Whether scores ranked the returns that followed, and how sure one can be of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from fundpick.quant.market.series import Floats

MONTHS_FOR_A_VERDICT = 24
FEWEST_FUNDS = 5  # a month with fewer has no quintiles, and no correlation worth the name


class Verdict(StrEnum):
    SKILL = "skill"
    HARMFUL = "harmful"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True)
class Estimate:
    """The mean of a monthly figure, with its 95% interval."""

    months: int
    mean: float | None
    interval: tuple[float, float] | None

    @property
    def verdict(self) -> Verdict:
        if self.interval is None or self.months < MONTHS_FOR_A_VERDICT or self.interval[0] <= 0 <= self.interval[1]:
            return Verdict.INCONCLUSIVE
        return Verdict.SKILL if self.interval[0] > 0 else Verdict.HARMFUL


def estimate(monthly: Floats | Sequence[float | None], horizon_months: int) -> Estimate:
    """Mean and Newey-West interval of figures in month order. Months without a figure are left out.

    With normal quantiles the interval is far too narrow on a few dozen overlapping months. So the bandwidth is
    1.3 √months (Lazarus, Lewis, Stock and Watson, 2018) and the quantile is Kiefer and Vogelsang's (2005) for it.
    """
    values = np.asarray(monthly, dtype=float)
    values = values[np.isfinite(values)]
    count = len(values)
    mean = float(values.mean()) if count else None
    if mean is None or count < 4 * horizon_months:  # hardly any independent months
        return Estimate(count, mean, None)
    bandwidth = max(math.ceil(1.3 * math.sqrt(count)), 4 * horizon_months)
    covariances = np.correlate(values - mean, values - mean, "full") / count
    lags = np.abs(np.arange(1 - count, count))
    bartlett, overlap = (np.maximum(1 - lags / width, 0) for width in (bandwidth, horizon_months))
    bartlett *= overlap.sum() / (overlap @ bartlett)  # restores what the taper takes from the known overlap
    share = bandwidth / count
    quantile = 1.96 + 2.9694 * share + 0.416 * share**2 - 0.5324 * share**3
    margin = quantile * math.sqrt(max(covariances @ bartlett, 0) / count)
    return Estimate(count, mean, (mean - margin, mean + margin))


def ranks(values: Floats) -> Floats:
    """From 1; ties share their mean rank."""
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    shared: Floats = (np.cumsum(sizes) - (sizes - 1) / 2)[group]
    return shared


def rank_ic(scores: Floats, returns: Floats) -> float:
    """Spearman's correlation over the funds that have both. NaN if they are too few, or if either is constant."""
    known = np.isfinite(scores) & np.isfinite(returns)
    if known.sum() < FEWEST_FUNDS:
        return math.nan
    first, second = (ranks(values[known]) - (known.sum() + 1) / 2 for values in (scores, returns))
    spread = math.sqrt((first @ first) * (second @ second))
    return float(first @ second) / spread if spread else math.nan


def top_mean(scores: Floats, returns: Floats, count: float) -> float:
    """The mean return of the `count` best scores. Funds tied for the last places share them, so order never counts."""
    known = np.isfinite(scores)
    if known.sum() < max(count, FEWEST_FUNDS):
        return math.nan
    _, group, sizes = np.unique(-scores[known], return_inverse=True, return_counts=True)
    shares = np.clip((count - (np.cumsum(sizes) - sizes)) / sizes, 0, 1)
    return float(shares[group] @ returns[known]) / count


def quintile_spread(scores: Floats, returns: Floats) -> float:
    """The mean return of the best-scored fifth, less that of the worst-scored."""
    fifth = max(int(np.isfinite(scores).sum()) // 5, 1)
    return top_mean(scores, returns, fifth) - top_mean(-scores, returns, fifth)
