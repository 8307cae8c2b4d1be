"""How each fund stands for a buyer on a day: its facts and size, its warnings, and what bars it from being bought."""

import json
from collections.abc import Collection, Mapping
from dataclasses import asdict
from datetime import date
from itertools import batched
from typing import Any

import polars as pl
import sqlalchemy as sa
from sqlalchemy import Connection

from fundpick.quant.features.indicators import HISTORY
from fundpick.quant.market.buying import GUESSES, bars_for_everyone, has_few_shareholders, why_not_buyable
from fundpick.quant.market.calendar import shift
from fundpick.quant.market.eligibility import FACTS_USED, GRACE_DAYS, manager_key
from fundpick.quant.market.facts import FACTS, facts_on
from fundpick.quant.market.warnings import fund_warnings
from fundpick.quant.vocabulary import Group
from fundpick.store.facts import read_timeline
from fundpick.store.funds import is_among
from fundpick.store.groups import funds_ever_in
from fundpick.store.postgres.frames import write_frame
from fundpick.store.quotes import last_filed_day
from fundpick.store.subclasses import last_filings, load_with_subclasses, series_name
from fundpick.store.tables.models import universes
from fundpick.store.tables.standings import standings
from fundpick.store.tables.twins import twin_months

type Line = tuple[str, str]  # A fund's id, and one of its subclasses or "" for the class itself.
type Facts = dict[str, Any]

FUNDS_AT_A_TIME = 1000  # This bounds memory while warnings are looked for.

_LINE = {"fund_id": pl.String, "subclass_id": pl.String}
_KEPT = ["fund_class", "status", "audience", "exclusive", "closed_end", "pension", "net_assets"]
# Each group's newest scored day, and under no group the newest month-end whose twins were measured.
_NEWEST_DAYS = sa.union_all(
    sa.select(universes.c.group, sa.func.max(universes.c.day)).group_by(universes.c.group),
    sa.select(sa.null(), sa.func.max(twin_months.c.day)),
)


def latest_scored_day(connection: Connection, group: Group | None = None) -> date | None:
    """Return this group's newest scored day, or else the first group's that has one.

    A group that has fallen over GRACE_DAYS behind is passed over, since it is thin or no longer ranked.
    """
    days = {name: day for name, day in connection.execute(_NEWEST_DAYS) if day}
    newest = max(days.values(), default=date.min)
    scored = (days[each] for each in (group, *Group) if each and each in days)
    return next((day for day in scored if shift(day, GRACE_DAYS) >= newest), None)


def latest_day(connection: Connection) -> date | None:
    """Return the day that answers about now are for. Where no fund is eligible of late, it is the newest filing's."""
    return latest_scored_day(connection) or last_filed_day(connection)


def read_standings(connection: Connection, lines: Collection[Line], day: date, *, is_now: bool) -> dict[Line, Facts]:
    """Return these lines' dated facts, `manager_key` and `bars`. A stored line may have `warnings` too."""
    found = {}
    if is_now:
        wanted = is_among(standings.c.fund_id, {fund for fund, _ in lines})
        rows = connection.execute(sa.select(*standings.c[*_LINE, "facts"]).filter_by(day=day).where(wanted))
        found = {(fund, subclass): facts for fund, subclass, facts in rows if (fund, subclass) in lines}
    if missing := [line for line in lines if line not in found]:
        filings = last_filings(connection, list({fund for fund, _ in missing}), day)
        unstored = pl.DataFrame(missing, _LINE, orient="row").join(filings, on=list(_LINE), how="left")
        found |= _measure(connection, unstored, day, is_now=is_now)
    return found


def funds_for_sale(connection: Connection, day: date, group: Group | None, *, is_now: bool) -> list[str]:
    """Return the funds that can be bought, at least those of a group. Whoever searches is not held to our guesses."""
    if is_now and (
        stored := connection.scalars(sa.select(standings.c.fund_id).filter_by(day=day, for_sale=True)).all()
    ):
        return list(stored)
    filings = last_filings(connection, funds_ever_in(connection, group) if group else None, day)
    lines = _measure(connection, filings, day, is_now=is_now)
    return [fund for (fund, _), facts in lines.items() if GUESSES.issuperset(facts["bars"])]


def with_warnings(connection: Connection, lines: Mapping[Line, Facts], day: date) -> dict[Line, Facts]:
    """Give every line the `warnings` that it has on the day, each as the fields of a `Sign`."""
    found = dict(lines)
    for batch in batched(
        sorted(line for line in lines if "warnings" not in lines[line]), FUNDS_AT_A_TIME, strict=False
    ):
        market = load_with_subclasses(connection, {fund for fund, _ in batch}, shift(day, -HISTORY), day)
        signs = fund_warnings(market, market.row(day), {series_name(*line): lines[line]["status"] for line in batch})
        found |= {
            line: lines[line] | {"warnings": list(map(asdict, signs.get(series_name(*line), [])))} for line in batch
        }
    return found


def store_standings(connection: Connection) -> bool:
    """Store the answers about now, so that a request need not load quotes. Return whether they have changed."""
    if not (day := latest_day(connection)):
        return False
    lines = _measure(connection, last_filings(connection, None, day), day, is_now=True)
    suggestible = {line: facts for line, facts in lines.items() if not bars_for_everyone(facts["bars"])}
    lines |= with_warnings(connection, suggestible, day)
    stored = connection.execute(sa.select(*standings.c[*_LINE, "facts"]).filter_by(day=day))
    if lines == {(fund, subclass): facts for fund, subclass, facts in stored}:
        return False
    rows = [(*line, GUESSES.issuperset(facts["bars"]), json.dumps(facts)) for line, facts in lines.items()]
    frame = pl.DataFrame(rows, _LINE | {"for_sale": pl.Boolean, "facts": pl.String}, orient="row")
    connection.execute(standings.delete())
    write_frame(connection, standings, frame.with_columns(day=day))
    return True


def _measure(connection: Connection, rows: pl.DataFrame, day: date, *, is_now: bool) -> dict[Line, Facts]:
    """Measure lines from their last filings. For a question about now, even a fact dated after the day counts."""
    timeline = read_timeline(connection, rows["fund_id"].unique().to_list(), FACTS_USED)
    dated = rows.with_columns(day=date.max if is_now else day)
    stopped = pl.col("filed").is_null() | (pl.col("filed") < shift(day, -GRACE_DAYS))
    bars = why_not_buyable(stopped=stopped, too_few_shareholders=has_few_shareholders())
    facts = facts_on(timeline, dated, {name: FACTS[name] for name in FACTS_USED}).lazy()
    measured = facts.select(*_LINE, *_KEPT, manager_key=manager_key(), bars=bars).collect().to_dicts()
    return {(row["fund_id"], row["subclass_id"]): row for row in measured}
