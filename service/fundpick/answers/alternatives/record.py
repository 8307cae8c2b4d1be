"""The walk-forward record of cheaper funds."""

from collections.abc import Mapping
from datetime import date
from typing import Literal, Self

from pydantic import Field
from sqlalchemy import Connection

from fundpick.answers.alternatives.queries import SavingsQuery
from fundpick.answers.base import Answer, MarketAnswer, Message
from fundpick.quant.evaluation.twin_record import Tally
from fundpick.quant.groups import PEER_GROUPS
from fundpick.quant.market.calendar import month_end
from fundpick.quant.vocabulary import Group
from fundpick.store.twins import read_outcomes

Kind = Literal["twin", "cash"]


def kind_in(group: Group) -> Kind:
    return "cash" if PEER_GROUPS[group].interchangeable else "twin"


class TwinRecord(Answer):
    """How the first alternative that a fund's holders could buy did in the year after each month-end. Years overlap."""

    group: Group = Field(description="The group whose funds are counted.")
    kind: Kind = Field(description="Whether the group's alternatives are twins, or other cash funds.")
    first_month: date | None = Field(description="The first month-end that had a case.")
    last_month: date | None = Field(description="The last month-end that had a case, and a whole year after it.")
    cases: int = Field(description="The funds that had an alternative, counted once for each month-end.")
    cut_short: int = Field(description="The cases in which a fund stopped. They count up to its last quota.")
    win_rate: float | None = Field(
        description="The share of cases in which the alternative returned more than the fund."
    )
    promised: float | None = Field(
        description="The mean yearly saving that the alternatives promised, as a log return."
    )
    delivered: float | None = Field(description="The mean yearly saving that followed, as a log return.")
    delivered_share: float | None = Field(description="`delivered` as a share of `promised`.")
    configurations_tried: int = Field(description="How many forms of the rule have been tried.")
    message: Message = Field(description="The record in one sentence, which says how it was made.")

    @classmethod
    def of(cls, tallies: Mapping[date, Tally], group: Group) -> Self:
        total, months = Tally.total(tallies.values()), [day for day, tally in tallies.items() if tally.cases]
        figures: dict[str, float | None] = dict.fromkeys(("win_rate", "promised", "delivered", "delivered_share"))
        if total.cases:
            figures = {
                "win_rate": total.wins / total.cases,
                "promised": total.promised / total.years,
                "delivered": total.delivered / total.years,
                "delivered_share": total.delivered / total.promised,
            }
        return cls(
            group=group,
            kind=kind_in(group),
            first_month=min(months, default=None),
            last_month=max(months, default=None),
            cases=total.cases,
            cut_short=total.cut_short,
            configurations_tried=PEER_GROUPS[group].twin_rules_tried,
            message=Message.of(f"twins.record.{group}", cases=total.cases, **figures)
            if months
            else Message.of(f"twins.no_record.{kind_in(group)}"),
            **figures,
        )


class Savings(MarketAnswer):
    items: list[TwinRecord] = Field(description="The record of each group.")


def stored_twin_record(connection: Connection, as_of: date | None, group: Group) -> TwinRecord:
    """Return the record of the stored month-ends whose year had ended by a day."""
    outcomes = read_outcomes(connection, group).items()
    return TwinRecord.of({day: tally for day, tally in outcomes if not as_of or month_end(day, 12) <= as_of}, group)


def savings(connection: Connection, query: SavingsQuery) -> Savings:
    return Savings(items=[stored_twin_record(connection, query.as_of, group) for group in Group])
