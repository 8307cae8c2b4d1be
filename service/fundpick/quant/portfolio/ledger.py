"""What an investor's money does between a pick and its redemption, for many portfolios at once.

Every portfolio draws on one list of funds, so they all trade on the same days and differ only in the amounts.
Arrays have a column per portfolio and, where they have rows, one per place in the current list.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from datetime import date, timedelta
from typing import Any, Self

import numpy as np

from fundpick.quant.market.calendar import Calendar, shift
from fundpick.quant.market.series import Flags, Floats, Market

UNKNOWN_CONVERSION = 30  # These are calendar days.
UNKNOWN_PAYMENT = 2  # These are business days after the conversion.
_ROUNDING = 1e-12  # A share of a holding that is this small is rounding error, and is not traded.


@dataclass(frozen=True)
class Terms:
    """A fund's dealing terms, where None means unknown. This is the one place that turns them into delays."""

    conversion_days: int | None = None  # They run from the request to the quota that prices it.
    payment_days: int | None = None  # They run from the request to the cash.
    in_business_days: bool | None = None
    exit_fee: float | None = None
    lockup_days: int | None = None  # A purchase cannot be redeemed for this many calendar days.

    @classmethod
    def of(cls, facts: Mapping[Any, Any]) -> Self:
        """Take the terms from a fund's facts, which have the same names."""
        return cls(**{term.name: facts.get(term.name) for term in fields(cls)})

    @property
    def _business(self) -> bool:
        """Days of an unknown kind count as business days, which gives the longer wait."""
        return self.in_business_days is not False

    @property
    def days_to_redeem(self) -> int | None:
        """The calendar days that new money takes to come back, lock-up included. Five business days count as seven."""
        if self.conversion_days is None or self.payment_days is None:
            return None
        days = max(self.conversion_days, self.payment_days)
        return (self.lockup_days or 0) + (math.ceil(days * 7 / 5) if self._business else days)

    def unlocked(self, bought: date, calendar: Calendar | None = None) -> date:
        """Return the first business day on which a purchase can be redeemed."""
        return on_or_after(bought + timedelta(self.lockup_days or 0), calendar)

    def settlement(self, requested: date, calendar: Calendar | None = None) -> tuple[date, date]:
        """Return the day whose quota prices a redemption, and the day on which it is paid."""

        def after(days: int, business: bool) -> date:
            return shift(requested, days, calendar) if business else on_or_after(requested + timedelta(days), calendar)

        if self.conversion_days is None:
            converted = after(UNKNOWN_CONVERSION, business=False)
        else:
            converted = after(self.conversion_days, self._business)
        if self.payment_days is None:
            return converted, shift(converted, UNKNOWN_PAYMENT, calendar)
        return converted, max(converted, after(self.payment_days, self._business))


def on_or_after(day: date, calendar: Calendar | None = None) -> date:
    """Return the first business day on or after `day`."""
    return shift(day - timedelta(1), 1, calendar)


def tax_withheld(gains: Floats, losses: Floats, rate: float) -> tuple[Floats, Floats]:
    """Return the tax on each of a day's redemptions, and the losses that are left to set against later gains.

    The day's tax is withheld from the redemptions that gained, in proportion.
    """
    taxable, gains = gains.sum(axis=0) - losses, np.maximum(gains, 0)
    share = rate * np.maximum(taxable, 0) / np.where(taxable > 0, gains.sum(axis=0), 1)
    return gains * share, np.maximum(-taxable, 0)


@dataclass
class Redemption:
    fund: str
    decided: date  # This is the day of the rebalancing that gave the units up.
    requested: date  # This is the same day, or the end of their lock-up.
    converted: date
    paid: date
    units: Floats
    basis: Floats  # This is what the units cost.
    proceeds: Floats | None = None  # They are net of fees and tax, and known once converted.


def split(members: Flags, stakes: Floats) -> Floats:
    """Return weights in proportion to the members' stakes, or equal ones in a portfolio where none has a stake."""
    weights = members * stakes[:, None]
    weights = np.where(weights.any(axis=0), weights, members)
    totals = weights.sum(axis=0)
    shares: Floats = weights / np.where(totals > 0, totals, 1)
    return shares


