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
from fundpick.simulator import Scenario, simulate

DAYS = business_days(date(2025, 4, 1), date(2025, 6, 30)).tolist()
AMOUNTS = ["quota", "net_assets", "subscriptions", "redemptions", "shareholders"]
SCHEMA = {"fund_id": pl.String, "subclass_id": pl.String, "regime": pl.String, "day": pl.Date} | dict.fromkeys(
    AMOUNTS, pl.Float64
)


def row(day, quota, net_assets=None, *, line="", holders=1000, **others):
    day = DAYS[day] if isinstance(day, int) else day
    given = {"day": day, "quota": quota, "net_assets": net_assets, "subclass_id": line, "shareholders": holders}
    return {"fund_id": "1", "regime": "CLASSES - FIF"} | given | others


def cleaned(*rows):
    return clean(pl.DataFrame(rows, schema=SCHEMA))


def series(quotas, net_assets=None):
    net_assets = net_assets or [None] * len(quotas)
    return cleaned(*(row(day, *values) for day, values in enumerate(zip(quotas, net_assets, strict=True))))


def returns(rows):
    return pytest.approx(rows["daily_return"].to_list())


def test_no_rows_give_no_rows():
    assert cleaned().select("valid", "daily_return", "note").is_empty()


def test_no_return_runs_from_one_fund_to_the_next():
    rows = cleaned(row(0, 1), row(1, 1.1), row(2, 1.2, fund_id="2"), row(3, 1.26, fund_id="2"))
    assert returns(rows) == [None, 0.1, None, 0.05]


@pytest.mark.parametrize("order", [1, -1])
def test_the_class_row_wins_over_the_fund_row_in_either_order(order):
    rows = cleaned(row(0, 10, regime="FI"), *[row(1, 10.9, regime="FI"), row(1, 10.1)][::order], row(2, 10.201))
    assert returns(rows.filter("valid")) == [None, 0.01, 0.01]
    assert rows.filter(note="duplicate")["quota"].to_list() == [10.9]


def test_a_class_that_divides_goes_on_in_the_subclass_with_most_holders():
    rows = cleaned(
        row(0, 61.495388, holders=14_810),
        row(1, 61.465207, line="A", holders=1),
        row(1, 61.465207, line="B", holders=14_783),
        row(2, 70, line="A", holders=20_000),
        row(2, 62, line="B", holders=14_700),
    )
    assert rows.filter("valid")["subclass_id"].to_list() == ["", "B", "B"]
    assert returns(rows.filter("valid")) == [None, 61.465207 / 61.495388 - 1, 62 / 61.465207 - 1]
    assert rows["note"].to_list() == [None, "other_subclass", "line_continued", "other_subclass", None]


@pytest.mark.parametrize(("quota", "expected"), [(101, 0.01), (101 * 1.06, 0)], ids=["same quota", "rebased"])
def test_a_class_that_divides_into_large_parts_at_one_quota_goes_on(quota, expected):
    parts = [row(1, quota, 101 * share, line=line, holders=share) for line, share in [("A", 600), ("B", 400)]]
    rows = cleaned(row(0, 100, 100_000), *parts).filter(pl.col("subclass_id") != "B")
    assert returns(rows) == [None, expected]


def test_a_feeder_that_becomes_a_subclass_gives_its_master_no_invented_return():
    rows = cleaned(
        row(0, 1.6237324, holders=3),
        row(1, 1.5302534, line="A", holders=12_155),
        row(2, 1.55, line="A", holders=12_150),
    )
    assert returns(rows) == [None, 0, 1.55 / 1.5302534 - 1]
    assert rows["note"][1] == "line_changed"


def test_an_absorbed_feeder_of_like_size_is_not_taken_for_the_class_itself():
    rows = cleaned(row(0, 2, holders=1000), row(1, 2.02, line="A", holders=1001), row(1, 1.8, line="B", holders=1200))
    assert returns(rows.filter("valid")) == [None, 0]


def test_no_return_runs_between_subclasses_that_were_filed_side_by_side():
    survivor = [row(day, 1.8, line="B", holders=950) for day in range(9)]
    rows = cleaned(row(0, 2, line="A"), *survivor).filter("valid")
    assert rows["day"].to_list() == [DAYS[0], *DAYS[6:9]]
    assert returns(rows) == [None, 0, 0, 0]


@pytest.mark.parametrize("sibling_days", [(0, 1, 2, 3), (0, 2, 3)])
def test_a_subclass_that_misses_a_day_is_waited_for(sibling_days):
    sibling = [row(day, 1.8, line="B", holders=950) for day in sibling_days]
    rows = cleaned(row(0, 2, line="A"), row(1, 2, line="A"), row(3, 2.2, line="A"), *sibling).filter("valid")
    assert rows["subclass_id"].to_list() == ["A"] * 3
    assert returns(rows) == [None, 0, 0.1]


