"""What `peer` reads besides the indicators: a fund's record against the other funds, and its size.

Funds share a few styles, whose luck makes up much of every month's ranking. A forest given betas and volatilities
learns that luck, because ten years hold only forty independent quarters of it. These inputs leave it out.
"""

import numpy as np

from fundpick.quant.features.compute import FeatureSet, recent_returns
from fundpick.quant.features.indicators import ratio
from fundpick.quant.market.calendar import DAYS_A_YEAR
from fundpick.quant.market.series import Floats, Indices, Market

WEEK = 5  # business days; weekly returns forgive a quota that lags the market by a day
WEEKS = 100
HALF_LIFE = 38  # weeks, or nine months
STYLES = 5
FUNDS_PER_STYLE = 10  # with fewer, a style would be little more than one fund's own returns


def alphas(market: Market, row: int, columns: Indices) -> dict[str, Floats]:
    """The alphas of the funds in `columns`, which are all those eligible on `row`. NaN is missing.

    They are yearly returns above the median fund's, per unit of their own volatility. The alphas count
    only what the market and the styles leave unexplained.
    """
    days = slice(row + 1 - WEEKS * WEEK, row + 1)
    returns = np.log1p(recent_returns(market, row, columns, WEEKS * WEEK))
    median = np.median(returns, axis=1)
    active = _weekly(returns - median[:, None])
    factors = np.column_stack([np.ones(WEEKS), _weekly(median - market.selic[days]), _styles(active)])
    loadings = np.linalg.lstsq(factors, active)[0]
    unexplained = active - factors[:, 1:] @ loadings[1:]
    recent = 0.5 ** (np.arange(WEEKS)[::-1] / HALF_LIFE)
    return {
        "relative_momentum": _per_unit_of_risk(active, recent),
        "style_alpha": _per_unit_of_risk(unexplained, np.ones(WEEKS)),
        "recent_style_alpha": _per_unit_of_risk(unexplained, recent),
    }


def _weekly(daily: Floats) -> Floats:
    weekly: Floats = daily.reshape(WEEKS, WEEK, -1).sum(axis=1)
    return weekly


def _styles(active: Floats) -> Floats:
    """(WEEKS, styles): the returns of the principal portfolios of funds."""
    scaled = np.nan_to_num(ratio(active, active.std(axis=0)))
    centred = scaled - scaled.mean(axis=0)
    count = min(STYLES, active.shape[1] // FUNDS_PER_STYLE)
    strongest = np.linalg.eigh(centred @ centred.T).eigenvectors[:, WEEKS - count :]
    styles: Floats = scaled @ (centred.T @ strongest)
    return styles


def _per_unit_of_risk(weekly: Floats, weights: Floats) -> Floats:
    return ratio(np.average(weekly, axis=0, weights=weights) * np.sqrt(DAYS_A_YEAR / WEEK), weekly.std(axis=0))


ALPHAS = FeatureSet(("relative_momentum", "style_alpha", "recent_style_alpha"), alphas)
