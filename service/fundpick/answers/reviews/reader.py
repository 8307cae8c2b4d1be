"""Reviews investors' holdings. Nothing about them is stored, cached or logged."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date

from sqlalchemy import Connection

from fundpick.answers.alternatives.offers import When
from fundpick.answers.base import Message
from fundpick.answers.reviews import totals
from fundpick.answers.reviews.choices import Choices
from fundpick.answers.reviews.decisions import Decision
from fundpick.answers.reviews.held_funds import HeldFund, HeldQuotes
from fundpick.answers.reviews.positions import Position, gather
from fundpick.answers.reviews.queries import HoldingList, ReviewOptions, ReviewRequest
from fundpick.answers.reviews.schemas import LeftOutRow, Review, ReviewedHolding, ReviewedPortfolio
from fundpick.errors import InvalidInput
from fundpick.quant.market.calendar import is_stale, shift
from fundpick.quant.portfolio.switching import ASSUMED_RETURN, PAYBACK_MONTHS, cents
from fundpick.quant.portfolio.terms import on_or_after
from fundpick.store.standings import Line


def review(connection: Connection, request: ReviewRequest, today: date) -> Review:
    clients = {(row.client, row.account) for row in (*request.holdings, *request.left_out) if row.client}
    if len(clients) > 1:
        raise InvalidInput.of("review.several_clients", clients=len(clients))
    return review_many(connection, request, {None: request}, today)[None]


def review_many[Client](
    connection: Connection, options: ReviewOptions, clients: Mapping[Client, HoldingList], today: date
) -> dict[Client, Review]:
    """Review each client exactly as if alone. The database is read once for them all."""
    when = When.of(connection, options.as_of)
    holdings = [holding for client in clients.values() for holding in client.holdings]
    quotes = HeldQuotes.load(connection, holdings, when.day)
    lines = {quotes.line(holding) for holding in holdings}
    choices = Choices.read(connection, options, when, lines, quotes.market)
    funds = {line: HeldFund(line, choices.facts.get(line), quotes) for line in lines}
    asked_on = max(min(options.as_of or today, today), when.day)
    reviewer = _Reviewer(options, when.day, asked_on, quotes, funds, choices)
    return {client: reviewer.review(own) for client, own in clients.items()}


@dataclass(frozen=True)
class _Reviewer:
    options: ReviewOptions
    day: date  # The quotas of this day value the holdings.
    asked_on: date
    quotes: HeldQuotes
    funds: Mapping[Line, HeldFund]
    choices: Choices

    @property
    def requested(self) -> date:
        return max(shift(self.day, 1), on_or_after(self.asked_on))

    def review(self, client: HoldingList) -> Review:
        positions = gather(self.quotes, self.funds, client.holdings, self.asked_on, self.requested)
        decisions, outlook = self.choices.decide(positions), self.choices.outlook
        figures: dict[int, totals.Figures] = {}
        reviewed: dict[int, ReviewedHolding] = {}
        for position, decision in zip(positions, decisions, strict=True):
            figures |= totals.holding_figures(position, self.funds[position.line])
            reviewed |= self._holdings(position, decision, figures)
        saving = sum(each.alternative.yearly_saving or 0 for each in decisions if each.alternative)
        portfolio = totals.portfolio(self.quotes.market, self.funds, positions, figures, client.left_out, saving)
        return Review(
            client=next((row.client for row in (*client.holdings, *client.left_out) if row.client), None),
            as_of=self.day,
            stale=is_stale(self.day, self.asked_on),
            requested_on=self.requested,
            horizon=self.choices.horizon,
            ranked_on=outlook.day if outlook else None,
            backfilled=bool(outlook and outlook.backfilled),
            eligible_funds=len(outlook.ranking.funds) if outlook else None,
            last_kept_rank=outlook.last_kept_rank if outlook else None,
            verdict=outlook.verdict if outlook else None,
            assumed_return=ASSUMED_RETURN,
            payback_months=PAYBACK_MONTHS,
            holdings=[reviewed[place] for place in sorted(reviewed)],
            left_out=[LeftOutRow(**dict(row)) for row in client.left_out],
            portfolio=portfolio,
            records=[self.choices.records[group] for group in self.choices.groups_of(positions)],
            messages=list(self._limits(portfolio, self.choices.limits(positions, decisions))),
        )

    def _holdings(
        self, position: Position, decision: Decision, figures: Mapping[int, totals.Figures]
    ) -> Iterator[tuple[int, ReviewedHolding]]:
        """Yield each holding of a position, with its place in the request."""
        fund, outlook = self.funds[position.line], self.choices.shop.outlook_for(position.line)
        for place, holding in position.holdings.items():
            own, messages = decision, position.messages
            if place in position.unvalued and not position.obstacle:
                own = Decision("check", position.unvalued[place], messages=() if position.sale else decision.messages)
                messages = [] if position.valued else messages  # They are about the holdings that have a value.
            yield (
                place,
                ReviewedHolding(
                    fund=fund.name,
                    group=fund.terms.group,
                    line=holding.line,
                    bought=holding.bought,
                    rank=outlook.ranking.ranks.get(fund.name.id) if outlook else None,
                    ranked_funds=len(outlook.ranking.funds) if outlook else None,
                    ranked_on=outlook.day if outlook else None,
                    warnings=position.warnings,
                    action=own.action,
                    reason=own.reason.detail,
                    reason_code=own.reason.code,
                    reason_values=own.reason.values,
                    alternative=own.alternative,
                    messages=[*own.messages, *messages],
                    **{"amount": holding.amount and cents(holding.amount)} | figures.get(place, {}),
                ),
            )

    def _limits(self, portfolio: ReviewedPortfolio, of_decisions: Iterator[Message]) -> Iterator[Message]:
        if is_stale(self.day, self.asked_on):
            yield Message.of("review.stale", day=self.day)
        if portfolio.left_out:
            yield Message.of("review.left_out", count=portfolio.left_out, value=portfolio.left_out_value)
        if portfolio.tax_unknown:
            yield Message.of("review.tax_left_out", count=portfolio.tax_unknown)
        if portfolio.cost_unknown:
            yield Message.of("review.cost_left_out", count=portfolio.cost_unknown)
        if portfolio.tax_due is None and portfolio.tax_due_range:
            yield Message.of("review.limit_tax_range")
        yield Message.of("review.limit_tax", day=self.day)
        yield Message.of("review.limit_switch", months=PAYBACK_MONTHS, assumed=ASSUMED_RETURN)
        yield from of_decisions
        yield Message.of("review.limit_terms")
        yield Message.of("review.not_advice")
