"""Stores each due day's eligible funds, and scores them with the version in force."""

from collections.abc import Iterable
from datetime import date

from sqlalchemy import Connection, RowMapping

from fundpick.pipeline.history import History
from fundpick.pipeline.run import Run
from fundpick.quant.evaluation.drift import drift
from fundpick.quant.market.calendar import is_stale, last_quarter_end, shift
from fundpick.quant.market.eligibility import twins
from fundpick.quant.recipes.fitting import Model, explain, predict
from fundpick.quant.vocabulary import Horizon, Recipe
from fundpick.store import model_files
from fundpick.store.predictions import add_scoring, unscored
from fundpick.store.universes import add_universe, fingerprint, fingerprints, read_universe, universe_as_of
from fundpick.store.versions import attempts

OPEN_DAYS = 5  # business days for which late filings still change a day's answer

# By recipe and horizon, the checksum and model that scored the newest day. Loading all four takes seconds.
_in_use: dict[tuple[str, str], tuple[str, Model]] = {}


def due_days(history: History, stored: Iterable[date]) -> set[date]:
    """Month-ends never stored, the latest complete day, and stored days that are still open."""
    latest = history.market.last_day
    known = set(stored)
    first_open = shift(max([latest, *known]), -OPEN_DAYS)
    final = {day for day in known if day < first_open or day > latest}
    return {*history.month_ends, latest, *known} - final


def store_universes(run: Run, history: History, days: Iterable[date]) -> None:
    """Adds those that are new or have changed."""
    with run.database.reading() as connection:
        stored = fingerprints(connection)
    changed = {day: rows for day, rows in history.universes(days).items() if fingerprint(rows) != stored.get(day)}
    if changed:
        with run.database.writing() as connection:
            for day, rows in changed.items():
                add_universe(connection, rows, twins(history.market, day, rows["fund_id"].to_list()))


def days_to_score(connection: Connection, recipe: Recipe, horizon: Horizon) -> dict[str, dict[date, int]]:
    """By version: the days that await it, with their universes. A day waits until its own quarter has been trained."""
    trained = attempts(connection, recipe, horizon)
    due: dict[str, dict[date, int]] = {}
    for day, universe_id, version in unscored(connection, recipe, horizon):
        if last_quarter_end(day) in trained:
            due.setdefault(version, {})[day] = universe_id
    return due


def load_model(run: Run, file: model_files.ModelFile) -> Model:
    contents = model_files.load(run.settings.models_folder, file)
    return Model(Recipe(contents.pop("recipe")), **contents)


def model_of(run: Run, version: RowMapping) -> Model:
    """From memory where it scored the newest day, but only while its file is sound."""
    file = model_files.file_of(version)
    checksum, model = _in_use.get((version["recipe"], version["horizon"]), (None, None))
    if model is None or checksum != file.checksum:
        return load_model(run, file)
    model_files.checked_bytes(run.settings.models_folder, file)
    return model


def save_model(run: Run, version_name: str, model: Model) -> model_files.ModelFile:
    return model_files.save(run.settings.models_folder, version_name, vars(model) | {"recipe": model.recipe.value})


def score(run: Run, connection: Connection, version: RowMapping, model: Model) -> None:
    """Scores every day that awaits this version. The caller holds the promotions lock."""
    days = days_to_score(connection, version["recipe"], version["horizon"]).get(version["version"], {})
    newest = universe_as_of(connection, None)
    for day, universe_id in days.items():
        assert newest is not None
        rows = read_universe(connection, universe_id)
        base_score, reasons = explain(model, rows)
        heading = {name: version[name] for name in ("version", "recipe", "horizon")} | {
            "universe_id": universe_id,
            "day": day,
            "backfilled": day < shift(newest.day, -OPEN_DAYS) or is_stale(newest.day, run.today),
            "base_score": base_score,
            "drift": drift(rows, version["drift_reference"]),
        }
        add_scoring(connection, heading, predict(model, rows).hstack(reasons))
        if day == newest.day:
            _in_use[version["recipe"], version["horizon"]] = version["checksum"], model