def carried(amounts: Floats, before: list[str], after: list[str]) -> Floats:
    """Move each fund's row from its place in one list to its place in another. A new fund's row is zero."""
    moved = np.zeros((len(after), *amounts.shape[1:]))
    for place, fund in enumerate(after):
        if fund in before:
            moved[place] = amounts[before.index(fund)]
    return moved


class Ledger:
    """The accounts of many portfolios, each starting with one real in cash. Call its methods in date order."""

    def __init__(self, market: Market, portfolios: int, terms: dict[str, Terms], cost: float, tax_rate: float) -> None:
        """`cost` is the fraction lost on each purchase and each sale."""
        self.market, self.terms, self.cost, self.tax_rate = market, terms, cost, tax_rate
        self.funds: list[str] = []
        self.members: Flags = np.zeros((0, portfolios), dtype=bool)
        self.units: Floats = np.zeros((0, portfolios))
        self.basis: Floats = np.zeros((0, portfolios))  # This is what the units cost.
        self.cash: Floats = np.ones(portfolios)  # This cash has no fund to go to.
        self.losses: Floats = np.zeros(portfolios)  # These are not yet set against a gain.
        self.pending: list[Redemption] = []
        self.destinations: dict[date, Floats] = {}  # Each rebalancing's proceeds are invested in these shares.
        # Each purchase in a lock-up is the day that it unlocks, and its units.
        self.locked: dict[str, list[tuple[date, Floats]]] = defaultdict(list)

    def rebalance(self, day: date, funds: list[str], members: Flags, stakes: Floats) -> list[Redemption]:
        """Ask to redeem what has left each portfolio, and promise the proceeds to what has entered it."""
        if funds == self.funds:
            return []
        stayed = members & (carried(self.members.astype(float), self.funds, funds) > 0)
        entered = members & ~stayed
        receiving = split(entered | (members & ~entered.any(axis=0)), stakes)
        # A list that was short and has grown is the one case in which a fund that stays gives up a part.
        room = np.minimum(self.members.sum(axis=0) / np.maximum(members.sum(axis=0), 1), 1)
        kept = carried(stayed * room, funds, self.funds)
        # Cash still on its way to a fund that has now left goes to that fund's successors.
        awaited = {due.decided for due in self.pending}
        promised = {when: carried(self.destinations[when] * kept, self.funds, funds) for when in awaited}
        self.destinations = {when: shares + receiving * (1 - shares.sum(axis=0)) for when, shares in promised.items()}
        self.destinations[day] = receiving
        requests = self._sell(day, 1 - kept)
        self.units, self.basis = (carried(held, self.funds, funds) for held in (self.units, self.basis))
        self.funds, self.members = funds, members
        idle, self.cash = self.cash, np.zeros_like(self.cash)
        self._buy(day, idle, receiving)
        return requests

    def restore_weights(self, day: date, stakes: Floats) -> list[Redemption]:
        """Ask to redeem what each fund holds above its target weight, for the funds that are below theirs.

        Money that is already on its way to a fund counts as that fund's.
        """
        held = self.units * self.prices(self.funds, day)
        expected = held.copy()
        for due in self.pending:
            worth = due.units * self.prices([due.fund], day)[0] if due.proceeds is None else due.proceeds
            expected += self.destinations[due.decided] * worth
        surplus = expected - split(self.members, stakes) * expected.sum(axis=0)
        shortfall = np.maximum(-surplus, 0)
        self.destinations[day] = shortfall / np.maximum(shortfall.sum(axis=0), _ROUNDING)
        return self._sell(day, np.where(surplus > _ROUNDING, np.minimum(surplus / np.maximum(held, _ROUNDING), 1), 0))

    def _sell(self, day: date, shares: Floats) -> list[Redemption]:
        """Ask to redeem these shares of each holding."""
        requests = []
        for fund, units, basis, share in zip(self.funds, self.units, self.basis, shares, strict=True):
            for requested, part in self._when_unlocked(fund, day, units, share):
                if (units * part).any():
                    settled = self.terms[fund].settlement(requested, self.market.calendar)
                    requests.append(Redemption(fund, day, requested, *settled, units * part, basis * part))
        self.units, self.basis = self.units * (1 - shares), self.basis * (1 - shares)
        self.pending += requests
        return requests

    def _when_unlocked(self, fund: str, day: date, held: Floats, share: Floats) -> Iterator[tuple[date, Floats]]:
        """Divide the share of a holding that is sold by the day on which it can be requested, oldest units first."""
        lots = self.locked[fund] = [(unlocks, units) for unlocks, units in self.locked[fund] if unlocks > day]
        if not lots:
            yield day, share
            return
        parts = [units / np.maximum(held, np.finfo(float).tiny) for _, units in lots]
        free = 1 - np.sum(parts, axis=0)
        taken = np.minimum(share, np.where(free > _ROUNDING, free, 0))
        yield day, taken
        for (unlocks, units), part in zip(lots, parts, strict=True):
            share = share - taken
            taken = np.minimum(share, part)
            units[:] = (part - taken) * held
            yield unlocks, taken

    def next_event(self) -> date:
        return min((due.converted if due.proceeds is None else due.paid for due in self.pending), default=date.max)

    def settle(self, day: date) -> None:
        """Price the redemptions that convert on the day, and invest those that are paid on it."""
        if converting := [due for due in self.pending if due.converted == day]:
            self._convert(day, converting)
        for decided, shares in self.destinations.items():
            paid = [due.proceeds for due in self.pending if (due.decided, due.paid) == (decided, day)]
            if paid:
                self._buy(day, np.array(paid).sum(axis=0), shares)
        self.pending = [due for due in self.pending if due.paid > day]

    def _convert(self, day: date, converting: list[Redemption]) -> None:
        fees = np.array([self.terms[due.fund].exit_fee or 0 for due in converting])
        prices = self.prices([due.fund for due in converting], day) * (1 - fees[:, None]) * (1 - self.cost)
        proceeds = np.array([due.units for due in converting]) * prices
        if self.tax_rate:
            gains = proceeds - np.array([due.basis for due in converting])
            tax, self.losses = tax_withheld(gains, self.losses, self.tax_rate)
            proceeds -= tax
        for due, amount in zip(converting, proceeds, strict=True):
            due.proceeds = amount

    def _buy(self, day: date, amount: Floats, shares: Floats) -> None:
        spent = shares * amount
        self.basis += spent
        spent *= (1 - self.cost) / self.prices(self.funds, day)
        self.units += spent
        for fund, units in zip(self.funds, spent, strict=True):
            if self.terms[fund].lockup_days and units.any():
                self.locked[fund].append((self.terms[fund].unlocked(day, self.market.calendar), units))
        self.cash += amount * ~self.members.any(axis=0)

    def prices(self, funds: list[str], day: date) -> Floats:
        """Return the funds' cleaned quotas on the day, as a column."""
        return self.market.levels[self.market.row(day), self.market.columns(funds), None]

    def values(self, first_row: int, out: Floats) -> Floats:
        """Fill `out` (days, portfolios) with the value at the quotas from that row on, assuming no trade."""
        exposed = [due for due in self.pending if due.proceeds is None]
        cash = self.cash + sum(due.proceeds for due in self.pending if due.proceeds is not None)
        columns = self.market.columns(self.funds + [due.fund for due in exposed])
        prices = np.ones((len(out), len(columns) + 1))
        prices[:, :-1] = self.market.levels[first_row : first_row + len(out), columns]
        np.matmul(prices, np.vstack([self.units, *(due.units for due in exposed), cash]), out=out)
        return out

    def value(self, day: date) -> Floats:
        worth: Floats = self.values(self.market.row(day), np.empty((1, len(self.cash))))[0]
        return worth

    def after_tax(self, day: date) -> Floats:
        """Return the value at the quotas, less the tax that selling everything on the day would cost."""
        value = self.value(day)
        untaxed = (due.basis if due.proceeds is None else due.proceeds for due in self.pending)
        gain = value - self.cash - self.basis.sum(axis=0) - sum(untaxed) - self.losses
        net: Floats = value - self.tax_rate * np.maximum(gain, 0)
        return net
