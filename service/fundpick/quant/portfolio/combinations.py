"""Combinations of the picks, and their trailing risk and return."""

import itertools
from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np

from fundpick.quant.features.indicators import ratio
from fundpick.quant.market.calendar import DAYS_A_YEAR
from fundpick.quant.market.risk import volatility
from fundpick.quant.market.series import Floats

COMBINATION_SIZE = 4


def combinations(count: int, size: int = COMBINATION_SIZE) -> list[tuple[int, ...]]:
    """Return every choice of `size` out of `count` places, in the order ABCD, ABCE … CDEF, and then all together."""
    return [*(itertools.combinations(range(count), size) if size < count else ()), tuple(range(count))]


def combination_name(places: tuple[int, ...]) -> str:
    return "".join(ascii_uppercase[place] for place in places)


def equal_weights(members: list[tuple[int, ...]], count: int) -> Floats:
    """Return weights of shape (portfolios, count) that divide each portfolio equally among its places."""
    sizes = np.array([len(places) for places in members])
    weights = np.zeros((len(members), count))
    weights[np.repeat(np.arange(len(members)), sizes), list(itertools.chain(*members))] = np.repeat(1 / sizes, sizes)
    return weights


@dataclass(frozen=True)
class Trailing:
    """Past figures, with one value for each portfolio. Volatility and the Sharpe ratio are annualised."""

    total_return: Floats
    volatility: Floats
    sharpe: Floats


def trailing(returns: Floats, selic: Floats, weights: Floats) -> Trailing:
    """Measure portfolios that were held at constant `weights` through daily `returns` of shape (days, funds)."""
    daily = returns @ weights.T
    excess, risk = (daily.mean(axis=0) - selic.mean()) * DAYS_A_YEAR, volatility(daily)
    return Trailing(np.prod(1 + daily, axis=0) - 1, risk, ratio(excess, risk))
