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
    # A fund that moves less around the CDI has no twins, since closeness would not show a shared portfolio.
    min_twin_volatility: float = 0
    near_copy_correlation: float = 0.99  # Funds that move with one market are this close only if they are copies.
    interchangeable: bool = False  # Any cheaper member that is as safe and as liquid will do, so no twins are sought.
    twin_rules_tried: int = 1  # This counts every form of the rule for cheaper funds whose record has been looked at.


PEER_GROUPS = {
    group.name: group
    for group in [
        PeerGroup(Group.EQUITY, benchmark="ibovespa", min_twin_volatility=0.05, twin_rules_tried=2),
        # A deviation reads a year of five-day returns.
        PeerGroup(
            Group.CASH,
            history_days=WINDOWS["12m"] + 5,
            max_lead=MAX_LEAD_OVER_CDI,
            interchangeable=True,
            twin_rules_tried=3,
        ),
        PeerGroup(
            Group.MULTIMARKET,
            min_deviation=MIN_MULTIMARKET_DEVIATION,
            min_twin_volatility=MIN_MULTIMARKET_DEVIATION,
            near_copy_correlation=0.95,
        ),
        PeerGroup(Group.CREDIT, min_twin_volatility=0.001),
        PeerGroup(Group.BONDS, min_twin_volatility=0.005),
        PeerGroup(Group.FX, min_twin_volatility=0.05),
    ]
}
DEFAULT_PEERS = PEER_GROUPS[Group.EQUITY]
