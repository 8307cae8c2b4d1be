"""Tells whether a bare "Data" beside a cost and a value dates lots, which add up, or balances, of which one counts."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Hashable, Sequence
from datetime import date
from itertools import pairwise
from typing import Literal, NamedTuple

from fundpick.quant.market.calendar import month_end
from fundpick.sources.statements.cells import likeliest_day
from fundpick.sources.statements.days import MAX_QUOTA_LAG_DAYS, StatedDay, day_in
from fundpick.sources.statements.drafts import COSTS, Draft

MIN_RISES = 2  # One rise may be two equal purchases with a fall between them.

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


def _dated_rows(table: Draft, column: int) -> list[DatedRow]:
    costs, values = table.numbers(table.first_of(*COSTS)), table.numbers(table.first_of("value", "net_value"))
    owner = [table.roles.get(role) for role in ("client", "account", "custodian", "fund", "subclass")]
    # Where no column names the fund, each title starts another.
    titles = (
        [] if table.has("fund") else [line.number for line in table.block.lines if not line.at(column)[:1].isdigit()]
    )
    return [
        DatedRow((bisect(titles, line.number), *map(line.at, owner)), day, cost, value)
        for line, cost, value in zip(table.lines, costs, values, strict=True)
        if (day := likeliest_day(line.at(column)) or day_in(line.at(column)))
    ]


def settle_month(table: Draft) -> None:
    """A column "Mês" dates the values, unless another does or it gives the month's return."""
    month = table.roles.pop("month", None)
    if table.has("value", "net_value") and not table.has("kind", "bought") and table.mostly(month, day_in):
        table.give("valued_on", month)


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
    if ends_early and stated and (stated.is_of_position or not at_month_ends) and usual == "bought":
        return "bought"
    # A balance keeps its cost from day to day, but so does a plan of equal purchases, whose older lots are worth more.
    level = [(before, after) for before, after in steps if before.cost == after.cost]
    keeps_cost = 2 * len(level) >= len(steps)
    if at_month_ends or is_one_day:
        rises = all(after.value > max(before.value, after.cost) for before, after in level)
        return "valued_on" if keeps_cost and rises and (len(level) >= MIN_RISES or usual == "valued_on") else None
    is_plan = all(before.value > after.value >= after.cost for before, after in level)
    return "bought" if usual == "bought" and (is_plan or not keeps_cost) else None


def _steps(rows: Sequence[DatedRow]) -> list[tuple[DatedRow, DatedRow]]:
    """Pair each row with the next one of its holding that has a later day."""
    by_holding = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.day):
        by_holding[row.holding].append(row)
    return [(before, after) for own in by_holding.values() for before, after in pairwise(own) if before.day < after.day]


def _are_close(earlier: date, later: date) -> bool:
    return (later - earlier).days <= MAX_QUOTA_LAG_DAYS
