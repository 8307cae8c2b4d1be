"""Whether scores ranked the returns that followed, and how sure one can be of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self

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

    def within(self, low: float, high: float) -> Self:
        """Keep the interval within the values that the figure can take, as a correlation or a share."""
        return replace(self, interval=self.interval and (max(self.interval[0], low), min(self.interval[1], high)))

    @property
    def verdict(self) -> Verdict:
        if self.interval is None or self.months < MONTHS_FOR_A_VERDICT or self.interval[0] <= 0 <= self.interval[1]:
            return Verdict.INCONCLUSIVE
        return Verdict.SKILL if self.interval[0] > 0 else Verdict.HARMFUL


def estimate(monthly: Floats | Sequence[float | None], horizon_months: int, *, monthly_looks: bool = False) -> Estimate:
    """Return the mean and Newey-West interval of figures in month order. Months without a figure are left out.

    With `monthly_looks`, the interval holds however many months it is looked at.

    With normal quantiles the interval is far too narrow on a few dozen overlapping months. So the bandwidth is
    1.3 √months (Lazarus, Lewis, Stock and Watson, 2018) and the quantile is Kiefer and Vogelsang's (2005) for it.
    """
    values = np.asarray(monthly, dtype=float)
    values = values[np.isfinite(values)]
    count = len(values)
    mean = float(values.mean()) if count else None
    if mean is None or count < 4 * horizon_months:  # Hardly any of the months are independent.
        return Estimate(count, mean, None)
    bandwidth = max(math.ceil(1.3 * math.sqrt(count)), 4 * horizon_months)
    centred = values - mean
    covariances = np.correlate(centred, centred, "full") / count
    lags = np.abs(np.arange(1 - count, count))
    bartlett, overlap = (np.maximum(1 - lags / width, 0) for width in (bandwidth, horizon_months))
    bartlett *= overlap.sum() / (overlap @ bartlett)  # This restores what the taper takes from the known overlap.
    share = bandwidth / count
    quantile = 1.96 + 2.9694 * share + 0.416 * share**2 - 0.5324 * share**3
    if monthly_looks:
        # Each look is another chance to be wrong. This widening was calibrated on simulated noise, so that in 95% of
        # records every interval from month 24 to month 240 holds the true mean. A test repeats the simulation.
        quantile *= 1.53 * (1 + 3 * horizon_months / count)
    margin = quantile * math.sqrt(max(covariances @ bartlett, 0) / count)
    return Estimate(count, mean, (mean - margin, mean + margin))


def picks_excess(picks: Floats, average: Floats, horizon_months: int) -> Estimate:
    """Estimate how far a follower's monthly returns are ahead of the average fund's, compounded over one horizon.

    The mean is of logarithms, so it is positive only if the follower is really ahead over the whole record.
    """
    monthly = estimate(np.log1p(picks) - np.log1p(average), 1, monthly_looks=True)
    mean = None if monthly.mean is None else math.expm1(monthly.mean * horizon_months)
    low, high = (math.expm1(bound * horizon_months) for bound in monthly.interval or (0, 0))
    return Estimate(monthly.months, mean, monthly.interval and (low, high))


def joint_verdict(ranking: Estimate, picks: Estimate) -> Verdict:
    """Return `skill` if both the ranking and the picks show it, and `harmful` if either of them is."""
    verdicts = {ranking.verdict, picks.verdict}
    if Verdict.HARMFUL in verdicts:
        return Verdict.HARMFUL
    return Verdict.SKILL if verdicts == {Verdict.SKILL} else Verdict.INCONCLUSIVE