@pytest.mark.parametrize("quota", [0, -3, None, np.inf, np.nan])
def test_an_impossible_quota_is_missing(quota):
    rows = series([10, quota, 11])
    assert returns(rows) == [None, None, 0.1]
    assert rows.select("valid", "note").row(1) == (False, "invalid_quota")


@pytest.mark.parametrize("net_assets", [None, [100, 101, 102]])
@pytest.mark.parametrize("factor", [10, 100, 1000, 0.1, 0.001])
def test_a_misplaced_decimal_is_missing(factor, net_assets):
    rows = series([10, 10.1 * factor, 10.2], net_assets)
    assert returns(rows.filter("valid")) == [None, 0.02]
    assert rows["note"][1] == "misplaced_decimal"


@pytest.mark.parametrize("factor", [0.01, 0.5, 2, 10])
def test_a_split_returns_nothing_and_the_series_goes_on(factor):
    rows = series([10, 10 * factor, 10.3 * factor], [100, 100, 103])
    assert returns(rows) == [None, 0, 0.03]
    assert rows["note"][1] == "split"


def test_a_misplaced_decimal_just_after_a_split_costs_no_return():
    rows = series([10, 1, 101, 1.02], [100, 100, 101, 102])
    assert returns(rows) == [None, 0, 0, 0.02]
    assert rows["note"].to_list() == [None, "split", "misplaced_decimal", None]


def test_a_subscription_does_not_vouch_for_a_jump():
    assert returns(cleaned(row(0, 10, 100), row(1, 20, 200, subscriptions=100))) == [None, 0]


def test_net_assets_do_not_refute_a_move_across_days_whose_flows_were_never_filed():
    rows = cleaned(row(0, 10, 100, subscriptions=0), row(10, 12, 100, subscriptions=0))
    assert returns(rows) == [None, 0.2]


def test_a_frozen_quota_stays_valid_so_that_selection_can_see_it():
    rows = series([10] * 20 + [10.5])
    assert rows["valid"].all()
    assert returns(rows) == [None] + [0] * 19 + [0.05]


@pytest.mark.parametrize("day", [date(2025, 4, 18), date(2025, 4, 19)], ids=["holiday", "weekend"])
def test_a_row_outside_business_days_is_set_aside(day):
    rows = cleaned(row(date(2025, 4, 17), 10), row(day, 12), row(date(2025, 4, 22), 11))
    assert returns(rows) == [None, None, 0.1]
    assert rows["note"][1] == "not_a_business_day"


@given(st.integers(0, 10_000))
def test_cleaning_recovers_a_dirty_market(seed):
    truth = simulate(Scenario(date(2023, 10, 1), date(2024, 4, 30), equity_funds=30, seed=seed, dirt=True))
    index = truth.benchmarks.filter(name="ibovespa")
    market = build_market([clean(truth.quotes(), index)], truth.market.funds, truth.benchmarks, truth.market.days)
    np.testing.assert_allclose(market.returns, truth.market.returns, atol=1e-12)
    np.testing.assert_array_equal(market.quoted, truth.market.quoted)
    assert market.subclasses == truth.market.subclasses


@given(st.lists(st.tuples(st.floats(-0.6, 0.6), st.floats(-0.9, 3)), min_size=1, max_size=12))
def test_no_real_move_is_lost_whatever_the_flows(days):
    quota, assets, rows = 1.0, 1e6, [row(0, 1.0, 1e6)]
    for day, (move, inflow) in enumerate(days, 1):
        quota, flow = quota * (1 + move), assets * (1 + move) * inflow
        assets = assets * (1 + move) + flow
        rows.append(row(day, quota, assets, subscriptions=max(flow, 0), redemptions=max(-flow, 0)))
    rows += [row(len(days) + 1, quota, assets, subscriptions=0)]
    assert (1 + cleaned(*rows)["daily_return"]).product() == pytest.approx(quota)


any_row = st.builds(
    row,
    st.integers(0, 14),
    st.sampled_from([0, 0.1, 1, 1.01, 1.3, 2, 10, 10.2]),
    st.sampled_from([None, 0, 10, 100, 200, 1000]),
    line=st.sampled_from(["", "", "A", "B"]),
    holders=st.sampled_from([None, 1, 900, 1000]),
    regime=st.sampled_from(["FI", "CLASSES - FIF"]),
)


@given(st.lists(any_row, min_size=15, max_size=40))
def test_later_rows_never_change_an_earlier_return_or_validity(rows):
    whole = cleaned(*rows).drop("note")
    assert whole.filter("valid")["day"].is_unique().all()
    for day in DAYS[:14]:
        so_far = cleaned(*(filed for filed in rows if filed["day"] <= day)).drop("note")
        assert_frame_equal(so_far, whole.filter(pl.col("day") <= day))
