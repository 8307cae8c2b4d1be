"""Stores what each day's data says of the funds on recent lists, and logs new warnings about the default picks."""

from collections.abc import Iterable
from dataclasses import asdict
from datetime import date

import polars as pl

from fundpick.offered import offered_models
from fundpick.pipeline.run import Run
from fundpick.quant.market.calendar import month_end
from fundpick.quant.market.eligibility import ineligibility
from fundpick.quant.market.facts import FACTS, facts_on
from fundpick.quant.market.history import History
from fundpick.quant.market.warnings import fund_warnings
from fundpick.quant.portfolio.selection import select
from fundpick.quant.vocabulary import EventKind, Group
from fundpick.store.database import announce
from fundpick.store.events import add_event, warnings_logged
from fundpick.store.evidence import read_members
from fundpick.store.lists import recent_editions
from fundpick.store.notices import noticed_days, write_notices
from fundpick.store.predictions import scoring_as_of
from fundpick.store.rankings import list_rankings, pick_warnings
from fundpick.store.universes import universe_ids


def store_notices(run: Run, history: History, days: Iterable[date]) -> None:
    """Store the notices of those of `days` that lack them. Only the latest complete day's are ever written again."""
    market, group = history.market, history.group.name
    with run.database.writing(changes_answers=False) as connection:
        stored, done = universe_ids(connection, group), noticed_days(connection, group) - {market.last_day}
        lookback = {day: (day, month_end(day, -1), month_end(day, -2)) for day in set(days) & set(stored) - done}
        members = read_members(
            connection, {stored[each] for days in lookback.values() for each in days if each in stored}
        )
        for day, recent in lookback.items():
            listed = {fund for each in recent if each in stored for fund in members[stored[each]]}
            # A new database stores its past month-ends only after today's picks.
            unstored = history.universes(each for each in recent if each not in stored and each in history.month_ends)
            listed.update(fund for rows in unstored.values() for fund in rows["fund_id"])
            funds, row = sorted(listed.intersection(market.funds)), market.row(day)
            warnings = fund_warnings(market, row, _statuses(history, day, funds))
            gone = sorted(set(funds).difference(members[stored[day]]))
            entries = {fund: [asdict(sign) for sign in signs] for fund, signs in warnings.items()}
            reasons = ineligibility(market, row, gone, history.min_shareholders, history.group)
            if write_notices(connection, group, day, entries, reasons):
                announce(connection)


def _statuses(history: History, day: date, funds: list[str]) -> dict[str, str | None]:
    lines = {"fund_id": funds, "subclass_id": [history.market.subclass(fund, day) for fund in funds]}
    wanted = pl.DataFrame(lines, dict.fromkeys(lines, pl.String)).with_columns(day=day)
    return dict(zip(funds, facts_on(history.timeline, wanted, {"status": FACTS["status"]})["status"], strict=True))


def log_warnings(run: Run, group: Group) -> None:
    """Log each warning about a default pick once for each list."""
    with run.database.writing(changes_answers=False) as connection:
        for key in offered_models(run.settings, group):
            editions = recent_editions(connection, key)
            if not editions or not (daily := scoring_as_of(connection, key)):
                continue
            edition = editions[-1]
            picks = select(list_rankings(connection, [edition])[0], edition.rules).funds
            logged = warnings_logged(connection, key, edition.day)
            subject = vars(key) | {"version": edition.scoring.version, "edition": edition.edition}
            for fund, signs in pick_warnings(connection, edition, picks, daily).items():
                for sign in signs:
                    if (fund, code := f"warning.{sign.kind}") not in logged:
                        add_event(
                            connection, EventKind.WARNING, edition.day, sign.values, code, fund_id=fund, **subject
                        )
                        announce(connection)
