"""Decides whether to keep a position or to switch it, and says why."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from fundpick.answers.alternatives.offers import Facts, offer
from fundpick.answers.alternatives.reader import Compared, Twin, depends_on_market
from fundpick.answers.base import FundName, Message
from fundpick.answers.reviews.outlook import Outlook
from fundpick.answers.reviews.positions import Position
from fundpick.answers.reviews.schemas import Action, Switch
from fundpick.quant.evaluation.evidence import Verdict
from fundpick.quant.market.buying import Bar
from fundpick.quant.portfolio.switching import (
    PAYBACK_MONTHS,
    Payback,
    Sale,
    cents,
    edge_left,
    model_payback,
    twin_payback,
)
from fundpick.quant.portfolio.terms import Terms
from fundpick.store.standings import Line
from fundpick.texts import Value

LARGEST_SHARE = 1 / 3  # The model may not gather several holdings into more than this share of the portfolio.
SLOWER_DAYS = 7  # A switch says so if the new fund takes this many more calendar days to redeem.


@dataclass(frozen=True)
class Decision:
    action: Action
    reason: Message
    alternative: Switch | None = None
    messages: Sequence[Message] = ()


class _Move(NamedTuple):
    """A switch to a pick, as the model sees it."""

    line: Line
    edge: float
    payback: Payback


@dataclass(frozen=True)
class Adviser:
    """Decides one portfolio. It remembers its switches, so as to spread them and never to buy a fund that it sells."""

    twins: Mapping[Line, Compared]
    outlook: Outlook | None
    facts: Mapping[Line, Facts]
    can_buy: Callable[[Line], bool]
    held: Collection[Line]
    suggested: Counter[Line] = field(default_factory=Counter)
    sold: set[Line] = field(default_factory=set)
    values: dict[Line, float] = field(
        default_factory=dict
    )  # These are the reais in each fund, after the switches so far.

    def decide(self, positions: Sequence[Position]) -> list[Decision]:
        """Cheaper twins come first, since their gain is nearly sure. Then the holding rule decides."""
        self.values.update({each.line: each.sale.value for each in positions if each.sale})
        # The worst fund chooses first, so the order in which holdings are listed changes nothing.
        ranks = self.outlook.ranking.ranks if self.outlook else {}
        in_turn = sorted(positions, key=lambda each: (-ranks.get(each.line[0], 0), each.line))
        by_twin = {each.line: self._by_twin(each) for each in in_turn}
        decisions = {each.line: by_twin[each.line] or self._without_twin(each) for each in in_turn}
        return [decisions[each.line] for each in positions]

    def _twins_on_sale(self, position: Position) -> list[Twin]:
        compared = self.twins.get(position.line)
        twins = compared.twins if compared else []
        return [twin for twin in twins if self.can_buy(twin.line) and twin.line not in self.sold]

    def _by_twin(self, position: Position) -> Decision | None:
        """Switch to the cheapest twin that has no warning, takes the amount, and pays."""
        if not (sale := position.sale) or self.suggested[position.line]:
            return None
        for twin in self._twins_on_sale(position):
            payback = twin_payback(sale, twin.yearly_saving, Terms.of(self.facts[twin.line]))
            if payback.break_even_months and not self._has_warning(twin.line) and self._affordable(twin.line, sale):
                return self._to_twin(position, sale, twin, payback)
        return None

    def _without_twin(self, position: Position) -> Decision:
        if position.obstacle:
            return Decision("check", position.obstacle)
        if self.suggested[position.line] and position.sale and not self._ranks_well(position.line[0]):
            return Decision("keep", Message.of("review.keep_receives"))
        if position.sale:
            decision = self._by_rank(position.line, position.sale)
        else:
            decision = Decision("check", next(iter(position.unvalued.values())))
        return replace(decision, messages=[*self._twin_passed_over(position), *decision.messages])

    def _twin_passed_over(self, position: Position) -> list[Message]:
        """Name the twin that came nearest to being suggested, and say why it was not."""
        sale = position.sale

        def faults(twin: Twin) -> tuple[bool, bool]:
            return self._has_warning(twin.line), bool(sale and not self._affordable(twin.line, sale))

        twin = min(self._twins_on_sale(position), key=faults, default=None)
        if not twin or self.suggested[position.line]:
            return []
        is_troubled, is_out_of_reach = faults(twin)
        if is_troubled:
            code = "twin_has_warning"
        elif is_out_of_reach:
            code = "twin_minimum"
        else:
            code = "twin_does_not_pay" if sale else "twin_exists"
        values: dict[str, Value] = {"fund": self._name(twin.line), "saving": twin.yearly_saving}
        messages = [Message.of(f"review.{code}", **values, months=PAYBACK_MONTHS)]
        if sale and code == "twin_does_not_pay":
            messages += _waiting(twin_payback(sale, twin.yearly_saving, Terms.of(self.facts[twin.line])))
        return messages

    def _to_twin(self, position: Position, sale: Sale, twin: Twin, payback: Payback) -> Decision:
        switch = self._switch(
            position.line,
            twin.line,
            sale,
            payback,
            rests_on="twin",
            yearly_gain=twin.yearly_saving,
            yearly_saving=cents(sale.cash * twin.yearly_saving),
            tracking_error=twin.tracking_error,
        )
        messages, fund = [*_waiting(payback), *self._harder_to_leave(position.line, twin.line)], position.line[0]
        if depends_on_market(self.facts[position.line], self.facts[twin.line]):
            messages.append(Message.of("twins.performance_fee"))
        if self.outlook and fund in self.outlook.ranking.ranks and not self.outlook.keeps(fund):
            messages.append(Message.of("review.twin_ranks_low", **self._standing(self.outlook, fund)))
        values: dict[str, Value] = {
            "fund": self._name(twin.line),
            "saving": twin.yearly_saving,
            "months": switch.break_even_months,
        }
        return Decision("switch", Message.of("review.switch_to_twin", **values), switch, messages)

    def _ranks_well(self, fund: str) -> bool:
        return bool(self.outlook and fund in self.outlook.ranking.ranks and self.outlook.keeps(fund))

    def _by_rank(self, held: Line, sale: Sale) -> Decision:
        outlook, fund = self.outlook, held[0]
        if not outlook:
            return Decision("check", Message.of("review.no_ranking"))
        if fund not in outlook.ranking.ranks:
            return Decision("check", Message.of("review.not_ranked"))
        own, standing = outlook.ranking[fund], self._standing(outlook, fund)
        if Bar.FROZEN in outlook.ranking.bars.get(fund, ()):
            return Decision("check", Message.of("review.frozen"))
        if outlook.verdict == Verdict.HARMFUL:
            return Decision("check", Message.of("review.model_harmful"))
        if outlook.keeps(fund):
            return Decision("keep", Message.of("review.keep_ranks_well", **standing))
        if own.expected_excess is None:
            return Decision("check", Message.of("review.no_forecast", **standing))
        copies = outlook.ranking.twins.near_copies.get(fund, ())
        picks = [line for line in outlook.picks if self.can_buy(line) and line[0] not in copies]
        picks = [line for line in picks if not self._has_warning(line)]
        picks = [line for line in picks if line not in self.sold and self._affordable(line, sale)]
        if not picks:
            return Decision("keep", Message.of("review.keep_no_pick", **standing))
        if outlook.ends <= max(sale.paid):
            return Decision("check", Message.of("review.forecast_ends", **standing, day=outlook.ends))
        room, code = LARGEST_SHARE * sum(self.values.values()) - sale.value, "review.keep_does_not_pay"
        for move in self._paying_moves(outlook, sale, own.expected_excess, picks):
            if move.line not in self.values or self.values[move.line] <= room:
                return self._to_pick(outlook, held, sale, move)
            code = "review.keep_spread"
        return Decision("keep", Message.of(code, **standing))

    def _to_pick(self, outlook: Outlook, held: Line, sale: Sale, move: _Move) -> Decision:
        line, edge, payback = move
        switch = self._switch(held, line, sale, payback, rests_on="model", yearly_gain=edge, tracking_error=None)
        values: dict[str, Value] = {
            "fund": self._name(line),
            "gain": edge,
            "day": outlook.ends,
            "months": switch.break_even_months,
        }
        reason = Message.of("review.switch_to_pick", **self._standing(outlook, held[0]), **values)
        return Decision("switch", reason, switch, [*_waiting(payback), *self._harder_to_leave(held, line)])

    def _paying_moves(self, outlook: Outlook, sale: Sale, own_excess: float, picks: list[Line]) -> Iterator[_Move]:
        """Yield the switches that clear their costs by the margin: the least used pick first, and then the best."""
        edges = {line: (outlook.ranking[line[0]].expected_excess or 0) - own_excess for line in picks}
        for line in sorted(picks, key=lambda line: (self.suggested[line] + (line in self.held), -edges[line])):
            edge, years = edge_left(edges[line], outlook.day, outlook.ends, max(sale.paid))
            payback = model_payback(sale, edge, years, Terms.of(self.facts[line]))
            if payback.break_even_months and payback.net_gain >= outlook.margin * sale.value:
                yield _Move(line, edge, payback)

    def _harder_to_leave(self, held: Line, new: Line) -> list[Message]:
        before, after = (Terms.of(self.facts[line]).days_to_redeem for line in (held, new))
        if after is None:
            return [Message.of("review.new_terms_unknown")]
        if after >= (before or 0) + SLOWER_DAYS:
            return [Message.of("review.new_fund_slow", days=after)]
        return []

    def _has_warning(self, line: Line) -> bool:
        return bool(self.facts[line]["warnings"])

    def _affordable(self, line: Line, sale: Sale) -> bool:
        """The minimum is for a first investment, so it does not apply to a fund that is held already."""
        return line in self.held or (self.facts[line]["minimum_investment"] or 0) <= sale.cash

    def _name(self, line: Line) -> str:
        name = FundName.of(self.facts[line]).short_name
        return f"{name} ({line[1]})" if line[1] else name

    def _standing(self, outlook: Outlook, fund: str) -> dict[str, int]:
        return {"rank": outlook.ranking.ranks[fund], "funds": len(outlook.ranking.funds)}

    def _switch(self, held: Line, new: Line, sale: Sale, payback: Payback, **figures: Any) -> Switch:
        """Describe a switch, and remember it."""
        self.sold.add(held)
        self.suggested[new] += 1
        self.values[new] = self.values.get(new, 0) + self.values.pop(held)
        costs = {"amount": sale.cash, "days_out": sale.days_out}
        return Switch(**dict(offer(self.facts[new])), **vars(payback), **costs, **figures)


def _waiting(payback: Payback) -> list[Message]:
    if not payback.wait_until:
        return []
    return [Message.of("review.wait_for_tax", day=payback.wait_until, gain=payback.waiting_gain)]
