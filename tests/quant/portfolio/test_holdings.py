from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from fundpick.quant.groups import PEER_GROUPS
from fundpick.quant.market.calendar import business_days
from fundpick.quant.portfolio.holdings import same_bets
from fundpick.quant.vocabulary import Group
from tests.quant.small_markets import random_market

DAYS = business_days(date(2021, 1, 4), date(2022, 3, 31))


@pytest.mark.parametrize(
    ("group", "shared", "own", "is_one_bet"),
    [
        (Group.CASH, 1e-4, 0, False),
        (Group.CREDIT, 0, 1e-6, False),  # Only the rising CDI moves them alike.
        (Group.CREDIT, 1e-3, 1e-6, True),
        (Group.MULTIMARKET, 5e-3, 1e-3, True),  # They correlate at 0.96.
        (Group.EQUITY, 5e-3, 1e-3, False),
        (Group.EQUITY, 1e-2, 1e-4, True),
    ],
)
def test_two_funds_are_one_bet_by_their_groups_scale_and_apart_from_the_cdi(group, shared, own, is_one_bet):
    random, cdi = np.random.default_rng(0), np.linspace(1e-4, 5e-4, len(DAYS))
    returns = cdi[:, None] + random.normal(0, shared, (len(DAYS), 1)) + random.normal(0, own, (len(DAYS), 2))
    market = replace(random_market(DAYS, 2, random), returns=returns, cdi=cdi)
    assert same_bets(market, dict.fromkeys(market.funds, PEER_GROUPS[group])) == [market.funds] * is_one_bet
