"""Turns a caller's filters into conditions on `funds` joined to `universe_funds`."""

import re
from collections.abc import Sequence

import polars as pl
import sqlalchemy as sa
from sqlalchemy import Connection

from fundpick.answers.queries import CNPJ, Filters, unmasked
from fundpick.errors import NotFound
from fundpick.quant.facts import plain
from fundpick.quant.vocabulary import Audience
from fundpick.store.tables.market import funds
from fundpick.store.tables.registry import universe_funds

DAYS_TO_REDEEM = sa.case(
    (funds.c.conversion_days.is_(None) | funds.c.payment_days.is_(None), None),
    else_=sa.cast(
        sa.func.ceil(
            sa.func.greatest(funds.c.conversion_days, funds.c.payment_days)
            * sa.case((funds.c.in_business_days.is_(False), 5), else_=7)
            / 5
        ),
        sa.Integer,
    ),
).label("days_to_redeem")


def plain_texts(texts: Sequence[str]) -> list[str]:
    return pl.DataFrame({"text": texts}, {"text": pl.String}).select(plain(pl.col("text")))["text"].to_list()


def conditions(connection: Connection, filters: Filters) -> list[sa.ColumnElement[bool]]:
    """A fund whose filtered term is unknown is left out, unless the caller keeps those."""
    terms: list[sa.ColumnElement[bool]] = []
    if filters.audience and filters.audience != Audience.PROFESSIONAL:
        audience = _on_the_day(universe_funds.c.audience, funds.c.audience)
        terms.append(audience.in_({Audience.GENERAL.value, filters.audience.value}))
    if filters.max_minimum_investment is not None:
        terms.append(funds.c.minimum_investment <= filters.max_minimum_investment)
    if filters.max_days_to_redeem is not None:
        terms.append(filters.max_days_to_redeem >= DAYS_TO_REDEEM)
    if filters.min_net_assets is not None:
        terms.append(universe_funds.c.net_assets >= filters.min_net_assets)
    if filters.category:
        terms.append(funds.c.category.in_(_matching(connection, funds.c.category, filters.category)))
    found: list[sa.ColumnElement[bool]] = [term.is_not(False) if filters.include_unknown else term for term in terms]

    if filters.exclude_funds:
        known = set(connection.scalars(sa.select(funds.c.id).where(funds.c.id.in_(filters.exclude_funds))))
        if unknown := sorted(set(filters.exclude_funds) - known):
            raise NotFound(f"exclude_funds: no equity fund has the CNPJ {', '.join(unknown)}.")
        found.append(funds.c.id.not_in(filters.exclude_funds))
    if filters.exclude_managers:
        ids = [unmasked(text) for text in filters.exclude_managers if re.match(CNPJ, text)]
        words = [text for text in filters.exclude_managers if not re.match(CNPJ, text)]
        names = _matching(connection, funds.c.manager, words)
        ids += connection.scalars(sa.select(funds.c.manager_id).where(funds.c.manager.in_(names)).distinct())
        manager = _on_the_day(universe_funds.c.manager_key, sa.func.coalesce(funds.c.manager_id, funds.c.manager))
        found.append(manager.in_([*filter(None, ids), *names, *plain_texts(names)]).is_not(True))
    return found


def uses_terms(filters: Filters) -> bool:
    return (
        bool(filters.category) or filters.max_minimum_investment is not None or filters.max_days_to_redeem is not None
    )


def _on_the_day(stored: sa.ColumnElement[str], todays: sa.ColumnElement[str]) -> sa.ColumnElement[str]:
    """Today's value stands in only for a fund outside the day's universe, which only the screener lists."""
    return sa.case((universe_funds.c.fund_id.is_(None), todays), else_=stored)


def _matching(connection: Connection, column: sa.Column[str], wanted: list[str]) -> list[str]:
    """The column's values that have all the words of any of `wanted`. A misspelling is an error, not an empty list."""
    values = list(connection.scalars(sa.select(column).where(column.is_not(None)).distinct())) if wanted else []
    words_of = dict(zip(values, (set(text.split()) for text in plain_texts(values)), strict=True))
    found = []
    for text, words in zip(wanted, plain_texts(wanted), strict=True):
        if not (matches := [value for value in values if words and set(words.split()) <= words_of[value]]):
            raise NotFound(f"No fund's {column.name} has the words {text!r}. /funds shows each fund's {column.name}.")
        found += matches
    return found
