"""Reads and writes the groups that funds were in, and the deviations that tell cash from bonds."""

from collections.abc import Collection, Mapping
from datetime import date

import polars as pl
import sqlalchemy as sa
from sqlalchemy import Connection
from sqlalchemy.dialects.postgresql import distinct_on

from fundpick.quant.market.membership import DEVIATIONS, MEMBERSHIP, group_changes, membership, with_deviations
from fundpick.quant.vocabulary import Group
from fundpick.store.funds import is_among
from fundpick.store.postgres.frames import read_frame, write_frame
from fundpick.store.tables.market import changed_months, fund_deviations, fund_groups, funds

_groups = fund_groups.c


def groups_on(connection: Connection, ids: Collection[str], day: date) -> dict[str, Group]:
    """Return the group that each of these funds was in on a day. A fund that was in none is left out."""
    rows = connection.execute(_newest_groups(day).where(is_among(_groups.fund_id, ids)))
    return {fund: Group(group) for fund, group in rows if group}


def funds_ever_in(connection: Connection, group: Group) -> list[str]:
    """Return, in order, the funds that were in a group on any day."""
    return list(connection.scalars(_members(group).distinct().order_by(_groups.fund_id)))


def count_open_funds(connection: Connection) -> dict[str, int]:
    """Count the funds that have not been cancelled, by today's group."""
    query = sa.select(funds.c.group, sa.func.count()).where(funds.c.status.is_distinct_from("cancelled"))
    return dict(connection.execute(query.group_by(funds.c.group)).all())


def ever_in(fund_id: sa.ColumnElement[str], group: Group) -> sa.ColumnElement[bool]:
    """Return SQL for whether a fund was in a group on any day."""
    return fund_id.in_(_members(group))


def in_group_on(fund_id: sa.ColumnElement[str], group: Group, day: date) -> sa.ColumnElement[bool]:
    """Return SQL for whether a fund was in a group on a day."""
    newest = _newest_groups(day).where(ever_in(_groups.fund_id, group)).subquery()
    return fund_id.in_(sa.select(newest.c.fund_id).where(newest.c.group == group.value))


def read_membership(connection: Connection, ids: Collection[str]) -> pl.DataFrame:
    """Return the MEMBERSHIP of these funds: a row for each change of group and for each measured month-end."""
    return with_deviations(read_group_changes(connection, ids), read_deviations(connection, ids)).select(
        MEMBERSHIP.names()
    )


def regroup(connection: Connection, ids: Collection[str], timeline: pl.DataFrame) -> None:
    """Work out these funds' groups again, from their `timeline` and their stored deviations."""
    changes = group_changes(membership(timeline, read_deviations(connection, ids)))
    differing = pl.concat([changes, read_group_changes(connection, ids)])
    if moved := differing.filter(differing.is_unique())["fund_id"].unique().to_list():
        connection.execute(fund_groups.delete().where(is_among(_groups.fund_id, moved)))
        write_frame(connection, fund_groups, changes.filter(pl.col("fund_id").is_in(moved)))
        # A fund whose class has ended keeps its last group, as it keeps its other facts.
        own = sa.select(_groups.group).where(_groups.fund_id == funds.c.id, _groups.group.is_not(None))
        last = own.order_by(_groups.day.desc()).limit(1).scalar_subquery()
        connection.execute(funds.update().where(is_among(funds.c.id, moved)).values(group=last))


def read_deviations(connection: Connection, ids: Collection[str]) -> pl.DataFrame:
    query = sa.select(*fund_deviations.c[tuple(DEVIATIONS)]).where(is_among(fund_deviations.c.fund_id, ids))
    return read_frame(connection, query).explode("day", "deviation").drop_nulls()


def write_deviations(connection: Connection, classes: Mapping[str, str], measured: pl.DataFrame) -> None:
    """Replace all DEVIATIONS of the funds in `classes`, and record the classes that they were measured under."""
    connection.execute(fund_deviations.delete().where(is_among(fund_deviations.c.fund_id, classes)))
    arrays = measured.sort("day").group_by("fund_id").agg("day", "deviation")
    rows = pl.DataFrame({"fund_id": list(classes), "classes": list(classes.values())})
    rows = rows.join(arrays, on="fund_id", how="left").with_columns(pl.col("day", "deviation").fill_null([]))
    write_frame(connection, fund_deviations, rows)


def measured_classes(connection: Connection) -> dict[str, str]:
    return dict(connection.execute(sa.select(*fund_deviations.c["fund_id", "classes"])).all())


def funds_measured_since(connection: Connection, day: date) -> list[str]:
    last = fund_deviations.c.day[sa.func.cardinality(fund_deviations.c.day)]
    return list(connection.scalars(sa.select(fund_deviations.c.fund_id).where(last >= day)))


def first_unmeasured_month(connection: Connection) -> date | None:
    """Return the first month whose quotes or benchmarks have changed since the deviations were measured."""
    months = changed_months.c
    query = sa.select(sa.func.min(months.month)).where(months.mark.is_distinct_from(months.measured))
    month: date | None = connection.scalar(query)
    return month


def record_months_measured(connection: Connection) -> None:
    connection.execute(changed_months.update().values(measured=changed_months.c.mark))


def _members(group: Group) -> sa.Select[str]:
    return sa.select(_groups.fund_id).where(_groups.group == group.value).correlate(None)


def _newest_groups(day: date) -> sa.Select[str, str | None]:
    known = sa.select(_groups.fund_id, _groups.group).where(_groups.day <= day)
    return known.ext(distinct_on(_groups.fund_id)).order_by(_groups.fund_id, _groups.day.desc())


def read_group_changes(connection: Connection, ids: Collection[str]) -> pl.DataFrame:
    return read_frame(connection, sa.select(*_groups["day", "fund_id", "group"]).where(is_among(_groups.fund_id, ids)))
