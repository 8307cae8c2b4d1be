"""Brings everything up to the latest complete day. The data decides what is due, so a second run does nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date

import structlog

from fundpick.errors import DatabaseUnavailable, FundpickError, UnusableModel, UnwritableModel
from fundpick.offered import ranked_groups
from fundpick.pipeline.evaluate import evaluate
from fundpick.pipeline.groups import update_groups
from fundpick.pipeline.notices import log_warnings, store_notices
from fundpick.pipeline.planning import Plan, left_with_nothing, plan_for, read_group
from fundpick.pipeline.predict import (
    LoadedVersion,
    days_to_score,
    drop_from_memory,
    due_days,
    model_of,
    store_universes,
)
from fundpick.pipeline.publish import PROMOTIONS_LOCK, apply_new_rules, awaits_list, publish
from fundpick.pipeline.run import GroupOutcome, Outcome, Run
from fundpick.pipeline.train import TrainingSet, complete_set, current_attempts, train, training_set, training_sets
from fundpick.pipeline.twins import update_twins, update_unranked_twins
from fundpick.quant.groups import PEER_GROUPS
from fundpick.quant.market.calendar import last_month_end, quarter_name
from fundpick.quant.market.history import History
from fundpick.quant.recipes.recipe import recipe_of
from fundpick.quant.vocabulary import Group, ModelKey, PromotionKind
from fundpick.store import model_files
from fundpick.store.database import announce, lock_until_commit
from fundpick.store.standings import store_standings
from fundpick.store.universes import fund_counts
from fundpick.store.versions import Cause, live_version, read_version, set_file_fault, take_pending_files

log = structlog.get_logger()


def catch_up(run: Run) -> Outcome:
    """Train, score and evaluate what the stored data makes due."""
    with run.database.writing(changes_answers=False) as connection:
        model_files.remove_leftovers(run.settings.models_folder, take_pending_files(connection))
    outcome, groups = Outcome(), ranked_groups(run.settings)
    # The registry alone says which funds are equity funds, so their picks need not wait for the others to be measured.
    early = [group for group in groups if PEER_GROUPS[group].benchmark != "cdi"]
    unfinished = [group for group in early if _update_group(run, group, outcome)]
    with _failure_noted(run, "Sorting funds into groups"):
        update_groups(run)
        unfinished += [group for group in groups if group not in early and _update_group(run, group, outcome)]
        for group in (group for group in Group if group not in groups and not outcome.gave_way):
            with _failure_noted(run, f"The group {group}"):
                update_unranked_twins(run, group)
    with _failure_noted(run, "Checking what can be bought"), run.database.writing(changes_answers=False) as connection:
        run.progress("Checking what can be bought", 0, 1)
        if store_standings(connection):
            announce(connection)
    for group in [] if outcome.gave_way else unfinished:
        _update_group(run, group, outcome, every_recipe=True)
    return outcome


@contextmanager
def _failure_noted(run: Run, step: str) -> Iterator[None]:
    """Turn a step's failure into an error of the job, so that the steps which do not need it still run."""
    try:
        yield
    except DatabaseUnavailable:
        raise
    except (FundpickError, OSError) as error:
        run.errors.append(f"{step}: {error}")
    except Exception as error:
        # An unforeseen message may hold anything, so only the log gets it.
        log.exception("step broke", step=step)
        run.errors.append(f"{step}: unexpected {type(error).__name__}. The worker's log has the trace.")


