from datetime import date

import numpy as np
import polars as pl
import pytest

from fundpick.quant.features.alphas import RECORD_FEATURES
from fundpick.quant.market.calendar import month_end
from fundpick.quant.recipes.definitions.peer import RECIPE as PEER
from fundpick.quant.recipes.fitting import explain, fit, predict
from fundpick.quant.recipes.labels import FORWARD, training_rows
from fundpick.quant.vocabulary import Horizon


def invented(months, funds, skill, seed=0, sizes=True):
    """Return labelled rows whose return rises by `skill` deviations with a hidden ability that the features share."""
    random, count = np.random.default_rng(seed), months * funds
    ability, risk = random.normal(size=count), random.lognormal(-3, 0.5, count)
    days = [month_end(date(2015, 1, 1), month) for month in range(months)]
    rows = pl.DataFrame({name: ability + random.normal(0, 0.5, count) for name in RECORD_FEATURES}).with_columns(
        day=pl.Series(np.repeat(days, funds).tolist()),
        fund_id=pl.Series([f"{fund:03}" for fund in range(funds)] * months),
        net_assets=random.lognormal(18, 1, count) if sizes else pl.lit(None, pl.Float64),
        active_risk=risk,
        label_return=0.025 * skill * ability + risk / 2 * random.normal(size=count),
    )
    return training_rows(rows.with_columns(label_end="day"), FORWARD, date.max)[0]


def last_day(rows):
    return rows.filter(pl.col("day") == pl.max("day"))


@pytest.fixture(scope="module")
def model():
    return fit(invented(60, 200, skill=0.2), PEER, Horizon.ONE_MONTH)


@pytest.fixture(scope="module")
def later():
    return invented(30, 200, skill=0.2, seed=1)


def test_probabilities_class_and_expected_excess_all_follow_the_score(model, later):
    found = predict(model, last_day(later)).sort("score")
    chances = found.select("^probability_.$").to_numpy()
    assert chances.min() > 0 and chances.sum(axis=1) == pytest.approx(1)
    assert found["predicted_class"].is_sorted() and set(found["predicted_class"]) == {0, 1, 2}
    assert found.filter(predicted_class=0)["score"].max() < 0 < found.filter(predicted_class=2)["score"].min()
    assert found["expected_excess"].is_sorted() and found["expected_excess"].mean() == pytest.approx(0)


def test_the_stored_reasons_add_up_with_no_remainder(model, later):
    base, reasons = explain(model, last_day(later))
    totals = base + reasons["reason_contributions"].list.sum().to_numpy()
    assert totals == pytest.approx(predict(model, last_day(later))["score"].to_numpy())


@pytest.mark.parametrize("feature", RECORD_FEATURES)
def test_a_better_record_raises_the_score_however_good_it_was(model, later, feature):
    day = last_day(later)
    best = pl.col(feature) == pl.max(feature)
    at = day[feature].arg_max()
    raised = (day.with_columns(pl.col(feature) + best * gain) for gain in (0, 5, 10))
    scores = [predict(model, rows)["score"][at] for rows in raised]
    assert scores[0] < scores[1] < scores[2]


def test_the_range_holds_four_later_returns_in_five_for_calm_and_for_risky_funds(model, later):
    excess = pl.col("label_return") - pl.mean("label_return").over("day")
    found = later.with_columns(predict(model, later)).with_columns(
        inside=excess.is_between("excess_low", "excess_high")
    )
    calm, risky = found.sort("active_risk").iter_slices(found.height // 2)
    assert [calm["inside"].mean(), risky["inside"].mean()] == pytest.approx([0.8, 0.8], abs=0.04)


@pytest.mark.parametrize("sizes", [True, False])
def test_an_unlucky_year_of_17_funds_changes_neither_the_best_funds_nor_their_sign(sizes):
    today = last_day(invented(1, 17, skill=0, seed=5, sizes=sizes))
    lucky, unlucky = (
        predict(fit(invented(12, 17, skill, sizes=sizes), PEER, Horizon.THREE_MONTHS), today).top_k(6, by="score")
        for skill in (0.5, -0.5)
    )
    assert len(set(lucky["fund_id"]) & set(unlucky["fund_id"])) >= 5
    assert unlucky["expected_excess"].min() > 0
    assert unlucky["score"].n_unique() == 6
