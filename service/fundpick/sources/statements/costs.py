"""Tells whether a cost beside a quantity is that of the whole holding or of one unit."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

MAX_GROWTH = 5  # Few holdings are worth more than this many times their cost, or less than its inverse.
MIN_AGREEMENT = 0.9

type CostRole = Literal["amount", "unit_cost"]


def role_of_costs(costs: Sequence[float], units: Sequence[float], values: Sequence[float]) -> CostRole | None:
    """Return the reading that comes near the values, or None if both do, or neither."""
    votes: Counter[CostRole] = Counter()
    for cost, count, value in zip(costs, units, values, strict=True):
        as_whole, as_unit = (value / MAX_GROWTH < paid < value * MAX_GROWTH for paid in (cost, cost * count))
        if count and as_whole != as_unit:
            votes["amount" if as_whole else "unit_cost"] += 1
    if all(count in (0, 1) for count in units):  # Both readings then give the same cost.
        return "amount"
    return next((role for role, count in votes.items() if count >= MIN_AGREEMENT * votes.total()), None)
