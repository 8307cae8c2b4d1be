"""Decides whether to keep a position or to switch it, and says why."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from fundpick.answers.alternatives.cheaper import Cheaper, described
from fundpick.answers.alternatives.offers import offer
from fundpick.answers.alternatives.record import kind_in
from fundpick.answers.alternatives.schemas import CheaperFund
from fundpick.answers.base import FundName, Message
from fundpick.answers.reviews.outlook import Outlook
from fundpick.answers.reviews.positions import Position
from fundpick.answers.reviews.schemas import Action, Switch
from fundpick.quant.evaluation.evidence import Verdict
from fundpick.quant.groups import PEER_GROUPS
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
from fundpick.quant.recipes.recipe import recipes_for
from fundpick.quant.vocabulary import Group
from fundpick.store.standings import Facts, Line
from fundpick.texts import Value

MAX_SHARE = 1 / 3  # The model may not gather several holdings into more than this share of the portfolio.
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
class Shop:
    """What there is to switch to. It is the same for every client of one request."""

    cheaper: Mapping[Line, list[Cheaper]]  # This has the held lines that could be compared.
    outlooks: Mapping[Group, Outlook]
    facts: Mapping[Line, Facts]  # These cover the known lines that are held, and those that may be suggested.
    terms: Mapping[Line, Terms]
    warned: Collection[Line] = ()  # No switch goes to these, because of a warning on the day of the review.
    has_shelf: bool = False

    def group_of(self, line: Line) -> Group | None:
        group = self.facts[line]["group"] if line in self.facts else None
        return Group(group) if group else None

    def outlook_for(self, line: Line) -> Outlook | None:
        """Return the list that could rank a held line."""
        return self.outlooks.get(group) if (group := self.group_of(line)) else None

    def name(self, line: Line) -> str:
        name = FundName.of(self.facts[line]).short_name
        return f"{name} ({line[1]})" if line[1] else name


@dataclass(frozen=True)
class Adviser:
    """Decides one portfolio. It remembers its switches, so as to spread them and never to buy a fund that it sells."""

    shop: Shop
    can_buy: Callable[[Line], bool]
    held: Collection[Line]
    suggested: Counter[Line] = field(default_factory=Counter)
    sold: set[Line] = field(default_factory=set)
    values: dict[Line, float] = field(default_factory=dict)  # The reais in each fund, after the switches so far.

    def decide(self, positions: Sequence[Position]) -> list[Decision]:
        """Switches on cost come first, since their gain is nearly sure. Then the holding rule decides."""
        self.values.update({each.line: each.sale.value for each in positions if each.sale})
        in_turn = sorted(positions, key=self._turn)
        on_cost = {each.line: self._on_cost(each) for each in in_turn}
        decisions = {each.line: on_cost[each.line] or self._without_saving(each) for each in in_turn}
        return [decisions[each.line] for each in positions]

    def _turn(self, position: Position) -> tuple[float, int, Line]:
        """The dearest fund chooses first, and then the worst, so the order in which they are listed changes nothing."""
        cheaper, outlook = self.shop.cheaper.get(position.line), self.shop.outlook_for(position.line)
        rank = outlook.ranking.ranks.get(position.line[0], 0) if outlook else 0
        return -cheaper[0].yearly_saving if cheaper else 0, -rank, position.line

    def _on_sale(self, held: Line) -> Iterator[Cheaper]:
        return (
            each for each in self.shop.cheaper.get(held, ()) if self.can_buy(each.line) and each.line not in self.sold
        )

    def _paying(self, sale: Sale, cheaper: Iterable[Cheaper]) -> tuple[Cheaper, Payback] | None:
        """Return the cheapest of these funds that has no warning, takes the amount, and pays."""
        usable = (each for each in cheaper if each.line not in self.shop.warned and self._affordable(each.line, sale))
        tried = set()
        for each in usable:
            terms = self.shop.terms[each.line]
            # A smaller saving cannot pay where a larger one did not, unless the fund has another exit fee or tax.
            if (costs := (terms.exit_fee or 0, terms.tax_regimes)) not in tried:
                tried.add(costs)
                if (payback := twin_payback(sale, each.yearly_saving, terms)).break_even_months:
                    return each, payback
        return None

    def _on_cost(self, position: Position) -> Decision | None:
        held, sale = position.line, position.sale
        if not sale or self.suggested[held] or not (best := self._paying(sale, self._on_sale(held))):
            return None
        (cheaper, payback), facts = best, self.shop.facts
        shown = described(facts[held], cheaper, facts[cheaper.line], None)
        messages = [*_waiting(payback), *self._harder_to_leave(held, cheaper.line), *shown.messages]
        outlook = self.shop.outlook_for(held)
        if cheaper.kind == "twin" and outlook and held[0] in outlook.ranking.ranks and not outlook.keeps(held[0]):
            messages.append(Message.of("review.twin_ranks_low", **_standing(outlook, held[0])))
        own_manager = None if shown.same_manager or self.shop.has_shelf else self._of_own_manager(held, sale)
        if own_manager:
            name, saving = own_manager.fund.short_name, own_manager.saving_in_reais
            messages.append(Message.of("review.own_manager", fund=name, cnpj=own_manager.fund.cnpj, saving=saving))
        switch = self._switch(
            held,
            cheaper.line,
            sale,
            payback,
            rests_on=cheaper.kind,
            yearly_gain=cheaper.yearly_saving,
            yearly_saving=cents(sale.cash * cheaper.yearly_saving),
            tracking_error=cheaper.tracking_error,
            own_manager=own_manager,
        )
        values: dict[str, Value] = {"fund": self.shop.name(cheaper.line), "saving": cheaper.yearly_saving}
        reason = Message.of(f"review.switch_to_{cheaper.kind}", **values, months=switch.break_even_months)
        return Decision("switch", reason, switch, messages)

    def _of_own_manager(self, held: Line, sale: Sale) -> CheaperFund | None:
        """Whoever sold the client one manager's fund is likely to sell that manager's others."""
        facts = self.shop.facts
        managed = (
            each for each in self._on_sale(held) if facts[each.line]["manager_key"] == facts[held]["manager_key"]
        )
        best = self._paying(sale, managed)
        return best and described(facts[held], best[0], facts[best[0].line], sale.cash)

    def _without_saving(self, position: Position) -> Decision:
        if position.obstacle:
            return Decision("check", position.obstacle)
        if self.suggested[position.line] and position.sale and not self._ranks_well(position.line):
            return Decision("keep", Message.of("review.keep_receives"))
        if position.sale:
            decision = self._by_group(position.line, position.sale)
        else:
            decision = Decision("check", next(iter(position.unvalued.values())))
        return replace(decision, messages=[*self._passed_over(position), *decision.messages])

    def _passed_over(self, position: Position) -> list[Message]:
        """Name the cheaper fund that came nearest to being suggested, and say why it was not."""
        sale = position.sale

        def faults(cheaper: Cheaper) -> tuple[bool, bool]:
            return cheaper.line in self.shop.warned, bool(sale and not self._affordable(cheaper.line, sale))

        nearest = min(self._on_sale(position.line), key=faults, default=None)
        if not nearest or self.suggested[position.line]:
            return []
        is_troubled, is_out_of_reach = faults(nearest)
        if is_troubled:
            code = "twin_has_warning"
        elif is_out_of_reach:
            code = "twin_minimum"
        else:
            code = "twin_does_not_pay" if sale else "twin_exists"
        values: dict[str, Value] = {"fund": self.shop.name(nearest.line), "saving": nearest.yearly_saving}
        messages = [Message.of(f"review.{code}", **values, months=PAYBACK_MONTHS)]
        if sale and code == "twin_does_not_pay":
            messages += _waiting(twin_payback(sale, nearest.yearly_saving, self.shop.terms[nearest.line]))
        return messages

    def _ranks_well(self, line: Line) -> bool:
        outlook = self.shop.outlook_for(line)
        return bool(outlook and line[0] in outlook.ranking.ranks and outlook.keeps(line[0]))

    def _by_group(self, held: Line, sale: Sale) -> Decision:
        """Cost alone decides in a group that has no ranking, and among cash funds, which differ in little else."""
        group, outlook = self.shop.group_of(held), self.shop.outlook_for(held)
        if group and (PEER_GROUPS[group].interchangeable or not recipes_for(group)):
            if held not in self.shop.cheaper:
                return Decision("check", Message.of("review.not_compared"))
            if outlook and "hidden_risk" in outlook.ranking.bars.get(held[0], ()):
                return Decision("check", Message.of("review.hidden_risk"))
            return Decision("keep", Message.of(f"review.keep_no_cheaper_{kind_in(group)}"))
        if not outlook:
            return Decision("check", Message.of("review.no_ranking"))
        if held[0] not in outlook.ranking.ranks:
            return Decision("check", Message.of("review.not_ranked"))
        return self._by_rank(outlook, held, sale)

    def _by_rank(self, outlook: Outlook, held: Line, sale: Sale) -> Decision:
        fund = held[0]
        own, standing = outlook.ranking[fund], _standing(outlook, fund)
        if Bar.FROZEN in outlook.ranking.bars.get(fund, ()):
            return Decision("check", Message.of("review.frozen"))
        if outlook.verdict == Verdict.HARMFUL:
            return Decision("check", Message.of("review.model_harmful"))
        if outlook.keeps(fund):
            return Decision("keep", Message.of("review.keep_ranks_well", **standing))
        if outlook.ranking_verdict != Verdict.SKILL:
            return Decision("keep", Message.of("review.keep_unproven", **standing))
        if own.expected_excess is None:
            return Decision("check", Message.of("review.no_forecast", **standing))
        copies = outlook.ranking.twins.near_copies.get(fund, ())
        picks = [line for line in outlook.picks if (fund, line[0]) in outlook.alike and line[0] not in copies]
        if not picks:
            return Decision("keep", Message.of("review.keep_none_alike", **standing))
        picks = [line for line in picks if self.can_buy(line) and line not in self.shop.warned]
        picks = [line for line in picks if line not in self.sold and self._affordable(line, sale)]
        if not picks:
            return Decision("keep", Message.of("review.keep_no_pick", **standing))
        if outlook.ends <= max(sale.paid):
            return Decision("check", Message.of("review.forecast_ends", **standing, day=outlook.ends))
        room, code = MAX_SHARE * sum(self.values.values()) - sale.value, "review.keep_does_not_pay"
        for move in self._paying_moves(outlook, sale, own.expected_excess, picks):
            if move.line not in self.values or self.values[move.line] <= room:
                return self._to_pick(outlook, held, sale, move)
            code = "review.keep_spread"
        return Decision("keep", Message.of(code, **standing))

    def _to_pick(self, outlook: Outlook, held: Line, sale: Sale, move: _Move) -> Decision:
        line, edge, payback = move
        switch = self._switch(held, line, sale, payback, rests_on="model", yearly_gain=edge, tracking_error=None)
        values: dict[str, Value] = {
            "fund": self.shop.name(line),
            "gain": edge,
            "day": outlook.ends,
            "months": switch.break_even_months,
        }
        reason = Message.of("review.switch_to_pick", **_standing(outlook, held[0]), **values)
        return Decision("switch", reason, switch, [*_waiting(payback), *self._harder_to_leave(held, line)])

    def _paying_moves(self, outlook: Outlook, sale: Sale, own_excess: float, picks: list[Line]) -> Iterator[_Move]:
        """Yield the switches that clear their costs by the margin: the least used pick first, and then the best."""
        edges = {line: (outlook.ranking[line[0]].expected_excess or 0) - own_excess for line in picks}
        for line in sorted(picks, key=lambda line: (self.suggested[line] + (line in self.held), -edges[line])):
            edge, years = edge_left(edges[line], outlook.day, outlook.ends, max(sale.paid))
            payback = model_payback(sale, edge, years, self.shop.terms[line])
            if payback.break_even_months and payback.net_gain >= outlook.margin * sale.value:
                yield _Move(line, edge, payback)

    def _harder_to_leave(self, held: Line, new: Line) -> list[Message]:
        before, after = (self.shop.terms[line].days_to_redeem for line in (held, new))
        if after is None:
            return [Message.of("review.new_terms_unknown")]
        if after >= (before or 0) + SLOWER_DAYS:
            return [Message.of("review.new_fund_slow", days=after)]
        return []

    def _affordable(self, line: Line, sale: Sale) -> bool:
        """The minimum is for a first investment, so it does not apply to a fund that is held already."""
        return line in self.held or (self.shop.facts[line]["minimum_investment"] or 0) <= sale.cash

    def _switch(self, held: Line, new: Line, sale: Sale, payback: Payback, **figures: Any) -> Switch:
        """Describe a switch, and remember it."""
        self.sold.add(held)
        self.suggested[new] += 1
        self.values[new] = self.values.get(new, 0) + self.values.pop(held)
        costs = {"amount": sale.cash, "days_out": sale.days_out}
        return Switch(**dict(offer(self.shop.facts[new])), **vars(payback), **costs, **figures)


def _standing(outlook: Outlook, fund: str) -> dict[str, int]:
    return {"rank": outlook.ranking.ranks[fund], "funds": len(outlook.ranking.funds)}


def _waiting(payback: Payback) -> list[Message]:
    if not payback.wait_until:
        return []
    return [Message.of("review.wait_for_tax", day=payback.wait_until, gain=payback.waiting_gain)]
