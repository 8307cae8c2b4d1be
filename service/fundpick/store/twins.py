"""The one store of twins, which lists, alternatives and reviews all read."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import date
from uuid import UUID

import polars as pl
import sqlalchemy as sa
from sqlalchemy import Connection

from fundpick.quant.evaluation.twin_record import Tally
from fundpick.quant.features.cheaper_cash import CashYear
from fundpick.quant.features.twins import PAIRS
from fundpick.quant.market.calendar import month_start
from fundpick.quant.vocabulary import Group
from fundpick.store.funds import is_among
from fundpick.store.postgres.frames import write_frame
from fundpick.store.tables.lists import lists
from fundpick.store.tables.market import changed_months, quote_months
from fundpick.store.tables.models import scorings, universe_funds
from fundpick.store.tables.twins import twin_months, twin_outcomes, twin_pairs

NEAR_COPY, CHEAPER, OFFERED = "near_copy", "cheaper", "offered"

_MEASURED = twin_months.c.filings.is_not(None)


@dataclass(frozen=True)
class Basis:
    """What a month-end's twins were measured on. The table `twin_months` explains the fields."""

    settled: bool
    filings: int = 0
    mark: UUID | None = None


def measured_months(connection: Connection, group: Group) -> dict[date, Basis]:
    query = sa.select(*twin_months.c["day", "settled", "filings", "mark"]).filter_by(group=group).where(_MEASURED)
    return {day: Basis(*basis) for day, *basis in connection.execute(query.order_by(twin_months.c.id))}


def measured_as_of(connection: Connection, group: Group, as_of: date | None) -> sa.Row[int, date] | None:
    """Return the `id` and `day` of the newest measurement of a month-end up to a day."""
    query = sa.select(*twin_months.c["id", "day"]).filter_by(group=group)
    query = query.where(_MEASURED, twin_months.c.day <= (as_of or date.max))
    return connection.execute(query.order_by(twin_months.c.day.desc(), twin_months.c.id.desc()).limit(1)).first()


def month_id_for_list(connection: Connection, group: Group, day: date) -> int:
    """Return the measurement that a new list of this month-end is chosen with."""
    query = sa.select(twin_months.c.id).filter_by(group=group, day=day)
    month_id: int = connection.scalars(query.order_by(_MEASURED.desc(), twin_months.c.id.desc()).limit(1)).one()
    return month_id


def basis_now(connection: Connection, day: date, *, settled: bool) -> Basis:
    year = quote_months.c.month.between(month_start(day, -12), day)
    mark = None if settled else connection.scalar(sa.select(changed_months.c.mark).filter_by(month=month_start(day)))
    return Basis(settled, connection.execute(sa.select(sa.func.count()).where(year)).scalar_one(), mark)


def add_month(
    connection: Connection,
    group: Group,
    day: date,
    basis: Basis,
    compared: Mapping[str, str],
    pairs: Mapping[str, pl.DataFrame],
    cash_years: Sequence[CashYear],
) -> None:
    """Store a measurement in place of the month-end's earlier ones. Those that a list was chosen with stay."""
    in_use = sa.exists().where(lists.c.twin_month_id == twin_months.c.id)
    replaced = twin_months.delete().filter_by(group=group, day=day).where(~in_use).returning(twin_months.c.id)
    connection.execute(twin_pairs.delete().where(twin_pairs.c.month_id.in_(connection.scalars(replaced).all())))
    heading = {"group": group, "day": day, "compared": compared, "cash_years": cash_years, **asdict(basis)}
    month_id = connection.scalar(twin_months.insert().returning(twin_months.c.id), heading)
    for kind, rows in pairs.items():
        place = pl.int_range(pl.len()).over("fund")
        write_frame(connection, twin_pairs, rows.with_columns(month_id=month_id, kind=pl.lit(kind), place=place))


def read_compared(connection: Connection, month_id: int, series: Collection[str]) -> dict[str, str]:
    """Map those of these series that were compared to the subclass that each then stood for."""
    each = sa.func.jsonb_each(twin_months.c.compared).table_valued("key", "value")
    query = sa.select(each).join_from(twin_months, each, sa.true())
    return dict(connection.execute(query.where(twin_months.c.id == month_id, is_among(each.c.key, series))).all())


def read_cash_years(connection: Connection, month_id: int) -> list[CashYear]:
    years = connection.scalars(sa.select(twin_months.c.cash_years).filter_by(id=month_id)).one()
    return list(map(CashYear._make, years))


def read_pairs(connection: Connection, month_id: int, kind: str, series: Collection[str] | None = None) -> pl.DataFrame:
    """Return the PAIRS of these series or of all, with each one's cheapest first."""
    query = sa.select(*twin_pairs.c[tuple(PAIRS)]).filter_by(month_id=month_id, kind=kind)
    if series is not None:
        query = query.where(is_among(twin_pairs.c.fund, series))
    rows = connection.execute(query.order_by(twin_pairs.c.fund, twin_pairs.c.place))
    return pl.DataFrame(list(map(tuple, rows)), PAIRS, orient="row")


_ON_LIST = (universe_funds.c.universe_id == scorings.c.universe_id) & (universe_funds.c.fund_id == twin_pairs.c.fund)
_KEYS = (lists.c.id, twin_pairs.c.kind, twin_pairs.c.fund)
_OF_LISTS = (
    sa.select(*_KEYS, sa.func.array_agg(twin_pairs.c.twin).aggregate_order_by(twin_pairs.c.place))
    .select_from(lists.join(scorings).join(twin_pairs, twin_pairs.c.month_id == lists.c.twin_month_id))
    .where(lists.c.id.in_(sa.bindparam("ids")), twin_pairs.c.kind != OFFERED, sa.exists().where(_ON_LIST))
    .group_by(*_KEYS)
)


def twins_of_lists(connection: Connection, list_ids: Collection[int]) -> dict[tuple[int, str], dict[str, list[str]]]:
    """Return, by list and kind, the twins of each fund on it."""
    found: dict[tuple[int, str], dict[str, list[str]]] = defaultdict(dict)
    for list_id, kind, fund, twins in connection.execute(_OF_LISTS, {"ids": list(list_ids)}):
        found[list_id, kind][fund] = list(twins)
    return found


def write_outcome(connection: Connection, group: Group, day: date, tally: Tally) -> None:
    connection.execute(twin_outcomes.delete().filter_by(group=group, day=day))
    connection.execute(twin_outcomes.insert(), {"group": group, "day": day, **asdict(tally)})


def read_outcomes(connection: Connection, group: Group) -> dict[date, Tally]:
    rows = connection.execute(sa.select(twin_outcomes).filter_by(group=group))
    return {day: Tally(*sums) for _, day, *sums in rows}
