from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl
import pytest
from scipy.stats import spearmanr
from stdnum.br import cnpj

from fundpick.simulator import Scenario, Signal, simulate
from fundpick.simulator.dirt import Dirt


@pytest.fixture(scope="module")
def large():
    return simulate(
        Scenario(equity_funds=400, cash_funds=40, dirt=True, name_suffixes=("<script>",), manager_names=("", "=1+1"))
    )


def test_the_seed_decides_the_market():
    first, again, other = (simulate(Scenario(seed=seed)).quotes() for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


def test_every_fund_is_marked_and_has_its_own_valid_cnpj(large):
    funds = pl.concat([large.funds, large.other_funds, large.defunct_funds], how="diagonal")
    assert funds["name"].str.starts_with("SIMULATED ").all()
    assert funds["fund_id"].is_unique().all()
    assert funds["fund_id"].str.contains("[A-Z]").any()
    assert all(map(cnpj.is_valid, [*funds["fund_id"], *funds["manager_id"]]))
    assert large.market.funds == sorted(large.market.funds)


def test_hostile_text_goes_to_the_first_funds(large):
    assert large.funds["name"][0].endswith(" <script>")
    assert large.funds["manager"][1] == "=1+1"


def test_a_market_has_twins_a_crash_and_every_kind_of_dirt(large):
    lasting = large.market.returns[:, large.market.quoted.all(axis=0)]
    assert np.triu(np.corrcoef(lasting.T), 1).max() > 0.999
    assert large.market.ibovespa.min() == pytest.approx(-0.148, abs=1e-4)
    assert large.market.returns.min() < -0.5
    assert set(large.dirt["kind"]) == set(Dirt)


def test_net_assets_follow_returns_and_flows():
    books = simulate(Scenario()).books
    expected = books.net_assets[:-1] * (1 + books.returns[1:]) + books.flows[1:]
    np.testing.assert_allclose(books.net_assets[1:], expected, atol=0.05)


@pytest.mark.parametrize("signal", [Signal.PERSISTENT, Signal.FEES, Signal.MOMENTUM, Signal.SIZE])
def test_past_winners_or_small_funds_win_only_when_skill_is_planted(signal):
    def predictability(scenario):
        truth = simulate(scenario)
        past, future = (np.log1p(half).sum(axis=0) for half in np.array_split(truth.true_returns, 2))
        return spearmanr(-truth.books.net_assets[0] if signal is Signal.SIZE else past, future).statistic

    planted = Scenario(date(2023, 1, 1), equity_funds=150, skill=0.1, signals=(signal,), equal_fees_and_betas=True)
    assert np.mean([predictability(replace(planted, seed=seed)) for seed in range(3)]) > 0.3
    assert abs(np.mean([predictability(replace(planted, seed=seed, skill=0)) for seed in range(6)])) < 0.2
