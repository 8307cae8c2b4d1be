"""Works out which versions a group's data makes due, and says what stands in their way."""

from datetime import date

from fundpick.errors import NotReady
from fundpick.offered import offered_models, ranked_groups
from fundpick.pipeline.history import read_history
from fundpick.pipeline.run import Outcome, Run
from fundpick.pipeline.train import current_attempts
from fundpick.quant.market.history import History
from fundpick.quant.recipes.gates import MIN_TRAINING_FUNDS
from fundpick.quant.recipes.labels import FIRST_CUTOFF_MONTHS, cutoffs
from fundpick.quant.recipes.recipe import recipe_of
from fundpick.quant.vocabulary import Group, ModelKey
from fundpick.store.versions import live_version, read_version
from fundpick.texts import Value, text

Plan = dict[ModelKey, list[date]]  # This gives each model's cutoffs, oldest first.


def read_group(run: Run, group: Group, outcome: Outcome) -> History | None:
    """Return a group's market, or None if its data is not fit to use. `outcome` is told what stands in the way."""
    run.progress(f"Reading the market: {group}", 0, 1)
    try:
        history = read_history(run, group)
    except NotReady as blocker:
        values = blocker.values or {"cause": str(blocker)}
        _note_lack(run, outcome, group, blocker.code or "group.blocked", values)
        return None
    outcome.groups[group].latest_complete_day = history.market.last_day
    for cause in history.blockers:
        _note_lack(run, outcome, group, "group.blocked", {"cause": cause})
    if _is_first(run, group) and not outcome.latest_complete_day:
        outcome.latest_complete_day, outcome.cleaning_notes = history.market.last_day, history.market.note_counts
        if history.min_shareholders != run.settings.min_shareholders:
            run.errors.append(
                f"FUNDPICK_MIN_SHAREHOLDERS is {run.settings.min_shareholders}, but this database's versions and "
                f"evidence are for {history.min_shareholders}, which stays in use. "
                "Set it back, or start a new database."
            )
    return history


def plan_for(run: Run, history: History, counts: dict[date, int], outcome: Outcome) -> Plan:
    """Return each model's cutoffs, and note in `outcome` what too few funds or too short a history prevent.

    `counts` has the number of eligible funds on each day that has any.
    """
    group, latest = history.group, history.market.last_day
    # A further group waits until it has enough funds. The first one is tried, so that its gates raise an alarm.
    needed = 1 if _is_first(run, group.name) else MIN_TRAINING_FUNDS
    # A stored month-end no longer counts if HISTORY_START has since moved past the quotes that it needs.
    reached = [day for day in history.month_ends if history.market.row(day) >= group.history_days]
    months = [day for day in reached if counts.get(day, 0) >= needed]
    if (funds := counts.get(latest, 0)) < needed:
        rule = {"needed": MIN_TRAINING_FUNDS, "days": group.history_days, "shareholders": history.min_shareholders}
        _note_lack(run, outcome, group.name, "group.too_few_funds", {"day": latest, "funds": funds, **rule})
    models = offered_models(run.settings, group.name)
    plan = {key: cutoffs(months, latest, recipe_of(key).label, key.horizon) for key in models}
    if too_short := [key for key, found in plan.items() if not found]:
        with run.database.reading() as connection:
            any_is_live = any(live_version(connection, key) for key in too_short)
        # A longer horizon needs a longer history. While the default model trains, its waiting is no fault.
        is_fault = any_is_live or not plan[models[0]]
        names = ", ".join(map(str, too_short))
        lack: dict[str, Value] = {"models": names, "needed": FIRST_CUTOFF_MONTHS, "months": len(months)}
        _note_lack(run, outcome, group.name, "group.too_short", lack, blocks=is_fault)
    return plan


def left_with_nothing(run: Run, plan: Plan) -> list[str]:
    """Return an error for each model whose newest version was rejected, while no other can score in its place."""
    errors = []
    with run.database.reading() as connection:
        for key in plan:
            tried, live = current_attempts(connection, key), live_version(connection, key, recipe_of(key).definition)
            can_score = live is not None and read_version(connection, live).file_fault is None
            if tried and not can_score and (newest := tried[max(tried)][-1]).failed_gates:
                errors.append(
                    f"{key} has no version to serve, since that of {newest.cutoff} failed its gates: "
                    f"{'; '.join(newest.failed_gates)}."
                )
    return errors


def _is_first(run: Run, group: Group) -> bool:
    return group == ranked_groups(run.settings)[0]


def _note_lack(
    run: Run, outcome: Outcome, group: Group, code: str, values: dict[str, Value], *, blocks: bool = True
) -> None:
    """Record what a group lacks. Only the first group's lacks count as the service's own."""
    values = values | {"group": group}
    outcome.groups[group].lacks.append({"code": code, "values": values})
    told, sentence = outcome.blockers if blocks else outcome.waiting, str(values.get("cause") or text(code, values))
    if _is_first(run, group) and sentence not in told:
        told.append(sentence)
