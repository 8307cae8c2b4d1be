"""What an investor's money does between a pick and its redemption, for many portfolios at once.

Every portfolio draws on one list of funds, so they all trade on the same days and differ only in the amounts.
Arrays have a column per portfolio and, where they have rows, one per place in the current list.
"""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date

import numpy as np

from fundpick.quant.market.calendar import shift
from fundpick.quant.market.series import Flags, Floats, Market
from fundpick.quant.portfolio.holdings import next_quoted_day, silent_funds
from fundpick.quant.portfolio.tax import COME_COTAS, Amount, Gain, Lot, all_tax, come_cotas_days, income_tax
from fundpick.quant.portfolio.terms import Terms
from fundpick.quant.vocabulary import TaxRegime

_ROUNDING = 1e-12  # A share of a holding that is this small is rounding error, and is not traded.


@dataclass
class Order:
    """Money that waits for the quota at which it will buy."""

    fund: str
    priced: date
    amount: Floats


@dataclass
class Purchase:
    lot: Lot  # This is the lot that one real bought. It is the same in every portfolio, which saves memory.
    size: Floats  # Each portfolio still holds this many of it.
    unlocks: date


@dataclass
class Redemption:
    fund: str
    decided: date  # This is the day of the rebalancing that gave the units up.
    requested: date  # This is the same day, or the end of their lock-up.
    converted: date
    paid: date
    purchases: list[Purchase]
    units: Floats
    proceeds: Floats | None = None  # They are net of fees and tax, and known once converted.


def _units(purchases: Iterable[Purchase]) -> Amount:
    return sum(purchase.lot.units * purchase.size for purchase in purchases)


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


def without(members: Flags, funds: list[str], left_out: Collection[str]) -> Flags:
    """Return the members of a list of `funds`, with some of them left out of every portfolio."""
    return members[: len(funds)] & np.array([fund not in left_out for fund in funds], dtype=bool)[:, None]


