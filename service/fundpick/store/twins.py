"""Reads and writes each month-end's cheaper twins, and their outcomes."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from datetime import date
from typing import Any

import polars as pl
import sqlalchemy as sa
from sqlalchemy import Connection

from fundpick.quant.evaluation.twin_record import Tally
from fundpick.quant.features.twins import PAIRS
from fundpick.quant.market.calendar import month_start
from fundpick.quant.market.warnings import Sign, WarningKind
from fundpick.store.funds import is_among
from fundpick.store.postgres.frames import write_frame
from fundpick.store.tables.market import quote_months
from fundpick.store.tables.twins import twin_months, twin_outcomes, twin_pairs


@dataclass(frozen=True)
class Basis:
    """What a month-end's twins were measured on."""

    settled: bool
    filings: int


def measured_months(connection: Connection) -> dict[date, Basis]:
    rows = connection.execute(sa.select(*twin_months.c["day", "settled", "filings"]))
    return {day: Basis(settled, filings) for day, settled, filings in rows}


def measured_as_of(connection: Connection, as_of: date | None) -> date | None:
    """Return the newest month-end, up to a day, whose twins are stored."""
    newest = sa.select(sa.func.max(twin_months.c.day)).where(twin_months.c.day <= (as_of or date.max))
    day: date | None = connection.scalar(newest)
    return day


def count_filings(connection: Connection, day: date) -> int:
    """Count the rows of monthly quotes in the year up to a day."""
    year = quote_months.c.month.between(month_start(day, -12), day)
    return connection.execute(sa.select(sa.func.count()).where(year)).scalar_one()


def write_twins(
    connection: Connection,
    day: date,
    basis: Basis,
    compared: Mapping[str, str],
    warnings: Mapping[str, list[Sign]],
    pairs: pl.DataFrame,
) -> None:
    for table in (twin_months, twin_pairs):
        connection.execute(table.delete().where(table.c.day == day))
    signs = {series: list(map(asdict, own)) for series, own in warnings.items()}
    connection.execute(twin_months.insert(), {"day": day, "compared": compared, "warnings": signs, **asdict(basis)})
    write_frame(connection, twin_pairs, pairs.with_columns(day=day))


def read_compared(connection: Connection, day: date, series: Collection[str]) -> dict[str, str]:
    """Map those of these series that were compared on a month-end to the subclass that each then stood for."""
    return _entries(connection, "compared", day, series)


def read_warnings(connection: Connection, day: date, series: Collection[str]) -> dict[str, list[Sign]]:
    """Return the warnings that these twins had on a month-end."""
    entries = _entries(connection, "warnings", day, series).items()
    return {name: [Sign(WarningKind(sign["kind"]), sign["values"]) for sign in signs] for name, signs in entries}


def _entries(connection: Connection, column: str, day: date, series: Collection[str]) -> dict[str, Any]:
    each = sa.func.jsonb_each(twin_months.c[column]).table_valued("key", "value")
    query = sa.select(each).join_from(twin_months, each, sa.true())
    return dict(connection.execute(query.where(twin_months.c.day == day, is_among(each.c.key, series))).all())


def read_pairs(connection: Connection, day: date, series: Collection[str] | None = None) -> pl.DataFrame:
    """Return a month-end's PAIRS for these series or for all, with each one's cheapest twin first."""
    query = sa.select(*twin_pairs.c[tuple(PAIRS)]).where(twin_pairs.c.day == day)
    if series is not None:
        query = query.where(is_among(twin_pairs.c.fund, series))
    rows = connection.execute(query.order_by(twin_pairs.c.fund, twin_pairs.c.yearly_saving.desc(), twin_pairs.c.twin))
    return pl.DataFrame(list(map(tuple, rows)), PAIRS, orient="row")


def write_outcome(connection: Connection, day: date, tally: Tally) -> None:
    connection.execute(twin_outcomes.delete().where(twin_outcomes.c.day == day))
    connection.execute(twin_outcomes.insert(), {"day": day, **asdict(tally)})


def read_outcomes(connection: Connection) -> dict[date, Tally]:
    return {day: Tally(*sums) for day, *sums in connection.execute(sa.select(twin_outcomes))}
