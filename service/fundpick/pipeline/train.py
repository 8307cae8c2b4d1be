"""Trains one version, puts it through the gates, and registers it."""

import ctypes
import gc
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from datetime import date
from functools import partial
from typing import Any

import polars as pl
from sqlalchemy import Connection

from fundpick.errors import NotReady, UnusableModel
from fundpick.pipeline.predict import LoadedVersion, load_model
from fundpick.pipeline.promote import first_day_for
from fundpick.pipeline.publish import PROMOTIONS_LOCK, publish
from fundpick.pipeline.run import Run
from fundpick.quant.evaluation import drift
from fundpick.quant.market.history import History
from fundpick.quant.market.series import Floats
from fundpick.quant.recipes import gates
from fundpick.quant.recipes.fitting import Model, fit, probabilities
from fundpick.quant.recipes.labels import CLASSES, ClassLimits, cutoffs, training_rows, with_label_returns
from fundpick.quant.recipes.recipe import recipe_of, version_name
from fundpick.quant.vocabulary import ModelKey
from fundpick.store import model_files
from fundpick.store.database import lock_until_commit
from fundpick.store.universes import fingerprint
from fundpick.store.versions import (
    Attempt,
    Cause,
    add_pending_file,
    attempts,
    log_promotion,
    next_revision,
    read_version,
    register,
)

LARGE_FILE_BYTES = 10**6  # A forest with a file this large takes over ten times as much memory.


@dataclass(frozen=True)
class TrainingSet:
    history: History
    key: ModelKey
    cutoff: date
    rows: pl.DataFrame
    limits: ClassLimits
    fingerprint: str
    model: Model | None = None  # It is here only if it was fitted ahead.
    fitting_seconds: float = 0


def training_set(history: History, key: ModelKey, cutoff: date) -> TrainingSet:
    recipe = recipe_of(key)
    known = history.month_end_rows(recipe.feature_sets).filter(pl.col("day") < cutoff)
    labelled = with_label_returns(known, history.market, recipe.label, key.horizon)
    rows, limits = training_rows(labelled, recipe.label, cutoff)
    used = rows.select("day", "fund_id", "label", *recipe.features(key.horizon))
    return TrainingSet(history, key, cutoff, rows, limits, fingerprint(used))


def training_sets(history: History, key: ModelKey, cutoffs: Iterable[date]) -> Iterator[TrainingSet]:
    """Yield each cutoff's set. A thread fits the next one's model while the caller registers and publishes this one."""
    recipe = recipe_of(key)

    def prepared(cutoff: date) -> TrainingSet:
        data = training_set(history, key, cutoff)
        if recipe.has_large_models or gates.row_failures(data.rows):
            return data
        started, model = time.monotonic(), fit(data.rows, recipe, key.horizon)
        return replace(data, model=model, fitting_seconds=time.monotonic() - started)

    with ThreadPoolExecutor(1) as thread:
        yield from thread.map(prepared, cutoffs, buffersize=1)


def complete_set(history: History, key: ModelKey, cutoff: date) -> TrainingSet:
    """Return the training set of a cutoff that was trained before, if the data still reaches it."""
    market = history.market
    if cutoff not in cutoffs(
        list(history.universes(history.month_ends)), market.last_day, recipe_of(key).label, key.horizon
    ):
        raise NotReady(f"The data from {market.first_day} to {market.last_day} cannot train {cutoff}.")
    return training_set(history, key, cutoff)


def current_attempts(connection: Connection, key: ModelKey) -> dict[date, list[Attempt]]:
    """Return a model's versions under the definition that this release runs."""
    return attempts(connection, key, recipe_of(key).definition)


def train(
    run: Run, data: TrainingSet, cause: Cause, *, backfilled: bool = False, since: date | None = None
) -> tuple[str, list[str]]:
    """Train and register a version. Return its name, and the gates that it failed.

    If it passes, it is live from `since`: by default its cutoff, or the newest day already answered if that is later.
    The version, its promotion and its predictions are committed together, after its file is safely written.
    """
    with run.database.reading() as connection:
        revision = next_revision(connection, data.key, data.cutoff)
        is_retrain = data.cutoff in current_attempts(connection, data.key)
    name = version_name(data.key, data.cutoff, revision)
    started = time.monotonic() - data.fitting_seconds
    card = _lineage(data) | {"version": name, "revision": revision, "backfilled": backfilled, "importances": {}}
    model, file_bytes, failures = None, 0, gates.row_failures(data.rows)
    if not failures:
        newest = data.rows.filter(pl.col("day") == pl.max("day"))
        file, card["importances"], fitted = _fit_and_save(run, data, name, newest)
        path = run.settings.models_folder / file.name
        file_bytes = path.stat().st_size
        _release_memory(file_bytes)
        try:
            model = load_model(run, file)
            failures = gates.probability_failures(fitted, probabilities(model, newest))
        except UnusableModel as error:
            failures = [str(error)]
        if failures:
            path.unlink(missing_ok=True)
        else:
            card |= {"file": file.name, "checksum": file.checksum, "file_bytes": file_bytes}

    run.check_lock()
    with run.database.writing() as connection:
        lock_until_commit(connection, PROMOTIONS_LOCK)
        register(connection, card | {"failed_gates": failures, "training_seconds": time.monotonic() - started})
        if model and not failures:
            version = read_version(connection, name)
            since = since or first_day_for(connection, version)
            log_promotion(connection, version, since, cause, backfilled=backfilled and not is_retrain)
            publish(run, connection, LoadedVersion(version, model), data.history)
    del model
    _release_memory(file_bytes)
    return name, failures


def _fit_and_save(
    run: Run, data: TrainingSet, name: str, rows: pl.DataFrame
) -> tuple[model_files.ModelFile, dict[str, float], Floats]:
    """Return the file, the importances, and the probabilities of `rows`.

    The fitted model is dropped here, so that it and the copy that is loaded from its file are never both in memory.
    """
    model = data.model or fit(data.rows, recipe_of(data.key), data.key.horizon)
    run.check_lock()
    file = model_files.save(run.settings.models_folder, name, model.contents(), partial(_note_pending, run))
    return file, model.importances, probabilities(model, rows)


def _release_memory(file_bytes: int) -> None:
    """Give a large, dropped forest's memory back to the system. glibc would keep it for each thread that used it."""
    if file_bytes <= LARGE_FILE_BYTES:
        return
    gc.collect()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def _note_pending(run: Run, file_name: str) -> None:
    with run.database.writing(changes_answers=False) as connection:
        add_pending_file(connection, file_name)


def _lineage(data: TrainingSet) -> dict[str, Any]:
    rows, recipe = data.rows, recipe_of(data.key)
    inputs = recipe.features(data.key.horizon)
    return vars(data.key) | {
        "definition": recipe.definition,
        "cutoff": data.cutoff,
        "row_count": rows.height,
        "fund_count": rows["fund_id"].n_unique(),
        "first_month": rows["day"].min(),
        "last_month": rows["day"].max(),
        "class_limits": asdict(data.limits),
        "class_counts": [(rows["label"] == label).sum() for label in CLASSES],
        "parameters": dict(recipe.parameters),
        "inputs": inputs,
        "drift_reference": drift.reference(rows, inputs),
        "data_fingerprint": data.fingerprint,
        "libraries": model_files.library_versions(),
        "settings": {
            "history_start": f"{data.history.market.first_day:%Y-%m}",
            "min_shareholders": data.history.min_shareholders,
        },
    }
