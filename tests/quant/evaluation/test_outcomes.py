from datetime import date

import polars as pl
import pytest

from fundpick.quant.evaluation.outcomes import month_outcome, random_priorities
from fundpick.quant.recipes.labels import ClassLimits

RETURNS = [0.00, 0.01, 0.02, 0.03, 0.04, 0.05, 0.06, 0.07, 0.08, 0.09]
MONTH = pl.DataFrame({"fund_id": list("ABCDEFGHIJ"), "label_return": RETURNS}).with_columns(
    day=date(2024, 1, 31),
    label_end=date(2024, 2, 29),
    predicted_class=2,
    probability_0=0.2,
    probability_1=0.3,
    probability_2=0.5,
    score="label_return",
    baseline_score=-pl.col("label_return"),
    return_12m=0.1,
)


def outcome(rows=MONTH, pooled=False):
    return month_outcome(rows, ClassLimits(0.01, 0.09, pooled), random_priorities(rows["fund_id"]))


def test_each_ranking_is_judged_on_the_same_returns():
    found = outcome()
    assert [found[f"{name}_rank_ic"] for name in ("model", "logistic", "momentum")] == pytest.approx([1, -1, None])
    assert [found[f"{name}_picks_return"] for name in ("model", "logistic", "momentum")] == pytest.approx(
        [0.065, 0.025, 0.045]
    )


@pytest.mark.parametrize(("pooled", "sizes"), [(False, [3, 4, 3]), (True, [2, 7, 1])])
def test_true_classes_come_from_the_month_or_from_the_versions_limits(pooled, sizes):
    assert outcome(pooled=pooled)["confusion"] == [[0, 0, size] for size in sizes]


def test_a_random_set_keeps_its_funds_when_another_fund_leaves():
    before, after = (outcome(rows)["random_returns"] for rows in (MONTH, MONTH.head(9)))
    unchanged = sum(old == pytest.approx(new) for old, new in zip(before, after, strict=True)) / len(before)
    assert 0.3 < unchanged < 0.5  # four in ten never held it


def test_a_month_with_one_fund_has_no_figures_but_its_return():
    found = outcome(MONTH.tail(1))
    assert (found["model_rank_ic"], found["auc"], found["average_return"]) == (None, None, 0.09)
