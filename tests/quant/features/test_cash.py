from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl
import pytest

from fundpick.quant.features.alphas import alphas_above_cdi
from fundpick.quant.features.cash import cash_record, yearly_lead
from fundpick.quant.groups import PEER_GROUPS
from fundpick.quant.market.calendar import business_days
from fundpick.quant.market.eligibility import universe
from fundpick.quant.market.facts import TIMELINE
from fundpick.quant.vocabulary import Group
from tests.quant.small_markets import random_market

DAYS, ROW = 600, 599


def market_with(leads, noise=0.0):
    """Each fund earns the CDI, its yearly lead, and this much daily noise."""
    market = random_market(
        business_days(date(2020, 1, 2), date(2023, 1, 1))[:DAYS], len(leads), np.random.default_rng(0)
    )
    cdi = np.full(DAYS, 0.0005)
    wobble = np.random.default_rng(0).normal(size=market.returns.shape) * noise
    returns = (1 + cdi[:, None]) * np.exp(np.log1p(leads) / 252 + wobble - wobble.mean(axis=0)) - 1
    return replace(market, returns=returns, cdi=cdi)


def test_a_lead_over_the_cdi_earns_nothing_and_a_large_one_costs():
    found = cash_record(market_with([-0.01, 0, 0.003, 0.008]), ROW, np.arange(4))
    for name in ("usual_cdi_gap", "yearly_cdi_gap"):
        assert found[name] == pytest.approx([-0.01, 0, 0, -0.003], abs=1e-4)


def test_a_fund_that_is_late_has_not_fallen_behind_the_cdi():
    market = market_with([-0.01, -0.01])
    market.returns[-3:, 1], market.quoted[-3:, 1] = 0, False
    assert yearly_lead(market, ROW, np.arange(2)) == pytest.approx([-0.01, -0.01], abs=2e-4)


def test_a_calm_multimarket_fund_gains_no_alpha_by_leading_the_cdi():
    market = market_with([0.03, 0, *[0] * 9], noise=np.array([0, 0, *[0.003] * 9]))
    for values in alphas_above_cdi(market, ROW, np.arange(11)).values():
        assert values[0] == pytest.approx(values[1], abs=1e-9)


@pytest.mark.parametrize(
    ("group", "barred"),
    [(Group.CASH, [None, "hidden_risk", None]), (Group.MULTIMARKET, ["too_calm", "too_calm", None])],
)
def test_a_fund_that_is_not_what_its_group_promises_is_never_picked(group, barred):
    market = market_with([0.004, 0.006, -0.2], noise=np.array([0, 0, 0.002]))
    rows = universe(market, pl.DataFrame(schema=TIMELINE), [market.last_day], 0, PEER_GROUPS[group])
    assert rows["barred"].to_list() == barred
