"""Applies a caller's filters to funds: in stored universes, in the funds on offer, and in the screener."""

import operator
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection, RowMapping
from sqlalchemy.dialects.postgresql import distinct_on

from fundpick.quant.market.calendar import month_start
from fundpick.quant.vocabulary import INDICATORS, Group
from fundpick.store.funds import DELAYS_KEY, FUND_COLUMNS, is_among
from fundpick.store.groups import ever_in, in_group_on
from fundpick.store.standings import Line
from fundpick.store.tables.market import funds, quote_months
from fundpick.store.tables.models import universe_funds

TERMS_UNKNOWN = "terms_unknown"

_OPERATORS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_OF_PAGE = sa.bindparam("of_page", expanding=True, type_=sa.Text)


@dataclass(frozen=True)
class Criteria:
    """A caller's filters, with names resolved to stored values. None means that a filter is not set."""

    funds: Collection[str] | None = None
    shelf: Collection[str] | None = None
    exclude_funds: Collection[str] | None = None
    exclude_managers: Collection[str] | None = None  # This has every CNPJ and name of those managers.
    audience: Collection[str] | None = None  # The investor may buy the funds of these audiences.
    category: Collection[str] | None = None
    exclude_categories: Collection[str] | None = None
    single_stock: Collection[str] | None = None  # These categories of single-stock funds are left out.
    min_net_assets: float | None = None
    max_minimum_investment: float | None = None
    # These are the filed delays that lie within the limit, and those beyond it.
    max_days_to_redeem: tuple[Collection[str], Collection[str]] | None = None
    include_unknown: bool = False


@dataclass(frozen=True)
class Snapshot:
    """The day on which funds are looked at."""

    day: date
    universe_ids: Sequence[int]  # Each ranked group that is looked at has one.


@dataclass(frozen=True)
class Search:
    named: Collection[str] | None = None  # These funds have the name that is sought. None finds every fund.
    cnpj: str | None = None  # This is a part of the fund's CNPJ, or the whole of the manager's.
    eligible: bool | None = None
    # Each bound is an indicator, a sign and a number.
    bounds: Sequence[tuple[str, str, float]] = field(default_factory=list)
    sort: str = "name"
    among: Collection[str] | None = None
    group: Group | None = None
    group_day: date | None = None  # Without it, a fund's group is the last that it was in.


def _tests(criteria: Criteria, day: Mapping[str, sa.ColumnElement[Any]]) -> dict[str, sa.ColumnElement[bool]]:
    """Return a condition for each filter that is set, by its name. It is NULL where the fund's term is unknown.

    `day` gives the facts that change from day to day. The others are today's.
    """
    tests: dict[str, Callable[[Any], sa.ColumnElement[bool]]] = {
        "funds": lambda ids: is_among(funds.c.id, ids),
        "shelf": lambda ids: is_among(funds.c.id, ids),
        "exclude_funds": lambda ids: sa.not_(funds.c.id.in_(ids)),
        "exclude_managers": lambda keys: day["manager_key"].not_in(keys),
        "audience": day["audience"].in_,
        "category": funds.c.category.in_,
        "exclude_categories": funds.c.category.not_in,
        "single_stock": lambda names: sa.func.coalesce(~day["single_stock"], funds.c.category.not_in(names), True),
        "min_net_assets": lambda least: day["net_assets"] >= least,
        "max_minimum_investment": lambda most: funds.c.minimum_investment <= most,
        "max_days_to_redeem": lambda keys: sa.case(
            (is_among(DELAYS_KEY, keys[0]), sa.true()), (is_among(DELAYS_KEY, keys[1]), sa.false())
        ),
    }
    return {name: test(value) for name, test in tests.items() if (value := getattr(criteria, name)) is not None}


def _failure(tests: dict[str, sa.ColumnElement[bool]], include_unknown: bool) -> sa.ColumnElement[str | None]:
    """Return SQL for why a fund is left out, which is NULL if it passes. A known failure comes before an unknown."""
    reasons = [(sa.Grouping(test).is_(False), name) for name, test in tests.items()]
    if not include_unknown:
        reasons += [(sa.Grouping(test).is_(None), TERMS_UNKNOWN) for test in tests.values()]
    return sa.case(*reasons) if reasons else sa.cast(sa.null(), sa.Text)


