"""Gathers one client's holdings of each fund into a position, and values it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from fundpick.answers.base import Message
from fundpick.answers.picks.schemas import FundWarning
from fundpick.answers.reviews.held_funds import CannotValue, HeldFund, HeldQuotes, first_day_needed
from fundpick.answers.reviews.queries import Holding
from fundpick.quant.portfolio.switching import Held, Sale, cents
from fundpick.quant.portfolio.terms import Terms
from fundpick.quant.portfolio.valuation import Stated, possible_lots
from fundpick.quant.vocabulary import TaxRegime
from fundpick.store.standings import Line


class Valued(NamedTuple):
    stated: Stated
    valued_on: date
    # For each regime that is possible, the likeliest first, these are the lots that would owe the most and the least.
    readings: list[list[Held]]

    @property
    def held(self) -> Held:
        return self.readings[0][0]

    @property
    def cost(self) -> float | None:
        return cents(self.held.lot.cost) if self.stated.cost else None


@dataclass
class Position:
    """All the holdings of one fund or subclass. Each is known by its place in the request."""

    line: Line
    holdings: dict[int, Holding] = field(default_factory=dict)
    valued: dict[int, Valued] = field(default_factory=dict)
    unvalued: dict[int, Message] = field(default_factory=dict)  # This says why each of the others has no value.
    obstacle: Message | None = None  # This says why no redemption can be worked out.
    sale: Sale | None = None
    warnings: list[FundWarning] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)


def gather(
    quotes: HeldQuotes, funds: Mapping[Line, HeldFund], holdings: Sequence[Holding], asked_on: date, requested: date
) -> list[Position]:
    """Return a position for each fund and subclass, with what it is worth and what redeeming it would bring."""
    positions: dict[Line, Position] = {}
    for place, holding in enumerate(holdings):
        line = quotes.line(holding)
        positions.setdefault(line, Position(line)).holdings[place] = holding
    # The market may reach further back for other clients' sake, which must change nothing for this one.
    since = first_day_needed(holdings, quotes.first_stored, quotes.market.last_day)
    for line, position in positions.items():
        if len(quotes.subclasses.get(line[0], ())) > 1 and not all(
            each.subclass for each in position.holdings.values()
        ):
            position.messages.append(Message.of("review.subclass_assumed", subclass=line[1]))
        try:
            funds[line].last_quota(since)
        except CannotValue as error:
            position.obstacle = error.reason
        else:
            _appraise(position, funds[line], asked_on, requested)
    return list(positions.values())


def value_holding(fund: HeldFund, holding: Holding, asked_on: date, day: date) -> Valued:
    """Value a holding on one of the market's days, under each regime that it may have."""
    last_quota, stated, market = fund.last_quota(date.min), fund.stated(holding, asked_on), fund.quotes.market
    regimes = [holding.tax_regime] if holding.tax_regime else fund.terms.tax_regimes
    # A fund that has stopped pays no more come-cotas.
    day = min(day, last_quota) if fund.obstacle else day
    readings = [possible_lots(stated, regime, market, fund.quotas, day) for regime in regimes]
    is_stated_later = holding.value and stated.valued_on > last_quota
    return Valued(stated, stated.valued_on if is_stated_later else last_quota, readings)


def _appraise(position: Position, fund: HeldFund, asked_on: date, requested: date) -> None:
    day = fund.quotes.market.last_day
    position.warnings, position.obstacle = fund.warnings, fund.obstacle
    for place, holding in position.holdings.items():
        try:
            position.valued[place] = value_holding(fund, holding, asked_on, day)
        except CannotValue as error:
            position.unvalued[place] = error.reason
    if not (valued := list(position.valued.values())):
        return
    if position.unvalued:
        position.messages.append(Message.of("review.partly_valued"))
    since = min(each.stated.valued_on if each.stated.value else each.held.lot.bought for each in valued)
    position.messages += [Message.of("review.split", day=split) for split in fund.splits if split > since]
    if any(each.held.regime is TaxRegime.PENSION for each in valued):
        position.obstacle = position.obstacle or Message.of("review.pension")
    if not position.obstacle:
        position.sale = Sale(_cases(valued), fund.terms, day, requested)
        position.messages += _about_sale(position, position.sale, fund.terms)


def _cases(valued: Sequence[Valued]) -> list[list[Held]]:
    """Return the lots under each possible regime, first as they would owe the most, and then the least."""
    regimes = max(len(each.readings) for each in valued)
    extremes = max(len(lots) for each in valued for lots in each.readings)
    return [
        [each.readings[min(regime, len(each.readings) - 1)][-extreme] for each in valued]
        for regime in range(regimes)
        for extreme in range(extremes)
    ]


def _about_sale(position: Position, sale: Sale, terms: Terms) -> Iterator[Message]:
    valued = position.valued.values()
    if terms.conversion_days is None or terms.payment_days is None:
        conversion, payment = terms.default_delays
        yield Message.of("review.terms_assumed", conversion=conversion, payment=payment)
    if terms.lockup_days and not all(each.stated.bought for each in valued):
        yield Message.of("review.may_be_locked", days=terms.lockup_days)
    if (unlocked := max(held.unlocked(terms) for held in sale.cases[0])) > sale.requested:
        yield Message.of("review.locked", day=unlocked)
    if all(each.cost for each in valued):
        lots = [each.held.lot for each in valued]
        if (loss := cents(sum(lot.cost - lot.tax_paid for lot in lots) - sale.value)) > 0:
            yield Message.of("review.loss", loss=loss)
    if any(len(each.readings) > 1 for each in valued):
        yield Message.of(f"review.regime_assumed.{terms.tax_regime}")
    if any(each.cost and each.cost != cents(each.stated.cost or 0) for each in valued):
        yield Message.of("review.cost_restored")
