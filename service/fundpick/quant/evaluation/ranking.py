"""How well one month's scores ranked the returns that followed."""

import math

import numpy as np
from scipy.stats import rankdata

from fundpick.quant.market.series import Floats

TOP_FUNDS = 6
MIN_RANKED_FUNDS = 5  # A month with fewer funds has no quintiles, and its correlation would mean little.


def ranking_figures(scores: Floats, returns: Floats) -> dict[str, float]:
    """Judge one month's scores. The stored evidence and validation both come through here."""
    return {
        "rank_ic": rank_ic(scores, returns),
        "quintile_spread": quintile_spread(scores, returns),
        "picks_return": top_mean(scores, returns, TOP_FUNDS),
    }


def rank_ic(scores: Floats, returns: Floats) -> float:
    """Return Spearman's correlation over the funds that have both. It is NaN for too few, or for a constant."""
    known = np.isfinite(scores) & np.isfinite(returns)
    if known.sum() < MIN_RANKED_FUNDS:
        return math.nan
    first, second = (rankdata(values[known]) - (known.sum() + 1) / 2 for values in (scores, returns))
    spread = math.sqrt((first @ first) * (second @ second))
    return float(first @ second) / spread if spread else math.nan


def top_mean(scores: Floats, returns: Floats, count: float) -> float:
    """Return the mean return of the `count` best scores. Funds that tie for the last places share them."""
    known = np.isfinite(scores)
    if known.sum() < max(count, MIN_RANKED_FUNDS):
        return math.nan
    _, group, sizes = np.unique(-scores[known], return_inverse=True, return_counts=True)
    shares = np.clip((count - (np.cumsum(sizes) - sizes)) / sizes, 0, 1)
    return float(shares[group] @ returns[known]) / count


def quintile_spread(scores: Floats, returns: Floats) -> float:
    """Return the mean return of the best-scored fifth, less that of the worst-scored."""
    fifth = max(int(np.isfinite(scores).sum()) // 5, 1)
    return top_mean(scores, returns, fifth) - top_mean(-scores, returns, fifth)
