from dataclasses import replace
from datetime import date

import numpy as np

from fundpick.quant.market.calendar import business_days
from fundpick.quant.portfolio.likeness import like_for_like
from tests.quant.small_markets import random_market


def test_only_a_fund_that_moves_alike_and_no_more_wildly_is_like_for_like():
    days, random = business_days(date(2022, 1, 3), date(2023, 6, 30)), np.random.default_rng(1)
    own, other = random.normal(0, 0.01, (2, len(days)))
    funds = {"held": own, "alike": 0.9 * own + 0.3 * other, "calmer": own / 2, "wilder": own * 1.3}
    funds["unrelated"] = other / 2
    market = replace(random_market(days, 5, random), returns=np.column_stack(list(funds.values())))
    assert like_for_like(market, ["000"], market, market.funds[1:]) == {("000", "001"), ("000", "002")}
