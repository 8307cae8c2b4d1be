"""The 30 indicators: six measures over five trailing windows."""

from functools import cache

import numpy as np

from fundpick.quant.market.calendar import DAYS_A_YEAR
from fundpick.quant.market.series import Floats, Indices, Market
from fundpick.quant.vocabulary import INDICATORS, MEASURES, WINDOWS

HISTORY = max(WINDOWS.values())

_BLOCK = 21  # Every window is a whole number of blocks of this many days.


def ratio(numerator: Floats, denominator: Floats | float) -> Floats:
    """Divide, giving NaN and never infinity where the denominator is zero."""
    divisor: Floats = np.where(denominator == 0, np.nan, denominator)
    return numerator / divisor


def indicators(market: Market, rows: Indices, benchmark: str = "ibovespa") -> Floats:
    """Return a (rows, INDICATORS, funds) array, with NaN where the market is shorter than the window.

    A window's sums are added up from blocks of days that lie inside it. Nothing is subtracted, as it would be from
    running sums, so an outlier costs no precision once it has left the window.
    """
    returns, index = market.returns, getattr(market, benchmark)

    @cache
    def block(number: int) -> Floats:
        return _sums(returns, index, number * _BLOCK, (number + 1) * _BLOCK)

    values = np.full((len(rows), len(WINDOWS), len(MEASURES), len(market.funds)), np.nan)
    for out, row in zip(values, rows.tolist(), strict=True):
        stop = row + 1
        covered = stop // _BLOCK  # `inner` holds the sums of this block and all later ones.
        inner = _sums(returns, index, covered * _BLOCK, stop)
        for window, length in enumerate(WINDOWS.values()):
            if (start := stop - length) < 1:
                break
            while (covered - 1) * _BLOCK >= start:
                covered -= 1
                _add(inner, block(covered))
            sums = _add(_sums(returns, index, start, covered * _BLOCK), inner)
            _measures(sums, index[start:stop], market.selic[start:stop], out[window])
    if benchmark == "cdi":  # A rate that hardly moves cannot give a beta.
        values[:, :, MEASURES.index("beta")] = np.nan
    return values.reshape(len(rows), len(INDICATORS), len(market.funds))


def _sums(returns: Floats, benchmark: Floats, start: int, stop: int) -> Floats:
    """Return a (5, funds) array: the product of 1 + r, then the sums of r, r², r·b and (r - b)²."""
    fund, index = returns[start:stop], benchmark[start:stop]
    active = fund - index[:, None]
    sums = np.empty((5, fund.shape[1]))
    np.prod(1 + fund, axis=0, out=sums[0])
    np.sum(fund, axis=0, out=sums[1])
    np.einsum("df,df->f", fund, fund, out=sums[2])
    np.einsum("df,d->f", fund, index, out=sums[3])
    np.einsum("df,df->f", active, active, out=sums[4])
    return sums


def _add(sums: Floats, more: Floats) -> Floats:
    sums[0] *= more[0]
    sums[1:] += more[1:]
    return sums


def _measures(sums: Floats, index: Floats, selic: Floats, out: Floats) -> None:
    growth, total, squares, products, active_squares = sums
    days, index_mean = len(index), index.sum() / len(index)
    mean = total / days
    spread = squares - total * mean
    spread[spread < squares * 1e-14] = 0  # This much is the rounding error of a constant return.
    volatility = np.sqrt(spread * (DAYS_A_YEAR / (days - 1)))
    tracking_error = np.sqrt(active_squares * (DAYS_A_YEAR / days))
    out[0] = growth - 1
    out[1] = volatility
    out[2] = ratio(products - total * index_mean, np.square(index - index_mean).sum())
    out[3] = tracking_error
    out[4] = ratio((mean - selic.sum() / days) * DAYS_A_YEAR, volatility)
    out[5] = ratio((mean - index_mean) * DAYS_A_YEAR, tracking_error)
