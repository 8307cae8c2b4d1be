"""Brings everything up to the latest complete day. The data decides what is due, so a second run does nothing."""

import itertools
from dataclasses import dataclass, field
from datetime import date, datetime

from fundpick.errors import InvalidInput, NotReady, UnusableModel
from fundpick.pipeline.evaluate import evaluate
from fundpick.pipeline.history import History, read_history
from fundpick.pipeline.predict import days_to_score, due_days, model_of, score, store_universes
from fundpick.pipeline.promote import PROMOTIONS_LOCK
from fundpick.pipeline.run import Run
from fundpick.pipeline.train import TrainingSet, train, training_set
from fundpick.quant.features.indicators import HISTORY
from fundpick.quant.market.calendar import quarter
from fundpick.quant.recipes.labels import FIRST_CUTOFF_MONTHS, cutoffs
from fundpick.quant.vocabulary import Horizon, Recipe
from fundpick.store import model_files
from fundpick.store.database import lock_until_commit
from fundpick.store.universes import fingerprints
from fundpick.store.versions import attempts, live_version, read_version, set_file_fault

PIPELINE = "pipeline"  # the actor in promotions that nobody asked for


@dataclass
class Outcome:
    latest_complete_day: date | None = None
    cleaning_notes: dict[str, int] = field(default_factory=dict)
    trained: list[str] = field(default_factory=list)
    rejected: dict[str, list[str]] = field(default_factory=dict)  # version: the gates that it failed
    blockers: list[str] = field(default_factory=list)

    def add(self, version: str, failures: list[str]) -> None:
        if failures:
            self.rejected[version] = failures
        else:
            self.trained.append(version)


def catch_up(run: Run) -> Outcome:
    """Trains, scores and evaluates what the stored data makes due. Today's default picks come first."""
    run.progress("Reading the market", 0, 1)
    try:
        history = read_history(run)
    except NotReady as blocker:
        return Outcome(blockers=[str(blocker)])
    latest = history.market.last_day
    outcome = Outcome(latest, history.market.notes)
    with run.database.reading() as connection:
        stored = fingerprints(connection)
    due = due_days(history, stored)
    with_funds = {*history.universes(due), *stored}
    # A stored month-end no longer counts if HISTORY_START has since moved past the quotes that it needs.
    months = [day for day in history.month_ends if day in with_funds and history.market.row(day) >= HISTORY]
    if latest not in with_funds:
        outcome.blockers.append(
            f"No fund is eligible on {latest}: that takes {HISTORY} business days of quotes, and "
            f"{history.min_shareholders} shareholders. The stored quotes start on {history.market.first_day}."
        )
    plan = {pair: cutoffs(months, latest, *pair) for pair in itertools.product(Recipe, Horizon)}
    if waiting := [f"{recipe} {horizon}" for (recipe, horizon), found in plan.items() if not found]:
        outcome.blockers.append(
            f"Too short to train {', '.join(waiting)}: a first version needs {FIRST_CUTOFF_MONTHS} labelled months by "
            f"a quarter's end, and {len(months)} month-ends have eligible funds. Set an earlier FUNDPICK_HISTORY_START."
        )

    recent = {latest, *due.intersection(stored)}  # scored together, so that each model is loaded once
    store_universes(run, history, recent)
    for done, ((recipe, horizon), found) in enumerate(plan.items()):
        run.progress(f"Today's picks: {recipe} {horizon}", done, len(plan))
        if found:
            _train_newest(run, history, recipe, horizon, found[-1], outcome)
        _score_due(run, history, recipe, horizon, outcome)

    store_universes(run, history, due - recent)
    for (recipe, horizon), found in plan.items():
        with run.database.reading() as connection:
            missing = sorted(set(found) - set(attempts(connection, recipe, horizon)), reverse=True)
        for done, cutoff in enumerate(missing):
            run.progress(f"Past versions: {recipe} {horizon}", done, len(missing))
            data = training_set(history, recipe, horizon, cutoff)
            outcome.add(*train(run, data, _quarterly(cutoff), PIPELINE, backfilled=True, since=cutoff))
        _score_due(run, history, recipe, horizon, outcome)
        if missing:
            evaluate(run, history.market)
    run.progress("Evidence", 0, 1)
    evaluate(run, history.market)
    return outcome


