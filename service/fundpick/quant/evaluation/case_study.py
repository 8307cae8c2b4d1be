"""Dixon's case study: four classifiers and their vote, sorting funds into losing, middling and winning."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from fundpick.quant.market.series import Floats, Indices
from fundpick.quant.recipes.labels import FIRST_CUTOFF_MONTHS

SEED = 123
LABELS = (-1, 0, 1)
TEST_SHARE = 0.3
SVM_ROWS = 5000  # The SVM's time grows with the square of its rows, so it trains on at most this many.
MAX_CATEGORIES = 30  # In a column with more categories than this, the rarest count as one.
TEST_YEARS = 5
FOREST, VOTE = "Random Forest", "Majority vote"


@dataclass(frozen=True)
class Fold:
    """The numbers of the rows to train on, and of those to test on."""

    train: Indices
    test: Indices


@dataclass(frozen=True)
class Trial:
    predicted: dict[str, Indices]  # The labels that each classifier gave the test rows.
    importances: dict[str, float]  # Each column's share of the forest's information gain.


def limits(returns: Floats) -> tuple[float, float]:
    spread = returns.std(ddof=1) if len(returns) > 1 else 0
    return float(returns.mean() - spread), float(returns.mean() + spread)


def labels(returns: Floats) -> Indices:
    """Label a return 1 above the mean plus one sample standard deviation, -1 below the mean less one, else 0."""
    lower, upper = limits(returns)
    return (returns > upper).astype(np.intp) - (returns < lower)


def random_split(labelled: Indices, test_share: float = TEST_SHARE) -> Fold:
    """Split the rows at random. Each class is in both parts in proportion, unless one has a single row."""
    strata = labelled if np.unique(labelled, return_counts=True)[1].min() > 1 else None
    return Fold(*train_test_split(np.arange(len(labelled)), test_size=test_share, random_state=SEED, stratify=strata))


def walk_forward(days: list[date], label_ends: list[date]) -> list[Fold]:
    """Return folds that test the last TEST_YEARS runs of 12 month-ends. Each trains on labels that ended before."""
    day, end = np.array(days, "datetime64[D]"), np.array(label_ends, "datetime64[D]")
    months = np.unique(day)
    testable = months[np.searchsorted(np.unique(end), months, side="right") >= FIRST_CUTOFF_MONTHS][-12 * TEST_YEARS :]
    years = [testable[at : at + 12] for at in range(0, len(testable), 12)]
    return [Fold(np.flatnonzero(end <= year[0]), np.flatnonzero(np.isin(day, year))) for year in years]


def run_trial(features: pl.DataFrame, labelled: Indices, fold: Fold) -> Trial:
    """Train and test every classifier. `features` has no gaps, and its text columns are categories.

    The training rows must hold at least two classes.
    """
    matrix, owners = encode(features, fold.train)
    sample = np.sort(np.random.default_rng(SEED).permutation(fold.train)[:SVM_ROWS])
    if len(fold.train) > SVM_ROWS:  # The sample needs a row of every class, however rare.
        sample = np.union1d(sample, fold.train[np.unique(labelled[fold.train], return_index=True)[1]])
    forest = RandomForestClassifier(100, criterion="entropy", max_depth=20, random_state=SEED, n_jobs=-1)
    classifiers = {
        "CART": (DecisionTreeClassifier(max_depth=5, random_state=SEED), fold.train),
        "SVM": (SVC(C=1), sample),
        "KNN": (KNeighborsClassifier(4), fold.train),
        FOREST: (forest, fold.train),
    }
    for classifier, rows in classifiers.values():
        classifier.fit(matrix[rows], labelled[rows])
    forest.set_params(n_jobs=None)  # Votes that are added up in parallel are not repeatable.
    predicted = {name: classifier.predict(matrix[fold.test]) for name, (classifier, _) in classifiers.items()}
    gains = np.bincount(owners, forest.feature_importances_).tolist()
    return Trial(predicted | {VOTE: vote(predicted)}, dict(zip(features.columns, gains, strict=True)))


def vote(predicted: dict[str, Indices]) -> Indices:
    """Return the commonest answer. The forest breaks a tie, which would otherwise always go to the lower label."""
    answers = np.array(list(predicted.values()))
    votes = [(answers == label).sum(axis=0) + (predicted[FOREST] == label) / 2 for label in LABELS]
    chosen: Indices = np.array(LABELS)[np.argmax(votes, axis=0)]
    return chosen


def encode(features: pl.DataFrame, train: Indices) -> tuple[Floats, Indices]:
    """Standardise numbers and one-hot encode categories, as the training rows alone suggest.

    Return the matrix, and for each of its columns the place of the feature that it came from.
    """
    blocks = []
    for column in features:
        encoder = StandardScaler()
        if column.dtype == pl.String:
            encoder = OneHotEncoder(handle_unknown="ignore", max_categories=MAX_CATEGORIES, sparse_output=False)
        values = column.to_numpy()[:, None]
        blocks.append(encoder.fit(values[train]).transform(values))
    return np.hstack(blocks), np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
