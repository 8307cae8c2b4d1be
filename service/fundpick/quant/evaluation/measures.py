"""Risk and return of many portfolios at once. A ratio over zero is NaN, never infinite."""

import math
from collections import deque
from statistics import NormalDist

import numpy as np

from fundpick.quant.market.calendar import DAYS_A_YEAR
from fundpick.quant.market.series import Floats

PAPER_WINDOW = 63  # days over which the paper takes each volatility
_NOTHING = 1e-9  # a daily figure this small is rounding error


def measures(values: Floats, cdi: Floats, trials: Floats, days_a_year: float = DAYS_A_YEAR) -> dict[str, Floats]:
    """Return each measure (P,) by name, given curves (T + 1, P) from 1, the daily CDI (T,) and trial counts (P,).

    Where the curves skip some business days, `days_a_year` says how many of their steps make a year.
    """
    count = len(cdi)
    powers, shortfalls, trough, rolling = _walk(values, cdi)
    mean, second, third, fourth = (total / count for total in powers)
    shortfall, squared_shortfall = (total / count for total in shortfalls)
    variance = np.maximum(second - mean**2, 0)
    skew = _over(third - 3 * mean * second + 2 * mean**2 * mean, variance * np.sqrt(variance), _NOTHING**3)
    kurtosis = _over(fourth - 4 * mean * third + 6 * mean**2 * second - 3 * (mean**2) ** 2, variance**2, _NOTHING**4)
    deviation = np.sqrt(variance * count / (count - 1)) if count > 1 else variance * np.nan
    total, yearly, excess = values[-1] - 1, values[-1] ** (days_a_year / count) - 1, mean - cdi.mean()
    daily_sharpe, annualise = _over(excess, deviation), math.sqrt(days_a_year)
    return {
        "total_return": total,
        "annual_return": yearly,
        "volatility": deviation * annualise,
        "sharpe": daily_sharpe * annualise,
        "paper_sharpe": _over(total - (np.prod(1 + cdi) - 1), rolling) / annualise,
        "sortino": _over(excess, np.sqrt(squared_shortfall)) * annualise,
        "calmar": _over(yearly, 1 - trough),
        "omega": _over(excess + shortfall, shortfall),
        "max_drawdown": trough - 1,
        "deflated_sharpe": deflated_sharpe(daily_sharpe, skew, kurtosis, count, trials),
    }


def correlations(returns: Floats) -> Floats:
    """Return the correlations (P, P) of returns (T, P). They are NaN for a series that never varies."""
    centred = returns - returns.mean(axis=0)
    unit = _over(centred, np.linalg.norm(centred, axis=0))
    matrix: Floats = np.clip(unit.T @ unit, -1, 1)
    return matrix


def _walk(values: Floats, cdi: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Return four running figures from one pass over the curves.

    They are the summed powers of the returns (1 to 4), those of their shortfalls from the CDI (1 and 2), the lowest
    value as a share of the peak before it, and the mean deviation over the paper's windows. The pass goes day by day,
    because one day of thousands of portfolios fits the processor's cache and their whole history does not.
    """
    powers, shortfalls = np.zeros((4, values.shape[1])), np.zeros((2, values.shape[1]))
    first, second, third, fourth, shortfall, squared_shortfall = *powers, *shortfalls
    peak, trough, rolling, zero = values[0].copy(), np.ones_like(first), np.zeros_like(first), np.zeros_like(first)
    window = min(PAPER_WINDOW, len(cdi))
    earlier = deque([powers[:2].copy()])
    for before, now, rate in zip(values[:-1], values[1:], cdi.tolist(), strict=True):
        returns = now / before - 1
        squares, below = returns * returns, np.maximum(rate - returns, zero)
        first += returns
        second += squares
        third += squares * returns
        fourth += squares * squares
        shortfall += below
        squared_shortfall += below * below
        np.minimum(trough, now / np.maximum(peak, now, out=peak), out=trough)
        if len(earlier) == window:
            in_window = powers[:2] - earlier.popleft()
            rolling += np.sqrt(np.abs(in_window[1] - in_window[0] ** 2 * (1 / window)))
        earlier.append(powers[:2].copy())
    return powers, shortfalls, trough, rolling / (len(cdi) - window + 1) / math.sqrt(max(window - 1, 1))


def deflated_sharpe(sharpe: Floats, skew: Floats, kurtosis: Floats, observations: float, trials: Floats) -> Floats:
    """Bailey and López de Prado (2014): the probability that a Sharpe ratio beats the best of that many lucky ones.

    `sharpe` is per observation. Trials count as independent, which errs against the strategy.
    """
    counts, which = np.unique(trials, return_inverse=True)
    luck = np.array([_expected_maximum(count) for count in counts])[which]
    variance = np.maximum(1 - skew * sharpe + (kurtosis - 1) / 4 * sharpe**2, 0)
    z = _over(sharpe * math.sqrt(max(observations - 1, 0)) - luck, np.sqrt(variance))
    return np.array([math.erfc(value) / 2 for value in (-z / math.sqrt(2)).tolist()])


def _expected_maximum(trials: float) -> float:
    """Return the expected maximum of that many standard normal draws."""
    if trials <= 1:
        return 0.0
    quantile, gamma = NormalDist().inv_cdf, np.euler_gamma
    return (1 - gamma) * quantile(1 - 1 / trials) + gamma * quantile(1 - 1 / (trials * math.e))


def _over(above: Floats, below: Floats, nothing: float = _NOTHING) -> Floats:
    return above / np.where(below > nothing, below, np.nan)