def retrain(
    run: Run, pairs: list[tuple[Recipe, Horizon]], version: str | None, actor: str, asked_at: datetime
) -> Outcome:
    """A new version for each pair's newest cutoff, or else for `version`'s. It goes live if it passes its gates.

    One trained since the request counts, so a resumed job adds none twice.
    """
    with run.database.reading() as connection:
        named = read_version(connection, version) if version else None
        if named and not (pairs := [pair for pair in pairs if pair == (named["recipe"], named["horizon"])]):
            raise InvalidInput(f"{version} is of another recipe or horizon than the one asked for.")
        tried = {pair: attempts(connection, *pair) for pair in pairs}
    if untrained := [" ".join(pair) for pair in pairs if not tried[pair]]:
        raise NotReady(f"There is no {untrained[0]} version to retrain yet. Run `fundpick update` first.")
    history = read_history(run)
    outcome = Outcome(history.market.last_day)
    for done, pair in enumerate(pairs):
        run.progress(f"Retraining {' '.join(pair)}", done, len(pairs))
        cutoff = named["cutoff"] if named else max(tried[pair])
        if tried[pair][cutoff][-1]["trained_at"] < asked_at:
            data = _complete_set(history, *pair, cutoff)
            outcome.add(*train(run, data, "Retrained on request", actor, backfilled=cutoff < max(tried[pair])))
    evaluate(run, history.market)
    return outcome


def _complete_set(history: History, recipe: Recipe, horizon: Horizon, cutoff: date) -> TrainingSet:
    """For a cutoff that was trained before, and that the data may no longer reach."""
    if cutoff not in cutoffs(list(history.universes(history.month_ends)), history.market.last_day, recipe, horizon):
        raise NotReady(f"The data from {history.market.first_day} to {history.market.last_day} cannot train {cutoff}.")
    return training_set(history, recipe, horizon, cutoff)


def _quarterly(cutoff: date) -> str:
    return f"The version for {cutoff.year}Q{quarter(cutoff)} passed its gates"


def _train_newest(run: Run, history: History, recipe: Recipe, horizon: Horizon, cutoff: date, outcome: Outcome) -> None:
    """Unless it has a version that passed. After a failure, it is tried again only on different data."""
    with run.database.reading() as connection:
        tried = attempts(connection, recipe, horizon).get(cutoff, [])
    if all(attempt["failed_gates"] for attempt in tried):
        data = training_set(history, recipe, horizon, cutoff)
        if all(attempt["data_fingerprint"] != data.fingerprint for attempt in tried):
            outcome.add(*train(run, data, _quarterly(cutoff), PIPELINE, since=None if tried else cutoff))


def _score_due(run: Run, history: History, recipe: Recipe, horizon: Horizon, outcome: Outcome) -> None:
    """Also checks the live version's file, and gives any needed version whose file is unusable a successor."""
    with run.database.reading() as connection:
        due = days_to_score(connection, recipe, horizon)
        names = {*due, live_version(connection, recipe, horizon)}
        needed = [read_version(connection, name) for name in sorted(filter(None, names))]
        tried = attempts(connection, recipe, horizon)
    for version in needed:
        name, fault = version["version"], None
        try:
            if name in due:
                model = model_of(run, version)
                with run.database.writing() as connection:
                    lock_until_commit(connection, PROMOTIONS_LOCK)
                    score(run, connection, version, model)
            else:
                model_files.checked_bytes(run.settings.models_folder, model_files.file_of(version))
        except UnusableModel as error:
            fault = str(error)
        if fault != version["file_fault"]:
            with run.database.writing() as connection:
                set_file_fault(connection, name, fault)
        if fault:
            data, last = _complete_set(history, recipe, horizon, version["cutoff"]), tried[version["cutoff"]][-1]
            if not (last["failed_gates"] and last["data_fingerprint"] == data.fingerprint):
                since = min(due[name]) if name in due else None
                outcome.add(*train(run, data, f"Succeeds {name}: {fault}", PIPELINE, since=since))
