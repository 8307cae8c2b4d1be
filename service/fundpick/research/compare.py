"""The case study's classifiers compared, on a user's table or on the stored funds."""

from typing import Any, Literal

import numpy as np
import polars as pl
from pydantic import Field

from fundpick.answers.base import Answer, MarketAnswer
from fundpick.errors import NotReady, RefusedFile
from fundpick.quant.evaluation import case_study
from fundpick.quant.evaluation.case_study import LABELS, SVM_ROWS, Fold
from fundpick.quant.evaluation.classification import classification, confusion_matrix
from fundpick.quant.market.series import Indices, Market
from fundpick.quant.progress import Progress, no_progress
from fundpick.quant.recipes.definitions.peer import RECIPE as PEER
from fundpick.quant.recipes.labels import FIRST_CUTOFF_MONTHS, FORWARD, with_label_returns
from fundpick.quant.vocabulary import Horizon
from fundpick.research.user_table import UserTable

MIN_ROWS = 20


class Score(Answer):
    classifier: str
    accuracy: float
    f1: float  # Each class is weighted by its size.
    kappa: float
    confusion_matrix: list[list[int]]  # Rows are actual labels and columns predicted ones: -1, 0 and 1.


class ClassifierComparison(MarketAnswer):
    source: str
    target: str
    validation: Literal["shuffled", "walk-forward"]
    notes: list[str]
    numbers: list[str]
    categories: list[str]
    left_out: dict[str, str] = Field(default_factory=dict)  # Each unused column, with the reason.
    rows_read: int
    rows_dropped: int = 0
    empty_cells: dict[str, int] = Field(default_factory=dict)  # The number in each column.
    class_limits: tuple[float, float] | None = None  # This is null where each month has its own.
    class_counts: dict[int, int]
    training_rows: list[int]  # The number in each fold.
    test_rows: int
    commonest_class_accuracy: float
    scores: list[Score]
    importances: dict[str, float]  # The largest comes first.


def compare_table(table: UserTable) -> ClassifierComparison:
    """Compare on a user's table. Every fund with a return sets the class limits, and complete rows are split once."""
    returns, known = table.returns.drop_nulls().to_numpy(), table.traits.filter(table.returns.is_not_null())
    complete = known.select(pl.all_horizontal(pl.all().is_not_null())).to_series()
    features, labels = known.filter(complete), case_study.labels(returns)[complete.to_numpy()]
    empty = {column.name: column.null_count() for column in [table.returns, *table.traits] if column.has_nulls()}
    empty = dict(sorted(empty.items(), key=lambda item: -item[1]))
    if features.height < MIN_ROWS:
        cause = f"only {features.height} of its {table.traits.height} rows are complete, and {MIN_ROWS} are needed"
        gaps = ", ".join(f"{name!r} ({count:,})" for name, count in list(empty.items())[:5])
        if gaps:
            cause += f". Fill or delete the columns with most empty cells: {gaps}"
        raise RefusedFile(table.name, cause)
    fold = case_study.random_split(labels)
    if np.ptp(labels[fold.train]) == 0:
        cause = f"{table.returns.name} puts all the training rows in one class, so there is nothing to learn"
        raise RefusedFile(table.name, f"{cause}. Classes part at its mean plus and minus one standard deviation")
    notes = ["One shuffled 70/30 split. It shows what goes with these returns, not that later ones can be predicted."]
    if table.summary_rows:
        notes.append(f"{table.summary_rows} rows of totals or averages at the foot were not read as funds.")
    return ClassifierComparison(
        **_results(features, labels, [fold], notes, no_progress),
        simulated=False,
        source=table.name,
        target=table.returns.name,
        validation="shuffled",
        left_out=table.left_out,
        rows_read=table.traits.height,
        rows_dropped=table.traits.height - features.height,
        empty_cells=empty,
        class_limits=case_study.limits(returns),
    )


def compare_stored(
    market: Market, months: list[pl.DataFrame], horizon: Horizon, simulated: bool, progress: Progress
) -> ClassifierComparison:
    """Compare walk-forward on each month-end's funds, with `peer`'s features and class limits for each month."""
    need = f"Walking forward needs a month to test on, after {FIRST_CUTOFF_MONTHS} whose {horizon} return has ended"
    too_short = NotReady(f"{need}, and only {len(months)} month-ends have eligible funds.")
    if len(months) <= FIRST_CUTOFF_MONTHS:
        raise too_short
    rows = with_label_returns(pl.concat(months), market, FORWARD, horizon).sort("day", "fund_id")
    if not (folds := case_study.walk_forward(rows["day"].to_list(), rows["label_end"].to_list())):
        raise too_short
    by_month = rows.select("day", "label_return").partition_by("day")
    labels = np.concatenate([case_study.labels(month["label_return"].to_numpy()) for month in by_month])
    if np.ptp(labels[folds[0].train]) == 0:
        raise NotReady("Too few funds are eligible: in the first training months they all fall in one class.")
    inputs = PEER.features(horizon)
    features = pl.DataFrame(PEER.matrix(rows, inputs), inputs, orient="row")
    first, last = rows["day"][int(folds[0].test[0])], rows["day"][-1]
    notes = [
        f"Walk-forward from {first:%Y-%m} to {last:%Y-%m}, retrained every 12 months on returns that had ended by then."
        " Backfilled: made now, from data dated up to each day."
    ]
    return ClassifierComparison(
        **_results(features, labels, folds, notes, progress),
        simulated=simulated,
        source="the stored funds",
        target=f"{horizon} forward return",
        validation="walk-forward",
        rows_read=rows.height,
    )


def _results(
    features: pl.DataFrame, labels: Indices, folds: list[Fold], notes: list[str], progress: Progress
) -> dict[str, Any]:
    trials = []
    for done, fold in enumerate(folds):
        progress("Training the classifiers", done, len(folds))
        trials.append(case_study.run_trial(features, labels, fold))
    actual = np.concatenate([labels[fold.test] for fold in folds])
    scores = []
    for name in trials[0].predicted:
        confusion = confusion_matrix(actual + 1, np.concatenate([trial.predicted[name] for trial in trials]) + 1)
        found = classification(confusion)
        measures = {"accuracy": found.accuracy, "f1": found.f1, "kappa": found.kappa}
        scores.append(Score(classifier=name, confusion_matrix=confusion.tolist(), **measures))
    gains = {name: float(np.mean([trial.importances[name] for trial in trials])) for name in features.columns}
    if any(len(fold.train) > SVM_ROWS for fold in folds):
        notes = [*notes, f"The SVM trained on a random {SVM_ROWS:,} of the training rows, for speed."]
    return {
        "notes": notes,
        "numbers": [column.name for column in features if column.dtype != pl.String],
        "categories": [column.name for column in features if column.dtype == pl.String],
        "class_counts": {label: int((labels == label).sum()) for label in LABELS},
        "training_rows": [len(fold.train) for fold in folds],
        "test_rows": len(actual),
        "commonest_class_accuracy": found.commonest_class_accuracy,
        "scores": scores,
        "importances": dict(sorted(gains.items(), key=lambda item: -item[1])),
    }
