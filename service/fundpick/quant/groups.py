"""What sets each group of funds apart. Code asks a PeerGroup, and never branches on a group's name."""

import math
from dataclasses import dataclass
from typing import Literal

from fundpick.quant.vocabulary import WINDOWS, Group

# A calm fund that earned over this much more than the CDI in a year took a risk that has not shown yet.
MAX_LEAD_OVER_CDI = 0.005
# A multimarket fund whose deviation from the CDI is under this is cash or credit by another name.
MIN_MULTIMARKET_DEVIATION = 0.01


@dataclass(frozen=True)
class PeerGroup:
    """`market/membership.py` says who is in it. It is ranked if a recipe is defined for it."""

    name: Group
    benchmark: Literal["ibovespa", "cdi"] = "cdi"
    history_days: int = WINDOWS["24m"]  # A fund is eligible once it has this many business days of quotas.
    max_lead: float = math.inf  # A fund that led the CDI by more over the last year is never picked.
    min_deviation: float = 0  # Nor is one whose deviation from the CDI is smaller.


PEER_GROUPS = {
    group.name: group
    for group in [
        PeerGroup(Group.EQUITY, benchmark="ibovespa"),
        # A deviation reads a year of five-day returns.
        PeerGroup(Group.CASH, history_days=WINDOWS["12m"] + 5, max_lead=MAX_LEAD_OVER_CDI),
        PeerGroup(Group.MULTIMARKET, min_deviation=MIN_MULTIMARKET_DEVIATION),
        PeerGroup(Group.CREDIT),
        PeerGroup(Group.BONDS),
        PeerGroup(Group.FX),
    ]
}
DEFAULT_PEERS = PEER_GROUPS[Group.EQUITY]
