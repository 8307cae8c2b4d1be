"""How well predicted classes and their probabilities match the classes that came about."""

import math
from dataclasses import dataclass

import numpy as np
from sklearn import metrics

from fundpick.quant.market.series import Floats, Indices
from fundpick.quant.recipes.labels import CLASSES

CALIBRATION_BINS = 10


@dataclass(frozen=True)
class Classification:
    """Precision, recall and F1 are means over the classes, weighted by how often each came about."""

    accuracy: float
    commonest_class_accuracy: float
    precision: float
    recall: float
    f1: float
    kappa: float
    mcc: float


def confusion_matrix(actual: Indices, predicted: Indices) -> Indices:
    """Return counts, with a row for each actual class and a column for each predicted one. The classes are 0 to 2."""
    counts: Indices = metrics.confusion_matrix(actual, predicted, labels=CLASSES)
    return counts


def classification(confusion: Indices) -> Classification:
    """Measure a confusion matrix that is not empty. A ratio with nothing to divide by counts as zero."""
    actual, predicted = np.nonzero(confusion)
    cells = {"sample_weight": confusion[actual, predicted]}
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        actual, predicted, average="weighted", zero_division=0, **cells
    )
    varied = np.ptp(actual) and np.ptp(predicted)
    return Classification(
        accuracy=float(confusion.trace() / confusion.sum()),
        commonest_class_accuracy=float(confusion.sum(axis=1).max() / confusion.sum()),
        precision=precision,
        recall=recall,
        f1=f1,
        kappa=metrics.cohen_kappa_score(actual, predicted, **cells) if varied else 0.0,
        mcc=metrics.matthews_corrcoef(actual, predicted, **cells) if varied else 0.0,
    )


def auc(actual: Indices, probabilities: Floats) -> float:
    """Return the area under the ROC curve of each class against the rest, weighted by class size.

    It is NaN where only one class came about.
    """
    present, sizes = np.unique(actual, return_counts=True)
    if len(present) < 2:
        return math.nan
    areas = [metrics.roc_auc_score(actual == label, probabilities[:, label]) for label in present]
    return float(np.average(areas, weights=sizes))


def calibration_sums(actual: Indices, probabilities: Floats) -> Floats:
    """Return a (classes, bins, 3) array of sums, so that months can be added together.

    A bin is a tenth of probability. It has its funds' count, their summed probability, and how many were in the class.
    """
    bins = np.minimum((probabilities * CALIBRATION_BINS).astype(np.intp), CALIBRATION_BINS - 1)
    sums = [
        [np.bincount(bins[:, label], weights, CALIBRATION_BINS) for weights in (None, column, actual == label)]
        for label, column in enumerate(probabilities.T)
    ]
    return np.array(sums, dtype=float).transpose(0, 2, 1)
