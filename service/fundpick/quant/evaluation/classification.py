"""How well predicted classes and their probabilities match the classes that came about."""

import math
from dataclasses import dataclass

import numpy as np

from fundpick.quant.evaluation.evidence import ranks
from fundpick.quant.market.series import Floats, Indices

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


def confusion_matrix(actual: Indices, predicted: Indices, classes: int = 3) -> Indices:
    """Counts, with a row per actual class and a column per predicted one. Classes are numbered from 0."""
    cells = actual.astype(np.intp) * classes + predicted
    return np.bincount(cells, minlength=classes**2).reshape(classes, classes)


def classification(confusion: Indices) -> Classification:
    """From a confusion matrix that is not empty. A ratio with nothing to divide by counts as zero."""
    shares = confusion / confusion.sum()
    right, actual, predicted = shares.diagonal(), shares.sum(axis=1), shares.sum(axis=0)
    accuracy, chance = float(right.sum()), float(actual @ predicted)
    spread = math.sqrt(max((1 - actual @ actual) * (1 - predicted @ predicted), 0))
    varied = confusion.any(axis=0).sum() > 1 and confusion.any(axis=1).sum() > 1
    return Classification(
        accuracy=accuracy,
        commonest_class_accuracy=float(actual.max()),
        precision=float(actual @ (right / np.where(right > 0, predicted, 1))),
        recall=accuracy,  # weighting each class's recall by its share gives back the accuracy
        f1=float(actual @ (2 * right / np.where(right > 0, actual + predicted, 1))),
        kappa=(accuracy - chance) / (1 - chance) if varied else 0.0,
        mcc=(accuracy - chance) / spread if varied else 0.0,
    )


def auc(actual: Indices, probabilities: Floats) -> float:
    """Area under the ROC curve of each class against the rest, weighted by class size. NaN with a single class."""
    area = 0.0
    for label, size in zip(*np.unique(actual, return_counts=True), strict=True):
        if size == len(actual):
            return math.nan
        wins = ranks(probabilities[:, label])[actual == label].sum() - size * (size + 1) / 2
        area += wins / (len(actual) - size)
    return float(area / len(actual))


def calibration_sums(actual: Indices, probabilities: Floats) -> Floats:
    """(classes, bins, 3): by tenth of probability, the funds, their summed probability, and those in the class.

    Sums, so that months can be added together.
    """
    bins = np.minimum((probabilities * CALIBRATION_BINS).astype(np.intp), CALIBRATION_BINS - 1)
    sums = [
        [np.bincount(bins[:, label], weights, CALIBRATION_BINS) for weights in (None, column, actual == label)]
        for label, column in enumerate(probabilities.T)
    ]
    return np.array(sums, dtype=float).transpose(0, 2, 1)
