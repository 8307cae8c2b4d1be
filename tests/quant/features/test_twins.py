from dataclasses import replace
from datetime import date
from itertools import permutations

import numpy as np
import pytest

from fundpick.quant.evaluation.twin_record import Tally, walk_forward
from fundpick.quant.features.twins import Twins, cheaper_pairs, comparable_funds
from fundpick.quant.groups import PEER_GROUPS
from fundpick.quant.market.calendar import business_days
from fundpick.quant.vocabulary import Group
from tests.quant.small_markets import cut, random_market

DAYS = business_days(date(2022, 1, 3), date(2024, 2, 29))
DAY = date(2023, 1, 31)
ROW = int(np.searchsorted(DAYS, np.datetime64(DAY)))
FEE = 0.01 / 252


def pair(gaps=FEE, scale=1.0):
    """Return a market in which fund 001 earns these log returns above those of fund 000."""
    market = random_market(DAYS, 2, np.random.default_rng(1))
    logs = np.log1p(market.returns[:, 0] * scale)
    return replace(market, returns=np.expm1(np.column_stack([logs, logs + gaps])))


def found(market):
    return Twins.among(market, DAY, market.funds).cheaper


def skip(market, rows, column=1):
    """Drop these days' quotas. The next quota then brings the returns of them all."""
    for row in rows:
        market.returns[row + 1, column] = np.prod(1 + market.returns[row : row + 2, column]) - 1
        market.returns[row, column], market.quoted[row, column] = 0, False
    return market


def test_a_lower_fee_makes_a_cheaper_twin_even_with_a_few_quotas_missing():
    market = skip(pair(), [100, 101, 200, ROW])
    assert found(pair()) == {"000": ["001"]}
    assert cheaper_pairs(market, DAY, market.funds, market.funds).rows() == [
        ("000", "001", pytest.approx(np.expm1(0.01)), pytest.approx(0, abs=1e-6))
    ]


@pytest.mark.parametrize(
    "market",
    [
        pair(FEE / 4),
        pair(FEE * 12),
        pair(np.where(np.arange(len(DAYS)) == 150, 0.008, 0)),
        pair(FEE * 3 + np.random.default_rng(2).normal(0, 0.001, len(DAYS))),
        pair(scale=0.01),
        pair(0, scale=np.arange(len(DAYS)) % 2),
        skip(pair(), range(100, 120)),
        skip(pair(), range(ROW - 6, ROW + 1)),
        skip(pair(), range(30)),
    ],
    ids=["small", "absurd", "one day", "loose", "flat", "frozen", "missing", "stopped", "young"],
)
def test_a_false_twin_is_refused(market):
    assert found(market) == {}


def test_a_fund_whose_quota_often_stands_still_is_not_compared():
    market = pair(0, scale=np.arange(len(DAYS)) % 4 > 0)
    assert comparable_funds(market, DAY, market.funds) == []


def test_the_quick_search_finds_exactly_the_pairs_that_the_rule_describes():
    random = np.random.default_rng(3)
    market = random_market(DAYS, 40, random)
    noise = random.normal(0, 1, market.returns.shape) * random.uniform(0, 0.0006, 40)
    logs = market.returns[:, np.arange(40) % 3] + noise + random.uniform(0, 4 * FEE, 40)
    market = replace(market, returns=np.expm1(logs), quoted=random.random(logs.shape) > 0.01)
    known = np.where(market.quoted & np.roll(market.quoted, 1, axis=0), logs, np.nan)[ROW - 251 : ROW + 1]
    expected = {}
    for own, other in permutations(range(40), 2):
        gaps = np.sort((gaps := known[:, other] - known[:, own])[~np.isnan(gaps)])
        saving, error = min(gaps.mean(), gaps[1:-1].mean()) * 252, gaps.std(ddof=1) * 252**0.5
        if error < 0.01 and saving >= max(error, 0.003):
            expected[market.funds[own], market.funds[other]] = np.expm1(saving)
    pairs = cheaper_pairs(market, DAY, market.funds, market.funds)
    assert len(expected) > 50
    assert {(fund, twin): saving for fund, twin, saving, _ in pairs.rows()} == pytest.approx(expected)
    assert pairs.equals(cheaper_pairs(cut(market, ROW), DAY, market.funds, market.funds))


def test_the_record_counts_what_followed_and_not_what_was_promised():
    tally = walk_forward(pair(np.where(np.arange(len(DAYS)) <= ROW, FEE, -FEE / 2)), last=DAY)[DAY]
    assert (tally.cases, tally.wins, tally.cut_short) == (1, 0, 0)
    assert (tally.promised / tally.years, tally.delivered / tally.years) == pytest.approx((0.01, -0.005))


def test_a_twin_that_stops_is_judged_up_to_its_last_quota():
    market = pair()
    market.returns[ROW + 64 :, 1], market.quoted[ROW + 64 :, 1] = 0, False
    total = Tally.total(walk_forward(market).values())
    assert (total.cases, total.wins, total.cut_short) == (2, 2, 2)
    assert total.delivered == pytest.approx(total.promised)


@pytest.mark.parametrize(("noise", "is_twin"), [(0.000005, True), (0.0001, False)])
def test_calm_funds_are_twins_only_if_they_are_close_for_their_own_size_of_moves(noise, is_twin):
    market = pair(FEE + np.random.default_rng(2).normal(0, noise, len(DAYS)), scale=0.01)
    market = replace(market, cdi=np.zeros(len(DAYS)))
    assert bool(Twins.among(market, DAY, market.funds, PEER_GROUPS[Group.CREDIT]).cheaper) == is_twin
