"""Publishes a version's answers: each day's predictions, and a list for each month-end."""

from datetime import date
from typing import Any

from sqlalchemy import Connection

from fundpick.pipeline.predict import LoadedVersion, days_to_score, keep_in_memory, score_universe
from fundpick.pipeline.run import Run
from fundpick.quant.market.calendar import is_stale, last_month_end, month_end
from fundpick.quant.market.history import History
from fundpick.store.events import EventKind, add_event
from fundpick.store.lists import Edition, add_edition, recent_editions
from fundpick.store.predictions import scoring_as_of
from fundpick.store.twins import month_id_for_list
from fundpick.store.universes import universe_as_of
from fundpick.store.versions import Version, live_version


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
            editions = _editions(connection, version, due.day)
            if all(each.scoring.definition != version.definition for each in editions):
                _publish_list(run, connection, loaded, due.day, newest.day, history)
    if awaits_list(connection, version):
        _publish_list(run, connection, loaded, last_month_end(newest.day), newest.day, history)


def awaits_list(connection: Connection, version: Version) -> bool:
    """Return whether the version is live, while the newest month-end has no list, or has one by another version."""
    newest = universe_as_of(connection, None, version.key.group)
    if newest is None or live_version(connection, version.key) != version.version:
        return False
    day = last_month_end(newest.day)
    if editions := _editions(connection, version, day):
        return editions[-1].scoring.version != version.version
    universe = universe_as_of(connection, day, version.key.group)
    return universe is not None and universe.day == day


def _editions(connection: Connection, version: Version, day: date) -> list[Edition]:
    return [each for each in recent_editions(connection, version.key, day) if each.day == day]


def _publish_list(
    run: Run, connection: Connection, loaded: LoadedVersion, day: date, newest_day: date, history: History | None
) -> None:
    """Publish the next edition of a month-end's list. Every edition ranks the funds that the first one did."""
    version, rules = loaded.version, loaded.model.recipe.selection
    earlier, universe = _editions(connection, version, day), universe_as_of(connection, day, version.key.group)
    assert universe is not None
    universe_id = earlier[0].scoring.universe_id if earlier else universe.id
    own = [each for each in earlier if each.scoring.definition == version.definition]
    # The predictions of a day that has been answered stay as they were served.
    answer = scoring_as_of(connection, version.key, day)
    is_answered = answer is not None and answer.day == day
    heading: dict[str, Any] = vars(version.key) | {
        "edition": len(earlier) + 1,
        "backfilled": own[0].backfilled if own else is_stale(day, run.today),
    }
    add_edition(
        connection,
        score_universe(run, connection, loaded, universe_id, history, record_only=is_answered),
        rules,
        day=day,
        effective_from=newest_day if earlier else day,
        published_on=run.today,
        twin_month_id=own[-1].twin_month_id if own else month_id_for_list(connection, version.key.group, day),
        **heading,
    )
    values = {"day": str(day), "edition": len(earlier) + 1, "version": version.version}
    add_event(connection, EventKind.LIST_PUBLISHED, day, values, version=version.version, **heading)