class Ledger:
    """The accounts of many portfolios, each starting with one real in cash. Call its methods in date order."""

    def __init__(self, market: Market, portfolios: int, terms: Mapping[str, Terms], cost: float, taxed: bool) -> None:
        """`cost` is the fraction lost on each purchase and each sale."""
        self.market, self.terms, self.cost, self.taxed = market, terms, cost, taxed
        self.funds: list[str] = []
        self.members: Flags = np.zeros((0, portfolios), dtype=bool)
        self.purchases: dict[str, deque[Purchase]] = defaultdict(deque)  # The oldest comes first.
        self.units: Floats = np.zeros((0, portfolios))  # These are the sums of the purchases' units.
        self.cash: Floats = np.ones(portfolios)  # This cash has no fund to go to.
        self.unused_losses: dict[TaxRegime, Floats] = {}
        self.orders: list[Order] = []
        self.pending: list[Redemption] = []
        self.destinations: dict[date, Floats] = {}  # Each rebalancing's proceeds are invested in these shares.
        self.come_cotas = dict(come_cotas_days(market.first_day, market.last_day, market.calendar) if taxed else ())

    def holds(self, funds: list[str], members: Flags) -> bool:
        return funds == self.funds and np.array_equal(members, self.members)

    def rebalance(
        self, day: date, funds: list[str], members: Flags, stakes: Floats, closed: Collection[str] = ()
    ) -> list[Redemption]:
        """Ask to redeem what has left each portfolio, and promise the proceeds to what has entered it.

        If nothing has, they go to the funds that stay, except those that are `closed` to new money.
        """
        if self.holds(funds, members):
            return []
        stayed = members & (carried(self.members.astype(float), self.funds, funds) > 0)
        entered = members & ~stayed
        receiving = split(entered | (without(members, funds, closed) & ~entered.any(axis=0)), stakes)
        # A list that was short and has grown is the one case in which a fund that stays gives up a part.
        room = np.minimum(self.members.sum(axis=0) / np.maximum(members.sum(axis=0), 1), 1)
        kept = carried(stayed * room, funds, self.funds)
        # Cash still on its way to a fund that has now left goes to that fund's successors.
        awaited = {due.decided for due in self.pending}
        promised = {when: carried(self.destinations[when] * kept, self.funds, funds) for when in awaited}
        self.destinations = {when: shares + receiving * (1 - shares.sum(axis=0)) for when, shares in promised.items()}
        self.destinations[day] = receiving
        self._fill_orders(day)
        idle, self.cash = self.cash, np.zeros_like(self.cash)
        for order in self.orders:
            withdrawn = order.amount * (1 - kept[self.funds.index(order.fund)])
            idle, order.amount = idle + withdrawn, order.amount - withdrawn
        self.orders = [order for order in self.orders if order.fund in funds]
        requests = self._sell(day, 1 - kept)
        self.units, self.funds, self.members = carried(self.units, self.funds, funds), funds, members
        self._order(day, idle, receiving)
        return requests

    def restore_weights(self, day: date, stakes: Floats) -> list[Redemption]:
        """Ask to redeem what each fund holds above its target weight, for the funds that are below theirs.

        Money that is already on its way to a fund counts as that fund's.
        """
        self._fill_orders(day)
        held, expected = self.units * self.prices(self.funds, day), self.holdings(day)
        for due in self.pending:
            worth = due.units * self.prices([due.fund], day)[0] if due.proceeds is None else due.proceeds
            expected += self.destinations[due.decided] * worth
        surplus = expected - split(self.members, stakes) * expected.sum(axis=0)
        shortfall = np.maximum(-surplus, 0)
        self.destinations[day] = shortfall / np.maximum(shortfall.sum(axis=0), _ROUNDING)
        share = surplus / np.maximum(held, _ROUNDING)
        sold = np.where(surplus > _ROUNDING, share.clip(max=1), 0)
        return self._sell(day, sold)

    def _sell(self, day: date, shares: Floats) -> list[Redemption]:
        """Ask to redeem these shares of each holding. Units in a lock-up are requested on the day that it ends."""
        requests = []
        for fund, units in zip(self.funds, self.units * shares, strict=True):
            parts = defaultdict(list)
            for part in self._take_oldest(fund, units):
                parts[max(day, part.unlocks)].append(part)
            for requested, sold in parts.items():
                settled = self.terms[fund].settlement(requested, self.market.calendar)
                requests.append(Redemption(fund, day, requested, *settled, sold, _units(sold)))
        self.units = self.units * (1 - shares)
        self.pending += requests
        return requests

    def _take_oldest(self, fund: str, units: Floats) -> Iterator[Purchase]:
        """Remove that many units from the fund's purchases, and yield the part that each gave up."""
        purchases, negligible = self.purchases[fund], units * _ROUNDING
        for purchase in purchases:
            if not (units > negligible).any():
                break
            wanted = units / purchase.lot.units
            taken = np.where(wanted > purchase.size * (1 - _ROUNDING), purchase.size, wanted)
            if taken.any():
                purchase.size, units = purchase.size - taken, np.maximum(wanted - taken, 0) * purchase.lot.units
                yield Purchase(purchase.lot, taken, purchase.unlocks)
        while purchases and not purchases[0].size.any():
            purchases.popleft()

    def next_event(self) -> date:
        redeemed = (due.converted if due.proceeds is None else due.paid for due in self.pending)
        return min([*redeemed, *(order.priced for order in self.orders), next(iter(self.come_cotas), date.max)])

    def settle(self, day: date) -> None:
        """Charge the day's come-cotas, price its redemptions, and invest those that are paid on it."""
        if priced := self.come_cotas.pop(day, None):
            self._charge_come_cotas(day, priced)
        self._fill_orders(day)
        self._convert(day)
        for decided, shares in self.destinations.items():
            paid = [due.proceeds for due in self.pending if (due.decided, due.paid) == (decided, day)]
            if paid:
                self._order(day, np.array(paid).sum(axis=0), shares)
        self.pending = [due for due in self.pending if due.paid > day]

    def _charge_come_cotas(self, day: date, priced: date) -> None:
        def charge(fund: str, purchases: Collection[Purchase]) -> Amount:
            """Charge the purchases, and return the units that they have left."""
            regime, quota = self.terms[fund].tax_regime, self.prices([fund], priced).item()
            for purchase in purchases:
                if purchase.lot.bought < day:
                    purchase.lot = purchase.lot.after_come_cotas(regime, quota)
            return _units(purchases)

        for place, fund in enumerate(self.funds):
            if self.terms[fund].tax_regime in COME_COTAS:
                self.units[place] = charge(fund, self.purchases[fund])
        for due in self.pending:
            due.units = charge(due.fund, due.purchases)

    def _convert(self, day: date) -> None:
        converting = []
        for due in (due for due in self.pending if due.converted == day):
            # A fund that is only late prices the redemption at its next quota. One that has stopped has only its last.
            if next_quoted_day(self.market, due.fund, day) == day or silent_funds(self.market, [due.fund], day):
                converting.append(due)
            else:
                due.converted = shift(day, 1, self.market.calendar)
                due.paid = max(due.paid, due.converted)
        for due in converting:
            due.proceeds = due.units * self._sale_price(due.fund, day)
        if self.taxed:
            sold = [
                (due, gain)
                for due in converting
                for gain in self._gains(due.fund, due.purchases, self._sale_price(due.fund, day), day)
            ]
            taxes, self.unused_losses = income_tax([gain for _, gain in sold], self.unused_losses)
            for (due, gain), tax in zip(sold, taxes, strict=True):
                due.proceeds -= tax + gain.iof

    def _sale_price(self, fund: str, day: date) -> float:
        return self.prices([fund], day).item() * (1 - (self.terms[fund].exit_fee or 0)) * (1 - self.cost)

    def _gains(self, fund: str, purchases: Iterable[Purchase], price: float, day: date) -> list[Gain]:
        """Return what selling these purchases realises. The gains at one rate are added up, and so are the losses."""
        regime = self.terms[fund].tax_regime
        alike: dict[tuple[float, bool], tuple[Amount, Amount]] = defaultdict(lambda: (0, 0))
        for purchase in purchases:
            gain = purchase.lot.gain(regime, purchase.lot.units * price, day)
            iof, untaxed = alike[kind := (gain.rate, gain.untaxed < 0)]
            alike[kind] = iof + gain.iof * purchase.size, untaxed + gain.untaxed * purchase.size
        return [Gain(regime, rate, *sums) for (rate, _), sums in alike.items()]

    def _order(self, day: date, amount: Floats, shares: Floats) -> None:
        for fund, spent in zip(self.funds, shares * amount, strict=True):
            if spent.any():
                priced = next_quoted_day(self.market, fund, self.terms[fund].purchase_day(day, self.market.calendar))
                self.orders.append(Order(fund, priced or date.max, spent))
        unplaced = 1 - shares.sum(axis=0)
        self.cash += np.where(unplaced > _ROUNDING, amount * unplaced, 0)
        self._fill_orders(day)

    def _fill_orders(self, day: date) -> None:
        for order in (order for order in self.orders if order.priced <= day):
            quota, purchases = self.prices([order.fund], day).item(), self.purchases[order.fund]
            lot = Lot(day, cost=1.0, units=(1 - self.cost) / quota, base=quota)
            unlocks = self.terms[order.fund].unlocked(day, self.market.calendar)
            self.units[self.funds.index(order.fund)] += order.amount * lot.units
            if purchases and unlocks == day and not self.taxed:  # Only tax and lock-ups tell purchases apart.
                purchases[-1].size = purchases[-1].size + order.amount * lot.units / purchases[-1].lot.units
            else:
                purchases.append(Purchase(lot, order.amount, unlocks))
        self.orders = [order for order in self.orders if order.priced > day]

    def prices(self, funds: list[str], day: date) -> Floats:
        """Return the funds' cleaned quotas on the day, as a column."""
        return self.market.levels[self.market.row(day), self.market.columns(funds), None]

    def holdings(self, day: date) -> Floats:
        """Return the reais in each listed fund, with the money that waits for its quota."""
        held = self.units * self.prices(self.funds, day)
        for order in self.orders:
            held[self.funds.index(order.fund)] += order.amount
        return held

    def values(self, first_row: int, out: Floats) -> Floats:
        """Fill `out` (days, portfolios) with the value at the quotas from that row on, assuming no trade."""
        exposed = [due for due in self.pending if due.proceeds is None]
        cash = self.cash + sum(order.amount for order in self.orders)
        cash += sum(due.proceeds for due in self.pending if due.proceeds is not None)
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
        held = [(due.fund, due.purchases) for due in self.pending if due.proceeds is None]
        held += [(fund, list(self.purchases[fund])) for fund in self.funds]
        gains = [gain for fund, own in held for gain in self._gains(fund, own, self.prices([fund], day).item(), day)]
        net: Floats = self.value(day) - all_tax(gains, self.unused_losses)
        return net
