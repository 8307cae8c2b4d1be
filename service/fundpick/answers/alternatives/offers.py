"""Decides which funds a caller can buy on a day."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date
from typing import Any

import polars as pl
from sqlalchemy import Connection

from fundpick.answers.alternatives.schemas import Offer
from fundpick.answers.base import FundName
from fundpick.answers.funds.filters import fund_exclusions
from fundpick.answers.funds.queries import Filters
from fundpick.answers.funds.schemas import Terms
from fundpick.answers.picks.schemas import FundWarning
from fundpick.errors import NotReady
from fundpick.quant.market.calendar import shift
from fundpick.quant.market.eligibility import GRACE_DAYS
from fundpick.quant.market.facts import FACTS, facts_on
from fundpick.quant.market.warnings import Sign
from fundpick.quant.portfolio.offers import OFFER_FACTS, why_not_on_sale
from fundpick.quant.vocabulary import Audience
from fundpick.store.facts import read_timeline
from fundpick.store.funds import fund_rows
from fundpick.store.screening import TERMS_UNKNOWN
from fundpick.store.subclasses import last_filed_day, last_filings
from fundpick.store.twins import measured_as_of
from fundpick.store.universes import universe_as_of

Line = tuple[str, str]  # This is a fund's id and one of its subclasses, which is empty for the class itself.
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
    """Return the facts of those lines whose funds are known, with their last filing and why they are `not_on_sale`.

    Names and terms are today's. The other facts are those of the day, and a subclass's own come before its class's.
    """
    todays = fund_rows(connection, {fund for fund, _ in lines})
    if not todays:
        return {}
    known = [line for line in lines if line[0] in todays]
    wanted = pl.DataFrame(known, {"fund_id": pl.String, "subclass_id": pl.String}, orient="row")
    timeline = read_timeline(connection, list(todays), OFFER_FACTS)
    dated = wanted.with_columns(day=when.day if when.as_of else date.max)
    facts = facts_on(timeline, dated, {name: FACTS[name] for name in OFFER_FACTS})
    facts = facts.join(last_filings(connection, todays, when.day), on=["fund_id", "subclass_id"], how="left")
    is_filing = pl.col("filed") >= shift(when.day, -GRACE_DAYS)
    facts = facts.with_columns(not_on_sale=pl.when(is_filing).then(why_not_on_sale()).otherwise(pl.lit("stopped")))
    return {
        (row["fund_id"], row["subclass_id"]): {**todays[row["fund_id"]], **row} for row in facts.drop("name").to_dicts()
    }


def refusals(
    connection: Connection, facts: dict[Line, Facts], filters: Filters, when: When, held: Iterable[Facts]
) -> dict[Line, str]:
    """Return the lines that the caller cannot buy or has filtered out, each with its reason.

    A caller who names no audience is offered nothing more restricted than a fund that is `held` already.
    """
    # A subclass has an audience and a size of its own, so those two filters are applied here.
    of_funds = filters.model_copy(update={"audience": None, "min_net_assets": None})
    failing = fund_exclusions(connection, of_funds, {fund for fund, _ in facts}, when.as_of)
    shown = max((each["audience"] for each in held if each["audience"]), key=_AUDIENCES.index, default=_AUDIENCES[0])
    allowed = _AUDIENCES[: _AUDIENCES.index(filters.audience or shown) + 1]

    def reason(own: Facts) -> str | None:
        if found := own["not_on_sale"] or failing.get(own["fund_id"]):
            return str(found)
        if own["audience"] and own["audience"] not in allowed:
            return "audience"
        if filters.min_net_assets and own["net_assets"] is not None and own["net_assets"] < filters.min_net_assets:
            return "min_net_assets"
        unknown_audience = filters.audience and allowed != _AUDIENCES and not own["audience"]
        unknown_size = filters.min_net_assets and own["net_assets"] is None
        return TERMS_UNKNOWN if (unknown_audience or unknown_size) and not filters.include_unknown else None

    return {line: found for line, own in facts.items() if (found := reason(own))}


def offer(facts: Facts, warnings: Iterable[Sign] = ()) -> Offer:
    return Offer(
        fund=FundName.of(facts),
        audience=facts["audience"],
        net_assets=facts["net_assets"],
        terms=Terms(**facts),
        warnings=list(map(FundWarning.of_sign, warnings)),
    )