def failing_in_universes(
    connection: Connection, criteria: Criteria, universe_ids: Collection[int]
) -> dict[int, dict[str, str]]:
    """Return the funds of each universe that fail, with the reason. A universe in which all pass is absent."""
    reason = _failure(_tests(criteria, dict(universe_funds.c)), criteria.include_unknown).label("reason")
    judged = (
        sa.select(*universe_funds.c["universe_id", "fund_id"], reason)
        # The join is an outer one, so that Postgres drops it if no filter reads today's facts.
        .outerjoin_from(universe_funds, funds, funds.c.id == universe_funds.c.fund_id)
        .where(universe_funds.c.universe_id.in_(universe_ids))
        .subquery()
    )
    groups = judged.c["universe_id", "reason"]
    failing: dict[int, dict[str, str]] = defaultdict(dict)
    grouped = sa.select(*groups, sa.func.string_agg(judged.c.fund_id, " ").label("ids")).group_by(*groups)
    for row in connection.execute(grouped):
        if row.reason:
            failing[row.universe_id] |= dict.fromkeys(row.ids.split(), row.reason)
    return dict(failing)


def failing_lines(
    connection: Connection, criteria: Criteria, lines: Mapping[Line, Mapping[str, Any]]
) -> dict[Line, str]:
    """Return the lines that fail, with the reason. A subclass has an audience and a size of its own."""
    kinds = dict.fromkeys(("fund_id", "subclass_id", "audience", "manager_key"), sa.Text) | {"net_assets": sa.Double}
    arrays = (sa.literal([facts[name] for facts in lines.values()], sa.ARRAY(kind)) for name, kind in kinds.items())
    given = sa.func.unnest(*arrays).table_valued(*kinds).render_derived()
    tests = _tests(criteria, {**given.c, "single_stock": sa.cast(None, sa.Boolean)})
    query = sa.select(given.c.fund_id, given.c.subclass_id, _failure(tests, criteria.include_unknown))
    rows = connection.execute(query.join_from(given, funds, funds.c.id == given.c.fund_id))
    return {(fund, subclass): reason for fund, subclass, reason in rows if reason}


def screen(
    connection: Connection, criteria: Criteria, search: Search, when: Snapshot, limit: int, offset: int
) -> tuple[int, Sequence[RowMapping]]:
    """Return how many funds match, and one page of them with their facts, sizes and indicators."""
    listed, facts = _listed(is_page=False)
    listed = listed.where(_failure(_tests(criteria, facts), criteria.include_unknown).is_(None))
    months = [month_start(when.day), month_start(when.day, -1)]
    snapshot = {"on_day": when.day, "of_months": months, "of_universes": list(when.universe_ids)}
    if search.group:
        listed = listed.where(_is_in(search.group, search.group_day))
    if search.among is not None:
        listed = listed.where(is_among(funds.c.id, search.among))
    for name, sign, number in search.bounds:
        listed = listed.where(_OPERATORS[sign](listed.selected_columns[name], number))
    if search.eligible is not None:
        listed = listed.where(listed.selected_columns.eligible == search.eligible)
    if search.named is not None:
        # A common word names most of the market, and that many ids travel far quicker as one text than as an array.
        named = sa.func.unnest(sa.func.string_to_array(" ".join(search.named), " "))
        found: list[sa.ColumnElement[bool]] = [funds.c.id.in_(sa.select(named))]
        if search.cnpj:
            found += [funds.c.id.contains(search.cnpj), funds.c.manager_id == search.cnpj]
        listed = listed.where(sa.or_(*found))

    key: sa.ColumnElement[Any] = listed.selected_columns[search.sort.lstrip("-")]
    if key is funds.c.name:  # The search text starts with the name, without its accents or capitals.
        key = sa.case((key.is_not(None), funds.c.search_text.collate("C")))
    ordered = listed.order_by((key.desc() if search.sort.startswith("-") else key.asc()).nulls_last(), funds.c.id)
    # The page is chosen first, so that sizes are read for the whole market only if a filter or the order needs them.
    counted = ordered.with_only_columns(funds.c.id, sa.func.count().over()).limit(limit).offset(offset)
    if not (rows := connection.execute(counted, snapshot).all()):
        return connection.execute(listed.with_only_columns(sa.func.count()), snapshot).scalar_one() if offset else 0, []
    ids, total = [fund for fund, _ in rows], rows[0][1]
    of_page = connection.execute(_listed(is_page=True)[0], snapshot | {"of_page": ids})
    page = {row["fund_id"]: row for row in of_page.mappings()}
    return total, [page[fund] for fund in ids]


