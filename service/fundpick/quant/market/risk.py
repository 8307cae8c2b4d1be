"""Volatility and drawdown. A series runs down the first axis, so each column may be a fund or a portfolio."""

import math

import numpy as np

from fundpick.quant.market.calendar import DAYS_A_YEAR
from fundpick.quant.market.series import Floats


def volatility(returns: Floats, steps_a_year: float = DAYS_A_YEAR) -> Floats:
    """Return the yearly standard deviation of the returns. It is NaN for fewer than two."""
    if len(returns) < 2:
        return np.full(returns.shape[1:], np.nan)
    return returns.std(axis=0, ddof=1) * math.sqrt(steps_a_year)


def drawdowns(values: Floats) -> Floats:
    """Return each value's fall from the highest one so far, as a negative fraction."""
    peaks: Floats = np.maximum.accumulate(values)
    return values / peaks - 1
