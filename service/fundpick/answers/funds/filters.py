"""Says which funds fail a caller's filters, and why."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal

import polars as pl
from sqlalchemy import Connection, RowMapping

from fundpick.answers.funds.queries import Filters
from fundpick.answers.queries import CNPJ, unmasked
from fundpick.answers.shelves.reader import find_shelf
from fundpick.errors import NotFound
from fundpick.quant.market.eligibility import is_single_stock
from fundpick.quant.market.facts import plain
from fundpick.quant.portfolio.terms import Terms
from fundpick.quant.vocabulary import Audience
from fundpick.store.funds import distinct_delays, distinct_values, manager_ids, unknown_funds, unknown_managers
from fundpick.store.screening import Criteria, failing_in_universes, failing_lines
from fundpick.store.standings import Line

_Fact = Literal["category", "manager"]


def exclusions(connection: Connection, filters: Filters, universe_ids: Collection[int]) -> dict[int, dict[str, str]]:
    """Return, for each stored universe, the funds that fail the filters and why.

    The reason is the filter's name, or `terms_unknown` for a fund that fails only because a term is unknown.
    """
    failing = {}
    if _set(filters):
        failing = failing_in_universes(connection, criteria(connection, filters, universe_ids), universe_ids)
    return {universe_id: failing.get(universe_id, {}) for universe_id in universe_ids}


def line_exclusions(
    connection: Connection, filters: Filters, lines: Mapping[Line, Mapping[str, Any]]
) -> dict[Line, str]:
    """Return the lines that fail the filters, with the same reasons as `exclusions`."""
    return failing_lines(connection, criteria(connection, filters), lines) if _set(filters) else {}


def is_about_buying(filters: Filters) -> bool:
    return bool(_set(filters) & {"audience", "max_minimum_investment", "max_days_to_redeem", "min_net_assets"})


def uses_terms(filters: Filters) -> bool:
    """Return whether the filters read terms or categories, of which CVM publishes only today's."""
    return bool(
        _set(filters)
        & {"category", "exclude_categories", "include_single_stock", "max_minimum_investment", "max_days_to_redeem"}
    )


def criteria(connection: Connection, filters: Filters, universe_ids: Collection[int] | None = None) -> Criteria:
    """Resolve the filters' words to stored values. One that matches nothing is an error, never an empty list.

    With `universe_ids`, the criteria are quicker to make, and fit only the funds of those universes.
    """
    require_funds(connection, filters.funds + filters.exclude_funds)
    restricted = filters.audience in (Audience.GENERAL, Audience.QUALIFIED)
    days = filters.max_days_to_redeem
    return Criteria(
        funds=filters.funds or None,
        shelf=find_shelf(connection, filters.shelf).fund_ids if filters.shelf else None,
        exclude_funds=filters.exclude_funds or None,
        exclude_managers=_manager_keys(connection, filters.exclude_managers) if filters.exclude_managers else None,
        audience=[str(Audience.GENERAL), str(filters.audience)] if restricted else None,
        category=_categories(connection, filters.category),
        exclude_categories=_categories(connection, filters.exclude_categories),
        single_stock=_single_stock_categories(connection) if filters.include_single_stock is False else None,
        min_net_assets=filters.min_net_assets,
        max_minimum_investment=filters.max_minimum_investment,
        max_days_to_redeem=None
        if days is None
        else _within_and_beyond(distinct_delays(connection, universe_ids), days),
        include_unknown=filters.include_unknown,
    )


def require_funds(connection: Connection, ids: Collection[str]) -> None:
    if ids and (unknown := unknown_funds(connection, ids)):
        raise NotFound.of("fund.unknown", funds=", ".join(sorted(unknown)))


def plain_texts(texts: Sequence[str]) -> list[str]:
    return pl.DataFrame({"text": texts}, {"text": pl.String}).select(plain(pl.col("text")))["text"].to_list()


def _set(filters: Filters) -> set[str]:
    """Return the names of the filters that are set."""
    unset = {"include_unknown", "include_single_stock"} if filters.include_single_stock else {"include_unknown"}
    return {name for name in Filters.model_fields if getattr(filters, name) not in (None, [])} - unset


def _within_and_beyond(delays: Sequence[RowMapping], days: int) -> tuple[list[str], list[str]]:
    """Return the keys of the delays that are known to be within that many days, and of those known to be longer."""
    within: list[str] = []
    beyond: list[str] = []
    for group in delays:
        terms = Terms(**{name: value for name, value in group.items() if name != "key"})
        if (terms.days_to_redeem or terms.lockup_days or 0) > days:
            beyond.append(group["key"])
        elif terms.days_to_redeem is not None:
            within.append(group["key"])
    return within, beyond


def _categories(connection: Connection, texts: list[str]) -> list[str] | None:
    return _matching(_words(connection, "category"), texts, "category") if texts else None


def _single_stock_categories(connection: Connection) -> list[str]:
    categories = pl.DataFrame({"name": distinct_values(connection, "category")}, {"name": pl.String})
    return categories.filter(is_single_stock(pl.col("name")))["name"].to_list()


def _manager_keys(connection: Connection, given: list[str]) -> list[str]:
    """Return every CNPJ and name by which these managers are known."""
    words, entries = _words(connection, "manager"), []
    for text in given:
        # Commas separate managers, except in one manager's own name.
        entries += [text] if _having(words, text) else [part.strip() for part in text.split(",")]
    ids = {unmasked(text) for text in entries if re.match(CNPJ, text)}
    if ids and (unknown := unknown_managers(connection, ids)):
        raise NotFound.of("filter.unknown_manager_id", managers=", ".join(sorted(unknown)))
    names = _matching(words, [text for text in entries if not re.match(CNPJ, text)], "manager")
    return [*ids, *manager_ids(connection, names), *names, *plain_texts(names)]


def _words(connection: Connection, fact: _Fact) -> dict[str, set[str]]:
    """Return each stored value of a fact, with its plain words."""
    values = distinct_values(connection, fact)
    return {value: set(text.split()) for value, text in zip(values, plain_texts(values), strict=True)}


def _having(words: dict[str, set[str]], text: str) -> list[str]:
    wanted = set(plain_texts([text])[0].split())
    return [value for value, own in words.items() if wanted and wanted <= own]


def _matching(words: dict[str, set[str]], texts: list[str], fact: _Fact) -> list[str]:
    """Return the values that have all the words of any of the texts."""
    matches = {text: _having(words, text) for text in texts}
    if unmatched := [text for text in texts if not matches[text]]:
        raise NotFound.of(f"filter.unknown_{fact}", words=unmatched[0])
    return [value for values in matches.values() for value in values]
