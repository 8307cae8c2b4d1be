"""What `peer` reads besides the indicators, after published research on funds."""

import numpy as np

from fundpick.quant.calendar import DAYS_A_YEAR
from fundpick.quant.indicators import WINDOWS, ratio
from fundpick.quant.market import Floats, Indices, Market

FURTHER_INPUTS = [
    "momentum_12_1",
    "alpha_12m",
    "alpha_t_12m",
    "r_squared_12m",
    "cvar_12m",
    "drawdown_12m",
    "net_flows_12m",
    "shareholder_growth_12m",
    "net_assets",
    "age",
]


def further_inputs(market: Market, row: int, columns: Indices, age: Floats) -> dict[str, Floats]:
    """FURTHER_INPUTS for the funds in `columns`, which are eligible on `row`. `age` is in years; NaN is missing."""
    days = WINDOWS["12m"]
    year = slice(row + 1 - days, row + 1)
    returns = market.returns[year][:, columns]
    levels = np.cumprod(1 + returns, axis=0)

    fund, index = returns - market.selic[year, None], (market.ibovespa - market.selic)[year, None]
    fund_mean, index_mean = fund.mean(axis=0), index.mean()
    fund_spread, index_spread = np.square(fund - fund_mean).sum(axis=0), np.square(index - index_mean).sum()
    beta = ratio((fund * (index - index_mean)).sum(axis=0), index_spread)
    alpha = fund_mean - beta * index_mean
    residual = np.maximum(fund_spread - beta**2 * index_spread, 0)

    flows = market.flows[year][:, columns].astype(float)
    net_flows = np.where(np.isnan(flows).all(axis=0), np.nan, np.nansum(flows, axis=0))
    net_assets = market.net_assets[row, columns].astype(float)
    holders, holders_before = (market.shareholders[at, columns].astype(float) for at in (row, row - days))
    return {
        "momentum_12_1": levels[-1 - WINDOWS["1m"]] - 1,
        "alpha_12m": alpha * DAYS_A_YEAR,
        "alpha_t_12m": ratio(alpha, np.sqrt(residual / (days - 2) / days)),
        "r_squared_12m": 1 - ratio(residual, fund_spread),
        "cvar_12m": np.sort(returns, axis=0)[: round(days * 0.05)].mean(axis=0),
        "drawdown_12m": (levels / np.maximum(np.maximum.accumulate(levels, axis=0), 1)).min(axis=0) - 1,
        "net_flows_12m": ratio(net_flows, market.net_assets[row - days, columns].astype(float)),
        "shareholder_growth_12m": ratio(holders, holders_before) - 1,
        "net_assets": net_assets,
        "age": age,
    }
