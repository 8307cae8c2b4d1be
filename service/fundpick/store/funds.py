"""Reads today's facts about funds, and what the model has said of one."""

from collections.abc import Collection, Sequence
from typing import Literal

import sqlalchemy as sa
from sqlalchemy import Connection, RowMapping

from fundpick.store.tables.market import fund_facts, funds
from fundpick.store.tables.models import universe_funds

FUND_COLUMNS = [funds.c.id.label("fund_id"), *(column for column in funds.c if column.name not in ("id", "simulated"))]

# The statements that most requests run are built once, since building one takes longer than running it.
_FUNDS = sa.select(*FUND_COLUMNS).where(funds.c.id == sa.any_(sa.bindparam("ids")))
_DELAYS = funds.c["conversion_days", "payment_days", "in_business_days", "lockup_days"]
DELAYS_KEY = sa.cast(sa.func.row(*_DELAYS), sa.Text)  # Funds with equal delays have the same text here.
_DISTINCT_DELAYS = sa.select(*_DELAYS, DELAYS_KEY.label("key")).group_by(*_DELAYS)
_DELAYS_IN_UNIVERSES = _DISTINCT_DELAYS.where(
    funds.c.id.in_(
        sa.select(universe_funds.c.fund_id).where(universe_funds.c.universe_id.in_(sa.bindparam("universes")))
    )
)
_ANY_SIMULATED = sa.select(sa.select(funds.c.id).where(funds.c.simulated).exists())


def is_simulated(connection: Connection) -> bool:
    """Return whether the database holds an invented market."""
    return bool(connection.scalar(_ANY_SIMULATED))


def is_among(column: sa.ColumnElement[str], values: Collection[str]) -> sa.ColumnElement[bool]:
    """Return SQL like `IN` for thousands of values. Postgres hashes a subquery even in a prepared statement."""
    return column.in_(sa.select(sa.func.unnest(sa.literal(list(values), sa.ARRAY(sa.Text)))))


def fund_rows(connection: Connection, ids: Collection[str]) -> dict[str, RowMapping]:
    """Return today's facts for those of the funds that are known, by id."""
    rows = connection.execute(_FUNDS, {"ids": list(ids)}).mappings()
    return {row["fund_id"]: row for row in rows}


def unknown_funds(connection: Connection, ids: Collection[str]) -> set[str]:
    """Return those of the ids that no fund has."""
    return set(ids).difference(connection.scalars(sa.select(funds.c.id).where(is_among(funds.c.id, ids))))


def unknown_managers(connection: Connection, ids: Collection[str]) -> set[str]:
    """Return those of the CNPJs that never managed a fund."""
    ever = sa.select(fund_facts.c.value).where(fund_facts.c.attribute == "manager_id", fund_facts.c.value.in_(ids))
    return set(ids).difference(connection.scalars(ever.distinct()))


def manager_ids(connection: Connection, names: Collection[str]) -> list[str]:
    """Return the CNPJs of the managers that have these names today."""
    named = sa.select(funds.c.manager_id).where(funds.c.manager.in_(names), funds.c.manager_id.is_not(None))
    return list(connection.scalars(named.distinct()))


def distinct_values(connection: Connection, fact: Literal["category", "manager"]) -> list[str]:
    return list(connection.scalars(sa.select(funds.c[fact]).where(funds.c[fact].is_not(None)).distinct()))


def distinct_delays(connection: Connection, universe_ids: Collection[int] | None = None) -> Sequence[RowMapping]:
    """Return each distinct set of redemption delays, in these universes or anywhere, with its DELAYS_KEY as `key`."""
    if universe_ids is None:
        return connection.execute(_DISTINCT_DELAYS).mappings().all()
    return connection.execute(_DELAYS_IN_UNIVERSES, {"universes": list(universe_ids)}).mappings().all()
