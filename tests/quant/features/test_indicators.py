import math
from dataclasses import replace

import numpy as np
import pytest

from fundpick.quant.features.indicators import indicators
from fundpick.quant.vocabulary import INDICATORS, WINDOWS


def by_definition(market, row, column):
    """One window at a time, with exactly rounded sums."""
    values = []
    for days in WINDOWS.values():
        window = slice(row + 1 - days, row + 1)
        fund, index, selic = market.returns[window, column], market.ibovespa[window], market.selic[window]
        fund_off, index_off = fund - math.fsum(fund) / days, index - math.fsum(index) / days
        volatility = math.sqrt(math.fsum(fund_off**2) / (days - 1) * 252)
        tracking = math.sqrt(math.fsum((fund - index) ** 2) / days * 252)
        values += [
            math.prod(1 + fund) - 1,
            volatility,
            math.fsum(fund_off * index_off) / math.fsum(index_off**2),
            tracking,
        ]
        values += [math.fsum(fund - selic) / days * 252 / volatility, math.fsum(fund - index) / days * 252 / tracking]
    return values


@pytest.fixture(scope="module")
def market(simulation):
    returns = np.random.default_rng(1).normal(0, 0.01, (len(simulation.market.days), 3))
    return replace(simulation.market, funds=["a", "b", "c"], returns=returns + simulation.market.ibovespa[:, None])


def test_every_indicator_is_its_definition_wherever_the_window_starts(market):
    rows = np.array([*range(504, 527), len(market.days) - 1])
    for row, values in zip(rows, indicators(market, rows), strict=True):
        assert values[:, 1] == pytest.approx(by_definition(market, row, 1), rel=1e-11)


def test_a_huge_outlier_costs_no_indicator_its_precision(market):
    returns = market.returns.copy()
    returns[520, 0] = 1e9
    spiked = replace(market, returns=returns)
    rows = np.array([520, *(520 + days + after for days in WINDOWS.values() for after in (-1, 0))])
    for row, values in zip(rows, indicators(spiked, rows), strict=True):
        assert values[:, 0] == pytest.approx(by_definition(spiked, row, 0), rel=1e-10)


def test_later_days_and_other_funds_change_no_bit(market):
    cut = replace(market, days=market.days[:601], funds=["b", "c"], returns=market.returns[:601, 1:].copy())
    assert np.array_equal(indicators(cut, np.array([600]))[0], indicators(market, np.array([550, 600, 700]))[1, :, 1:])


def test_a_ratio_over_zero_is_missing(market):
    returns = np.column_stack([np.zeros_like(market.cdi), np.full_like(market.cdi, 0.0004), market.ibovespa])
    values = dict(zip(INDICATORS, indicators(replace(market, returns=returns), np.array([600]))[0], strict=True))

    assert np.isnan(values["sharpe_12m"]).tolist() == [True, True, False]
    assert np.isnan(values["information_ratio_1m"]).tolist() == [False, False, True]
    assert values["beta_3m"] == pytest.approx([0, 0, 1])
