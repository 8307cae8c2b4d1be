"""The paper's way of testing its forest, beside a control that shows what the test really measures."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from sklearn.model_selection import StratifiedKFold

from fundpick.quant.evaluation.case_study import SEED, Fold, random_split
from fundpick.quant.evaluation.classification import auc, confusion_matrix
from fundpick.quant.market.series import Indices
from fundpick.quant.recipes.class_forest import grow_classifier
from fundpick.quant.recipes.definitions.paper import RECIPE as PAPER
from fundpick.quant.recipes.labels import CLASSES
from fundpick.quant.vocabulary import Horizon

FOLDS = 10


@dataclass(frozen=True)
class Tested:
    """How a forest did on the rows that it was not trained on."""

    confusion: Indices
    auc: float


def hold_out(labels: Indices) -> list[Fold]:
    return [random_split(labels, 0.2)]


def ten_folds(labels: Indices) -> list[Fold]:
    """Deal the rows at random, so that funds of one month fall on both sides. Every class needs FOLDS rows."""
    return [Fold(*rows) for rows in StratifiedKFold(FOLDS, shuffle=True, random_state=SEED).split(labels, labels)]


def try_fold(rows: pl.DataFrame, horizon: Horizon, fold: Fold) -> tuple[Tested, Tested]:
    """Test the paper's forest on a fold of its `training_rows`: first on the indicators, then on the date alone."""
    indicators = PAPER.matrix(rows, PAPER.features(horizon))
    dates, labels = rows.select(pl.col("day").to_physical()).to_numpy(), rows["label"].to_numpy()
    return _tested(indicators, labels, fold), _tested(dates, labels, fold)


def pooled(folds: list[Tested]) -> Tested:
    return Tested(np.sum([fold.confusion for fold in folds], axis=0), float(np.mean([fold.auc for fold in folds])))


def _tested(matrix: np.ndarray, labels: Indices, fold: Fold) -> Tested:
    forest = grow_classifier(matrix[fold.train], labels[fold.train], PAPER.parameters)
    probabilities, actual = np.zeros((len(fold.test), len(CLASSES))), labels[fold.test]
    probabilities[:, np.unique(labels[fold.train])] = forest.predict(matrix[fold.test].astype(np.float32))
    return Tested(confusion_matrix(actual, probabilities.argmax(axis=1)), auc(actual, probabilities))
