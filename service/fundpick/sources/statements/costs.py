"""Tells whether a cost beside a quantity is that of the whole holding or of one unit."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from fundpick.sources.statements.drafts import COSTS, Draft

MAX_GROWTH = 5  # Few holdings are worth more than this many times their cost, or less than its inverse.
MIN_AGREEMENT = 0.9

type CostRole = Literal["amount", "unit_cost"]


def settle_cost(table: Draft) -> None:
    """Beside a quantity, "Custo" may be one unit's. So is "Custo médio", unless the values say otherwise."""
    whole, average = table.roles.pop("cost", None), table.roles.pop("average_cost", None)
    column, quantity = (average if whole is None else whole), table.first_of("units", "units_held")
    paid = table.roles.get("amount")
    if paid is not None and "amount" not in table.overruled and "compra" in table.block.headings[paid].lower():
        # "Valor de compra" is the whole cost in most statements, so values that say otherwise only raise a doubt.
        figures = map(table.numbers, (paid, quantity, table.first_of("value", "net_value")))
        if _role_of_costs(*figures) == "unit_cost":
            table.give("unclear_cost", paid)
    if column is None or table.has(*COSTS):
        return
    if quantity is None or "unit_cost" in table.banned or None not in (whole, average):
        table.give("amount", whole)
        return
    costs, units = table.numbers(column), table.numbers(quantity)
    if table.has("money") and table.has("date", "bought"):
        rows = zip(costs, units, table.numbers(table.roles["money"]), strict=True)
        if all(math.isclose(cost * count, money, rel_tol=0.005) for cost, count, money in rows if cost):
            return  # "Valor" is what was paid, and is not rounded as a unit's cost is.
    values = table.numbers(table.first_of("value", "net_value", "money", "price"))
    if not table.has("value", "net_value", "money"):
        values = [price * count for price, count in zip(values, units, strict=True)]
    table.give(_role_of_costs(costs, units, values) or ("unit_cost" if whole is None else "unclear_cost"), column)


def _role_of_costs(costs: Sequence[float], units: Sequence[float], values: Sequence[float]) -> CostRole | None:
    """Return the reading that comes near the values, or None if both do, or neither."""
    votes: Counter[CostRole] = Counter()
    for cost, count, value in zip(costs, units, values, strict=True):
        as_whole, as_unit = (value / MAX_GROWTH < paid < value * MAX_GROWTH for paid in (cost, cost * count))
        if count and as_whole != as_unit:
            votes["amount" if as_whole else "unit_cost"] += 1
    if all(count in (0, 1) for count in units):  # Both readings then give the same cost.
        return "amount"
    return next((role for role, count in votes.items() if count >= MIN_AGREEMENT * votes.total()), None)
