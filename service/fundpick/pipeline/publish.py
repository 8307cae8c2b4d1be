"""Publishes a version's answers: each day's predictions, and a list for each month-end."""

from datetime import date
from itertools import groupby
from typing import NamedTuple

from sqlalchemy import Connection

from fundpick.pipeline.history import covering
from fundpick.pipeline.predict import OPEN_DAYS, LoadedVersion, days_to_score, keep_in_memory, score_universe
from fundpick.pipeline.run import Run
from fundpick.quant.market.calendar import is_stale, last_month_end, month_end, shift
from fundpick.quant.market.completeness import COMPLETE_SHARE
from fundpick.quant.market.corrections import filed_quotas, has_changed_quota
from fundpick.quant.market.history import BARS_NEED, History
from fundpick.quant.portfolio.selection import SELECTION_NEEDS, Ranking, select
from fundpick.quant.recipes.recipe import recipe_of
from fundpick.quant.vocabulary import EventKind, ModelKey
from fundpick.store.database import announce, lock_until_commit
from fundpick.store.events import add_event
from fundpick.store.lists import Edition, add_edition, definition_editions, read_filed, recent_editions
from fundpick.store.predictions import read_predictions, scoring_as_of
from fundpick.store.rankings import list_rankings
from fundpick.store.twins import month_id_for_list
from fundpick.store.universes import read_universe, universe_as_of
from fundpick.store.versions import StoredVersion, live_version

# This lock is held while the promotion log is read and acted on, so that the newest day always has its answer.
PROMOTIONS_LOCK = "promotions"


def publish(run: Run, connection: Connection, loaded: LoadedVersion, history: History | None = None) -> None:
    """Score the days that await this version, and publish its lists. The caller holds the promotions lock."""
    version = loaded.version
    newest = universe_as_of(connection, None, version.key.group)
    if newest is None:
        return
    for due in days_to_score(connection, version.key).get(version.version, []):
        record_only = due.day < newest.day and due.served_by not in (None, version.definition)
        score_universe(run, connection, loaded, due.universe_id, history, record_only=record_only)
        if due.day == newest.day:
            keep_in_memory(loaded)
        if due.day == month_end(due.day) and due.day < last_month_end(newest.day):
            editions = _editions(connection, version.key, due.day)
            if all(each.scoring.definition != version.definition for each in editions):
                _publish_list(run, connection, loaded, due.day, newest.day, history)
    if awaits_list(connection, version):
        _publish_list(run, connection, loaded, last_month_end(newest.day), newest.day, history)
    if history and live_version(connection, version.key) == version.version:
        _correct_list(run, connection, loaded, last_month_end(newest.day), history)


def awaits_list(connection: Connection, version: StoredVersion) -> bool:
    """Return whether the version is live, while the newest month-end has no list, or has one by another version."""
    newest = universe_as_of(connection, None, version.key.group)
    if newest is None or live_version(connection, version.key) != version.version:
        return False
    day = last_month_end(newest.day)
    if editions := _editions(connection, version.key, day):
        return editions[-1].scoring.version != version.version
    universe = universe_as_of(connection, day, version.key.group)
    return universe is not None and universe.day == day


def _editions(connection: Connection, key: ModelKey, day: date) -> list[Edition]:
    return [each for each in recent_editions(connection, key, day) if each.day == day]


def _publish_list(
    run: Run, connection: Connection, loaded: LoadedVersion, day: date, newest_day: date, history: History | None
) -> None:
    """Publish this version's edition of a month-end's list. It ranks the funds that the edition before it did."""
    key = loaded.version.key
    earlier, universe = _editions(connection, key, day), universe_as_of(connection, day, key.group)
    assert universe is not None
    universe_id = earlier[-1].scoring.universe_id if earlier else universe.id
    own = [each for each in earlier if each.scoring.definition == loaded.version.definition]
    draft = _Draft(
        key,
        loaded.version.version,
        _scored(run, connection, loaded, universe_id, day, history),
        universe_id,
        own[-1].twin_month_id if own else month_id_for_list(connection, key.group, day),
        backfilled=own[-1].backfilled if own else is_stale(day, run.today),
    )
    _add(run, connection, draft, history, effective_from=newest_day if earlier else day)


