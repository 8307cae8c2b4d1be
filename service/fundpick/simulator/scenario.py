"""What can be chosen about a simulated market."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from fundpick.quant.vocabulary import Group

SUBCLASSES_SINCE = date(2023, 12, 1)  # This is the first month in CVM's newest layout.


class Signal(StrEnum):
    """A reason for one fund to be expected to beat another."""

    PERSISTENT = "persistent"  # Each fund has a hidden ability that never changes.
    FEES = "fees"  # Fees differ, and buy nothing.
    MOMENTUM = "momentum"  # The last twelve months' winners go on winning.
    SIZE = "size"  # Returns decay as a fund grows.
    INTERACTION = "interaction"  # Winners go on while they are small, and reverse once they are large.


@dataclass(frozen=True)
class Scenario:
    """The settings of a simulation. The default span has all three daily layouts, and both kinds of archive."""

    first_day: date = date(2020, 7, 1)
    last_day: date = date(2024, 12, 31)
    equity_funds: int = 60  # This counts the funds that are ever classed as equity.
    defunct_funds: int = 5  # These closed before the first day, so they are only in the registry.
    widely_held: float = 0.8  # This is the share of funds with over 100 shareholders.
    seed: int = 0
    skill: float = 0.04  # This is the standard deviation, across funds, of the yearly return that the signals add.
    signals: tuple[Signal, ...] = (Signal.PERSISTENT, Signal.MOMENTUM, Signal.SIZE)
    equal_fees_and_betas: bool = False  # With no skill either, no fund's rank can be predicted.
    dirt: bool = False  # Some funds file duplicates, subclasses, impossible quotas and misplaced decimals.
    jumps: bool = False  # Other funds file typos, splits and rebases from 10% up, and some leave their books empty.
    # The funds with the lowest ids take these, and are then open to all, widely held and alive throughout.
    name_suffixes: tuple[str, ...] = ()
    manager_names: tuple[str, ...] = ()
    # These count the funds that ever file. They change nothing about the equity funds.
    cash_funds: int = 0
    multimarket_funds: int = 0
    credit_funds: int = 0
    bond_funds: int = 0
    fx_funds: int = 0

    @property
    def other_funds(self) -> dict[Group, int]:
        return {
            Group.CASH: self.cash_funds,
            Group.MULTIMARKET: self.multimarket_funds,
            Group.CREDIT: self.credit_funds,
            Group.BONDS: self.bond_funds,
            Group.FX: self.fx_funds,
        }


# About 25,000 of these funds file on the last day, in the proportions of CVM's registry of 2024.
REAL_SIZE = Scenario(
    date(2017, 1, 1),
    date(2026, 12, 31),
    equity_funds=4_000,
    cash_funds=1_450,
    multimarket_funds=7_400,
    credit_funds=14_500,
    bond_funds=2_000,
    fx_funds=80,
    defunct_funds=45_000,
    widely_held=0.22,
    dirt=True,
)
