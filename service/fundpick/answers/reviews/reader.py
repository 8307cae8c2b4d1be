"""Reviews an investor's holdings. Nothing about them is stored, cached or logged."""

import math
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import Any

from sqlalchemy import Connection

from fundpick.answers.alternatives.offers import Facts, When, line_facts, refusals
from fundpick.answers.alternatives.reader import stored_twins
from fundpick.answers.alternatives.record import stored_twin_record
from fundpick.answers.base import FundName, Message
from fundpick.answers.reviews.decisions import Adviser, Decision
from fundpick.answers.reviews.outlook import Outlook, outlook_on
from fundpick.answers.reviews.positions import Position, appraise, gather, market_of
from fundpick.answers.reviews.queries import ReviewRequest
from fundpick.answers.reviews.schemas import Review, ReviewedHolding, ReviewedPortfolio, SameBet
from fundpick.quant.evaluation.evidence import Verdict
from fundpick.quant.market.calendar import is_stale, shift
from fundpick.quant.market.eligibility import GRACE_DAYS
from fundpick.quant.market.series import Floats, Market
from fundpick.quant.portfolio.backtest import TAX_RATE
from fundpick.quant.portfolio.holdings import grown, same_bets, volatility
from fundpick.quant.portfolio.ledger import on_or_after
from fundpick.quant.portfolio.switching import ASSUMED_RETURN, PAYBACK_MONTHS, cents
from fundpick.store.standings import Line
from fundpick.store.subclasses import filed_subclasses


def review(connection: Connection, request: ReviewRequest, today: date) -> Review:
    when = When.of(connection, request.as_of)
    asked_on = min(request.as_of or today, today)
    requested = max(shift(when.day, 1), on_or_after(asked_on))
    market = market_of(connection, request.holdings, when.day)
    positions = gather(market, request.holdings, filed_subclasses(connection, market.funds, when.day))
    held = [position.line for position in positions]
    twins, outlook = stored_twins(connection, held, when), outlook_on(connection, request)
    others = {twin.line for compared in twins.values() for twin in compared.twins}.union(
        outlook.picks if outlook else []
    )
    facts = line_facts(connection, {*held, *others}, when)
    refused = refusals(connection, facts, request, [facts[line] for line in held if line in facts])

    for position in positions:
        appraise(position, market, facts.get(position.line), requested)
    decisions = Adviser(twins, outlook, facts, refused, set(held)).decide(positions)
    reviewed: dict[int, ReviewedHolding] = {}
    for position, decision in zip(positions, decisions, strict=True):
        reviewed |= _reviewed(position, decision, _name(position.line, facts), outlook)
    portfolio = _portfolio(market, positions, facts)
    stale = is_stale(when.day, asked_on)
    return Review(
        as_of=when.day,
        stale=stale,
        requested_on=requested,
        horizon=request.horizon,
        ranked_on=outlook.day if outlook else None,
        backfilled=bool(outlook and outlook.backfilled),
        eligible_funds=len(outlook.ranking.funds) if outlook else None,
        last_kept_rank=outlook.last_kept_rank if outlook else None,
        verdict=outlook.verdict if outlook else None,
        assumed_return=ASSUMED_RETURN,
        payback_months=PAYBACK_MONTHS,
        holdings=[reviewed[place] for place in sorted(reviewed)],
        portfolio=portfolio,
        twin_record=stored_twin_record(connection, when.day),
        messages=list(_limits(when.day, requested, stale, portfolio, outlook)),
    )


def _name(line: Line, facts: Mapping[Line, Facts]) -> FundName:
    return FundName.of(facts.get(line) or {"fund_id": line[0], "subclass_id": line[1], "name": None, "manager": None})


