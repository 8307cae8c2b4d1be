from dataclasses import replace
from datetime import date

from benchmarks.skill import MARKET, simulated
from fundpick.quant.vocabulary import Horizon
from fundpick.simulator import Signal

SMALL = replace(MARKET, first_day=date(2019, 1, 1), last_day=date(2025, 12, 31), equity_funds=150)


def test_no_skill_is_found_where_nothing_is_predictable():
    found = simulated(replace(SMALL, skill=0, equal_fees_and_betas=True), Horizon.ONE_MONTH)["model"]
    assert found.months > 24
    assert found.verdict == "inconclusive"


def test_planted_skill_is_found():
    found = simulated(replace(SMALL, skill=0.08, signals=(Signal.PERSISTENT,)), Horizon.ONE_MONTH)
    assert found["model"].verdict == "skill"
    assert found["model"].mean > found["momentum"].mean
