"""What a fund's group means for the answers about it. A fund whose class no group takes has the group None."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from fundpick.answers.base import Message
from fundpick.quant.features.cash import share_of_cdi
from fundpick.quant.groups import PEER_GROUPS, PeerGroup
from fundpick.quant.market.series import Floats
from fundpick.quant.recipes.recipe import recipes_for
from fundpick.quant.vocabulary import DEFAULT_RECIPE, WINDOWS, Group, RecipeName


def peers_of(group: Group | None) -> PeerGroup:
    """A fund of no group is measured as a bond fund is: against the CDI, and with no rank."""
    return PEER_GROUPS[group or Group.BONDS]


def benchmark_of(group: Group | None) -> Literal["ibovespa", "cdi"]:
    return peers_of(group).benchmark


def why_not_ranked(group: Group | None, recipe: RecipeName = DEFAULT_RECIPE) -> Message | None:
    """Say why a recipe ranks no fund of this group, or return None if it ranks them."""
    if group is None:
        return Message.of("fund.no_group")
    if not (recipes := recipes_for(Group(group))):
        return Message.of(f"group.unranked.{group}")
    if recipe not in recipes:
        return Message.of("group.no_such_recipe", recipe=recipe, group=group, recipes=", ".join(recipes))
    return None


def shares_of_cdi(indicators: Mapping[str, Any], cdi: Floats) -> dict[str, float]:
    """Divide the indicators' return over each window by the CDI's, whose daily rates end on the same day."""
    return {
        window: float(share_of_cdi(indicators[f"return_{window}"], np.prod(1 + cdi[-days:]) - 1))
        for window, days in WINDOWS.items()
    }
