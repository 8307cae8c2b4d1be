"""The walk-forward record of cheaper twins."""

from collections.abc import Mapping
from datetime import date

from sqlalchemy import Connection

from fundpick.answers.alternatives.schemas import TwinRecord
from fundpick.answers.base import Message
from fundpick.quant.evaluation.twin_record import Tally
from fundpick.quant.features.twins import CONFIGURATIONS_TRIED
from fundpick.quant.market.calendar import month_end
from fundpick.store.twins import read_outcomes


def stored_twin_record(connection: Connection, as_of: date | None = None) -> TwinRecord:
    """Return the record of the stored month-ends whose year had ended by a day."""
    outcomes = read_outcomes(connection).items()
    return twin_record({day: tally for day, tally in outcomes if month_end(day, 12) <= (as_of or date.max)})


def twin_record(tallies: Mapping[date, Tally]) -> TwinRecord:
    total, months = Tally.total(tallies.values()), [day for day, tally in tallies.items() if tally.cases]
    figures: dict[str, float | None] = dict.fromkeys(("win_rate", "promised", "delivered", "delivered_share"))
    if total.cases:
        figures = {
            "win_rate": total.wins / total.cases,
            "promised": total.promised / total.years,
            "delivered": total.delivered / total.years,
            "delivered_share": total.delivered / total.promised,
        }
    return TwinRecord(
        first_month=min(months, default=None),
        last_month=max(months, default=None),
        cases=total.cases,
        cut_short=total.cut_short,
        configurations_tried=CONFIGURATIONS_TRIED,
        message=Message.of("twins.record", cases=total.cases, **figures) if months else Message.of("twins.no_record"),
        **figures,
    )
