"""Brings everything up to the latest complete day. The data decides what is due, so a second run does nothing."""

from datetime import date, datetime
from typing import Any

from sqlalchemy import Connection

from fundpick.errors import InvalidInput, NotReady, UnusableModel, UnwritableModel
from fundpick.offered import check_offered, offered_models
from fundpick.pipeline.evaluate import evaluate
from fundpick.pipeline.groups import update_groups
from fundpick.pipeline.history import read_history
from fundpick.pipeline.notices import log_warnings, store_notices
from fundpick.pipeline.predict import (
    LoadedVersion,
    days_to_score,
    drop_from_memory,
    due_days,
    model_of,
    store_universes,
)
from fundpick.pipeline.promote import PROMOTIONS_LOCK
from fundpick.pipeline.publish import awaits_list, publish
from fundpick.pipeline.run import Outcome, Run
from fundpick.pipeline.train import TrainingSet, train, training_set
from fundpick.pipeline.twins import update_twins
from fundpick.quant.features.indicators import HISTORY
from fundpick.quant.market.calendar import last_month_end, quarter
from fundpick.quant.market.history import History
from fundpick.quant.recipes.labels import FIRST_CUTOFF_MONTHS, cutoffs
from fundpick.quant.recipes.recipe import recipe_of
from fundpick.quant.vocabulary import ModelKey
from fundpick.store import model_files
from fundpick.store.database import lock_until_commit
from fundpick.store.universes import fingerprints
from fundpick.store.versions import Attempt, attempts, live_version, read_version, set_file_fault, take_pending_files

PIPELINE = "pipeline"  # This is the actor in promotions that nobody asked for.

Plan = dict[ModelKey, list[date]]  # This gives each model's cutoffs, oldest first.


def catch_up(run: Run) -> Outcome:
    """Train, score and evaluate what the stored data makes due."""
    run.progress("Reading the market", 0, 1)
    with run.database.writing(changes_answers=False) as connection:
        model_files.remove_leftovers(run.settings.models_folder, take_pending_files(connection))
    outcome = _do_what_is_due(run)
    update_groups(run)
    return outcome


def _do_what_is_due(run: Run) -> Outcome:
    """Make today's picks first, and then fill in the past, one recipe after another.

    A further recipe that has no version yet waits for the default recipe's past, since it may be much slower to train.
    """
    try:
        history = read_history(run)
    except NotReady as blocker:
        return Outcome(blockers=[str(blocker)])
    latest = history.market.last_day
    outcome = Outcome(latest, history.market.notes, blockers=list(history.blockers))
    if history.min_shareholders != run.settings.min_shareholders:
        outcome.errors.append(
            f"FUNDPICK_MIN_SHAREHOLDERS is {run.settings.min_shareholders}, but this database's versions and evidence "
            f"are for {history.min_shareholders}, which stays in use. Set it back, or start a new database."
        )
    with run.database.reading() as connection:
        stored = fingerprints(connection)
    due = due_days(history, stored)
    plan = _plan(run, history, {*history.universes(due), *stored}, outcome)

    recent = due & {latest, last_month_end(latest), *stored}  # These are scored together, so a model is loaded once.
    store_universes(run, history, recent)
    store_notices(run, history, recent)
    default, *further = dict.fromkeys(key.recipe for key in plan)
    postponed = [recipe for recipe in further if not _has_a_live_version(run, plan, recipe)]
    _make_todays_picks(run, history, {key: plan[key] for key in plan if key.recipe not in postponed}, outcome)
    update_twins(run, history.market.first_day, latest)

    store_universes(run, history, due - recent)
    store_notices(run, history, set(history.month_ends) - recent)
    for recipe in (default, *further):
        own = {key: plan[key] for key in plan if key.recipe == recipe}
        if recipe is not default and _untrained(run, own):
            _evaluate(run, history)  # The evidence of the recipes before this one need not wait for it.
        if recipe in postponed:
            _make_todays_picks(run, history, own, outcome)
        _fill_in_the_past(run, history, own, outcome)
        if outcome.gave_way:
            break
    _evaluate(run, history)
    return outcome


