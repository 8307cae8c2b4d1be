"""How jumps of a quota are judged, on one fund with a calm past and on simulated markets."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from fundpick.quant.market.alignment import build_market
from fundpick.quant.market.calendar import business_days
from fundpick.quant.market.cleaning import clean
from fundpick.quant.market.eligibility import quote_conditions
from fundpick.simulator import Scenario, simulate
from fundpick.simulator.jumps import Gap, Jump

DAYS = business_days(date(2025, 1, 1), date(2025, 6, 30))
PAST = [0.995, 1] * 30


def judged(quotas, assets=None, flows=0.0, *, market=None, new_regime=False):
    """Clean these days after a calm past that ends with a quota and net assets of 1, and return only them."""
    count, past = len(quotas), len(PAST)
    days = DAYS[: past + count]
    flows = [0.0] * past + flows if isinstance(flows, list) else [flows] * len(days)
    amounts = {"quota": PAST + quotas, "net_assets": PAST + assets if assets else [None] * len(days), "flows": flows}
    rows = pl.DataFrame(amounts, dict.fromkeys(amounts, pl.Float64)).with_columns(
        fund_id=pl.lit("1"),
        subclass_id=pl.lit(""),
        regime=pl.Series(["FI"] * past + ["CLASSES - FIF" if new_regime else "FI"] * count),
        day=days,
        subscriptions=pl.col("flows").clip(0),
        redemptions=(-pl.col("flows")).clip(0),
        shareholders=100.0,
    )
    index = pl.DataFrame({"day": days, "value": [1.0] * past + (market or [1.0] * count)})
    return clean(rows, index).tail(count)


def returns(rows):
    return pytest.approx(rows["daily_return"].to_list())


FACTORS = [0.1, 0.7, 0.75, 0.9, 1.1, 1.3, 10]
BOOKS = pytest.mark.parametrize(("assets", "flows"), [(True, 0.0), (True, None), (False, None)])


@BOOKS
@pytest.mark.parametrize("factor", FACTORS)
def test_a_false_move_on_the_newest_day_is_doubted(factor, assets, flows):
    rows = judged([factor], [1] if assets else None, flows)
    assert rows.select("valid", "daily_return", "note").row(0) == (False, 0, "unconfirmed_jump")


@BOOKS
@pytest.mark.parametrize("factor", FACTORS)
def test_a_typo_that_is_undone_leaves_no_trace(factor, assets, flows):
    rows = judged([factor, 1.01], [1, 1.01] if assets else None, flows)
    assert returns(rows) == [0, 0.01]
    assert rows["note"].to_list() == ["misplaced_decimal", None]


@BOOKS
@pytest.mark.parametrize("factor", FACTORS)
def test_a_typo_that_lasts_for_days_costs_no_return(factor, assets, flows):
    true = [1.01, 1.02, 1.01, 1.02, 1.03]
    rows = judged([quota * factor for quota in true[:3]] + true[3:], true if assets else None, flows)
    assert (1 + rows["daily_return"]).product() == pytest.approx(1.03)


@pytest.mark.parametrize("flows", [0.0, None])
@pytest.mark.parametrize("factor", FACTORS)
def test_a_split_invents_no_return(factor, flows):
    rows = judged([factor, factor * 1.01], [1, 1.01], flows)
    assert returns(rows) == [0, 0.01]
    assert rows["note"].to_list() == ["split", None]


def test_a_split_is_seen_when_the_market_falls_as_much_that_day():
    assert returns(judged([0.9 * 1.1] * 2, [0.9, 0.9], market=[0.9, 0.9])) == [0, 0]


def test_a_split_is_told_by_the_next_row_that_has_net_assets():
    assert returns(judged([0.9, 0.9, 0.909], [None, None, 1.01])) == [0, 0, 0.01]


@pytest.mark.parametrize(("new_regime", "expected"), [(True, 0), (False, 0.03)])
def test_a_small_rebase_is_seen_on_a_change_of_regime(new_regime, expected):
    assert returns(judged([1.03, 1.03], [1, 1], new_regime=new_regime)) == [expected, 0]


@pytest.mark.parametrize("factor", [0.1, 1.3, 10])
def test_a_typo_in_both_the_quota_and_net_assets_is_doubted(factor):
    assert returns(judged([factor, 1.01], [factor, 1.01])) == [0, 0.01]


def test_a_subscription_that_is_counted_before_its_units_is_no_return():
    assert returns(judged([1.384, 1.003], [1.385, 1.387], None)) == [0, 0.003]


def test_a_tenfold_rise_never_becomes_a_return():
    assert returns(judged([10, 10.1], [10, 10.1])) == [0, 0.01]


def test_a_believed_fall_that_is_undone_costs_no_return():
    assert returns(judged([0.7, 1], [0.7, 1])) == [-0.3, 1 / 0.7 - 1]


@pytest.mark.parametrize("flows", [0.0, None])
@pytest.mark.parametrize("level", [0.852, 0.705, 0.23])
def test_a_crash_that_net_assets_follow_is_believed_on_its_day(level, flows):
    assert returns(judged([level], [level], flows).filter("valid")) == [level - 1]


@pytest.mark.parametrize("assets", [None, [1]], ids=["no net assets", "an inflow that was not filed"])
@pytest.mark.parametrize("level", [0.852, 1.139])
def test_a_move_with_the_market_is_believed_on_its_day(level, assets):
    assert returns(judged([level], assets, None, market=[level]).filter("valid")) == [level - 1]


@pytest.mark.parametrize(
    ("level", "assets", "flows"),
    [
        pytest.param(1.5, [1.5, 1.5], 0.0, id="an extraordinary rise"),
        pytest.param(0.1, [0.1, 0.1], 0.0, id="an extraordinary fall"),
        pytest.param(0.75, [1, 0.75], 0.0, id="net assets a day late"),
        pytest.param(0.75, [1, 1], [0.0, 0.25], id="a subscription filed a day late"),
        pytest.param(0.75, [0.75, 0.5], [-0.25, 0.0], id="a redemption filed a day early"),
        pytest.param(0.75, [None, 0.75], 0.0, id="net assets empty that day"),
        pytest.param(0.75, None, None, id="a fall without net assets"),
        pytest.param(1.14, None, None, id="a modest rise without net assets"),
    ],
)
def test_a_doubted_real_move_is_booked_when_the_next_row_confirms_it(level, assets, flows):
    rows = judged([level, level], assets, flows)
    assert returns(rows) == [0, level - 1]
    assert rows["note"].to_list() == ["unconfirmed_jump", "large_move_believed"]


def test_net_assets_that_moved_a_day_early_vouch_for_a_crash():
    assert returns(judged([1, 0.75], [0.75, 0.75], None)) == [0, -0.25]


@pytest.mark.parametrize("factor", [0.1, 0.4, 0.5, 1.25, 2])
def test_without_net_assets_a_lasting_jump_that_no_fund_could_make_is_a_split(factor):
    assert returns(judged([factor, factor * 1.01], None, None)) == [0, 0.01]


def simulated(seed):
    truth = simulate(Scenario(date(2023, 8, 1), date(2024, 3, 28), equity_funds=60, seed=seed, jumps=True))
    return truth, truth.benchmarks.filter(name="ibovespa")


def shown_by_the_rows(truth, jump):
    """Say, from the truth alone, whether a jump stands out from what the fund really did around that day."""
    market, size = truth.market, np.log(jump["factor"])
    row, column = market.row(jump["day"]), market.funds.index(jump["fund_id"])
    own = np.log1p(truth.true_returns[:, column]) - np.log1p(market.ibovespa)
    noise = np.hypot(own[max(row - 60, 0) : row].std(), market.ibovespa[row] / 4)
    if jump["gap"] in (Gap.NONE, Gap.LATE_FLOWS):
        return abs(size + own[row]) > max(abs(own[row]) + noise, 4 * noise)
    if jump["gap"] == Gap.NO_ASSETS and jump["kind"] == Jump.SPLIT and 0.15 < jump["factor"] < 1.5:
        return False  # It might as well be a real move.
    return abs(size + own[row]) > max(0.08, 7 * noise) and np.abs(own[row : row + 2]).max() < abs(size) / 4


@given(st.integers(0, 10_000))
def test_cleaning_recovers_the_true_returns_wherever_the_rows_show_them(seed):
    truth, index = simulated(seed)
    market = build_market([clean(truth.quotes(), index)], truth.market.funds, truth.benchmarks, truth.market.days)
    hidden = [jump["fund_id"] for jump in truth.jumps.iter_rows(named=True) if not shown_by_the_rows(truth, jump)]
    assert len(hidden) < truth.jumps.height / 2

    for column, fund in enumerate(market.funds):
        if fund not in hidden:
            # A real move that was doubted is booked later, so the two are compared on the days that are believed.
            believed = market.quoted[:, column]
            assert not (believed & ~truth.market.quoted[:, column]).any()
            assert (truth.market.quoted[:, column] & ~believed).sum() <= 2
            np.testing.assert_allclose(market.levels[believed, column], truth.market.levels[believed, column])


def test_the_simulator_makes_every_jump_in_both_directions_and_on_the_newest_day():
    jumps = pl.concat(simulated(seed)[0].jumps for seed in range(10))
    assert jumps.select("kind", "gap", pl.col("factor") > 1).n_unique() == len(Jump) * len(Gap) * 2
    assert set(jumps.filter(day=date(2024, 3, 28))["kind"]) == {Jump.TYPO, Jump.SPLIT}
    assert {1.1, 1.1**-1} <= set(jumps["factor"])


def test_a_fund_is_not_eligible_while_its_newest_quota_is_doubted():
    truth, index = simulated(1)
    market = build_market([clean(truth.quotes(), index)], truth.market.funds, truth.benchmarks, truth.market.days)
    typos = truth.jumps.filter(pl.col("day") < market.last_day, kind=Jump.TYPO).sort("factor")
    fund, day = typos.select("fund_id", "day").row(0)
    rows, column = market.row(day) + np.array([-1, 0, 1]), market.funds.index(fund)
    assert [quote_conditions(market, row, 0)["no_valid_quota"][column] for row in rows] == [True, False, True]


def test_a_day_is_judged_only_from_rows_and_closes_up_to_it():
    truth, index = simulated(1)
    rows = truth.quotes()
    whole = clean(rows, index).drop("note")
    for day in truth.jumps["day"].unique():
        until = pl.col("day") <= day
        assert_frame_equal(clean(rows.filter(until), index.filter(until)).drop("note"), whole.filter(until))
