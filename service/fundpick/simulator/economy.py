"""Invents the benchmarks, and each fund's true returns, net assets and shareholders."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.random import Generator

from fundpick.quant.market.calendar import DAYS_A_YEAR, Days, business_days, month_end, shift
from fundpick.quant.market.series import Floats
from fundpick.simulator.scenario import Scenario, Signal

MONTH = 21  # A fund's expected return stays the same for this many business days.
CRASH = [-0.122, 0.071, -0.076, -0.148, 0.139, -0.139, 0.048, -0.103]  # The Ibovespa did this from 2020-03-09.
COLLAPSE = -0.6  # One stock has this return on one day.


@dataclass(frozen=True)
class Books:
    """The funds' accounts as (T, F) arrays, which are filled for every day whether or not the fund is alive."""

    returns: Floats
    quota: Floats
    net_assets: Floats
    flows: Floats
    shareholders: Floats


def invent_benchmarks(days: Days, rng: Generator) -> pl.DataFrame:
    """Return rows of name, day and value as they are published: index closes, and rates in percent a day."""
    days = business_days(shift(days[0].item(), -10), days[-1].item())
    is_open = np.array([day.month < 12 or (day.day != 24 and day != month_end(day)) for day in days.tolist()])
    turbulence = np.exp(np.convolve(rng.normal(0, 0.06, len(days) + 99), 0.97 ** np.arange(100), "valid"))
    moves = (0.0006 + 0.012 * turbulence * fat_tailed(rng, len(days))).clip(-0.12, 0.12)
    crash = moves[len(days) * 3 // 10 :][: len(CRASH)]
    crash[:] = CRASH[: len(crash)]
    yearly = 0.09 + 0.045 * np.sin(np.arange(len(days)) // 32 / 7 + rng.uniform(0, 6))
    selic = 100 * ((1 + yearly) ** (1 / DAYS_A_YEAR) - 1)
    series = {
        "ibovespa": (days[is_open], (90_000 * np.cumprod(1 + moves[is_open])).round(2)),
        "selic": (days, selic.round(6)),
        "cdi": (days, (0.995 * selic).round(6)),
    }
    return pl.concat(pl.select(name=pl.lit(name), day=day, value=value) for name, (day, value) in series.items())


def invent_books(scenario: Scenario, funds: pl.DataFrame, ibovespa: Floats, cdi: Floats, rng: Generator) -> Books:
    """Invent every fund's accounts. Luck is symmetric in logarithms, so that a fund's risk says nothing of its rank."""
    length, count = len(ibovespa), funds.height
    master, stock, house, fee = (funds[name].to_numpy() for name in ("master", "stock", "house", "fee"))
    beta = np.ones(count) if scenario.equal_fees_and_betas else rng.normal(0.9, 0.13, count)[master]
    tilts = rng.normal(0, 0.03, (4, count))[:, master]  # Each style factor adds this yearly volatility.
    own_risk = rng.lognormal(np.log(0.055), 0.45, count)
    ability = rng.normal(size=count)
    stocks = 0.3 * fat_tailed(rng, length, 4) / DAYS_A_YEAR**0.5
    stocks[length * 6 // 10, 0] = np.log1p(COLLAPSE)

    active, returns, net_assets, flows, shareholders = np.zeros((5, length, count))
    assets, holders = rng.lognormal(18, 1.4, count), funds["holders"].to_numpy()
    for start in range(0, length, MONTH):
        rows = slice(start, start + MONTH)
        size = len(ibovespa[rows])
        trend, bulk = _standing(active[max(start - DAYS_A_YEAR, 0) : start].sum(axis=0)), _standing(assets)
        edges = {
            Signal.PERSISTENT: ability,
            Signal.FEES: 0,  # Fees are charged below.
            Signal.MOMENTUM: trend,
            Signal.SIZE: -bulk,
            Signal.INTERACTION: -trend * bulk,
        }
        edge = sum((edges[signal] / len(scenario.signals) ** 0.5 for signal in scenario.signals), np.zeros(count))
        luck = fat_tailed(rng, size, 4) @ tilts + (own_risk * fat_tailed(rng, size, count))[:, master]
        luck += 0.03 * fat_tailed(rng, size, house.max() + 1)[:, house] + 0.001 * rng.normal(size=(size, count))
        active[rows] = np.where(stock >= 0, stocks[rows][:, stock], luck / DAYS_A_YEAR**0.5)
        active[rows] += (scenario.skill * edge[master] - fee + fee.mean()) / DAYS_A_YEAR
        passive = cdi[rows, None] + beta * (ibovespa - cdi)[rows, None]
        returns[rows] = (1 + passive) * np.exp(active[rows]) - 1

        # Money chases the last year's returns, and moves on about one day in three.
        inflow = rng.normal(0.001 * trend, 0.008, (size, count)) * (rng.random((size, count)) < 0.3)
        net_assets[rows] = assets * np.cumprod((1 + returns[rows]) * (1 + inflow), axis=0)
        flows[rows] = net_assets[rows] * inflow / (1 + inflow)
        shareholders[rows] = holders * np.cumprod(1 + inflow / 2, axis=0)
        assets, holders = net_assets[rows][-1], shareholders[rows][-1]
    quota = rng.lognormal(1.5, 1.3, count) * np.cumprod(1 + returns, axis=0)
    return Books(returns, quota, net_assets.round(2), flows.round(2), np.ceil(shareholders))


def fat_tailed(rng: Generator, *shape: int) -> Floats:
    """Draw from a fat-tailed distribution with unit variance."""
    draws: Floats = rng.standard_t(5, shape).clip(-12, 12) * 0.6**0.5
    return draws


def _standing(values: Floats) -> Floats:
    """Return the values' ranks, scaled to zero mean and unit variance."""
    below = np.searchsorted(ordered := np.sort(values), values) + np.searchsorted(ordered, values, side="right")
    standing: Floats = (below / len(values) - 1) * 3**0.5
    return standing
