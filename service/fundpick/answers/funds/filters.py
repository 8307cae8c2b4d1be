"""Turns a caller's filters into conditions on `funds` joined to `universe_funds`."""

import re
from collections.abc import Sequence

import polars as pl
import sqlalchemy as sa
from sqlalchemy import Connection

from fundpick.answers.funds.queries import Filters
from fundpick.answers.queries import CNPJ, unmasked
from fundpick.errors import NotFound
from fundpick.quant.market.facts import plain
from fundpick.quant.portfolio.ledger import Terms
from fundpick.quant.vocabulary import Audience
from fundpick.store.tables.market import fund_facts, funds
from fundpick.store.tables.models import universe_funds


def _redeemable_within(connection: Connection, days: int) -> sa.ColumnElement[bool]:
    alike = funds.c["conversion_days", "payment_days", "in_business_days"]
    groups = connection.execute(sa.select(*alike, sa.func.array_agg(funds.c.id).label("ids")).group_by(*alike))
    waits = [(Terms.of(group).days_to_redeem, group["ids"]) for group in groups.mappings()]
    known = [fund for wait, ids in waits if wait is not None for fund in ids]
    quick = [fund for wait, ids in waits if wait is not None and wait <= days for fund in ids]
    return sa.case((funds.c.id.in_(known), funds.c.id.in_(quick)))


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
        terms.append(_redeemable_within(connection, filters.max_days_to_redeem))
    if filters.min_net_assets is not None:
        terms.append(universe_funds.c.net_assets >= filters.min_net_assets)
    if filters.category:
        terms.append(
            funds.c.category.in_(_matching(_words(connection, funds.c.category), filters.category, "category"))
        )
    found: list[sa.ColumnElement[bool]] = [term.is_not(False) if filters.include_unknown else term for term in terms]

    if filters.exclude_funds:
        known = set(connection.scalars(sa.select(funds.c.id).where(funds.c.id.in_(filters.exclude_funds))))
        if unknown := sorted(set(filters.exclude_funds) - known):
            raise NotFound(f"exclude_funds: no equity fund has the CNPJ {', '.join(unknown)}.")
        found.append(funds.c.id.not_in(filters.exclude_funds))
    if filters.exclude_managers:
        manager = _on_the_day(universe_funds.c.manager_key, sa.func.coalesce(funds.c.manager_id, funds.c.manager))
        found.append(manager.in_(_manager_keys(connection, filters.exclude_managers)).is_not(True))
    return found


def uses_terms(filters: Filters) -> bool:
    return (
        bool(filters.category) or filters.max_minimum_investment is not None or filters.max_days_to_redeem is not None
    )


def _on_the_day(stored: sa.ColumnElement[str], todays: sa.ColumnElement[str]) -> sa.ColumnElement[str]:
    """Today's value stands in only for a fund outside the day's universe, which only the screener lists."""
    return sa.case((universe_funds.c.fund_id.is_(None), todays), else_=stored)


def _manager_keys(connection: Connection, given: list[str]) -> list[str]:
    """Every CNPJ and name by which these managers are known."""
    words, entries = _words(connection, funds.c.manager), []
    for text in given:
        # Commas separate managers, except in one manager's own name.
        entries += [text] if _having(words, text) else [part.strip() for part in text.split(",")]
    ids = {unmasked(text) for text in entries if re.match(CNPJ, text)}
    ever = sa.select(fund_facts.c.value).where(fund_facts.c.attribute == "manager_id", fund_facts.c.value.in_(ids))
    if ids and (unknown := ids - set(connection.scalars(ever.distinct()))):
        raise NotFound(f"exclude_managers: no manager has the CNPJ {', '.join(sorted(unknown))}.")
    names = _matching(words, [text for text in entries if not re.match(CNPJ, text)], "manager")
    ids.update(filter(None, connection.scalars(sa.select(funds.c.manager_id).where(funds.c.manager.in_(names)))))
    return [*ids, *names, *plain_texts(names)]


def _words(connection: Connection, column: sa.Column[str]) -> dict[str, set[str]]:
    """Each of the column's values, with its plain words."""
    values = list(connection.scalars(sa.select(column).where(column.is_not(None)).distinct()))
    return {value: set(text.split()) for value, text in zip(values, plain_texts(values), strict=True)}


def _having(words: dict[str, set[str]], text: str) -> list[str]:
    wanted = set(plain_texts([text])[0].split())
    return [value for value, own in words.items() if wanted and wanted <= own]


def _matching(words: dict[str, set[str]], texts: list[str], what: str) -> list[str]:
    """The values that have all the words of any of the texts. A misspelling is an error, not an empty list."""
    matches = {text: _having(words, text) for text in texts}
    if unmatched := [text for text in texts if not matches[text]]:
        raise NotFound(f"No fund's {what} has the words {unmatched[0]!r}. /funds shows each fund's {what}.")
    return [value for values in matches.values() for value in values]
