from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl
import pytest

from fundpick.quant.evaluation.follower import Span, follow
from fundpick.quant.market.calendar import business_days, month_ends
from fundpick.quant.portfolio.selection import Candidate, Ranking, Rules
from fundpick.quant.vocabulary import Criterion
from tests.quant.small_markets import random_market

DAYS = business_days(date(2020, 1, 1), date(2023, 12, 31))
ENDS = month_ends(date(2020, 1, 1), date(2023, 12, 31))
RULES = Rules(Criterion.SCORE, diversify=False, keep_within=0.25)


def followed(yearly_returns, order_of_month, rules=RULES, ends=ENDS):
    market = random_market(DAYS, len(yearly_returns), np.random.default_rng(0))
    market = replace(market, returns=np.tile((1 + np.array(yearly_returns)) ** (1 / 252) - 1, (len(DAYS), 1)))
    rows = pl.DataFrame([(day, fund) for day in ends for fund in market.funds], ["day", "fund_id"], orient="row")

    def ranking(month):
        funds = (market.funds[at] for at in order_of_month(month))
        return Ranking([Candidate(fund, 1, 2, None, 0, 0, None, None, fund, False) for fund in funds])

    return follow({day: ranking(month) for month, day in enumerate(ends)}, rules, market, Span.of(rows, market))


def test_a_follower_who_never_trades_pays_tax_once_like_the_average_fund():
    found = followed([0.2] * 6 + [0] * 6, lambda month: range(12))
    years = (47 - np.arange(12)) / 12
    ours, average = ((1 + 0.85 * (growth**years - 1)) ** (1 / years) for growth in (1.2, 1.2**0.5))
    assert found["after_tax"].mean() == pytest.approx((ours - average).mean(), abs=0.001)
    assert found["turnover"].mean() == 0


def test_churning_among_equal_funds_costs_money_and_the_holding_rule_prevents_it():
    def alternating(month):
        return np.roll(range(12), 6 * (month // 3))

    churned, kept = (followed([0.2] * 12, alternating, replace(RULES, keep_within=share)) for share in (0, 0.25))
    assert churned["turnover"].mean() == pytest.approx(3.8, abs=0.2)
    assert churned["after_tax"].mean() < -0.005
    assert (kept["turnover"].mean(), kept["after_tax"].mean()) == pytest.approx((0, 0), abs=1e-9)


def test_too_short_a_span_has_no_follower():
    assert followed([0.1] * 12, lambda month: range(12), ends=ENDS[:20]).is_empty()