def _is_in(group: Group, day: date | None) -> sa.ColumnElement[bool]:
    """Equity, which is the default, also lists the funds that have left it, since past picks name them."""
    if group == Group.EQUITY:
        return ever_in(funds.c.id, group)
    return in_group_on(funds.c.id, group, day) if day else funds.c.group == group.value


@cache
def _listed(*, is_page: bool) -> tuple[sa.Select[*tuple[Any, ...]], Mapping[str, sa.ColumnElement[Any]]]:
    """Return SQL for a page's funds or all, as they stood on a day, and for the facts that the filters test.

    It is built once, since building it takes longer than running it.
    """
    filed, member = _last_filings(is_page=is_page), _members(is_page=is_page)
    is_eligible = member.c.fund_id.is_not(None)
    sizes = {
        name: sa.case((is_eligible, member.c[name]), else_=filed.c[name])
        for name in ("subclass_id", "net_assets", "shareholders")
    }
    listed = sa.select(
        *FUND_COLUMNS,
        is_eligible.label("eligible"),
        member.c.universe_id,
        *(size.label(name) for name, size in sizes.items()),
        *member.c[tuple(INDICATORS)],
    ).select_from(
        funds.outerjoin(member, member.c.fund_id == funds.c.id).outerjoin(filed, filed.c.fund_id == funds.c.id)
    )
    if is_page:
        listed = listed.where(funds.c.id.in_(_OF_PAGE))
    # A universe holds the facts of its own day. Today's stand in only for a fund outside it.
    facts = {
        "audience": sa.case((is_eligible, member.c.audience), else_=funds.c.audience),
        "manager_key": sa.func.coalesce(member.c.manager_key, funds.c.manager_id, funds.c.manager, ""),
        "single_stock": member.c.single_stock,
    }
    return listed, sizes | facts


def _members(*, is_page: bool) -> sa.Subquery:
    """Return SQL for each fund's row in the universes shown. A fund that has just moved may be in two of them."""
    rows = universe_funds.c
    return (
        sa.select(universe_funds)
        .where(rows.universe_id.in_(sa.bindparam("of_universes", expanding=True, type_=sa.Integer)))
        .where(rows.fund_id.in_(_OF_PAGE) if is_page else sa.true())
        .ext(distinct_on(rows.fund_id))
        .order_by(rows.fund_id, rows.universe_id.desc())
        .subquery()
    )


def _last_filings(*, is_page: bool) -> sa.Subquery:
    """Return SQL for the size that each fund last filed up to a day, within that month or the one before.

    Of several rows for one day it takes the one with the most shareholders, as cleaning does among subclasses.
    """
    months = quote_months.c
    # This counts the sorted days that are on or before it.
    last = sa.func.width_bucket(sa.cast(sa.bindparam("on_day"), sa.Date), months.day)
    net_assets, shareholders = (
        sa.func.nullif(months[name][last], float("nan"), type_=sa.Double).label(name)
        for name in ("net_assets", "shareholders")
    )
    return (
        sa.select(months.fund_id, months.subclass_id, net_assets, shareholders)
        .where(months.month.in_(sa.bindparam("of_months", expanding=True)), last > 0)
        .where(months.fund_id.in_(_OF_PAGE) if is_page else sa.true())
        .ext(distinct_on(months.fund_id))
        .order_by(months.fund_id, months.day[last].desc(), shareholders.desc().nulls_last(), months.regime)
        .subquery()
    )
