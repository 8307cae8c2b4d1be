from datetime import date

import numpy as np
import polars as pl
import pytest

from fundpick.quant.evaluation import case_study
from fundpick.quant.evaluation.case_study import FOREST, Fold
from fundpick.quant.market.calendar import month_end, month_ends


def test_classes_part_at_one_sample_deviation_from_the_mean():
    returns = np.array([-4.0, -3, 0, 0, 0, 3, 4])  # the deviation is 2.89
    assert case_study.labels(returns).tolist() == [-1, -1, 0, 0, 0, 1, 1]
    assert case_study.labels(np.array([-1.0, 0.1, 1])).tolist() == [-1, 0, 0]  # the population's would make a winner


def test_the_split_keeps_each_class_in_proportion_and_bears_a_class_of_one():
    labels = np.repeat([-1, 0, 1], [10, 70, 20])
    fold = case_study.random_split(labels)
    assert sorted([*fold.train, *fold.test]) == list(range(100))
    assert np.bincount(labels[fold.test] + 1).tolist() == [3, 21, 6]
    assert len(case_study.random_split(np.repeat([-1, 0], [1, 19])).test) == 6


def test_scaling_and_encoding_learn_nothing_from_the_test_rows():
    traits = pl.DataFrame({"fee": [1.0, 3, 1000], "style": ["value", "growth", "new"]})
    matrix, owners = case_study.encode(traits, np.array([0, 1]))
    assert matrix.tolist() == [[-1, 0, 1], [1, 1, 0], [998, 0, 0]]
    assert owners.tolist() == [0, 1, 1]


def test_the_majority_wins_and_the_forest_breaks_a_tie():
    answers = {"CART": [0, -1, 0], "SVM": [0, -1, 0], "KNN": [0, 1, -1], FOREST: [1, 1, 1]}
    assert case_study.vote({name: np.array(row) for name, row in answers.items()}).tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    ("horizon", "last", "expected"),
    [
        (1, date(2020, 12, 31), []),
        (1, date(2021, 2, 26), [(date(2020, 12, 31), date(2021, 1, 29), 2)]),
        (
            3,
            date(2022, 4, 29),
            [(date(2020, 12, 31), date(2021, 3, 31), 12), (date(2021, 12, 31), date(2022, 3, 31), 2)],
        ),
    ],
)
def test_walking_forward_trains_only_on_labels_that_had_ended(horizon, last, expected):
    days = month_ends(date(2020, 1, 1), last)
    folds = case_study.walk_forward(days, [month_end(day, horizon) for day in days])
    assert [(days[fold.train[-1]], days[fold.test[0]], len(fold.test)) for fold in folds] == expected


def test_a_capped_svm_still_sees_a_rare_class(monkeypatch):
    monkeypatch.setattr(case_study, "SVM_ROWS", 2)
    labels = np.repeat([1, 0], [1, 199])
    trial = case_study.run_trial(pl.DataFrame({"fee": labels * 1.0}), labels, Fold(np.arange(190), np.arange(190, 200)))
    assert trial.predicted["SVM"].tolist() == [0] * 10
