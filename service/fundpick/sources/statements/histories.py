"""Tells whether a fund's rows on several days are lots, which add up, or balances, of which the latest counts."""

import math
import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Hashable, Sequence
from datetime import date
from itertools import pairwise
from typing import Literal, NamedTuple

from fundpick.quant.market.calendar import month_end
from fundpick.sources.statements.cells import DATE, MONTH, MONTH_NAME, likeliest_day
from fundpick.sources.statements.days import MAX_QUOTA_LAG_DAYS, StatedDay, day_in
from fundpick.sources.statements.drafts import COSTS, Draft
from fundpick.sources.statements.words import Kind, kind_of, other_asset

MIN_RISES = 2  # One rise may be two equal purchases with a fall between them.

_BARE_MONTH = re.compile(f"{MONTH_NAME}|0?[1-9]|1[0-2]", re.I)

type DateRole = Literal["bought", "valued_on"]


class DatedRow(NamedTuple):
    holding: Hashable  # The rows of one owner's fund share it.
    day: date
    cost: float
    value: float


def settle_date(table: Draft, day: StatedDay | None) -> None:
    """A bare "Data" dates the cost or the value, whichever has no other date."""
    if (column := table.roles.pop("date", None)) is None:
        return
    if table.has("kind", "valued_on") or (table.has(*COSTS) and not table.has("value", "net_value", "bought")):
        table.give("bought", column)
    elif table.has("bought") or not table.has(*COSTS):
        table.give("valued_on", column)
    else:
        role = _role_of_dates(_dated_rows(table, column), day, "valued_on" if table.value_is_bare else "bought")
        if table.banned & {"bought", "valued_on"}:
            role = "valued_on" if "bought" in table.banned else "bought"
        table.give(role or "unclear_date", column)


def settle_other_dates(table: Draft) -> None:
    """Undated balances of one fund add up, so a column that tells them apart by their days must not go unread."""
    month = table.roles.pop("month", None)
    if not table.has("value", "net_value") or table.has("kind", "bought", "valued_on") or "valued_on" in table.banned:
        return
    # "Mês" may also give the month's return. A month without its year is read so that its rows are marked as faulty.
    if table.mostly(month, day_in) or table.mostly(month, _BARE_MONTH.fullmatch):
        table.give("valued_on", month)
        return
    for column in table.unknown:
        if table.mostly(column, _is_day_or_month) and _steps(_dated_rows(table, column)):
            table.give("unclear_date", column)


def settle_running_balance(table: Draft) -> None:
    """Beside purchases, "Saldo" may be what the fund held after each of them, and not what each is worth."""
    role = "value" if table.has("value") else "net_value"
    if not (table.has(role) and table.has("bought") and table.has("amount")) or role in table.overruled:
        return
    if table.has("valued_on") or not all(
        kind_of(cell) == Kind.PURCHASE for cell in table.cells(table.roles.get("kind"))
    ):
        return
    steps = _steps(_dated_rows(table, table.roles["bought"]))
    carried = [math.isclose(after.value - after.cost, before.value, rel_tol=0.2) for before, after in steps]
    if 2 * sum(carried) > len(steps):
        table.give("unclear_balance", table.roles[role])


def _is_day_or_month(cell: str) -> bool:
    return bool(DATE.match(cell) or MONTH.fullmatch(cell))


def _dated_rows(table: Draft, column: int) -> list[DatedRow]:
    """Return the rows of funds that have a day in this column. Two CDBs often share a name."""
    costs, values = table.numbers(table.first_of(*COSTS)), table.numbers(table.first_of("value", "net_value"))
    owner = [table.roles.get(role) for role in ("client", "account", "custodian", "fund", "subclass")]
    name = table.first_of("name", "fund")
    others = set(filter(other_asset, set(table.cells(name))))
    days = {cell: likeliest_day(cell) or day_in(cell) for cell in set(table.cells(column))}
    # Where no column names the fund, each title starts another.
    titles = [] if table.has("fund") else [line.number for line in table.block.lines if not days.get(line.at(column))]
    return [
        DatedRow((bisect(titles, line.number), *map(line.at, owner)), day, cost, value)
        for line, cost, value in zip(table.lines, costs, values, strict=True)
        if (day := days.get(line.at(column))) and line.at(name) not in others
    ]


def _role_of_dates(rows: Sequence[DatedRow], stated: StatedDay | None, usual: DateRole) -> DateRole | None:
    """Return None if the rows could be either. `usual` is what the headings suggest, for lack of any sign."""
    if not rows:
        return usual
    days = sorted({row.day for row in rows})
    steps = _steps(rows)
    is_one_day = _are_close(days[0], days[-1])
    # The latest balance of a monthly history may be that of the day on which it was exported.
    at_month_ends = all(day >= month_end(day) for day in (days[:-1] if len(days) > 2 else days))
    ends_early = stated is not None and stated.day > days[-1] and not _are_close(days[-1], stated.day)
    if not steps:
        is_printed_later = at_month_ends and stated and not stated.is_of_position
        return "valued_on" if is_one_day and (not ends_early or is_printed_later) else usual
    if ends_early and stated and stated.is_of_position and usual == "bought":
        return "bought"
    # A balance keeps its cost from day to day, but so does a plan of equal purchases, whose older lots are worth more.
    level = [(before, after) for before, after in steps if before.cost == after.cost]
    keeps_cost = 2 * len(level) >= len(steps)
    if at_month_ends or is_one_day:
        rises = all(after.value > max(before.value, after.cost) for before, after in level)
        return "valued_on" if keeps_cost and rises and (len(level) >= MIN_RISES or usual == "valued_on") else None
    is_plan = all(before.value > after.value >= after.cost for before, after in level)
    # Later lots have had less time to gain, while a balance gathers the costs and the gains of all before it.
    gathers = len(steps) >= MIN_RISES and all(
        after.cost >= before.cost and after.value - after.cost > before.value - before.cost for before, after in steps
    )
    return "bought" if usual == "bought" and (is_plan or not keeps_cost) and not gathers else None


def _steps(rows: Sequence[DatedRow]) -> list[tuple[DatedRow, DatedRow]]:
    """Pair each row with the next one of its holding that has a later day."""
    by_holding = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.day):
        by_holding[row.holding].append(row)
    return [(before, after) for own in by_holding.values() for before, after in pairwise(own) if before.day < after.day]


def _are_close(earlier: date, later: date) -> bool:
    return (later - earlier).days <= MAX_QUOTA_LAG_DAYS