def _correct_list(run: Run, connection: Connection, loaded: LoadedVersion, day: date, history: History) -> None:
    """Publish a new edition if a changed quota, or a thin file made whole, changes the picks. Late rows do not."""
    key = loaded.version.key
    editions, universe = _editions(connection, key, day), universe_as_of(connection, day, key.group)
    if not editions or universe is None or (last := editions[-1]).scoring.universe_id == universe.id:
        return
    (listed,), rows = list_rankings(connection, [last]), read_universe(connection, universe.id)
    filed = read_filed(connection, last.id)
    was_thin = len(listed.funds) < COMPLETE_SHARE * rows.height
    if not filed or not (was_thin or has_changed_quota(history.market, day, filed, {*listed.ranks, *rows["fund_id"]})):
        return
    scoring_id = _scored(run, connection, loaded, universe.id, day, history)
    scores = read_predictions(connection, [scoring_id], SELECTION_NEEDS)
    mended = Ranking.of(scores, history.twins(day), history.bars(day, rows))
    if set(select(mended, last.rules).funds) != set(select(listed, last.rules).funds):
        twin_month_id = month_id_for_list(connection, key.group, day)
        draft = _Draft(
            key, loaded.version.version, scoring_id, universe.id, twin_month_id, backfilled=False, corrected=True
        )
        _add(run, connection, draft, history, effective_from=max(run.today, history.market.last_day))


def apply_new_rules(run: Run, history: History, key: ModelKey) -> None:
    """Give each list a new edition, from the same scores, if a release has changed the recipe's rules for picking.

    The current list changes today. The past ones still answer as they did, and their new editions make the record.
    """
    recipe = recipe_of(key)
    with run.database.writing(changes_answers=False) as connection:
        lock_until_commit(connection, PROMOTIONS_LOCK)
        newest = universe_as_of(connection, None, key.group)
        for day, editions in groupby(definition_editions(connection, key, recipe.definition), lambda each: each.day):
            first, *_ = own = list(editions)
            if newest and all(each.rules != recipe.selection for each in own):
                base = own[-1] if day == last_month_end(newest.day) else first
                scoring, backfilled = base.scoring, is_stale(day, run.today)
                draft = _Draft(key, scoring.version, scoring.id, scoring.universe_id, base.twin_month_id, backfilled)
                _add(run, connection, draft, history, effective_from=newest.day)
                announce(connection)


class _Draft(NamedTuple):
    key: ModelKey
    version: str
    scoring_id: int
    universe_id: int
    twin_month_id: int
    backfilled: bool
    corrected: bool = False


def _scored(
    run: Run, connection: Connection, loaded: LoadedVersion, universe_id: int, day: date, history: History | None
) -> int:
    """Score a list's funds. The predictions of a day that has been answered stay as they were served."""
    answer = scoring_as_of(connection, loaded.version.key, day)
    return score_universe(run, connection, loaded, universe_id, history, record_only=bool(answer and answer.day == day))


def _add(run: Run, connection: Connection, draft: _Draft, history: History | None, effective_from: date) -> None:
    rows = read_universe(connection, draft.universe_id, BARS_NEED)
    day, history = rows["day"][0], covering(connection, history, rows, draft.key.group)
    is_open = history.market.last_day <= shift(day, OPEN_DAYS)
    heading = vars(draft.key) | {
        "edition": len(_editions(connection, draft.key, day)) + 1,
        "backfilled": draft.backfilled,
    }
    add_edition(
        connection,
        draft.scoring_id,
        recipe_of(draft.key).selection,
        day=day,
        effective_from=effective_from,
        published_on=run.today,
        twin_month_id=draft.twin_month_id,
        bars=history.bars(day, rows),
        corrected=draft.corrected,
        filed=filed_quotas(history.market, day) if is_open else None,
        **heading,
    )
    kind = EventKind.LIST_CORRECTED if draft.corrected else EventKind.LIST_PUBLISHED
    values = {"day": str(day), "edition": heading["edition"], "version": draft.version}
    add_event(connection, kind, day, values, code=None, version=draft.version, **heading)
