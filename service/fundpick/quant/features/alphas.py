"""A fund's record against the other funds, over the last 504 business days.

Funds share a few styles, whose luck makes up much of every month's ranking. A forest given betas and volatilities
learns that luck, because ten years hold only forty independent quarters of it. These features measure only how a fund
did once its exposure to the market is allowed for. The market is the median fund, so no index is needed.
"""

import numpy as np
lazy from scipy.linalg import eigh  # The API imports this module's names, and need not wait for scipy.

from fundpick.quant.features.cash import returns_above_cdi
from fundpick.quant.features.compute import FeatureSet, recent_returns
from fundpick.quant.features.indicators import HISTORY
from fundpick.quant.groups import MIN_MULTIMARKET_DEVIATION
from fundpick.quant.market.calendar import DAYS_A_YEAR
from fundpick.quant.market.membership import deviations
from fundpick.quant.market.series import Floats, Indices, Market

RECORD_FEATURES = ["recent_alpha", "lasting_alpha", "alpha_to_risk", "specific_alpha", "consistency"]

WEEK = 5  # Risk is measured on sums of this many days, which forgive a quota that lags the market by a day.
MONTH = 21
HALF_LIFE_DAYS = {"short": 42, "medium": 84, "long": 168}
STYLES = 5
FUNDS_PER_STYLE = 10  # With fewer funds, a style would be little more than one fund's own returns.
_TINY = 1e-10  # A return this small is rounding error. It stands in for a divisor of zero.


def alphas(market: Market, row: int, columns: Indices) -> dict[str, Floats]:
    """Return the features of the funds in `columns`, which must be all those that are eligible on `row`."""
    return _alphas(np.log1p(recent_returns(market, row, columns, HISTORY)))


def alphas_above_cdi(market: Market, row: int, columns: Indices) -> dict[str, Floats]:
    """Do as `alphas` does, on returns above the CDI. On raw returns, interest would pass for exposure to the market.

    A calm fund's lead over the CDI is risk that has not shown yet, so it is taken off first.
    """
    returns = returns_above_cdi(market, row, columns, HISTORY)
    is_calm = deviations(market, row)[columns] < MIN_MULTIMARKET_DEVIATION
    for start in range(0, HISTORY, MONTH):
        month = returns[start : start + MONTH]
        month -= is_calm * np.maximum(month.mean(axis=0), 0)
    return _alphas(returns)


def _alphas(returns: Floats) -> dict[str, Floats]:
    median = np.median(returns, axis=1)
    active = returns - median[:, None]
    weekly_active, weekly_median = _weekly(active), _weekly(median)
    centred_median = weekly_median - weekly_median.mean()
    extra_beta = centred_median @ weekly_active / max(centred_median @ centred_median, _TINY**2)
    residual = active - np.outer(median, extra_beta)
    weekly_residual = weekly_active - np.outer(weekly_median, extra_beta)
    risk = np.maximum(_yearly_risk(weekly_residual), _TINY)

    calm = _calm(active)
    short, medium, long = (_weights(HISTORY, half_life, calm) * DAYS_A_YEAR for half_life in HALF_LIFE_DAYS.values())
    lasting_alpha = long @ residual
    # Both ratios divide by a risk that all funds share. By its own tiny risk, an index fund would look outstanding.
    typical_week = np.maximum(np.median(np.abs(weekly_residual), axis=1, keepdims=True), _TINY)
    return {
        "recent_alpha": short @ residual,
        "lasting_alpha": lasting_alpha,
        "alpha_to_risk": medium @ residual / (risk + np.median(risk)),
        "specific_alpha": lasting_alpha - _style_part(lasting_alpha, weekly_residual, risk),
        "consistency": _weights(len(weekly_residual), HALF_LIFE_DAYS["long"]) @ np.tanh(weekly_residual / typical_week),
        "active_risk": _yearly_risk(weekly_active),
    }


def _weekly(daily: Floats) -> Floats:
    """Return the sum of every run of WEEK days. The runs overlap, so no feature jumps with the day of the week."""
    runs = len(daily) - WEEK + 1
    total = daily[:runs].copy()
    for first in range(1, WEEK):
        total += daily[first : first + runs]
    return total


def _yearly_risk(weekly: Floats) -> Floats:
    risk: Floats = weekly.std(axis=0) * np.sqrt(DAYS_A_YEAR / WEEK)
    return risk


def _calm(active: Floats) -> Floats:
    """Return a weight for each day that is low where the funds scattered widely, so that a crash does not rule."""
    scatter, window = np.abs(active).mean(axis=1), np.ones(MONTH)
    smoothed = np.convolve(scatter, window, "same") / np.convolve(np.ones(len(scatter)), window, "same")
    calm: Floats = 1 / np.maximum(smoothed, scatter.mean() / 10 + _TINY)
    return calm


def _weights(days: int, half_life: int, factor: Floats | float = 1) -> Floats:
    """Return weights that add up to one, and halve with every `half_life` days into the past."""
    weights: Floats = factor * 0.5 ** (np.arange(days)[::-1] / half_life)
    return weights / float(weights.sum())


def _style_part(alpha: Floats, weekly_residual: Floats, risk: Floats) -> Floats:
    """Return the part of each fund's alpha that its styles explain. Styles are the funds' principal components."""
    styles = min(STYLES, len(alpha) // FUNDS_PER_STYLE)
    if not styles:
        return np.zeros_like(alpha)
    scaled = (weekly_residual - weekly_residual.mean(axis=0)) / risk
    weeks, funds = scaled.shape
    size = min(weeks, funds)  # Either product gives the same components, and the smaller is quicker.
    product = scaled @ scaled.T if funds > weeks else scaled.T @ scaled
    strengths, vectors = eigh(product, subset_by_index=(size - styles, size - 1))
    real = strengths > max(strengths[-1], 1) * 1e-9  # Copies of a few funds have fewer styles than were asked for.
    loadings = scaled.T @ vectors[:, real] / np.sqrt(strengths[real]) if funds > weeks else vectors[:, real]
    explained: Floats = risk * (loadings @ (loadings.T @ (alpha / risk)))
    return explained


ALPHAS = FeatureSet((*RECORD_FEATURES, "active_risk"), alphas)
ALPHAS_ABOVE_CDI = FeatureSet(ALPHAS.names, alphas_above_cdi)
