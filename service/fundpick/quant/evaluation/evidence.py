"""Whether scores ranked the returns that followed, and how sure one can be of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from fundpick.quant.market.series import Floats

MONTHS_FOR_A_VERDICT = 24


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
