"""Decides which funds a caller can buy on a day."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date
from typing import Any

from sqlalchemy import Connection

from fundpick.answers.alternatives.schemas import Offer
from fundpick.answers.base import FundName
from fundpick.answers.funds.filters import line_exclusions
from fundpick.answers.funds.queries import Filters
from fundpick.answers.funds.schemas import Terms
from fundpick.answers.picks.schemas import FundWarning
from fundpick.errors import NotReady
from fundpick.quant.market.calendar import shift
from fundpick.quant.market.warnings import Sign
from fundpick.quant.vocabulary import Audience
from fundpick.store.funds import fund_rows
from fundpick.store.standings import Line, standings
from fundpick.store.subclasses import last_filed_day
from fundpick.store.twins import measured_as_of
from fundpick.store.universes import universe_as_of

Facts = dict[str, Any]

_AUDIENCES = [str(audience) for audience in Audience]  # They run from the most open to the least.


@dataclass(frozen=True)
class When:
    """The day of an answer."""

    day: date
    as_of: date | None  # This is None if the caller asked about now, so that today's facts count.

    @classmethod
    def of(cls, connection: Connection, as_of: date | None) -> When:
        """Take the last business day up to `as_of`, but none after the latest complete day."""
        universe, measured = universe_as_of(connection, None), measured_as_of(connection, None)
        is_current = universe and universe.day >= (measured or date.min)
        latest = universe.day if universe and is_current else last_filed_day(connection)
        if latest is None:
            raise NotReady.of("review.no_quotes_stored")
        return cls(shift(max(min(as_of or latest, latest), date(1990, 1, 2)), 0), as_of)


def line_facts(connection: Connection, lines: Collection[Line], when: When) -> dict[Line, Facts]:
    """Return the facts and `bars` of those lines whose funds are known. Names and terms are today's."""
    todays = fund_rows(connection, {fund for fund, _ in lines})
    known = [line for line in lines if line[0] in todays]
    rows = standings(connection, known, when.day, is_now=not when.as_of).drop("name", "manager").to_dicts()
    return {(row["fund_id"], row["subclass_id"]): {**todays[row["fund_id"]], **row} for row in rows}


def refusals(
    connection: Connection, facts: dict[Line, Facts], filters: Filters, held: Iterable[Facts]
) -> dict[Line, str]:
    """Return the lines that the caller cannot buy or has filtered out, each with its reason.

    A caller who names no audience is offered nothing more restricted than a fund that is `held` already.
    """
    shown = max((_AUDIENCES.index(each["audience"]) for each in held if each["audience"]), default=0)
    beyond = [] if filters.audience else _AUDIENCES[shown + 1 :]
    refused = {line: "audience" for line, own in facts.items() if own["audience"] in beyond}
    barred = {line: own["bars"][0] for line, own in facts.items() if own["bars"]}
    return refused | line_exclusions(connection, filters, facts) | barred


def offer(facts: Facts, warnings: Iterable[Sign] = ()) -> Offer:
    return Offer(
        fund=FundName.of(facts),
        audience=facts["audience"],
        net_assets=facts["net_assets"],
        terms=Terms(**facts),
        warnings=list(map(FundWarning.of_sign, warnings)),
    )
