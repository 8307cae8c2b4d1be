from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from fundpick.quant.market.calendar import business_days
from fundpick.quant.market.warnings import fund_warnings
from tests.quant.small_markets import random_market

DAYS = business_days(date(2024, 1, 1), date(2024, 12, 31))
ROW = 200


@pytest.fixture
def market():
    """One fund that has a million units and 200 shareholders, and takes a little new money every day."""
    market = random_market(DAYS, 1, np.random.default_rng(0))
    ones = np.ones_like(market.returns)
    return replace(market, net_assets=market.levels * 1e6, subscriptions=ones * 10, shareholders=ones * 200)


def warnings(market, status="active"):
    return {sign.kind: sign.values for sign in fund_warnings(market, ROW, {"000": status}).get("000", [])}


def test_a_crash_is_no_run_and_later_days_do_not_count(market):
    market.returns[ROW - 3] = -0.5
    market = replace(market)
    market.net_assets[:] = market.levels * 1e6
    market.net_assets[ROW + 1 :], market.shareholders[ROW + 1 :] = 1, 1
    assert warnings(market) == {}


def test_a_run_on_assets_and_on_shareholders(market):
    market.net_assets[ROW - 5 :] *= 0.19
    market.shareholders[ROW - 5 :] = 80
    since = str(DAYS[ROW - 42])
    assert warnings(market) == {
        "run_on_assets": {"share": 0.81, "since": since},
        "run_on_shareholders": {"share": 0.6, "since": since},
    }


@pytest.mark.parametrize(("days_late", "warned"), [(5, False), (6, True)])
def test_a_fund_has_stopped_filing_once_its_grace_is_over(market, days_late, warned):
    market.quoted[ROW + 1 - days_late :] = False
    assert warnings(market) == ({"stopped_filing": {"since": str(DAYS[ROW - 6])}} if warned else {})


def test_liquidation_comes_from_the_registry(market):
    assert warnings(market, "liquidation") == {"in_liquidation": {}}


@pytest.mark.parametrize(("quiet_days", "warned"), [(62, False), (63, True)])
def test_three_months_without_a_subscription_may_mean_that_it_is_closed(market, quiet_days, warned):
    market.subscriptions[ROW + 1 - quiet_days :] = 0
    assert warnings(market) == ({"may_be_closed": {"since": str(DAYS[ROW - 63])}} if warned else {})


def test_where_subscriptions_are_not_filed_the_units_show_them(market):
    market.subscriptions[:] = np.nan
    market.net_assets[100:] *= 1.01
    assert warnings(market) == {"may_be_closed": {"since": str(DAYS[100])}}
    market.net_assets[ROW - 10 :] *= 1.01
    assert warnings(market) == {}


def test_nothing_is_claimed_of_a_fund_that_files_only_its_quota(market):
    market.subscriptions[:] = market.net_assets[:] = market.shareholders[:] = np.nan
    assert warnings(market) == {}