def _reviewed(
    position: Position, decision: Decision, name: FundName, outlook: Outlook | None
) -> Iterator[tuple[int, ReviewedHolding]]:
    """Yield each purchase of a position, with its place in the request."""
    figures: dict[int, dict[str, Any]] = {}
    for at, (place, lot) in enumerate(position.lots.items()):
        figures[place] = {"priced_on": lot.bought, "valued_on": position.valued_on, "value": lot.value}
        figures[place] |= {"gain": cents(lot.value - lot.amount), "total_return": lot.value / lot.amount - 1}
        if sale := position.sale:
            figures[place] |= {"tax_due": sale.taxes[at], "exit_fee": sale.fees[at], "cash_date": sale.paid[at]}
    for place, holding in position.holdings.items():
        own, messages = decision, position.messages
        if place in position.unvalued and not position.obstacle:
            own = Decision("check", position.unvalued[place], messages=() if position.sale else decision.messages)
            messages = [] if position.lots else messages  # They are about the purchases that have a value.
        yield (
            place,
            ReviewedHolding(
                fund=name,
                amount=cents(holding.amount),
                bought=holding.bought,
                rank=outlook.ranking.ranks.get(name.id) if outlook else None,
                warnings=position.warnings,
                action=own.action,
                reason=own.reason.detail,
                reason_code=own.reason.code,
                reason_values=own.reason.values,
                alternative=own.alternative,
                messages=[*own.messages, *messages],
                **figures.get(place, {}),
            ),
        )


def _portfolio(market: Market, positions: Sequence[Position], facts: Mapping[Line, Facts]) -> ReviewedPortfolio:
    recent = shift(market.last_day, -GRACE_DAYS)
    live = {each.series: each for each in positions if each.lots and each.valued_on and each.valued_on >= recent}
    lots = [lot for position in live.values() for lot in position.lots.values()]
    values = {series: sum(lot.value for lot in position.lots.values()) for series, position in live.items()}
    amount, value = cents(sum(lot.amount for lot in lots)), cents(sum(values.values()))

    def benchmark(name: str, returns: Floats) -> dict[str, float | None]:
        worth = sum(grown(market, returns, lot.amount, lot.bought) for lot in lots)
        known = bool(lots) and not math.isnan(worth)
        return {
            f"{name}_value": cents(worth) if known else None,
            f"{name}_return": worth / amount - 1 if known else None,
        }

    return ReviewedPortfolio(
        holdings=len(lots),
        left_out=sum(len(position.holdings) for position in positions) - len(lots),
        amount=amount,
        value=value,
        gain=cents(value - amount),
        tax_due=cents(sum(sum(position.sale.taxes) for position in live.values() if position.sale)),
        tax_unknown=sum(len(position.lots) for position in live.values() if not position.sale),
        total_return=value / amount - 1 if lots else None,
        volatility=volatility(market, values),
        same_bets=[
            SameBet(
                funds=[_name(live[series].line, facts) for series in group],
                share=sum(values[series] for series in group) / value,
            )
            for group in same_bets(market, [series for series in live if values[series]])
        ],
        **benchmark("cdi", market.cdi),
        **benchmark("ibovespa", market.ibovespa),
    )


def _limits(
    day: date, requested: date, stale: bool, portfolio: ReviewedPortfolio, outlook: Outlook | None
) -> Iterator[Message]:
    if stale:
        yield Message.of("review.stale", day=day)
    if portfolio.left_out:
        yield Message.of("review.left_out", count=portfolio.left_out)
    if portfolio.tax_unknown:
        yield Message.of("review.tax_left_out", count=portfolio.tax_unknown)
    yield Message.of("review.limit_tax", rate=TAX_RATE, day=requested)
    yield Message.of("review.limit_switch", months=PAYBACK_MONTHS, assumed=ASSUMED_RETURN)
    yield Message.of("review.limit_model")
    if outlook and outlook.verdict == Verdict.INCONCLUSIVE:
        yield Message.of("review.limit_margin", margin=outlook.margin)
    if outlook and outlook.backfilled:
        yield Message.of("review.limit_backfilled", day=outlook.day)
    yield Message.of("review.limit_terms")
    yield Message.of("review.not_advice")
