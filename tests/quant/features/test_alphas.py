from dataclasses import replace

import numpy as np
import pytest

from fundpick.quant.features.alphas import ALPHAS, alphas
from fundpick.simulator import Scenario, simulate

ROW = 600


@pytest.fixture(scope="module")
def market():
    return simulate(Scenario(equity_funds=60)).market


def inputs(market, returns, count=60):
    return alphas(replace(market, returns=returns, quoted=np.ones_like(market.quoted)), ROW, np.arange(count))


def noise(market):
    return market.ibovespa[:, None] + np.random.default_rng(0).normal(0, 0.002, market.returns.shape)


def test_later_days_change_no_input(market):
    later = market.returns.copy()
    later[ROW + 1 :] = 0.1
    np.testing.assert_equal(inputs(market, later), inputs(market, market.returns))
    assert list(inputs(market, later)) == list(ALPHAS.names)


def test_a_lucky_style_is_momentum_but_only_a_fund_s_own_gain_is_alpha(market):
    returns = noise(market)
    returns[:, :15] += np.random.default_rng(1).normal(0.002, 0.008, (len(returns), 1))
    returns[:, 20] += 0.0006
    found = inputs(market, returns)
    assert found["relative_momentum"][:15].mean() > 2
    assert abs(found["style_alpha"][:15].mean()) < 0.7
    assert found["style_alpha"].argmax() == 20


def test_a_recent_gain_counts_for_more_than_an_old_one(market):
    returns = noise(market)
    returns[:, 1] = returns[:, 0]
    returns[ROW - 450, 0] += 0.05
    returns[ROW - 50, 1] += 0.05
    old, recent = inputs(market, returns, count=9)["relative_momentum"][:2]
    assert recent > old + 0.3


def test_a_fund_without_peers_has_no_standing(market):
    found = inputs(market, market.returns, count=1)
    assert np.isnan([found[name] for name in ALPHAS.names]).all()
