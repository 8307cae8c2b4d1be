"""Each day's warnings about the funds on recent lists, and the reasons why some of them are no longer eligible."""

from collections.abc import Collection
from datetime import date
from typing import Any, Literal

import sqlalchemy as sa
from sqlalchemy import Connection
from sqlalchemy.dialects.postgresql import insert

from fundpick.quant.vocabulary import Group
from fundpick.store.tables.lists import fund_notices

_ENTRIES = {
    name: sa.text(
        f"SELECT key, value FROM jsonb_each((SELECT {name} FROM fund_notices WHERE day <= :day"
        ' AND "group" = :group ORDER BY day DESC LIMIT 1)) WHERE key = ANY(:funds)'
    )
    for name in ("warnings", "ineligible")
}


def noticed_days(connection: Connection, group: Group) -> set[date]:
    return set(connection.scalars(sa.select(fund_notices.c.day).filter_by(group=group)))


def write_notices(
    connection: Connection, group: Group, day: date, warnings: dict[str, Any], ineligible: dict[str, str]
) -> bool:
    """Store a day's notices, and return whether they are new or have changed."""
    new = insert(fund_notices).values(group=group, day=day, warnings=warnings, ineligible=ineligible)
    differs = (fund_notices.c.warnings != new.excluded.warnings) | (
        fund_notices.c.ineligible != new.excluded.ineligible
    )
    upsert = new.on_conflict_do_update(index_elements=["group", "day"], set_=new.excluded, where=differs)
    return connection.scalar(upsert.returning(fund_notices.c.day)) is not None


def read_notices(
    connection: Connection,
    subject: Literal["warnings", "ineligible"],
    as_of: date,
    funds: Collection[str],
    group: Group,
) -> dict[str, Any]:
    """Return these funds' entries on the newest stored day up to `as_of`."""
    if not funds:
        return {}
    return {
        row.key: row.value
        for row in connection.execute(_ENTRIES[subject], {"group": group.value, "day": as_of, "funds": list(funds)})
    }
