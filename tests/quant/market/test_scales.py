"""How moves are judged outside equity, where a fund's class and its own past set the scale."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from fundpick.quant.market.alignment import build_market
from fundpick.quant.market.calendar import business_days
from fundpick.quant.market.cleaning import clean, unsettled_funds
from fundpick.quant.market.facts import TIMELINE
from fundpick.quant.market.scales import with_min_scales
from fundpick.quant.vocabulary import Group
from fundpick.simulator import Scenario, simulate
from fundpick.simulator.simulation import filings

DAYS = business_days(date(2025, 1, 1), date(2025, 6, 30))
AT, RATE = 80, 0.0005
ROW = np.arange(len(DAYS))
STEADY = np.full(len(DAYS), RATE)


def cleaned(returns=STEADY, misstated=1.0, classes=(("Renda Fixa", date.min),), inflow=0.0, **columns):
    """Clean one fund. Its net assets follow the true `returns` and the `inflow`, and its quota is `misstated`."""
    assets = np.cumprod((1 + returns) * (1 + inflow))
    rows = pl.DataFrame({"day": DAYS, "quota": (np.cumprod(1 + returns) * misstated).round(12), "net_assets": assets})
    rows = rows.with_columns(fund_id=pl.lit("1"), subclass_id=pl.lit(""), regime=pl.lit("FI"), shareholders=100.0)
    rows = rows.with_columns(subscriptions=assets * inflow / (1 + inflow), redemptions=0.0)
    rows = rows.with_columns(**{name: pl.lit(value, pl.Float64) for name, value in columns.items()})
    timeline = pl.DataFrame([("1", "", "fund_class", since, name) for name, since in classes], TIMELINE, orient="row")
    return clean(with_min_scales(rows, timeline))


def growth(rows):
    return (1 + rows["daily_return"]).product()


@pytest.mark.parametrize("factor", [0.99, 1.01, 1.035])
@pytest.mark.parametrize("days", [1, 3, 100])
def test_a_false_jump_in_a_cash_fund_invents_no_return(factor, days):
    rows = cleaned(misstated=np.where((ROW >= AT) & (AT + days > ROW), factor, 1), inflow=0.01 * (-1) ** ROW)
    assert not rows["valid"][AT]
    assert rows["daily_return"].abs().max() < 5 * RATE
    assert growth(rows) == pytest.approx((1 + RATE) ** (len(DAYS) - 1), abs=1.1 * RATE)


@pytest.mark.parametrize("factor", [0.99, 1.01])
@pytest.mark.parametrize("inflow", [-0.02, -0.01, 0, 0.01])
@pytest.mark.parametrize("empty", [("subscriptions", "redemptions"), ("net_assets",)])
def test_a_typo_leaves_the_total_right_whatever_the_books_lack(factor, inflow, empty):
    rows = cleaned(misstated=np.where(ROW == AT, factor, 1), inflow=inflow, **dict.fromkeys(empty))
    assert growth(rows) == pytest.approx((1 + RATE) ** (len(DAYS) - 1))


def test_a_rise_that_net_assets_share_is_believed_only_once_it_lasts():
    undone = cleaned(STEADY + 0.01 * (ROW == AT) - 0.01 * (ROW == AT + 1))
    assert undone["daily_return"].max() < 3 * RATE
    lasting = cleaned(STEADY + 0.01 * (ROW == AT))
    assert lasting["daily_return"][AT : AT + 2].to_list() == pytest.approx([0, 0.011], abs=1e-4)


@pytest.mark.parametrize("loss", [0.005, 0.03, 0.4])
@pytest.mark.parametrize("empty", [(), ("subscriptions", "redemptions")])
def test_a_default_that_net_assets_follow_is_kept_on_its_day(loss, empty):
    returns = STEADY - loss * (ROW == AT)
    rows = cleaned(returns, inflow=-0.02 * (ROW >= AT), **dict.fromkeys(empty))
    assert rows["daily_return"][1:].to_list() == pytest.approx(returns[1:].tolist())


def test_a_run_of_losses_is_booked_at_most_a_day_late_when_unfiled_flows_hide_it():
    is_falling = (ROW >= AT) & (ROW < AT + 10)
    returns = STEADY - 0.007 * is_falling
    rows = cleaned(returns, inflow=0.007 * is_falling, subscriptions=None, redemptions=None)
    assert (rows["valid"] | rows["valid"].shift(-1, fill_value=True)).all()
    assert growth(rows) == pytest.approx(np.prod(1 + returns[1:]))


@pytest.mark.parametrize(
    ("classes", "noise", "doubted"),
    [
        ([("Fundo Referenciado", date.min)], 0, True),
        ([("Multimercado", date.min)], 0, True),
        ([("Renda Fixa", date.min)], 0.004, False),
        ([("Cambial", date.min)], 0, False),
        ([("equity", date.min)], 0, False),
        ([], 0, False),
        ([("Renda Fixa", date.min), ("equity", DAYS[AT + 1].item())], 0, True),
        ([("Renda Fixa", DAYS[AT + 1].item())], 0, False),
    ],
)
def test_the_scale_is_set_by_past_noise_and_the_class_on_the_day(classes, noise, doubted):
    rows = cleaned(STEADY + noise * (-1) ** ROW, np.where(ROW == AT, 1.01, 1), classes)
    assert rows["valid"][AT] != doubted


def test_a_quota_that_stood_still_may_catch_up_with_its_interest():
    frozen = np.where((ROW > 40) & (ROW < AT), (1 + RATE) ** (40.0 - ROW), 1)
    assert cleaned(misstated=frozen, net_assets=None)["valid"].all()


@pytest.fixture(scope="module")
def simulated():
    """The truth of a market with a crash, a default and typos, its rows as filed, and the Ibovespa."""
    others = {"cash_funds": 50, "multimarket_funds": 30, "credit_funds": 30, "bond_funds": 12, "fx_funds": 10}
    truth = simulate(Scenario(date(2023, 1, 1), equity_funds=10, dirt=True, **others))
    market, timeline = truth.history_of(*Group)
    rows = pl.concat(filings(truth.other_funds, *month) for month in truth.other_books()).sort("fund_id", "day")
    return market, with_min_scales(rows, timeline), truth.benchmarks


def test_cleaning_recovers_the_true_returns_of_every_group(simulated):
    truth, rows, benchmarks = simulated
    market = build_market([clean(rows, benchmarks.filter(name="ibovespa"))], truth.funds, benchmarks, truth.days)
    assert market.doubted.sum() >= 3
    assert (market.quoted == truth.quoted).all()
    np.testing.assert_allclose(market.returns, truth.returns, atol=1e-7)


def test_neither_later_rows_nor_long_past_ones_change_a_return(simulated):
    _, rows, benchmarks = simulated
    rng, index = np.random.default_rng(0), benchmarks.filter(name="ibovespa")
    # Jumps of every size up to 2% put many moves near their limits.
    rows = rows.with_columns(
        pl.col("quota") * (1 + rng.uniform(-0.02, 0.02, rows.height) * (rng.random(rows.height) < 0.003))
    )
    whole = clean(rows, index).drop("note")
    first, last = date(2024, 3, 1), date(2024, 9, 17)
    window = clean(rows.filter(pl.col("day").is_between(date(2023, 10, 1), last)), index).drop("note")
    wanted = pl.col("day").is_between(first, last) & ~pl.col("fund_id").is_in(unsettled_funds(window, first))
    assert (~window.filter(wanted)["valid"]).sum() > 10
    assert_frame_equal(window.filter(wanted), whole.filter(wanted), check_exact=True)
