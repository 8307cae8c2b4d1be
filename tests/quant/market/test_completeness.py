from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl
import pytest

from fundpick.quant.market.calendar import business_days
from fundpick.quant.market.completeness import thin_stretches
from fundpick.quant.market.facts import TIMELINE
from tests.quant.small_markets import random_market

DAYS = business_days(date(2024, 1, 1), date(2024, 6, 30))
MARKET = random_market(DAYS, 36, np.random.default_rng(0))


def stretches(rows, kept, departed=(), **facts_of_the_missing):
    quoted = MARKET.quoted.copy()
    quoted[rows, kept:] = False
    facts = [
        (fund, "", name, date.min, value)
        for name, value in facts_of_the_missing.items()
        for fund in MARKET.funds[kept:]
    ]
    return thin_stretches(replace(MARKET, quoted=quoted), pl.DataFrame(facts, TIMELINE, orient="row"), departed)


@pytest.mark.parametrize("rows", [slice(40, None), slice(40, 90), slice(40, 41), slice(0, 40)])
def test_thin_days_stay_thin_however_long_they_last(rows):
    (found,) = stretches(rows, kept=3)
    assert (found.days, found.filed, found.expected) == (DAYS[rows].tolist(), 3, 36)


@pytest.mark.parametrize(("kept", "thin"), [(17, 1), (18, 0)])
def test_a_day_is_thin_below_half_of_the_funds(kept, thin):
    assert len(stretches(slice(40, None), kept)) == thin


@pytest.mark.parametrize("facts", [{"status": "cancelled"}, {"departed": MARKET.funds[3:]}, {"manager_id": "1"}])
def test_a_market_that_really_shrinks_is_not_thin(facts):
    assert stretches(slice(40, None), kept=3, **facts) == []


def test_closing_later_does_not_excuse_a_fund_that_came_back():
    assert len(stretches(slice(40, 90), kept=3, status="cancelled")) == 1
