from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl
import pytest
from scipy.stats import spearmanr

from fundpick.quant.vocabulary import Group
from fundpick.simulator import FundKind, Scenario, simulate

OTHERS = {"cash_funds": 200, "multimarket_funds": 200, "credit_funds": 30, "bond_funds": 12, "fx_funds": 6}
SCENARIO = Scenario(date(2021, 1, 1), equity_funds=20, **OTHERS)


@pytest.fixture(scope="module")
def truth():
    return simulate(SCENARIO)


def above_cdi(truth, group):
    """The funds of a group that live throughout, and their daily log returns above the CDI."""
    market, _ = truth.history_of(group)
    lasting = market.quoted.all(axis=0)
    excess = np.log1p(market.returns[1:, lasting]) - np.log1p(market.cdi[1:, None])
    return truth.other_funds.filter(group=group).filter(lasting), excess


def test_other_groups_change_nothing_in_equity(truth):
    alone = simulate(replace(SCENARIO, **dict.fromkeys(OTHERS, 0)))
    assert alone.other_funds.is_empty()
    assert alone.quotes().equals(truth.quotes())
    assert alone.timeline.equals(truth.timeline)


def test_a_small_market_has_every_kind_of_fund():
    small = Scenario(cash_funds=6, multimarket_funds=6, credit_funds=4, bond_funds=3, fx_funds=1)
    assert set(simulate(small).other_funds["kind"]) == set(FundKind)


def test_cash_funds_trail_the_cdi_by_lasting_fees(truth):
    funds, excess = above_cdi(truth, Group.CASH)
    plain = excess[:, (funds["kind"] != FundKind.HIDDEN_RISK).to_numpy()]
    first, second = plain[:252].sum(axis=0), plain[252:504].sum(axis=0)
    assert (plain.std(axis=0) * 252**0.5).max() < 0.005
    assert 0.2 < (first < -0.005).mean() < 0.45
    assert second[first < -0.005].mean() == pytest.approx(-0.013, abs=0.003)


def test_some_smooth_returns_above_the_cdi_break_and_others_have_yet_to(truth):
    funds, excess = above_cdi(truth, Group.CASH)
    hidden = excess[:, (funds["kind"] == FundKind.HIDDEN_RISK).to_numpy()]
    assert np.median(hidden[:252].sum(axis=0)) > 0.01
    assert 0 < (hidden.min(axis=0) < -0.029).mean() < 1


def test_multimarket_has_some_skill_and_some_cash_by_another_name(truth):
    funds, excess = above_cdi(truth, Group.MULTIMARKET)
    is_quiet = excess.std(axis=0) * 252**0.5 < 0.01
    assert is_quiet.tolist() == (funds["kind"] == FundKind.CASH_IN_DISGUISE).to_list()
    assert spearmanr(funds["carry"] - funds["fee"], excess.sum(axis=0)).statistic > 0.3


def test_one_default_hits_some_credit_funds_on_one_day(truth):
    funds, excess = above_cdi(truth, Group.CREDIT)
    (day,) = funds["lost_on"].drop_nulls().unique()
    np.testing.assert_allclose(np.expm1(excess[truth.market.row(day) - 1]), -funds["loss"], atol=0.008)
    assert 0 < funds["lost_on"].null_count() < funds.height


@pytest.mark.parametrize("group", [group for group in Group if group != Group.EQUITY])
def test_each_group_starts_with_a_fund_and_its_dearer_twin(truth, group):
    funds, excess = above_cdi(truth, group)
    cheap, dear = funds["management_fee"][:2]
    assert np.corrcoef(excess[:, :2].T)[0, 1] > 0.999
    assert (excess[:, 0] - excess[:, 1]).mean() * 252 == pytest.approx(dear - cheap, abs=5e-4)
    assert dear - cheap > 0.004


def test_a_manager_has_one_cnpj_in_every_group(truth):
    funds = pl.concat([truth.funds, truth.other_funds], how="diagonal")
    assert funds["manager"].n_unique() == funds.n_unique(["manager", "manager_id"])