def _make_todays_picks(run: Run, history: History, plan: Plan, outcome: Outcome) -> None:
    for done, (key, found) in enumerate(plan.items()):
        run.progress(f"Today's picks: {key}", done, len(plan))
        if found:
            _train_newest(run, history, key, found[-1], outcome)
        _score_due(run, history, key, outcome)
    log_warnings(run)


def _fill_in_the_past(run: Run, history: History, plan: Plan, outcome: Outcome) -> None:
    """Train the past versions, newest first. It may give way after any of them, so that every update makes headway."""
    untrained = _untrained(run, plan)
    left = sum(map(len, untrained.values()))
    for key in plan:
        missing = untrained.get(key, [])
        for done, cutoff in enumerate(missing if outcome.can_save else []):
            drop_from_memory(plan)  # The live forests would add to the memory that training takes.
            run.progress(f"Past versions: {key}", done, len(missing))
            data = training_set(history, key, cutoff)
            _train(run, data, _quarterly(cutoff), outcome, backfilled=True, since=cutoff)
            left -= 1
            if left and outcome.can_save and run.should_give_way():
                outcome.gave_way = True
                return
        with run.database.reading() as connection:
            is_due = bool(days_to_score(connection, key))
        if is_due:
            _score_due(run, history, key, outcome)


def _untrained(run: Run, plan: Plan) -> Plan:
    """Return the cutoffs that were never trained, newest first, for the models that have any."""
    with run.database.reading() as connection:
        missing = {key: set(found).difference(_attempts(connection, key)) for key, found in plan.items()}
    return {model: sorted(found, reverse=True) for model, found in missing.items() if found}


def _has_a_live_version(run: Run, plan: Plan, recipe: str) -> bool:
    with run.database.reading() as connection:
        return any(live_version(connection, key) for key in plan if key.recipe == recipe)


def _evaluate(run: Run, history: History) -> None:
    run.progress("Evidence", 0, 1)
    evaluate(run, history.market)


def _plan(run: Run, history: History, with_funds: set[date], outcome: Outcome) -> Plan:
    """Return each model's cutoffs, and note in `outcome` what a history that is too short prevents."""
    latest = history.market.last_day
    # A stored month-end no longer counts if HISTORY_START has since moved past the quotes that it needs.
    months = [day for day in history.month_ends if day in with_funds and history.market.row(day) >= HISTORY]
    if latest not in with_funds:
        outcome.blockers.append(
            f"No fund is eligible on {latest}: that takes {HISTORY} business days of quotes, and "
            f"{history.min_shareholders} shareholders. The stored quotes start on {history.market.first_day}."
        )
    models = offered_models(run.settings)
    plan = {key: cutoffs(months, latest, recipe_of(key).label, key.horizon) for key in models}
    if too_short := [key for key, found in plan.items() if not found]:
        with run.database.reading() as connection:
            any_is_live = any(live_version(connection, key) for key in too_short)
        # A longer horizon needs a longer history. While the default model trains, its waiting is no fault.
        is_fault = any_is_live or not plan[models[0]]
        (outcome.blockers if is_fault else outcome.waiting).append(
            f"Too short to train {', '.join(map(str, too_short))}: a first version needs {FIRST_CUTOFF_MONTHS} labelled "
            f"months by a quarter's end, and {len(months)} month-ends have eligible funds. "
            "Set an earlier FUNDPICK_HISTORY_START."
        )
    return plan


def _train(
    run: Run, data: TrainingSet, reason: str, outcome: Outcome, *, backfilled: bool = False, since: date | None = None
) -> None:
    """Train a version that is due. A full models folder stops training, but it must not stop scoring."""
    if not outcome.can_save:
        return
    try:
        outcome.add(*train(run, data, reason, PIPELINE, backfilled=backfilled, since=since))
    except UnwritableModel as error:
        outcome.errors.append(str(error))
        outcome.can_save = False


