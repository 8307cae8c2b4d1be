"""Finds funds whose returns copy each other's."""

from datetime import date

import numpy as np
import polars as pl

from fundpick.quant.market.series import Market
from fundpick.quant.vocabulary import WINDOWS

TWIN_CORRELATION = 0.99


def twins(market: Market, day: date, funds: list[str]) -> pl.Series:
    """List, for each fund, the others whose daily returns over 12 months are nearly its own."""
    row = market.row(day)
    returns = market.returns[row + 1 - WINDOWS["12m"] : row + 1, market.columns(funds)]
    centred = returns - returns.mean(axis=0)
    unit = centred / np.maximum(np.linalg.norm(centred, axis=0), np.finfo(float).tiny)
    # A few hundred funds at a time, since the whole matrix grows with the square of the universe.
    rows = (row for start in range(0, len(funds), 256) for row in unit.T[start : start + 256] @ unit)
    alike = (np.flatnonzero(row > TWIN_CORRELATION).tolist() for row in rows)
    others = [[funds[other] for other in found if other != own] for own, found in enumerate(alike)]
    return pl.Series("twins", others, pl.List(pl.String))


def cheaper_twins(market: Market, day: date, funds: list[str]) -> dict[str, list[str]]:
    """Map each fund to those of `funds` that hold the same portfolio for less, with the cheapest first."""
    row = market.row(day)
    returns = np.log1p(market.returns[row + 1 - WINDOWS["12m"] : row + 1, market.columns(funds)])
    totals, centred = returns.sum(axis=0), returns - returns.mean(axis=0)
    squares = np.square(centred).sum(axis=0)
    found = {}
    for own, fund in enumerate(funds):
        tracking_error = np.sqrt(np.maximum(squares + squares[own] - 2 * centred[:, own] @ centred, 0))
        saving = totals - totals[own]
        cheaper = np.flatnonzero((tracking_error < 0.01) & (saving >= np.maximum(tracking_error, 0.003)))
        if len(cheaper):
            found[fund] = [funds[other] for other in cheaper[np.argsort(-saving[cheaper])]]
    return found
