"""Decides whether to keep a position or to switch it, and says why."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from fundpick.answers.alternatives.offers import Facts, Line, offer
from fundpick.answers.alternatives.reader import Compared, Twin, depends_on_market
from fundpick.answers.alternatives.schemas import Offer
from fundpick.answers.base import FundName, Message
from fundpick.answers.reviews.outlook import Outlook
from fundpick.answers.reviews.positions import Position
from fundpick.answers.reviews.schemas import Action, Switch
from fundpick.quant.portfolio.switching import PAYBACK_MONTHS, Payback, Sale, edge_left, model_payback, twin_payback
from fundpick.texts import Value


@dataclass(frozen=True)
class Decision:
    action: Action
    reason: Message
    alternative: Switch | None = None
    messages: Sequence[Message] = ()


@dataclass(frozen=True)
class Adviser:
    """Decides one position after another. It remembers the picks that it has suggested, so as to spread them."""

    twins: Mapping[Line, Compared]
    outlook: Outlook | None
    facts: Mapping[Line, Facts]
    refused: Collection[Line]  # The caller cannot buy these, or has filtered them out.
    held: Collection[Line]
    suggested: Counter[Line] = field(default_factory=Counter)

    def decide(self, position: Position) -> Decision:
        """A cheaper twin comes first, since its gain is nearly sure. Then the holding rule decides."""
        if position.obstacle:
            return Decision("check", position.obstacle)
        compared = self.twins.get(position.line)
        twins = [twin for twin in compared.twins if twin.line not in self.refused] if compared else []
        twins.sort(key=lambda twin: bool(twin.warnings))  # A twin that may be closed or in trouble comes last.
        sale = position.sale
        twin = next((twin for twin in twins if not sale or self._affordable(twin.line, sale)), None)
        messages = []
        if twin and sale and (payback := twin_payback(sale, twin.yearly_saving)).break_even_months:
            return self._to_twin(position, sale, twin, payback)
        if found := twin or next(iter(twins), None):
            code = "twin_exists" if not sale else "twin_does_not_pay" if twin else "twin_minimum"
            values: dict[str, Value] = {"fund": self._name(found.line), "saving": found.yearly_saving}
            messages.append(Message.of(f"review.{code}", **values, months=PAYBACK_MONTHS))
        if not sale:
            return Decision("check", next(iter(position.unvalued.values())), messages=messages)
        decision = self._by_rank(position.line[0], sale)
        return Decision(decision.action, decision.reason, decision.alternative, messages)

    def _to_twin(self, position: Position, sale: Sale, twin: Twin, payback: Payback) -> Decision:
        switch = self._switch(
            offer(self.facts[twin.line], twin.warnings),
            sale,
            payback,
            rests_on="twin",
            yearly_gain=twin.yearly_saving,
            tracking_error=twin.tracking_error,
        )
        messages, fund = [], position.line[0]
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

    def _by_rank(self, fund: str, sale: Sale) -> Decision:
        outlook = self.outlook
        if not outlook:
            return Decision("check", Message.of("review.no_ranking"))
        if fund not in outlook.ranking.ranks:
            return Decision("check", Message.of("review.not_ranked"))
        own, standing = outlook.ranking[fund], self._standing(outlook, fund)
        if own.barred == "frozen":
            return Decision("check", Message.of("review.frozen"))
        if outlook.keeps(fund):
            return Decision("keep", Message.of("review.keep_ranks_well", **standing))
        if own.expected_excess is None:
            return Decision("check", Message.of("review.no_forecast", **standing))
        unwanted = {*own.twins, *outlook.troubled}
        picks = [line for line in outlook.picks if line not in self.refused and line[0] not in unwanted]
        picks = [line for line in picks if self._affordable(line, sale)]
        if not picks:
            return Decision("keep", Message.of("review.keep_no_pick", **standing))
        invested: date = max(sale.paid)
        for line in sorted(picks, key=lambda line: self.suggested[line] + (line in self.held)):
            edge = (outlook.ranking[line[0]].expected_excess or 0) - own.expected_excess
            edge, years = edge_left(edge, outlook.day, outlook.ends, invested)
            if (payback := model_payback(sale, edge, years)).break_even_months:
                self.suggested[line] += 1
                switch = self._switch(
                    offer(self.facts[line]), sale, payback, rests_on="model", yearly_gain=edge, tracking_error=None
                )
                values: dict[str, Value] = {
                    "fund": self._name(line),
                    "gain": edge,
                    "day": outlook.ends,
                    "months": switch.break_even_months,
                }
                return Decision("switch", Message.of("review.switch_to_pick", **standing, **values), switch)
        if outlook.ends <= invested:
            return Decision("check", Message.of("review.forecast_ends", **standing, day=outlook.ends))
        return Decision("keep", Message.of("review.keep_does_not_pay", **standing))

    def _affordable(self, line: Line, sale: Sale) -> bool:
        """The minimum is for a first investment, so it does not apply to a fund that is held already."""
        return line in self.held or (self.facts[line]["minimum_investment"] or 0) <= sale.cash

    def _name(self, line: Line) -> str:
        name = FundName.of(self.facts[line]).short_name
        return f"{name} ({line[1]})" if line[1] else name

    def _standing(self, outlook: Outlook, fund: str) -> dict[str, int]:
        return {"rank": outlook.ranking.ranks[fund], "funds": len(outlook.ranking.funds)}

    def _switch(self, offered: Offer, sale: Sale, payback: Payback, **figures: Any) -> Switch:
        costs = {"amount": sale.cash, "days_out": sale.days_out}
        return Switch(**dict(offered), **vars(payback), **costs, **figures)
