"""The walk-forward record of cheaper twins."""

from collections.abc import Mapping
from datetime import date
from typing import Self

from pydantic import Field
from sqlalchemy import Connection

from fundpick.answers.base import Answer, Message
from fundpick.quant.evaluation.twin_record import Tally
from fundpick.quant.features.twins import CONFIGURATIONS_TRIED
from fundpick.quant.market.calendar import month_end
from fundpick.store.twins import read_outcomes


class TwinRecord(Answer):
    """How the first cheaper twin of each fund did in the year after each month-end. The years overlap."""

    first_month: date | None = Field(description="The first month-end that had a case.")
    last_month: date | None = Field(description="The last month-end that had a case, and a whole year after it.")
    cases: int = Field(description="The funds that had a cheaper twin, counted once for each month-end.")
    cut_short: int = Field(description="The cases in which a fund stopped. They count up to its last quota.")
    win_rate: float | None = Field(description="The share of cases in which the twin returned more than the fund.")
    promised: float | None = Field(description="The mean yearly saving that the twins promised, as a log return.")
    delivered: float | None = Field(description="The mean yearly saving that followed, as a log return.")
    delivered_share: float | None = Field(description="`delivered` as a share of `promised`.")
    configurations_tried: int = Field(description="How many forms of the twin rule have been tried.")
    message: Message = Field(description="The record in one sentence, which says how it was made.")

    @classmethod
    def of(cls, tallies: Mapping[date, Tally]) -> Self:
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
            first_month=min(months, default=None),
            last_month=max(months, default=None),
            cases=total.cases,
            cut_short=total.cut_short,
            configurations_tried=CONFIGURATIONS_TRIED,
            message=Message.of("twins.record", cases=total.cases, **figures)
            if months
            else Message.of("twins.no_record"),
            **figures,
        )


def stored_twin_record(connection: Connection, as_of: date | None = None) -> TwinRecord:
    """Return the record of the stored month-ends whose year had ended by a day."""
    outcomes = read_outcomes(connection).items()
    return TwinRecord.of({day: tally for day, tally in outcomes if month_end(day, 12) <= (as_of or date.max)})
