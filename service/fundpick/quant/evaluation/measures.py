"""Risk and return of many portfolios at once. A ratio over zero is NaN, never infinite."""

import math
from statistics import NormalDist

import numpy as np

from fundpick.quant.market.calendar import DAYS_A_YEAR
from fundpick.quant.market.risk import drawdowns, volatility
from fundpick.quant.market.series import Floats

PAPER_WINDOW = 63  # The paper takes each volatility over this many days.
_NOTHING = 1e-9  # A daily figure this small is rounding error.
_CELLS_AT_A_TIME = 2**15  # Portfolios are measured in batches that fit the processor's cache.


def measures(values: Floats, cdi: Floats, trials: Floats, days_a_year: float = DAYS_A_YEAR) -> dict[str, Floats]:
    """Return each measure (P,) by name, given curves (T + 1, P) from 1, the daily CDI (T,) and trial counts (P,).

    Where the curves skip some business days, `days_a_year` says how many of their steps make a year.
    """
    batches = np.array_split(values, min(1 + values.size // _CELLS_AT_A_TIME, values.shape[1]), axis=1)
    figures = np.hstack([_daily_figures(np.asfortranarray(batch), cdi) for batch in batches])
    mean, deviation, skew, kurtosis, shortfall, squared_shortfall, drawdown, rolling = figures
    total, yearly, excess = values[-1] - 1, values[-1] ** (days_a_year / len(cdi)) - 1, mean - cdi.mean()
    daily_sharpe, annualise = _over(excess, deviation), math.sqrt(days_a_year)
    return {
        "total_return": total,
        "annual_return": yearly,
        "volatility": deviation * annualise,
        "sharpe": daily_sharpe * annualise,
        "paper_sharpe": _over(total - (np.prod(1 + cdi) - 1), rolling) / annualise,
        "sortino": _over(excess, np.sqrt(squared_shortfall)) * annualise,
        "calmar": _over(yearly, -drawdown),
        "omega": _over(excess + shortfall, shortfall),
        "max_drawdown": drawdown,
        "deflated_sharpe": deflated_sharpe(daily_sharpe, skew, kurtosis, len(cdi), trials),
    }


def correlations(returns: Floats) -> Floats:
    """Return the correlations (P, P) of returns (T, P). They are NaN for a series that never varies."""
    centred = returns - returns.mean(axis=0)
    unit = _over(centred, np.linalg.norm(centred, axis=0))
    matrix: Floats = np.clip(unit.T @ unit, -1, 1)
    return matrix


def _daily_figures(values: Floats, cdi: Floats) -> list[Floats]:
    """Return what `measures` needs of each curve's daily returns. None of it is annualised."""
    returns = values[1:] / values[:-1] - 1
    centred, below = returns - (mean := returns.mean(axis=0)), np.maximum(cdi[:, None] - returns, 0)
    variance = (squares := centred * centred).mean(axis=0)
    return [
        mean,
        volatility(returns, steps_a_year=1),
        _over(np.vecdot(squares, centred, axis=0) / len(cdi), variance**1.5, _NOTHING**3),
        _over(np.vecdot(squares, squares, axis=0) / len(cdi), variance**2, _NOTHING**4),
        below.mean(axis=0),
        np.vecdot(below, below, axis=0) / len(cdi),
        drawdowns(values).min(axis=0),
        _mean_rolling_deviation(centred, squares),
    ]


def _mean_rolling_deviation(returns: Floats, squares: Floats) -> Floats:
    """Return the paper's risk: the mean of the standard deviations over every window of PAPER_WINDOW days."""
    window = min(PAPER_WINDOW, len(returns))
    running = (np.cumulative_sum(each, axis=0, include_initial=True) for each in (returns, squares))
    total, squared = (each[window:] - each[:-window] for each in running)
    return np.sqrt(np.abs(squared - total**2 / window) / max(window - 1, 1)).mean(axis=0)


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
