from dataclasses import asdict

import numpy as np
import pytest
from sklearn import metrics

from fundpick.quant.evaluation.classification import auc, calibration_sums, classification, confusion_matrix


@pytest.mark.parametrize("classes_predicted", [1, 2, 3])
def test_measures_equal_scikit_learns(classes_predicted):
    random = np.random.default_rng(4)
    actual = random.choice(3, 300, p=[0.2, 0.5, 0.3])
    votes = random.integers(1, 6, (300, 3)) + 2 * np.eye(3)[actual]
    probabilities = votes / votes.sum(axis=1, keepdims=True)
    predicted = probabilities[:, :classes_predicted].argmax(axis=1)
    weighted = metrics.precision_recall_fscore_support(actual, predicted, average="weighted", zero_division=0)
    assert asdict(classification(confusion_matrix(actual, predicted))) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(actual, predicted),
            "commonest_class_accuracy": (actual == 1).mean(),
            **dict(zip(["precision", "recall", "f1"], weighted[:3], strict=True)),
            "kappa": metrics.cohen_kappa_score(actual, predicted),
            "mcc": metrics.matthews_corrcoef(actual, predicted),
        }
    )
    expected = metrics.roc_auc_score(actual, probabilities, multi_class="ovr", average="weighted")
    assert auc(actual, probabilities) == pytest.approx(expected)


def test_calibration_counts_a_certain_answer_in_the_last_tenth():
    sums = calibration_sums(np.array([2, 0]), np.array([[0, 0, 1], [0.05, 0, 0.95]]))
    assert sums[2, 9] == pytest.approx([2, 1.95, 1])
    assert sums[0, 0] == pytest.approx([2, 0.05, 1])
