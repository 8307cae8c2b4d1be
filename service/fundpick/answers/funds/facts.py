"""Search, the screener, and a fund's facts."""

import operator
import re
from collections.abc import Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING, Any

import polars as pl
import sqlalchemy as sa
from pydantic import Field, create_model, model_validator
from sqlalchemy import Connection, RowMapping

from fundpick.answers.base import Answer, FundName, MarketAnswer, Page, is_simulated, paged
from fundpick.answers.funds.filters import conditions, plain_texts
from fundpick.answers.funds.queries import BOUND, FundsQuery
from fundpick.answers.queries import unmasked
from fundpick.errors import InvalidInput, NotFound
from fundpick.quant.market.facts import DATED, facts_on
from fundpick.quant.portfolio import ledger
from fundpick.quant.vocabulary import INDICATORS
from fundpick.store.facts import read_timeline
from fundpick.store.market import cleaned_quotes
from fundpick.store.tables.market import funds
from fundpick.store.tables.models import universe_funds
from fundpick.store.universes import universe_as_of

FUND_COLUMNS = [funds.c.id.label("fund_id"), *(column for column in funds.c if column.name != "id")]
_OPERATORS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_MEANINGS = {
    "return": "Compounded return, as a fraction",
    "volatility": "Standard deviation of daily returns, annualised",
    "beta": "Sensitivity to the Ibovespa",
    "tracking_error": "Root mean square of daily returns less the Ibovespa's, annualised",
    "sharpe": "Return above Selic per unit of volatility, annualised",
    "information_ratio": "Return above the Ibovespa per unit of tracking error, annualised",
}

if TYPE_CHECKING:
    Indicators = Answer
else:
    Indicators = create_model(
        "Indicators",
        __base__=Answer,
        __doc__="Over the last 21, 63, 126, 252 and 504 business days. Null for a ratio over zero, or too few days.",
        **{name: (float | None, Field(description=f"{_MEANINGS[name.rpartition('_')[0]]}.")) for name in INDICATORS},
    )


class Terms(Answer):
    """Today's, whatever the day of the answer. Null where CVM gives none, or none that is believable."""

    category: str | None = Field(description="ANBIMA's.")
    management_fee: float | None = Field(description="A fraction a year. Quotas are already net of it.")
    performance_fee: float | None = Field(description="A fraction of the excess return. Quotas are net of it too.")
    exit_fee: float | None = Field(description="A fraction of the sum redeemed.")
    minimum_investment: float | None = Field(description="In reais.")
    conversion_days: int | None = Field(description="From a redemption request to its quota.")
    payment_days: int | None = Field(description="From the request to the cash.")
    in_business_days: bool | None = Field(description="Whether those two are business days, or calendar days.")
    days_to_redeem: int | None = Field(
        description="The calendar days that new money takes to come back: any lock-up, plus the wait from the request "
        "to the cash. Five business days count as seven."
    )

    @model_validator(mode="before")
    @classmethod
    def _add_days_to_redeem(cls, facts: Mapping[str, Any]) -> dict[str, Any]:
        return {**facts, "days_to_redeem": ledger.Terms.of(facts).days_to_redeem}


class FundFacts(FundName):
    fund_class: str | None = Field(description="`equity`, or CVM's word for what the fund has since become.")
    status: str | None = Field(description="`active`, `pre_operational`, `liquidation`, `cancelled` or `other`.")
    manager_id: str | None = Field(description="The manager's CNPJ; null for a person.")
    audience: str | None = Field(description="Who may buy it: `general`, `qualified` or `professional`.")
    exclusive: bool | None
    closed_end: bool | None
    constituted: date | None
    terms: Terms
    net_assets: float | None = Field(description="In reais.")
    shareholders: int | None


class ListedFund(FundFacts):
    eligible: bool = Field(description="On `as_of`. Only eligible funds have sizes and indicators in this list.")
    indicators: Indicators | None


class Funds(Page[ListedFund]):
    as_of: date | None = Field(description="The day of the indicators; null before the first is stored.")


class FactChange(Answer):
    since: date
    subclass_id: str | None
    attribute: str
    value: str | None


