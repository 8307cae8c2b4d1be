from datetime import date

import numpy as np
import polars as pl

from fundpick.quant.evaluation import shuffled as validation
from fundpick.quant.evaluation.classification import classification, confusion_matrix
from fundpick.quant.market.calendar import month_ends
from fundpick.quant.recipes import fitting as forests
from fundpick.quant.recipes.recipe import recipe_named
from fundpick.quant.vocabulary import INDICATORS, Horizon

HORIZON = Horizon.ONE_MONTH


def months_that_decide_the_class():
    days = month_ends(date(2020, 1, 1), date(2020, 12, 31))
    noise = pl.DataFrame(np.random.default_rng(0).normal(size=(240, 30)), INDICATORS)
    return noise.with_columns(day=pl.Series(days * 20), fund_id=pl.lit("any"), label=np.arange(240) % 3)


def test_the_date_alone_wins_a_shuffled_test_when_the_month_decides_the_class():
    rows = months_that_decide_the_class()
    [fold] = validation.hold_out(rows["label"].to_numpy())
    forest, control = validation.try_fold(rows, HORIZON, fold)
    assert (len(fold.test), classification(control.confusion).accuracy, control.auc) == (48, 1, 1)
    assert classification(forest.confusion).accuracy < 0.5

    served = forests.fit(rows[fold.train], recipe_named("paper"), HORIZON)
    predicted = forests.predict(served, rows[fold.test])["predicted_class"].to_numpy()
    assert forest.confusion.tolist() == confusion_matrix(rows["label"].to_numpy()[fold.test], predicted).tolist()


def test_ten_folds_test_every_row_once():
    folds = validation.ten_folds(np.arange(240) % 3)
    assert sorted(row for fold in folds for row in fold.test) == list(range(240))
    assert [len(set(fold.train) - set(fold.test)) for fold in folds] == [216] * 10
