from dataclasses import replace

import numpy as np
import pytest

from fundpick.quant.features.alphas import ALPHAS, RECORD_FEATURES, _style_part, alphas
from fundpick.simulator import Scenario, simulate

ROW = 600


@pytest.fixture(scope="module")
def market():
    return simulate(Scenario(equity_funds=60)).market


def inputs(market, returns, count=60):
    return alphas(replace(market, returns=returns, quoted=np.ones_like(market.quoted)), ROW, np.arange(count))


def noise(market):
    return market.ibovespa[:, None] + np.random.default_rng(0).normal(0, 0.002, market.returns.shape)


def test_only_the_last_504_days_count(market):
    changed = market.returns.copy()
    changed[ROW + 1 :] = changed[: ROW - 503] = 0.1
    np.testing.assert_equal(inputs(market, changed), inputs(market, market.returns))
    assert list(inputs(market, changed)) == list(ALPHAS.names)


def test_a_lucky_style_is_alpha_but_only_a_fund_s_own_gain_is_specific(market):
    returns = noise(market)
    returns[:, :15] += np.random.default_rng(1).normal(0.002, 0.008, (len(returns), 1))
    returns[:, 20] += 0.0006
    found = inputs(market, returns)
    assert found["lasting_alpha"][:15].mean() > 0.3
    assert abs(found["specific_alpha"][:15].mean()) < 0.05
    assert found["specific_alpha"].argmax() == 20


def test_a_steady_lead_is_measured_as_a_yearly_return_and_leverage_is_no_lead(market):
    returns = np.tile(market.ibovespa[:, None], 60)
    returns[:, 0] = np.expm1(np.log1p(market.ibovespa) + 0.05 / 252)
    returns[:, 1] = np.expm1(np.log1p(market.ibovespa) * 1.5)
    found = inputs(market, returns)
    for name in ("recent_alpha", "lasting_alpha"):
        assert found[name][:3] == pytest.approx([0.05, 0, 0], abs=1e-9)


def test_a_recent_gain_counts_for_more_than_an_old_one(market):
    returns = noise(market)
    returns[:, 1] = returns[:, 0]
    returns[ROW - 450, 0] += 0.05
    returns[ROW - 50, 1] += 0.05
    old, recent = inputs(market, returns, count=9)["recent_alpha"][:2]
    assert recent > old + 0.05


def test_a_fund_that_hugs_the_market_does_not_stand_out_for_its_tiny_risk(market):
    returns = noise(market)
    returns[:, 0] = np.median(returns[:, 1:], axis=1) + 0.003 / 252  # It wins every week, by 0.3% a year.
    found = inputs(market, returns)
    for name in RECORD_FEATURES:
        assert (found[name] < found[name][0]).mean() < 0.7, name


def test_the_styles_are_the_same_whether_funds_or_weeks_are_more():
    random = np.random.default_rng(0)
    weekly, alpha = random.normal(size=(40, 60)), random.normal(size=60)
    weekly -= weekly.mean(axis=0)
    padded = np.vstack([weekly, np.zeros((40, 60))])
    assert _style_part(alpha, weekly, np.ones(60)) == pytest.approx(_style_part(alpha, padded, np.ones(60)))


@pytest.mark.parametrize("count", [1, 60])
def test_a_lone_fund_or_copies_of_one_have_no_lead(market, count):
    found = inputs(market, np.tile(market.ibovespa[:, None], 60), count)
    assert not np.any([found[name] for name in ALPHAS.names])
