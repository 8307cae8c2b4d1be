"""Takes a statement's redemptions and come-cotas out of the holdings that came before them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

from sqlalchemy import Connection

from fundpick.answers.alternatives.offers import When, line_facts
from fundpick.answers.base import Message
from fundpick.answers.reviews.held_funds import CannotValue, HeldFund, HeldQuotes
from fundpick.answers.reviews.positions import value_holding
from fundpick.answers.reviews.queries import Holding
from fundpick.quant.market.calendar import shift
from fundpick.quant.market.eligibility import GRACE_DAYS
from fundpick.quant.portfolio.switching import cents
from fundpick.quant.portfolio.tax import COME_COTAS, all_tax

# A redemption is dated by its request or its payment, and not by its quota. One that is within this share of all that
# is held took everything.
WHOLE_REDEMPTION_GAP = 0.005
MAX_EXCESS = 0.05  # One that is larger than that by more than this share must have drawn on purchases not in the file.
MAX_TAX_SHARE = 0.3  # The tax on a redemption is less than this share of what it pays out.


@dataclass(frozen=True)
class Movement:
    fund: str
    day: date
    kind: Literal["redemption", "come_cotas"]
    amount: float | None = None  # These are the reais that left the fund, before tax.
    units: float | None = None  # These come before the amount, where both are given.
    takes_all: bool = False  # The statement calls it a total redemption.
    subclass: str | None = None
    client: str | None = None
    account: str | None = None
    line: int | None = None


def after_movements(
    connection: Connection, holdings: Sequence[Holding], movements: Sequence[Movement]
) -> tuple[list[Holding], dict[Movement, Message]]:
    """Return what is left of the holdings, in their order, and why any movement could not be applied to them."""
    places = defaultdict(list)
    for place, holding in enumerate(holdings):
        places[holding.client, holding.account, holding.fund, holding.subclass].append(place)
    moved = {movement.fund for movement in movements}
    left, failed = dict(enumerate(holdings)), {}
    funds = _held_funds(connection, [holding for holding in holdings if holding.fund in moved], movements)
    emptied: dict[tuple[object, date], float] = {}  # These are the reais paid by redemptions that left nothing.
    for movement in sorted(movements, key=lambda movement: movement.day):
        own = places[whose := (movement.client, movement.account, movement.fund, movement.subclass)]
        if (movement.amount or 0) < MAX_TAX_SHARE * emptied.get((whose, movement.day), 0):
            continue  # This is that redemption's tax, on a row of its own.
        starts = {place: _start(left[place]) for place in own if place in left}
        held = sorted((place for place, day in starts.items() if day <= movement.day), key=lambda at: _age(left[at]))
        if movement.takes_all:  # Money that came in on the same day is not part of it.
            held = [place for place in held if left[place].bought != movement.day] or held
        try:
            if not held:
                raise CannotValue(Message.of("review.more_redeemed_than_held"))
            reduced = _reduced(funds[movement.fund, movement.subclass], [left[place] for place in held], movement)
        except CannotValue as error:
            failed[movement] = error.reason
            continue
        if not any(reduced):
            emptied[whose, movement.day] = movement.amount or 0
        for place, rest in zip(held, reduced, strict=True):
            if rest:
                left[place] = rest
            else:
                del left[place]
    return list(left.values()), failed


def _held_funds(
    connection: Connection, holdings: Sequence[Holding], movements: Sequence[Movement]
) -> dict[tuple[str, str | None], HeldFund]:
    if not holdings:
        return {}
    when = When.of(connection, None)
    quotes = HeldQuotes.load(connection, holdings, when.day, counted=[each.fund for each in movements if each.units])
    lines = {(holding.fund, holding.subclass): quotes.line(holding) for holding in holdings}
    facts = line_facts(connection, set(lines.values()), when)
    return {key: HeldFund(line, facts.get(line), quotes) for key, line in lines.items()}


def _start(holding: Holding) -> date:
    """Return the day from which movements change a holding. A position already shows those before its own day."""
    if holding.value or (holding.units and holding.valued_on):
        return holding.valued_on or date.max
    return holding.bought or date.max


def _age(holding: Holding) -> date:
    return holding.bought or date.min


def _reduced(fund: HeldFund, holdings: Sequence[Holding], movement: Movement) -> list[Holding | None]:
    """Return what a movement leaves of each holding. The oldest comes first, and is redeemed first."""
    day = min(movement.day, fund.quotes.market.last_day)
    valued = [value_holding(fund, holding, date.max, day).held for holding in holdings]
    amount = movement.units * fund.filed_quota(day) if movement.units else movement.amount or 0
    if movement.kind == "come_cotas" and valued[0].regime in COME_COTAS:
        earlier = [value_holding(fund, each, date.max, shift(day, -GRACE_DAYS)).held.lot for each in holdings]
        charged = [held.lot.tax_paid - lot.tax_paid for held, lot in zip(valued, earlier, strict=True)]
        if sum(charged) > 0:
            # The statement's tax takes the place of the one that was worked out, and is shared as that one was.
            return [
                _restated(holding, held.value - more, held.lot.tax_paid + more, day)
                for holding, held, tax in zip(holdings, valued, charged, strict=True)
                for more in [tax * (amount / sum(charged) - 1)]
            ]
    total = sum(held.value for held in valued)
    # Many statements give what reached the client's account, which for the whole holding is its value less the tax.
    net = total - all_tax([held.gain(fund.terms, day) for held in valued])
    is_net_of_all = not movement.units and abs(amount - net) <= net * WHOLE_REDEMPTION_GAP
    # A total redemption of far less than is held emptied only one of the client's accounts.
    if is_net_of_all or (movement.takes_all and amount > total * (1 - MAX_TAX_SHARE)):
        return [None] * len(holdings)
    if amount > total * (1 + MAX_EXCESS):
        raise CannotValue(Message.of("review.more_redeemed_than_held"))
    if amount >= total * (1 - WHOLE_REDEMPTION_GAP):
        return [None] * len(holdings)
    left = []
    for holding, held in zip(holdings, valued, strict=True):
        taken = min(amount, held.value)
        amount -= taken
        left.append(_scaled(holding, 1 - taken / held.value) if held.value - taken >= 0.01 else None)
    return left


def _restated(holding: Holding, value: float, tax_paid: float, day: date) -> Holding:
    """Without a purchase or a stated tax, the come-cotas paid before the statement began is only a guess."""
    is_known = holding.bought or holding.tax_paid is not None
    figures = {"value": cents(value), "units": None, "tax_paid": cents(tax_paid) if is_known else None}
    return holding.model_copy(update=figures | {"valued_on": day})


def _scaled(holding: Holding, share: float) -> Holding:
    reais = {name: getattr(holding, name) for name in ("amount", "value", "tax_paid")}
    scaled = {name: max(cents(amount * share), 0.01) for name, amount in reais.items() if amount}
    return holding.model_copy(update=scaled | {"units": holding.units and holding.units * share})
