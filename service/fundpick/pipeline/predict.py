"""Stores each due day's eligible funds, and scores them with the version in force."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

import polars as pl
from sqlalchemy import Connection

from fundpick.errors import UnusableModel
from fundpick.pipeline.history import covering
from fundpick.pipeline.run import Run
from fundpick.quant.evaluation.drift import drift
from fundpick.quant.market.calendar import is_stale, last_quarter_end, month_end, shift
from fundpick.quant.market.history import History
from fundpick.quant.recipes.fitting import Model, explain, predict
from fundpick.quant.recipes.recipe import Recipe, recipe_of
from fundpick.quant.vocabulary import ModelKey
from fundpick.store import model_files
from fundpick.store.predictions import Unscored, add_scoring, scoring_id_of, unscored
from fundpick.store.universes import add_universe, fingerprint, fingerprints, read_universe, universe_as_of
from fundpick.store.versions import StoredVersion, attempts

OPEN_DAYS = 5  # For this many business days, late filings still change a day's predictions.

# The checksum and model that scored the newest day. Loading them all takes seconds.
_in_use: dict[ModelKey, tuple[str | None, Model]] = {}


@dataclass(frozen=True)
class LoadedVersion:
    version: StoredVersion
    model: Model


def due_days(history: History, stored: Iterable[date]) -> set[date]:
    """Return the month-ends that were never stored, the latest complete day, and stored days that are still open."""
    latest = history.market.last_day
    known = set(stored)
    first_open = shift(max([latest, *known]), -OPEN_DAYS)
    final = {day for day in known if day < first_open or day > latest}
    return {*history.month_ends, latest, *known} - final


def store_universes(run: Run, history: History, days: Iterable[date]) -> bool:
    """Store the universes of these days that are new or have changed, and return whether there were any."""
    with run.database.reading() as connection:
        stored = fingerprints(connection, history.group.name)
    changed = {day: rows for day, rows in history.universes(days).items() if fingerprint(rows) != stored.get(day)}
    if changed:
        with run.database.writing() as connection:
            for rows in changed.values():
                add_universe(connection, history.group.name, rows)
    return bool(changed)


def days_to_score(connection: Connection, key: ModelKey) -> dict[str, list[Unscored]]:
    """Return the days that await each version.

    A past day waits until its own quarter has been trained. The newest day never waits, so that the last good version
    goes on answering. Of the past days that an older definition answered, only the month-ends are scored again.
    """
    definition = recipe_of(key).definition
    trained, newest = attempts(connection, key, definition), universe_as_of(connection, None, key.group)
    due: dict[str, list[Unscored]] = {}
    for each in unscored(connection, key, definition):
        is_ours = each.served_by in (None, definition) or each.day == month_end(each.day)
        if (newest and each.day == newest.day) or (is_ours and last_quarter_end(each.day) in trained):
            due.setdefault(each.version, []).append(each)
    return due


def load_model(run: Run, file: model_files.ModelFile) -> Model:
    return Model.from_contents(model_files.load(run.settings.models_folder, file))


def model_of(run: Run, version: StoredVersion) -> Model:
    """Return a version's model. One that scored the newest day comes from memory, but only while its file is sound."""
    if version.definition != (current := recipe_of(version.key).definition):
        raise UnusableModel(
            f"{version.version} follows definition {version.definition} of {version.key.recipe}, "
            f"and this release runs only definition {current}"
        )
    file = model_files.file_of(version)
    checksum, model = _in_use.get(version.key, (None, None))
    if model is None or checksum != file.checksum:
        return load_model(run, file)
    model_files.checked_bytes(run.settings.models_folder, file)
    return model


def score_universe(
    run: Run,
    connection: Connection,
    loaded: LoadedVersion,
    universe_id: int,
    history: History | None,
    *,
    record_only: bool,
) -> int:
    """Store a version's predictions for a universe, unless they are stored already, and return their scoring's id."""
    version, model = loaded.version, loaded.model
    if stored := scoring_id_of(connection, universe_id, version.version):
        return stored
    rows = features_of(connection, model.recipe, universe_id, history)
    day, (base_score, reasons) = rows["day"][0], explain(model, rows)
    heading = vars(version.key) | {
        "version": version.version,
        "definition": version.definition,
        "universe_id": universe_id,
        "day": day,
        "backfilled": is_stale(day, run.today),
        "record_only": record_only,
        "base_score": base_score,
        "drift": drift(rows, version.drift_reference),
    }
    return add_scoring(connection, heading, predict(model, rows).hstack(reasons))


def features_of(connection: Connection, recipe: Recipe, universe_id: int, history: History | None) -> pl.DataFrame:
    """Return a stored universe with the recipe's features."""
    rows = read_universe(connection, universe_id)
    return (
        covering(connection, history, rows, recipe.group).with_features(rows, recipe.feature_sets)
        if recipe.feature_sets
        else rows
    )


def keep_in_memory(loaded: LoadedVersion) -> None:
    _in_use[loaded.version.key] = loaded.version.checksum, loaded.model


def drop_from_memory(models: Iterable[ModelKey]) -> None:
    """Forget these models. They are loaded from their files when a day is next scored."""
    for key in models:
        _in_use.pop(key, None)
