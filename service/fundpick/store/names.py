"""Reads every name that each fund has had."""

from datetime import datetime

import polars as pl
import sqlalchemy as sa
from sqlalchemy import Connection

from fundpick.store.postgres.frames import read_frame
from fundpick.store.tables.market import fund_facts, funds, quote_months, source_files

_LAST_CHANGE = sa.select(sa.func.max(source_files.c.changed_at), sa.func.count().filter(source_files.c.outdated))


def last_change(connection: Connection) -> tuple[datetime | None, int]:
    """Return a mark that differs whenever a source has changed the funds, also after a restore."""
    changed_at, outdated = connection.execute(_LAST_CHANGE).one()
    return changed_at, outdated


def read_names(connection: Connection) -> pl.DataFrame:
    """Return a row for each `name` of each fund, with today's facts and the most `shareholders` that it had of late."""
    months = quote_months.c
    since = sa.select(sa.func.max(months.month) - 100).scalar_subquery()
    held = sa.select(months.fund_id, sa.func.max(months.most_shareholders).label("shareholders"))
    recent = held.where(months.month >= since).group_by(months.fund_id).subquery()
    names = sa.union(
        sa.select(funds.c.id, funds.c.name),
        sa.select(fund_facts.c.fund_id, fund_facts.c.value).filter_by(attribute="name"),
    ).subquery()
    facts = funds.c["manager", "fund_class", "exclusive"]
    query = (
        sa.select(*names.c, (names.c.name != funds.c.name).label("former"), *facts, recent.c.shareholders)
        .join_from(names, funds, funds.c.id == names.c.id)
        .outerjoin(recent, recent.c.fund_id == funds.c.id)
        .where(names.c.name.is_not(None))
    )
    return read_frame(connection, query).sort("id", "name")
