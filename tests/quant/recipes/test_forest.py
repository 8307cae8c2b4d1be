import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fundpick.quant.recipes.forest import Forest
from fundpick.quant.recipes.logistic import Logistic


@pytest.mark.parametrize(
    "fitted",
    [
        RandomForestClassifier(20, random_state=1),
        RandomForestClassifier(7, criterion="entropy", class_weight="balanced", random_state=1),
        ExtraTreesRegressor(20, bootstrap=True, min_samples_leaf=5, random_state=1),
        ExtraTreesRegressor(7, min_samples_leaf=1000, random_state=1),
    ],
)
def test_the_arrays_predict_as_scikit_learn_does_bit_for_bit(fitted):
    random = np.random.default_rng(0)
    matrix = np.where(random.random((600, 4)) < 0.05, np.nan, random.normal(size=(600, 4))).astype(np.float32)
    fitted.fit(matrix[:400], random.integers(-1, 2, 400))
    thresholds = fitted.estimators_[0].tree_.threshold
    on_thresholds = np.repeat(thresholds[np.isfinite(thresholds), None], 4, axis=1).astype(np.float32)
    matrix = np.vstack([matrix, on_thresholds])

    forest = Forest.of(fitted)

    expected = getattr(fitted, "predict_proba", fitted.predict)(matrix).reshape(len(matrix), -1)
    assert np.array_equal(forest.predict(matrix), expected)
    assert np.array_equal(forest.predict(matrix[:1]), expected[:1])
    base, added = forest.contributions(matrix, forest.value[:, 0])
    assert base + added.sum(axis=1) == pytest.approx(expected[:, 0])


@pytest.mark.parametrize("classes", [2, 3])
def test_a_logistic_regression_predicts_as_scikit_learn_does(classes):
    random = np.random.default_rng(0)
    matrix, labels = random.normal(3, 5, (200, 4)), random.integers(0, classes, 200)
    theirs = make_pipeline(StandardScaler(), LogisticRegression(solver="newton-cholesky")).fit(matrix, labels)

    ours = Logistic.fit(matrix, labels, standardize=True)

    assert ours.probabilities(matrix) == pytest.approx(theirs.predict_proba(matrix), abs=1e-14)