class Fund(FundFacts, MarketAnswer):
    first_quote: date | None
    last_quote: date | None = Field(description="The day of `quota`, `net_assets` and `shareholders`.")
    quota: float | None
    history: list[FactChange] = Field(description="What the registry has said, newest first.")


def read_funds(connection: Connection, ids: Sequence[str]) -> dict[str, RowMapping]:
    rows = connection.execute(sa.select(*FUND_COLUMNS).where(funds.c.id.in_(ids))).mappings()
    found = {row["fund_id"]: row for row in rows}
    if unknown := [fund for fund in ids if fund not in found]:
        raise NotFound(f"No equity fund has the CNPJ {', '.join(unknown)}. /funds?q= searches by name.")
    return found


def refuse_repeats(ids: Sequence[str]) -> None:
    if repeated := sorted({fund for fund in ids if ids.count(fund) > 1}):
        raise InvalidInput.of("fund.repeated", funds=", ".join(repeated))


def search(connection: Connection, query: FundsQuery) -> Funds:
    universe = universe_as_of(connection, query.as_of)
    if query.as_of and not universe:
        raise NotFound(f"No stored day is as old as {query.as_of}.")
    eligible = universe_funds.c.fund_id.is_not(None)
    measured = universe_funds.c["subclass_id", "net_assets", "shareholders", *INDICATORS]
    same_fund = (universe_funds.c.fund_id == funds.c.id) & (
        universe_funds.c.universe_id == (universe.id if universe else 0)
    )
    select = sa.select(*FUND_COLUMNS, eligible.label("eligible"), *measured).outerjoin_from(
        funds, universe_funds, same_fund
    )
    select = select.where(*conditions(connection, query), *map(_bound, query.where))
    if query.eligible is not None:
        select = select.where(eligible if query.eligible else ~eligible)
    if query.q and query.q.strip():
        select = select.where(_matches(query.q))
    key = select.selected_columns[query.sort.lstrip("-")]
    select = select.order_by((key.desc() if query.sort.startswith("-") else key.asc()).nulls_last(), funds.c.id)
    total, rows = paged(connection, select, query)
    items = [ListedFund.of({**row, "terms": row, "indicators": row if row["eligible"] else None}) for row in rows]
    return Funds(simulated=is_simulated(connection), as_of=universe.day if universe else None, total=total, items=items)


def _bound(text: str) -> sa.ColumnElement[bool]:
    name, sign, number = re.findall(BOUND, text)[0]
    condition: sa.ColumnElement[bool] = _OPERATORS[sign](universe_funds.c[name], float(number))
    return condition


def _matches(text: str) -> sa.ColumnElement[bool]:
    words = plain_texts([text])[0].split()
    found = [sa.and_(*(funds.c.search_text.contains(word) for word in words))] if words else []
    if re.fullmatch(r"(?=.*\d)[0-9A-Z]{3,14}", cnpj := unmasked(text)):
        found += [funds.c.id.contains(cnpj), funds.c.manager_id == cnpj]
    return sa.or_(sa.false(), *found)


def fund(connection: Connection, fund_id: str) -> Fund:
    facts: dict[str, Any] = dict(read_funds(connection, [fund_id])[fund_id])
    timeline = read_timeline(connection, [fund_id])
    quotes = cleaned_quotes(connection, fund_id).filter("valid").sort("day")
    last = quotes.row(-1, named=True) if quotes.height else dict.fromkeys(quotes.columns)
    if last["subclass_id"]:
        followed = quotes.tail(1).with_columns(day=date.max)
        own = facts_on(timeline, followed, {name: DATED[name] for name in ("audience", "exclusive", "closed_end")})
        facts |= own.select("audience", "exclusive", "closed_end").row(0, named=True)
    history = timeline.with_columns(pl.col("subclass_id").replace("", None)).sort(
        "since", "attribute", descending=[True, False]
    )
    return Fund.of(
        facts
        | {name: last[name] for name in ("subclass_id", "quota", "net_assets", "shareholders")}
        | {"first_quote": quotes["day"].min(), "last_quote": last["day"], "terms": facts}
        | {"history": history.to_dicts(), "simulated": is_simulated(connection)}
    )