def retrain(run: Run, actor: str, asked_at: datetime, version: str | None = None, **chosen: Any) -> Outcome:
    """Train the newest cutoff of each chosen model again, or else the named version's. It goes live if it passes.

    A version that was trained since the request counts, so a resumed job adds none twice.
    """
    check_offered(run.settings, **chosen)
    models = [key for key in offered_models(run.settings) if chosen.items() <= vars(key).items()]
    with run.database.reading() as connection:
        if named := read_version(connection, version) if version else None:
            check_offered(run.settings, **vars(named.key))
            if named.key not in models:
                raise InvalidInput(f"{named.version} is of another model than the one asked for.")
            models = [named.key]
        tried = {key: found for key in models if (found := _attempts(connection, key))}
    if not tried:
        raise NotReady("There is no such version to retrain yet. Run `fundpick update` first.")
    history = read_history(run)
    outcome = Outcome(history.market.last_day)
    for done, (key, by_cutoff) in enumerate(tried.items()):
        run.progress(f"Retraining {key}", done, len(tried))
        cutoff = named.cutoff if named else max(by_cutoff)
        if all(attempt.trained_at < asked_at for attempt in by_cutoff.get(cutoff, [])):
            data = _complete_set(history, key, cutoff)
            outcome.add(*train(run, data, "Retrained on request", actor, backfilled=cutoff < max(by_cutoff)))
    evaluate(run, history.market)
    return outcome


def _complete_set(history: History, key: ModelKey, cutoff: date) -> TrainingSet:
    """Return the training set of a cutoff that was trained before, if the data still reaches it."""
    if cutoff not in cutoffs(
        list(history.universes(history.month_ends)), history.market.last_day, recipe_of(key).label, key.horizon
    ):
        raise NotReady(f"The data from {history.market.first_day} to {history.market.last_day} cannot train {cutoff}.")
    return training_set(history, key, cutoff)


def _attempts(connection: Connection, key: ModelKey) -> dict[date, list[Attempt]]:
    return attempts(connection, key, recipe_of(key).definition)


def _quarterly(cutoff: date) -> str:
    return f"The version for {cutoff.year}Q{quarter(cutoff)} passed its gates"


def _train_newest(run: Run, history: History, key: ModelKey, cutoff: date, outcome: Outcome) -> None:
    """Train the newest cutoff, unless a version of it has passed its gates, or has failed them on the same data."""
    with run.database.reading() as connection:
        tried = _attempts(connection, key).get(cutoff, [])
    if all(attempt.failed_gates for attempt in tried):
        data = training_set(history, key, cutoff)
        if all(attempt.data_fingerprint != data.fingerprint for attempt in tried):
            _train(run, data, _quarterly(cutoff), outcome)


def _score_due(run: Run, history: History, key: ModelKey, outcome: Outcome) -> None:
    """Score the days that are due. Check the live version's file too, and give any unusable version a successor."""
    with run.database.reading() as connection:
        due = days_to_score(connection, key)
        names = {*due, live_version(connection, key, recipe_of(key).definition)}
        needed = [read_version(connection, name) for name in sorted(filter(None, names))]
        tried = _attempts(connection, key)
        busy = {*due, *(version.version for version in needed if awaits_list(connection, version))}
    for version in needed:
        name, fault = version.version, None
        try:
            if name in busy:
                model = model_of(run, version)
                with run.database.writing() as connection:
                    lock_until_commit(connection, PROMOTIONS_LOCK)
                    publish(run, connection, LoadedVersion(version, model), history)
            else:
                model_files.checked_bytes(run.settings.models_folder, model_files.file_of(version))
        except UnusableModel as error:
            fault = str(error)
        if fault != version.file_fault:
            with run.database.writing() as connection:
                set_file_fault(connection, name, fault)
        if fault:
            data, last = _complete_set(history, key, version.cutoff), tried[version.cutoff][-1]
            if not (last.failed_gates and last.data_fingerprint == data.fingerprint):
                since = due[name][0].day if name in due else None
                _train(run, data, f"Succeeds {name}: {fault}", outcome, since=since)
