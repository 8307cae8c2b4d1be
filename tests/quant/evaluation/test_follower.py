from collections import defaultdict
from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from fundpick.quant.evaluation.follower import follow
from fundpick.quant.evaluation.outcomes import average_returns
from fundpick.quant.market.calendar import business_days, month_ends
from fundpick.quant.portfolio.backtest import before_tax, schedule
from fundpick.quant.portfolio.following import Listing, follow_lists
from fundpick.quant.portfolio.selection import RankedFund, Ranking, Rules
from fundpick.quant.portfolio.terms import Terms
from fundpick.quant.vocabulary import Criterion, TaxRegime
from tests.quant.small_markets import cut, market_of, random_market

DAYS = business_days(date(2020, 1, 1), date(2021, 12, 31))
ENDS = month_ends(date(2020, 1, 1), date(2021, 12, 31))
RULES = Rules(Criterion.SCORE, diversify=False, keep_within=0.25)
AT_ONCE = Terms(0, 0, True)


def ranking(funds):
    return Ranking([RankedFund(fund, 1, 2, None, 0, 0, None, fund, False) for fund in funds])


def steady_market(yearly_returns):
    market = random_market(DAYS, len(yearly_returns), np.random.default_rng(0))
    return replace(market, returns=np.tile((1 + np.array(yearly_returns)) ** (1 / 252) - 1, (len(DAYS), 1)))


def followed(market, order_of_month, rules=RULES, terms=Terms()):  # noqa: B008
    ends = [day for day in ENDS if day <= market.last_day]
    listings = [
        Listing(day, ranking(market.funds[at] for at in order_of_month(month)), rules) for month, day in enumerate(ends)
    ]
    return follow(
        market, listings, defaultdict(lambda: terms), average_returns(market, dict.fromkeys(ends, market.funds))
    )


def compounded(months, figure):
    return np.prod([1 + getattr(month, figure) for month in months]) - 1


def alternating(month):
    return np.roll(range(12), 6 * month)


def test_a_follower_who_never_trades_pays_tax_once():
    market = steady_market([0.2] * 6 + [0] * 6)
    months = followed(market, lambda month: range(12))
    gain = 1.2 ** ((len(DAYS) - 1 - market.row(date(2020, 2, 4))) / 252) - 1
    assert [month.day for month in months] == ENDS[1:]
    assert (compounded(months, "picks_return"), compounded(months, "picks_after_tax")) == pytest.approx(
        (gain, 0.85 * gain)
    )
    assert sum(month.replaced for month in months) == 0


@pytest.mark.parametrize("regime", [TaxRegime.EQUITY, TaxRegime.LONG_TERM])
def test_churning_among_equal_funds_costs_money_and_the_holding_rule_prevents_it(regime):
    market, terms = steady_market([0.2] * 12), replace(AT_ONCE, tax_regimes=(regime,))
    churned, kept = (followed(market, alternating, replace(RULES, keep_within=share), terms) for share in (0, 0.25))
    assert [month.replaced for month in churned[1:]] == pytest.approx([1] * 22)
    assert compounded(churned, "picks_after_tax") < compounded(churned, "average_after_tax") - 0.005
    assert compounded(kept, "picks_after_tax") == pytest.approx(compounded(kept, "average_after_tax"))


def test_later_data_changes_no_earlier_month():
    market, rules = random_market(DAYS, 12, np.random.default_rng(1)), replace(RULES, keep_within=0)
    whole, early = (followed(each, alternating, rules) for each in (market, cut(market, market.row(date(2021, 3, 10)))))
    assert len(early) == 13
    assert np.array([month[1:] for month in early]) == pytest.approx(np.array([month[1:] for month in whole[:13]]))


@pytest.mark.parametrize(
    ("available", "lists", "total"),
    [(date(2020, 2, 4), "B", 6), (date(2020, 2, 10), "AB", 2 * 3), (date(2020, 3, 2), "A", 10)],
)
def test_a_correction_is_followed_from_the_day_that_it_can_be_traded_on(available, lists, total):
    market = market_of(DAYS, {"A": {"2020-02-05": 2, "2020-02-20": 10}, "B": {"2020-02-05": 2, "2020-02-20": 6}})
    rules = replace(RULES, count=1, keep_within=0)
    listings = [Listing(ENDS[0], ranking("AB"), rules), Listing(ENDS[0], ranking("BA"), rules, available=available)]
    periods = follow_lists(listings, schedule(date(2020, 2, 1), ENDS[1], 1))
    assert [period.funds for period in periods] == [[fund] for fund in lists]
    outcome = before_tax(market, periods, np.ones((1, 1), bool), dict.fromkeys("AB", AT_ONCE))
    assert outcome.values[-1, 0] == pytest.approx(total)
