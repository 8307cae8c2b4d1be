from datetime import date

import numpy as np
import polars as pl
import pytest

from fundpick.errors import InvalidInput
from fundpick.quant.evaluation.validation import monthly_figures
from fundpick.quant.evaluation.walk_forward import walk_forward
from fundpick.quant.recipes.definitions.paper import RECIPE as PAPER
from fundpick.quant.recipes.definitions.peer import RECIPE as PEER
from fundpick.quant.vocabulary import Horizon
from fundpick.research.page import render_validation
from fundpick.research.validate import Request, panel_history, validate

MONTH = Horizon.ONE_MONTH
LAST_YEAR = date(2015, 1, 1)


@pytest.fixture(scope="module")
def panel():
    """Return 17 funds without sizes, on a calendar that works through Brazil's holidays and rests on every 30th."""
    random = np.random.default_rng(0)
    days = pl.date_range(date(2010, 1, 1), date(2015, 12, 31), eager=True)
    days = days.filter((days.dt.weekday() < 6) & (days.dt.day() != 30)).to_numpy()
    returns = random.normal(0, 0.01, (len(days), 1)) + random.normal(
        np.linspace(-4e-4, 4e-4, 17), 0.003, (len(days), 17)
    )
    funds = np.repeat([f"F{fund:02}" for fund in range(17)], len(days))
    return pl.DataFrame({"fund_id": funds, "day": np.tile(days, 17), "quota": np.exp(returns.cumsum(axis=0)).T.ravel()})


@pytest.fixture(scope="module")
def history(panel):
    return panel_history(panel)


@pytest.fixture(scope="module")
def scored(history):
    return walk_forward(history, PEER, MONTH, LAST_YEAR)


def test_a_planted_signal_is_found_and_the_report_keeps_text_as_text(history):
    result = validate(history, Request(PEER, MONTH), "<b>panel</b>.csv")
    model, momentum = result.rankings["model"], result.rankings["momentum"]
    lead = next(each.figures for each in result.differences if each.less == "momentum")

    assert model.rank_ic.interval[0] > 0 and model.top_six.mean > 0 > model.bottom_six.mean
    assert 1 + lead.after_tax.mean == pytest.approx((1 + model.after_tax.mean) / (1 + momentum.after_tax.mean))
    assert model.turnover.mean < result.without_holding_rule.turnover.mean
    assert result.ties["model"] == 0
    assert sum(year.months for year in result.years) == model.rank_ic.months == 36  # December 2012 to November 2015
    page = render_validation(result)
    assert "<b>panel" not in page and f"{model.rank_ic.mean:.3f}" in page and page.count("<img") == 3


def test_month_ends_follow_the_panels_own_calendar(scored):
    assert date(2015, 4, 29) in scored["day"] and scored["day"].n_unique() == 12
    assert scored.filter(pl.col("forward_return").is_null())["day"].unique().to_list() == [date(2015, 12, 31)]


def test_later_quotas_change_no_earlier_prediction(panel, scored):
    earlier = walk_forward(panel_history(panel.filter(pl.col("day") <= date(2015, 7, 31))), PEER, MONTH, LAST_YEAR)
    columns = ["day", "fund_id", "score", "baseline_score", "expected_excess", "excess_low"]
    assert earlier.height == 7 * 17
    assert earlier[columns].equals(scored[columns].head(earlier.height))


def test_the_top_six_are_a_yearly_return_above_the_average_funds(panel, scored):
    january = scored.filter(day=date(2015, 1, 29))
    bought, sold = (panel.filter(day=day)["quota"] for day in (date(2015, 1, 29), date(2015, 2, 27)))
    growth = (sold / bought).to_numpy()
    expected = 12 * (growth[np.argsort(january["score"].to_numpy())[-6:]].mean() - growth.mean())
    assert monthly_figures(january, MONTH, {"model": "score"})["top_six"][0] == pytest.approx(expected)


def test_a_users_last_score_of_each_month_goes_through_the_same_test(history, scored):
    last = scored.select("fund_id", pl.col("day").dt.month_end(), score="return_12m").filter(pl.col("fund_id") != "F00")
    superseded = last.with_columns(pl.col("day").dt.month_start(), score=-pl.col("score"))
    result = validate(history, Request(PEER, MONTH, LAST_YEAR, scores=pl.concat([last, superseded])), "panel")

    assert result.rankings["yours"] == result.rankings["momentum"]
    assert result.funds == 16 and "cover 192 of the 204" in " ".join(result.notes)
    assert "Your scores less 12-month return" in render_validation(result)


def test_scores_for_other_funds_are_refused(history):
    scores = pl.DataFrame({"fund_id": ["other"], "day": [date(2015, 6, 29)], "score": [1.0]})
    with pytest.raises(InvalidInput, match="ids such as 'F00'"):
        validate(history, Request(PEER, MONTH, date(2015, 10, 1), scores=scores), "panel")


def test_a_recipe_without_ranges_has_no_coverage(history):
    assert validate(history, Request(PAPER, MONTH, date(2015, 10, 1)), "panel").range_coverage is None


@pytest.mark.parametrize(
    "kept", [pl.col("day") < date(2013, 1, 1), pl.col("fund_id") < "F03", pl.int_range(pl.len()) < 2]
)
def test_too_small_a_panel_is_refused_with_what_it_needs(panel, kept):
    with pytest.raises(InvalidInput, match="needs six funds, with 504 business days"):
        validate(panel_history(panel.filter(kept)), Request(PEER, MONTH), "panel")
