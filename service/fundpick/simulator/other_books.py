"""Invents the accounts of the funds outside equity, a month at a time, since the whole would not fit in memory."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.random import Generator

from fundpick.quant.market.calendar import DAYS_A_YEAR, Days
from fundpick.quant.market.series import Floats, Market
from fundpick.simulator.economy import Books, fat_tailed
from fundpick.simulator.other_funds import FACTORS
from fundpick.simulator.styles import FundKind

# For each of the FACTORS: its beta on the Ibovespa's return above the CDI, and the yearly volatility of the rest.
_BETAS = np.array([1, 0.12, -0.3, 0.005])
_RISKS = np.array([0, 0.05, 0.12, 0.005])
_TRACKING_ERROR = 0.005  # A feeder strays from its master by this share of the master's own risk.


def monthly_books(funds: pl.DataFrame, market: Market, rng: Generator) -> Iterator[tuple[Days, Books]]:
    """Yield each calendar month's days and books. The returns are the true ones, and the quotas are as filed."""
    count = funds.height
    names = ("master", "fee", "carry", "own_risk", "loss", "lost_on", "mistyped_on", "mistyped_by", "holders")
    master, fee, carry, own_risk, loss, lost_on, mistyped_on, mistyped_by, holders = (
        funds[name].to_numpy() for name in names
    )
    exposures, is_hidden = funds.select(FACTORS).to_numpy().T, (funds["kind"] == FundKind.HIDDEN_RISK).to_numpy()
    factors = _factors(market, rng)
    quota, assets = rng.lognormal([[1], [18]], 1.4, (2, count))
    months = market.days.astype("M8[M]")
    for month in np.unique(months):
        rows = months == month
        days, shape = market.days[rows, None], (int(rows.sum()), count)
        luck = fat_tailed(rng, *shape)[:, master] + _TRACKING_ERROR * rng.normal(size=shape)
        earned = np.where(is_hidden & (days >= lost_on), 0, carry) - fee
        active = factors[rows] @ exposures + own_risk * luck / DAYS_A_YEAR**0.5 + earned / DAYS_A_YEAR
        returns = (1 + market.cdi[rows, None]) * np.exp(active) * (1 - loss * (days == lost_on)) - 1

        inflow = rng.normal(0, 0.008, shape) * (rng.random(shape) < 0.2)
        quotas = quota * np.cumprod(1 + returns, axis=0)
        net_assets = assets * np.cumprod((1 + returns) * (1 + inflow), axis=0)
        shareholders = holders * np.cumprod(1 + inflow / 2, axis=0)
        quota, assets, holders = quotas[-1], net_assets[-1], shareholders[-1]
        filed = (quotas * np.where(days == mistyped_on, mistyped_by, 1)).round(9)
        flows = net_assets * inflow / (1 + inflow)
        yield days[:, 0], Books(returns, filed, net_assets.round(2), flows.round(2), np.ceil(shareholders))


def _factors(market: Market, rng: Generator) -> Floats:
    """Return the (days, FACTORS) log returns. They follow the Ibovespa in part, so its crash reaches every group."""
    stocks = np.log1p(market.ibovespa) - np.log1p(market.cdi)
    factors: Floats = stocks[:, None] * _BETAS + _RISKS * fat_tailed(rng, len(stocks), len(FACTORS)) / DAYS_A_YEAR**0.5
    return factors
