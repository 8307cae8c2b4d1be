"""Trains one version, puts it through the gates, and registers it."""

import time
from dataclasses import asdict, dataclass
from datetime import date
from typing import Any

import polars as pl

from fundpick.errors import UnusableModel
from fundpick.pipeline.history import History
from fundpick.pipeline.predict import load_model, save_model, score
from fundpick.pipeline.promote import PROMOTIONS_LOCK, newest_answered_day
from fundpick.pipeline.run import Run
from fundpick.quant.evaluation import drift
from fundpick.quant.recipes import gates
from fundpick.quant.recipes.fitting import Model, fit, probabilities
from fundpick.quant.recipes.labels import CLASSES, ClassLimits, training_rows, with_label_returns
from fundpick.quant.recipes.recipe import PARAMETERS, input_names, version_name
from fundpick.quant.vocabulary import Horizon, Recipe
from fundpick.store import model_files
from fundpick.store.database import lock_until_commit
from fundpick.store.universes import fingerprint
from fundpick.store.versions import attempts, log_promotion, read_version, register


@dataclass(frozen=True)
class TrainingSet:
    recipe: Recipe
    horizon: Horizon
    cutoff: date
    rows: pl.DataFrame
    limits: ClassLimits
    fingerprint: str


def training_set(history: History, recipe: Recipe, horizon: Horizon, cutoff: date) -> TrainingSet:
    months = history.universes(history.month_ends)
    known = pl.concat(rows for day, rows in months.items() if day < cutoff)
    rows, limits = training_rows(with_label_returns(known, history.market, recipe, horizon), recipe, cutoff)
    used = rows.select("day", "fund_id", "label", *input_names(recipe, horizon))
    return TrainingSet(recipe, horizon, cutoff, rows, limits, fingerprint(used))


def train(
    run: Run, data: TrainingSet, reason: str, actor: str, *, backfilled: bool = False, since: date | None = None
) -> tuple[str, list[str]]:
    """The new version's name, and the gates that it failed.

    If it passes, it is live from `since`: by default its cutoff, or the newest day already answered if that is later.
    The version, its promotion and its predictions are committed together, after its file is safely written.
    """
    with run.database.reading() as connection:
        revision = len(attempts(connection, data.recipe, data.horizon).get(data.cutoff, [])) + 1
    name = version_name(data.recipe, data.horizon, data.cutoff, revision)
    started = time.monotonic()
    card = _lineage(data) | {"version": name, "revision": revision, "backfilled": backfilled, "importances": {}}
    model, failures = None, gates.row_failures(data.rows)
    if not failures:
        model = fit(data.rows, data.recipe, data.horizon)
        card["importances"] = dict(zip(model.inputs, model.forest.feature_importances_.tolist(), strict=True))
        run.check_lock()
        file = save_model(run, name, model)
        path = run.settings.models_folder / file.name
        if failures := _file_failures(run, model, file, data.rows.filter(pl.col("day") == pl.max("day"))):
            path.unlink(missing_ok=True)
        else:
            card |= {"file": file.name, "checksum": file.checksum, "file_bytes": path.stat().st_size}

    run.check_lock()
    with run.database.writing() as connection:
        lock_until_commit(connection, PROMOTIONS_LOCK)
        register(connection, card | {"failed_gates": failures, "training_seconds": time.monotonic() - started})
        if model and not failures:
            version = read_version(connection, name)
            since = since or max(data.cutoff, newest_answered_day(connection, version))
            log_promotion(connection, version, since, reason, actor, backfilled=backfilled and revision == 1)
            score(run, connection, version, model)
    return name, failures


def _lineage(data: TrainingSet) -> dict[str, Any]:
    rows, inputs = data.rows, input_names(data.recipe, data.horizon)
    return {
        "recipe": data.recipe,
        "horizon": data.horizon,
        "cutoff": data.cutoff,
        "row_count": rows.height,
        "fund_count": rows["fund_id"].n_unique(),
        "first_month": rows["day"].min(),
        "last_month": rows["day"].max(),
        "class_limits": asdict(data.limits),
        "class_counts": [(rows["label"] == label).sum() for label in CLASSES],
        "parameters": PARAMETERS[data.recipe],
        "inputs": inputs,
        "drift_reference": drift.reference(rows, inputs),
        "data_fingerprint": data.fingerprint,
        "libraries": model_files.library_versions(),
    }


def _file_failures(run: Run, model: Model, file: model_files.ModelFile, rows: pl.DataFrame) -> list[str]:
    try:
        reloaded = load_model(run, file)
    except UnusableModel as error:
        return [str(error)]
    return gates.probability_failures(probabilities(model, rows), probabilities(reloaded, rows))
