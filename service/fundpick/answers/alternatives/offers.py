"""Decides which funds a caller can buy on a day."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any, Self

from sqlalchemy import Connection

from fundpick.answers.alternatives.schemas import Offer
from fundpick.answers.base import FundName
from fundpick.answers.funds.filters import line_exclusions
from fundpick.answers.funds.queries import Filters
from fundpick.answers.funds.schemas import Terms
from fundpick.answers.picks.schemas import FundWarning
from fundpick.errors import NotReady
from fundpick.quant.market.calendar import shift
from fundpick.quant.vocabulary import DEFAULT_GROUP, Audience
from fundpick.store.funds import fund_rows
from fundpick.store.groups import groups_on
from fundpick.store.standings import Line, line_warnings, standings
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
        universe, measured = universe_as_of(connection, None), measured_as_of(connection, DEFAULT_GROUP, None)
        is_current = universe and (not measured or universe.day >= measured.day)
        latest = universe.day if universe and is_current else last_filed_day(connection)
        if latest is None:
            raise NotReady.of("review.no_quotes_stored")
        return cls(shift(max(min(as_of or latest, latest), date(1990, 1, 2)), 0), as_of)


def line_facts(connection: Connection, lines: Collection[Line], when: When) -> dict[Line, Facts]:
    """Return the facts and `bars` of those lines whose funds are known. Names and terms are today's."""
    todays = fund_rows(connection, {fund for fund, _ in lines})
    known = [line for line in lines if line[0] in todays]
    rows = standings(connection, known, when.day, is_now=not when.as_of).drop("name", "manager").to_dicts()
    then = groups_on(connection, todays, when.day) if when.as_of else {}
    funds = {fund: {**own, "group": then.get(fund, own["group"])} for fund, own in todays.items()}
    return {(row["fund_id"], row["subclass_id"]): funds[row["fund_id"]] | row for row in rows}


def with_warnings(connection: Connection, facts: Mapping[Line, Facts], when: When) -> dict[Line, Facts]:
    """Add each line's `warnings`, as of the day itself."""
    signs = line_warnings(connection, {line: own["status"] for line, own in facts.items()}, when.day)
    return {line: own | {"warnings": signs[line]} for line, own in facts.items()}


def refusals(connection: Connection, facts: Mapping[Line, Facts], filters: Filters) -> dict[Line, str]:
    """Return the lines that cannot be bought or fail the filters, each with its reason."""
    barred = {line: own["bars"][0] for line, own in facts.items() if own["bars"]}
    return line_exclusions(connection, filters, facts) | barred


@dataclass(frozen=True)
class Buyer:
    """Who may buy what, as far as the filters and the funds that are held already show."""

    audiences: Collection[str | None]

    @classmethod
    def of(cls, filters: Filters, held: Collection[Facts]) -> Self:
        """A caller who names no audience is offered nothing more restricted than a fund that is held."""
        shown = max((_AUDIENCES.index(each["audience"]) for each in held if each["audience"]), default=0)
        return cls({None, *(_AUDIENCES if filters.audience else _AUDIENCES[: shown + 1])})

    def refusal(self, facts: Facts) -> str | None:
        return None if facts["audience"] in self.audiences else "audience"


def offer(facts: Facts) -> Offer:
    return Offer(
        fund=FundName.of(facts),
        audience=facts["audience"],
        net_assets=facts["net_assets"],
        terms=Terms(**facts),
        warnings=list(map(FundWarning.of_sign, facts["warnings"])),
    )
