import json
import math

import numpy as np
import pytest
from scipy.stats import spearmanr

from tests.api.test_backtests import daily_returns, get
from tests.running import command


@pytest.mark.parametrize("recipe", ["peer", "paper"])
def test_a_month_is_judged_on_the_return_that_followed_it(served, recipe):
    stored = get(served, "/predictions", recipe=recipe, as_of="2024-06-28")["items"]
    forward = (daily_returns(served, item["fund"]["id"], "2024-07-01", "2024-09-30") for item in stored)
    returns = [math.prod(1 + each for each in own.values()) - 1 for own in forward]
    month = get(served, "/evidence", recipe=recipe, as_of="2024-09-30")["monthly"][-1]
    assert (month["day"], month["matured"], month["fund_count"]) == ("2024-06-28", "2024-09-30", len(stored))
    assert month["rank_ic"] == pytest.approx(spearmanr([item["score"] for item in stored], returns).statistic)
    assert month["average_return"] == pytest.approx(np.mean(returns))


def test_the_average_fund_of_a_backtest_is_that_of_the_evidence(served):
    months = get(served, "/evidence", horizon="1m")["monthly"]
    periods = get(served, "/backtests", horizon="1m", rebalance="monthly", end="2024-12", assumptions="paper")[
        "periods"
    ]
    for in_evidence, in_backtest in (("average_return", "average_fund"), ("ibovespa", "ibovespa")):
        assert [month[in_evidence] for month in months] == pytest.approx([period[in_backtest] for period in periods])


def test_the_parts_add_up_to_the_whole(served):
    answer = get(served, "/evidence", horizon="1m")
    months = answer["monthly"]
    assert answer["rank_ic"] == pytest.approx(np.mean([month["rank_ic"] for month in months]))
    assert answer["top_six_excess"] == pytest.approx(answer["picks_return"] - answer["baselines"]["average_fund"])
    for parts in ("by_year", "by_market", "by_origin"):
        assert sum(part["months"] for part in answer[parts].values()) == answer["months"] == len(months)
    measures, funds = answer["classification"], sum(month["fund_count"] for month in months)
    assert np.sum(measures["confusion_matrix"]) == funds == sum(point["count"] for point in measures["calibration"]) / 3
    assert (answer["verdict"], answer["backfilled_months"], answer["simulated"]) == ("inconclusive", len(months), True)


@pytest.mark.parametrize(("day", "months"), [("2024-02-29", 0), ("2024-03-28", 1), ("2024-12-31", 10)])
def test_a_past_days_picks_carry_only_what_had_matured(served, day, months):
    summary, whole = get(served, "/picks", as_of=day)["evidence"], get(served, "/evidence", as_of=day)
    assert summary["months"] == months
    assert summary == {name: whole[name] for name in summary}


def test_an_empty_store_has_no_evidence_and_says_so(settings, serving):
    with serving(settings) as client:
        answer = get(client, "/evidence")
    assert (answer["months"], answer["rank_ic"], answer["verdict"]) == (0, None, "inconclusive")


def test_the_evidence_a_monthly_backtest_and_validation_have_one_follower(served, populated):
    answer, total = get(served, "/evidence"), get(served, "/backtests", end="2024-12", rebalance="monthly")["total"]
    ahead = (1 + total["all_funds"]) / (1 + total["average_fund"])
    assert answer["followed_months"] == 12
    assert answer["picks_excess"] == pytest.approx(ahead ** (3 / 12) - 1, abs=1e-7)
    ahead_after_tax = (1 + total["after_tax"]) / (1 + total["average_fund"] - 0.15 * max(total["average_fund"], 0))
    assert answer["picks_excess_after_tax"] == pytest.approx(ahead_after_tax ** (3 / 12) - 1, abs=1e-7)
    # Without --start, validation reads the stored lists. With it, the lists are made again from the quotas.
    for options in ((), ("--start", "2023-12")):
        model = json.loads(command(populated, "validate", "--json", *options).stdout)["rankings"]["model"]
        assert model["picks_excess"]["mean"] == pytest.approx(answer["picks_excess"], abs=1e-9)
        assert model["top_six"]["mean"] == pytest.approx(4 * answer["top_six_excess"])
    for name in ("logistic_regression", "return_12m"):
        baseline = answer["baselines"][name]
        assert baseline["model_beat_it"] == (answer["rank_ic"] > baseline["rank_ic"])