def _update_group(run: Run, group: Group, outcome: Outcome, *, every_recipe: bool = False) -> bool:
    """Make a group's picks for today, fill in their past, and judge them. Only this group's market is in memory.

    A further recipe may be much slower to train than the default one. So unless `every_recipe` is set, its first
    version and its past are left for later. The result says whether any were.
    """
    run.check_lock()
    outcome.groups[group] = GroupOutcome()
    with _failure_noted(run, f"The group {group}"):
        if (history := read_group(run, group, outcome)) is None:
            return False
        latest = history.market.last_day
        with run.database.reading() as connection:
            stored = fund_counts(connection, group)
        due = due_days(history, stored)
        plan = plan_for(
            run, history, stored | {day: rows.height for day, rows in history.universes(due).items()}, outcome
        )
        default = next(iter(plan)).recipe
        untrained = {key.recipe for key in _untrained(run, plan)}
        later = set() if every_recipe else untrained - {default}
        unborn = {recipe for recipe in later if not _has_a_live_version(run, plan, recipe)}

        # The recent days are scored together, so that a model is loaded once.
        recent = due & {latest, last_month_end(latest), *stored}
        update_twins(run, history.market.first_day, latest, group, only_recent=True)
        store_universes(run, history, recent)
        store_notices(run, history, recent)
        _make_todays_picks(run, history, {key: plan[key] for key in plan if key.recipe not in unborn}, outcome)

        update_twins(run, history.market.first_day, latest, group)
        store_universes(run, history, due - recent)
        store_notices(run, history, set(history.month_ends) - recent)
        _fill_in_the_past(run, history, {key: plan[key] for key in plan if key.recipe not in later}, outcome)
        run.progress(f"Evidence: {group}", 0, 1)
        evaluate(run, history.market, group)
        run.progress(f"Checking the live versions: {group}", 0, 1)
        run.errors.extend([error for error in left_with_nothing(run, plan) if error not in run.errors])
        return bool(later)
    return False


def _make_todays_picks(run: Run, history: History, plan: Plan, outcome: Outcome) -> None:
    for done, (key, found) in enumerate(plan.items()):
        run.progress(f"Today's picks: {key}", done, len(plan))
        apply_new_rules(run, history, key)
        if found:
            _train_newest(run, history, key, found[-1], outcome)
        _score_due(run, history, key, outcome)
    log_warnings(run, history.group.name)


def _fill_in_the_past(run: Run, history: History, plan: Plan, outcome: Outcome) -> None:
    """Train the past versions, newest first. It may give way after any of them, so that every update makes headway."""
    untrained = _untrained(run, plan)
    left = sum(map(len, untrained.values()))
    for key in plan:
        missing = [] if outcome.gave_way else untrained.get(key, [])
        for done, data in enumerate(training_sets(history, key, missing if outcome.can_save else [])):
            drop_from_memory(plan)  # The live forests would add to the memory that training takes.
            run.progress(f"Past versions: {key}", done, len(missing))
            _train(run, data, _quarterly(data.cutoff), outcome, backfilled=True, since=data.cutoff)
            if not outcome.can_save:
                break
            left -= 1
            if left and run.should_give_way():
                outcome.gave_way = True
                return
        with run.database.reading() as connection:
            is_due = bool(days_to_score(connection, key))
        if is_due:
            _score_due(run, history, key, outcome)


def _untrained(run: Run, plan: Plan) -> Plan:
    """Return the cutoffs that were never trained, newest first, for the models that have any."""
    with run.database.reading() as connection:
        missing = {key: set(found).difference(current_attempts(connection, key)) for key, found in plan.items()}
    return {model: sorted(found, reverse=True) for model, found in missing.items() if found}


def _has_a_live_version(run: Run, plan: Plan, recipe: str) -> bool:
    with run.database.reading() as connection:
        return any(live_version(connection, key) for key in plan if key.recipe == recipe)


def _train(
    run: Run, data: TrainingSet, cause: Cause, outcome: Outcome, *, backfilled: bool = False, since: date | None = None
) -> None:
    """Train a version that is due. A full models folder stops training, but it must not stop scoring."""
    if not outcome.can_save:
        return
    try:
        outcome.add(*train(run, data, cause, backfilled=backfilled, since=since))
    except UnwritableModel as error:
        run.errors.append(str(error))
        outcome.can_save = False


def _quarterly(cutoff: date) -> Cause:
    return Cause(PromotionKind.QUARTERLY, f"The version for {quarter_name(cutoff)} passed its gates")


def _train_newest(run: Run, history: History, key: ModelKey, cutoff: date, outcome: Outcome) -> None:
    """Train the newest cutoff, unless a version of it has passed its gates, or has failed them on the same data."""
    with run.database.reading() as connection:
        tried = current_attempts(connection, key).get(cutoff, [])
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
        tried = current_attempts(connection, key)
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
            data, last = complete_set(history, key, version.cutoff), tried[version.cutoff][-1]
            if not (last.failed_gates and last.data_fingerprint == data.fingerprint):
                since = due[name][0].day if name in due else None
                _train(run, data, Cause(PromotionKind.SUCCESSOR, f"Succeeds {name}: {fault}"), outcome, since=since)
