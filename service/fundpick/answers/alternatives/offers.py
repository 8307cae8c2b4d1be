"""Decides which funds a caller can buy on a day."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date

from sqlalchemy import Connection

from fundpick.answers.alternatives.schemas import Offer
from fundpick.answers.base import FundName
from fundpick.answers.funds.filters import line_exclusions
from fundpick.answers.funds.queries import Filters
from fundpick.answers.funds.schemas import Terms
from fundpick.answers.picks.schemas import FundWarning
from fundpick.errors import NotReady
from fundpick.quant.market.buying import Buyer, bars_for_everyone
from fundpick.quant.market.calendar import shift
from fundpick.quant.market.warnings import Sign
from fundpick.store.funds import fund_rows
from fundpick.store.groups import groups_on
from fundpick.store.standings import Facts, Line, latest_day, read_standings


@dataclass(frozen=True)
class When:
    """The day of an answer."""

    day: date
    as_of: date | None  # This is None if the caller asked about now, so that today's facts count.

    @classmethod
    def of(cls, connection: Connection, as_of: date | None) -> When:
        """Take the last business day up to `as_of`, but none after the latest complete day."""
        if (latest := latest_day(connection)) is None:
            raise NotReady.of("review.no_quotes_stored")
        return cls(shift(max(min(as_of or latest, latest), date(1990, 1, 2)), 0), as_of)


def fund_facts(connection: Connection, funds: Collection[str], when: When) -> dict[str, Facts]:
    """Return today's names and terms of those funds that are known, with the group that each was in on the day."""
    todays = fund_rows(connection, funds)
    then = groups_on(connection, todays, when.day) if when.as_of else {}
    return {fund: {**own, "group": then.get(fund, own["group"])} for fund, own in todays.items()}


def line_facts(connection: Connection, lines: Collection[Line], when: When) -> dict[Line, Facts]:
    """Return the facts and `bars` of those lines whose funds are known."""
    funds = fund_facts(connection, {fund for fund, _ in lines}, when)
    known = {line for line in lines if line[0] in funds}
    standings = read_standings(connection, known, when.day, is_now=not when.as_of)
    return {line: funds[line[0]] | own for line, own in standings.items()}


def refusals(connection: Connection, facts: Mapping[Line, Facts], filters: Filters) -> dict[Line, str]:
    """Return the lines that nobody can buy, or that fail the filters, each with its reason."""
    bars = {line: bars_for_everyone(own["bars"]) for line, own in facts.items()}
    return line_exclusions(connection, filters, facts) | {line: own[0] for line, own in bars.items() if own}


def buyer_of(filters: Filters, held: Collection[Facts]) -> Buyer:
    return Buyer.of(held, names_audience=bool(filters.audience), has_shelf=filters.has_shelf)


def offer(facts: Facts) -> Offer:
    return Offer(
        fund=FundName.of(facts),
        audience=facts["audience"],
        net_assets=facts["net_assets"],
        terms=Terms(**facts),
        warnings=[FundWarning.of_sign(Sign(**sign)) for sign in facts["warnings"]],
    )
