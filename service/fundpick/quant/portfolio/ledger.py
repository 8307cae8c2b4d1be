"""What an investor's money does between a pick and its redemption, for many portfolios at once.

Every portfolio draws on one list of funds, so they all trade on the same days and differ only in the amounts.
Arrays have a column per portfolio and, where they have rows, one per place in the current list.
"""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from fundpick.quant.market.calendar import shift
from fundpick.quant.market.series import Flags, Floats, Market

UNKNOWN_CONVERSION = 30  # calendar days
UNKNOWN_PAYMENT = 2  # business days after conversion


@dataclass(frozen=True)
class Terms:
    """A fund's dealing terms; None is unknown. Both delays count from the request."""

    conversion_days: int | None = None
    payment_days: int | None = None
    in_business_days: bool | None = None
    exit_fee: float | None = None

    def settlement(self, requested: date) -> tuple[date, date]:
        """The day whose quota prices a redemption, and the day on which it is paid."""

        def after(days: int, business: bool | None) -> date:
            return shift(requested, days) if business else shift(requested + timedelta(days - 1), 1)

        if self.conversion_days is None:
            converted = after(UNKNOWN_CONVERSION, business=False)
        else:
            converted = after(self.conversion_days, self.in_business_days)
        if self.payment_days is None:
            return converted, shift(converted, UNKNOWN_PAYMENT)
        return converted, max(converted, after(self.payment_days, self.in_business_days))


@dataclass
class Redemption:
    fund: str
    requested: date
    converted: date
    paid: date
    units: Floats
    basis: Floats  # what the units cost
    proceeds: Floats | None = None  # after fees and tax, once converted


def split(members: Flags, stakes: Floats) -> Floats:
    """Weights in proportion to the members' stakes; equal where none has a stake, and zero with no member."""
    weights = members * stakes[:, None]
    weights = np.where(weights.any(axis=0), weights, members)
    totals = weights.sum(axis=0)
    shares: Floats = weights / np.where(totals > 0, totals, 1)
    return shares


def carried(amounts: Floats, before: list[str], after: list[str]) -> Floats:
    """Rows moved from each fund's place in one list to its place in another; zero for a newcomer."""
    moved = np.zeros((len(after), *amounts.shape[1:]))
    for place, fund in enumerate(after):
        if fund in before:
            moved[place] = amounts[before.index(fund)]
    return moved


class Ledger:
    """Starts with one real in cash per portfolio. Its methods must be called in the order of their days."""

    def __init__(self, market: Market, portfolios: int, terms: dict[str, Terms], cost: float, tax_rate: float) -> None:
        """`cost` is the fraction lost on each purchase and each sale."""
        self.market, self.terms, self.cost, self.tax_rate = market, terms, cost, tax_rate
        self.funds: list[str] = []
        self.members: Flags = np.zeros((0, portfolios), dtype=bool)
        self.units: Floats = np.zeros((0, portfolios))
        self.basis: Floats = np.zeros((0, portfolios))  # what the units cost
        self.cash: Floats = np.ones(portfolios)  # with no fund to go to
        self.losses: Floats = np.zeros(portfolios)  # not yet set against a gain
        self.pending: list[Redemption] = []
        self.heirs: dict[date, Floats] = {}  # by day of request, the shares in which its proceeds are invested

    def rebalance(self, day: date, funds: list[str], members: Flags, stakes: Floats) -> list[Redemption]:
        """Asks to redeem what has left each portfolio, and promises the proceeds to what has entered it."""
        if funds == self.funds:
            return []
        stayed = members & (carried(self.members.astype(float), self.funds, funds) > 0)
        entered = members & ~stayed
        heirs = split(entered | (members & ~entered.any(axis=0)), stakes)
        # A list that was short and has grown is the one case in which a fund that stays gives up a part.
        room = np.minimum(self.members.sum(axis=0) / np.maximum(members.sum(axis=0), 1), 1)
        kept = carried(stayed * room, funds, self.funds)
        requests = [
            Redemption(fund, day, *self.terms[fund].settlement(day), units * sold, basis * sold)
            for fund, units, basis, sold in zip(self.funds, self.units, self.basis, 1 - kept, strict=True)
            if (units * sold).any()
        ]
        # Cash still on its way to a fund that has now left goes to that fund's successors.
        awaited = {due.requested for due in self.pending}
        promised = {when: carried(self.heirs[when] * kept, self.funds, funds) for when in awaited}
        self.heirs = {when: shares + heirs * (1 - shares.sum(axis=0)) for when, shares in promised.items()}
        self.heirs[day] = heirs
        self.units, self.basis = (carried(held * kept, self.funds, funds) for held in (self.units, self.basis))
        self.funds, self.members, self.pending = funds, members, self.pending + requests
        idle, self.cash = self.cash, np.zeros_like(self.cash)
        self._buy(day, idle, heirs)
        return requests

    def next_event(self) -> date:
        return min((due.converted if due.proceeds is None else due.paid for due in self.pending), default=date.max)

    def settle(self, day: date) -> None:
        """Prices the redemptions that convert on the day, and invests those that are paid on it."""
        if converting := [due for due in self.pending if due.converted == day]:
            self._convert(day, converting)
        for requested, shares in self.heirs.items():
            paid = [due.proceeds for due in self.pending if (due.requested, due.paid) == (requested, day)]
            if paid:
                self._buy(day, np.array(paid).sum(axis=0), shares)
        self.pending = [due for due in self.pending if due.paid > day]

    def _convert(self, day: date, converting: list[Redemption]) -> None:
        fees = np.array([self.terms[due.fund].exit_fee or 0 for due in converting])
        prices = self.prices([due.fund for due in converting], day) * (1 - fees[:, None]) * (1 - self.cost)
        proceeds = np.array([due.units for due in converting]) * prices
        if self.tax_rate:
            gains = proceeds - np.array([due.basis for due in converting])
            taxable = gains.sum(axis=0) - self.losses
            self.losses, gains = np.maximum(-taxable, 0), np.maximum(gains, 0)
            # The day's tax is withheld from the redemptions that gained, in proportion.
            proceeds -= gains * (self.tax_rate * np.maximum(taxable, 0) / np.where(taxable > 0, gains.sum(axis=0), 1))
        for due, amount in zip(converting, proceeds, strict=True):
            due.proceeds = amount

    def _buy(self, day: date, amount: Floats, shares: Floats) -> None:
        spent = shares * amount
        self.basis += spent
        spent *= (1 - self.cost) / self.prices(self.funds, day)
        self.units += spent
        self.cash += amount * ~self.members.any(axis=0)

    def prices(self, funds: list[str], day: date) -> Floats:
        """(funds, 1)."""
        return self.market.levels[self.market.row(day), self.market.columns(funds), None]

    def values(self, first_row: int, out: Floats) -> Floats:
        """Fills `out` (days, portfolios) with the value at the quotas, from that row of the market until a trade."""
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
        """The value at the quotas, less the tax that selling everything on the day would cost."""
        value = self.value(day)
        untaxed = (due.basis if due.proceeds is None else due.proceeds for due in self.pending)
        gain = value - self.cash - self.basis.sum(axis=0) - sum(untaxed) - self.losses
        net: Floats = value - self.tax_rate * np.maximum(gain, 0)
        return net
