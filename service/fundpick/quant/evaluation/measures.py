"""Risk and return of many portfolios at once. A ratio over zero is NaN, never infinite."""

import math
from collections import deque
from statistics import NormalDist

import numpy as np

from fundpick.quant.market.calendar import DAYS_A_YEAR
from fundpick.quant.market.series import Floats

PAPER_WINDOW = 63  # The paper takes each volatility over this many days.
_NOTHING = 1e-9  # A daily figure this small is rounding error.
_MANY_PORTFOLIOS = 300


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
    value as a share of the peak before it, and the mean deviation over the paper's windows. The pass takes a block of
    days at a time, because a few days of thousands of portfolios fit the processor's cache and their history does not.
    """
    count, window = values.shape[1], min(PAPER_WINDOW, len(cdi))
    block = PAPER_WINDOW if count < _MANY_PORTFOLIOS else PAPER_WINDOW // 9  # It must divide the window.
    powers, shortfalls = np.zeros((4, count)), np.zeros((2, count))
    peak, trough, rolling = values[0], np.ones(count), np.zeros(count)
    earlier = deque([(np.zeros((block, 1)),) * 2] * (PAPER_WINDOW // block))  # These are the sums of a window before.
    for start in range(0, len(cdi), block):
        now = values[start + 1 : start + block + 1]
        returns = now / values[start : start + len(now)] - 1
        squares, below = returns * returns, np.maximum(cdi[start : start + block, None] - returns, 0.0)
        first, second = _running(np.add, powers[0], returns), _running(np.add, powers[1], squares)
        powers[0], powers[1] = first[-1], second[-1]
        powers[2] += np.einsum("tp,tp->p", squares, returns)
        powers[3] += np.einsum("tp,tp->p", squares, squares)
        shortfalls[0] += below.sum(axis=0)
        shortfalls[1] += np.einsum("tp,tp->p", below, below)
        peaks = _running(np.maximum, peak, now)
        peak, trough = peaks[-1], np.minimum(trough, (now / peaks).min(axis=0))
        earlier.append((first, second))
        full = slice(max(window - 1 - start, 0), len(now))  # A whole window ends on each of these days.
        first_before, second_before = earlier.popleft()
        spread = second[full] - second_before[full] - (first[full] - first_before[full]) ** 2 * (1 / window)
        rolling += np.sqrt(np.abs(spread)).sum(axis=0)
    return powers, shortfalls, trough, rolling / (len(cdi) - window + 1) / math.sqrt(max(window - 1, 1))


def _running(combine: np.ufunc, before: Floats, rows: Floats) -> Floats:
    """Accumulate down the rows, from `before`. numpy's own way goes column by column, which is slow for wide rows."""
    if rows.shape[1] < _MANY_PORTFOLIOS:
        return combine.accumulate(np.vstack([before, rows]))[1:]
    running = np.empty_like(rows)
    for row, result in zip(rows, running, strict=True):
        before = combine(before, row, out=result)
    return running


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
