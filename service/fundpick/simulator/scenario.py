"""What can be chosen about a simulated market."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum

SUBCLASSES_SINCE = date(2023, 12, 1)  # the first month in CVM's newest layout


class Signal(StrEnum):
    """A reason for one fund to be expected to beat another."""

    PERSISTENT = "persistent"  # a hidden ability that never changes
    FEES = "fees"  # fees differ, and buy nothing
    MOMENTUM = "momentum"  # the last twelve months' winners go on winning
    SIZE = "size"  # returns decay as a fund grows
    INTERACTION = "interaction"  # winners go on while they are small, and reverse once they are large


@dataclass(frozen=True)
class Scenario:
    """The default span has all three daily layouts, and both yearly and monthly archives."""

    first_day: date = date(2020, 7, 1)
    last_day: date = date(2024, 12, 31)
    equity_funds: int = 60  # ever classed as equity
    other_funds: int = 10
    defunct_funds: int = 5  # closed before the first day, so only in the registry
    widely_held: float = 0.8  # the share of funds with over 100 shareholders
    seed: int = 0
    skill: float = 0.04  # standard deviation, across funds, of the yearly return that the signals add together
    signals: tuple[Signal, ...] = (Signal.PERSISTENT, Signal.MOMENTUM, Signal.SIZE)
    equal_fees_and_betas: bool = False  # with no skill either, no fund's rank can be predicted
    dirt: bool = False
    # The funds with the lowest ids take these, and are then open to all, widely held and alive throughout.
    name_suffixes: tuple[str, ...] = ()
    manager_names: tuple[str, ...] = ()


REAL_SIZE = Scenario(date(2017, 1, 1), date(2026, 12, 31), 4_000, 21_900, 45_000, widely_held=0.22, dirt=True)
