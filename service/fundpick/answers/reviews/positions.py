"""Gathers the purchases of each fund into one position, and values it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

from sqlalchemy import Connection

from fundpick.answers.alternatives.offers import Facts
from fundpick.answers.base import Message
from fundpick.answers.picks.schemas import FundWarning
from fundpick.answers.reviews.queries import Holding
from fundpick.quant.features.indicators import HISTORY
from fundpick.quant.features.twins import changed_line
from fundpick.quant.market.buying import Bar
from fundpick.quant.market.calendar import shift
from fundpick.quant.market.eligibility import GRACE_DAYS
from fundpick.quant.market.facts import EQUITY
from fundpick.quant.market.notes import Note
from fundpick.quant.market.series import Market
from fundpick.quant.market.warnings import fund_warnings
from fundpick.quant.portfolio.holdings import grown, pricing_day, quoted_days
from fundpick.quant.portfolio.ledger import Terms, on_or_after
from fundpick.quant.portfolio.switching import Lot, Sale, cents
from fundpick.store.market import load_market
from fundpick.store.quotes import stored_months
from fundpick.store.standings import Line
from fundpick.store.subclasses import load_with_subclasses, series_name


@dataclass
class Position:
    """All the purchases of one fund or subclass. Each is known by its place in the request."""

    line: Line
    series: str  # This names its column in the market.
    holdings: dict[int, Holding] = field(default_factory=dict)
    lots: dict[int, Lot] = field(default_factory=dict)  # These are the purchases that could be valued.
    unvalued: dict[int, Message] = field(default_factory=dict)  # This says why each of the others could not.
    valued_on: date | None = None
    obstacle: Message | None = None  # This says why no redemption can be worked out.
    sale: Sale | None = None
    warnings: list[FundWarning] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)


def market_of(connection: Connection, holdings: Sequence[Holding], day: date) -> Market:
    """Load the funds that are held, from their first purchase or for as long as their warnings look back."""
    oldest = max(min(holding.bought for holding in holdings), stored_months(connection)[0])
    first = shift(min(oldest, shift(day, -HISTORY)), -GRACE_DAYS)
    load = load_with_subclasses if any(holding.subclass for holding in holdings) else load_market
    return load(connection, {holding.fund for holding in holdings}, first, day)


def gather(market: Market, holdings: Sequence[Holding], subclasses: Mapping[str, Sequence[str]]) -> list[Position]:
    """Group the holdings by fund and subclass. One that names no subclass is in the one that stands for its fund."""
    positions: dict[Line, Position] = {}
    for place, holding in enumerate(holdings):
        followed = market.subclass(holding.fund, market.last_day)
        line = (holding.fund, holding.subclass or followed)
        series = holding.fund if line[1] == followed else series_name(*line)
        positions.setdefault(line, Position(line, series)).holdings[place] = holding
    for (fund, subclass), position in positions.items():
        if len(subclasses.get(fund, ())) > 1 and not all(holding.subclass for holding in position.holdings.values()):
            position.messages.append(Message.of("review.subclass_assumed", subclass=subclass))
    return list(positions.values())


def appraise(position: Position, market: Market, facts: Facts | None, requested: date) -> None:
    """Fill in what the position is worth, and what redeeming it would bring."""
    if facts is None:
        position.obstacle = Message.of("review.unknown_fund")
    elif position.series not in market.funds:
        position.obstacle = Message.of("review.unknown_subclass", subclass=position.line[1])
    elif not (quoted := quoted_days(market, position.series)):
        position.obstacle = Message.of("review.no_quota", day=market.last_day)
    else:
        position.valued_on = quoted[1]
        signs = fund_warnings(market, len(market.days) - 1, {position.series: facts["status"]})
        position.warnings = [FundWarning.of_sign(sign) for sign in signs.get(position.series, [])]
        position.obstacle = _obstacle(facts, quoted[1], market.last_day, _in_doubt(market, position.series, quoted[1]))
        _value_lots(position, market, *quoted)
        position.messages += _about_values(position, market)
        if position.lots and not position.obstacle:
            position.sale = Sale.of(list(position.lots.values()), Terms.of(facts), requested)
            position.messages += _about_terms(position.sale, Terms.of(facts), requested)


def _value_lots(position: Position, market: Market, first: date, last: date) -> None:
    returns = market.returns[:, market.columns([position.series])[0]]
    for place, holding in position.holdings.items():
        if holding.bought > last:
            position.unvalued[place] = Message.of("review.bought_later", day=last)
        elif holding.bought < first and (holding.bought < market.first_day or on_or_after(holding.bought) < first):
            position.unvalued[place] = Message.of("review.bought_earlier", day=first)
        elif not (priced := pricing_day(market, position.series, holding.bought)):
            position.unvalued[place] = Message.of("review.no_quota_when_bought")
        elif changed_line(market, position.series, priced, last):
            position.unvalued[place] = Message.of("review.line_changed")
        else:
            position.lots[place] = Lot(
                cents(holding.amount), priced, cents(grown(market, returns, holding.amount, priced))
            )


def _about_values(position: Position, market: Market) -> list[Message]:
    if not position.lots:
        return []
    messages = []
    if position.unvalued:
        messages.append(Message.of("review.partly_valued"))
    if market.notes.get(Note.SPLIT):
        splits = market.noted.filter(fund_id=position.line[0], note=Note.SPLIT.value)["day"]
        since = min(lot.bought for lot in position.lots.values())
        messages += [Message.of("review.split", day=day) for day in splits if day > since]
    return messages


def _in_doubt(market: Market, series: str, last_quota: date) -> bool:
    """Return whether the fund has filed, since its last valid quota, one whose move was not believed."""
    if market.doubted is None:
        return False
    return bool(market.doubted[market.row(last_quota) + 1 :, market.columns([series])[0]].any())


def _obstacle(facts: Facts, last_quota: date, day: date, in_doubt: bool) -> Message | None:
    if facts["fund_class"] != EQUITY and facts["status"] != "cancelled":
        return Message.of("review.not_equity")
    if in_doubt:
        return Message.of("review.quota_in_doubt", day=last_quota)
    if last_quota < shift(day, -GRACE_DAYS):
        return Message.of("review.stopped", day=last_quota)
    if {Bar.LIQUIDATION, Bar.CANCELLED}.intersection(facts["bars"]):
        return Message.of("review.winding_up")
    return next((Message.of(f"review.{bar}") for bar in (Bar.CLOSED_END, Bar.RESERVED) if bar in facts["bars"]), None)


def _about_terms(sale: Sale, terms: Terms, requested: date) -> list[Message]:
    messages = []
    if terms.conversion_days is None or terms.payment_days is None:
        messages.append(Message.of("review.terms_assumed"))
    if (unlocked := max(terms.unlocked(lot.bought) for lot in sale.lots)) > requested:
        messages.append(Message.of("review.locked", day=unlocked))
    if (loss := cents(sum(lot.amount for lot in sale.lots) - sale.value)) > 0:
        messages.append(Message.of("review.loss", loss=loss))
    return messages
