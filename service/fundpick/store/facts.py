"""Stores what each of CVM's registry files said of each fund."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import batched

import polars as pl
import sqlalchemy as sa
from sqlalchemy import Connection

from fundpick.quant.market.facts import FACTS, SIMULATED_MARK, TIMELINE
from fundpick.quant.market.fund_registry import (
    FACT_KEY,
    HISTORY,
    believed,
    dated_changes,
    todays_facts,
    with_search_text,
)
from fundpick.store.funds import unknown_funds
from fundpick.store.groups import regroup
from fundpick.store.postgres.frames import driver, write_frame
from fundpick.store.tables.market import fund_facts, funds

FUNDS_AT_A_TIME = 20_000  # This bounds memory. The whole registry has about 70,000 funds.
_FACT = [*FACT_KEY, "since"]


@dataclass(frozen=True)
class FactChanges:
    stored: int
    removed: int
    funds: list[str]


def track(connection: Connection, ids: Sequence[str]) -> None:
    """Add those of these funds that are new to the table `funds`."""
    new = sorted(unknown_funds(connection, ids))
    write_frame(connection, funds, pl.DataFrame({"id": new}, schema={"id": pl.String}))


def read_timeline(
    connection: Connection, funds: Sequence[str] | None = None, attributes: Sequence[str] | None = None
) -> pl.DataFrame:
    """Return the believed TIMELINE of these funds, or of all."""
    if attributes is None:
        return believed(_read(connection, _among(funds)))
    needed = _among(funds) & fund_facts.c.attribute.in_([*attributes, "fund_class"])
    return believed(_read(connection, needed)).filter(pl.col("attribute").is_in(attributes))


def stored_facts(connection: Connection, origin: str, funds: Sequence[str] | None = None) -> pl.DataFrame:
    """Return what one origin has said of these funds, or of all, in TIMELINE's columns."""
    return _read(connection, (fund_facts.c.origin == origin) & _among(funds)).drop("origin")


def store_facts(
    connection: Connection, origin: str, facts: pl.DataFrame, seen: date | None, *, partial: bool = False
) -> FactChanges:
    """Store what one file says (TIMELINE's columns). Call `refresh_funds` in the same transaction.

    What the file does not mention stays. Unless it is `partial`, a history is the whole past of what it mentions.
    A change is dated the day it was `seen`. With no day, it corrects an earlier reading of the same file.
    """
    stored = stored_facts(connection, origin, facts["fund_id"].unique().to_list())
    if origin != HISTORY:
        facts = dated_changes(stored, facts, seen)
    elif partial:
        ends = facts.filter(pl.col("value").is_null()).join(stored, on=_FACT, how="semi")
        facts = facts.join(ends, on=_FACT, how="anti")  # What followed an interval may just have been left out.
    fresh = facts.join(stored, on=TIMELINE.names(), how="anti", nulls_equal=True)
    outdated = stored.join(facts, on=FACT_KEY if origin == HISTORY and not partial else _FACT, how="semi")
    outdated = outdated.join(facts, on=TIMELINE.names(), how="anti", nulls_equal=True)
    if outdated.height:
        driver(connection).execute(
            f"DELETE FROM fund_facts WHERE origin = %s AND ({', '.join(_FACT)}) IN"
            " (SELECT * FROM unnest(%s::text[], %s::text[], %s::text[], %s::date[]))",
            [origin, *(outdated[name].to_list() for name in _FACT)],
        )
    write_frame(connection, fund_facts, fresh.sort(_FACT).with_columns(origin=pl.lit(origin)))
    touched = pl.concat([fresh, outdated])["fund_id"].unique().to_list()
    return FactChanges(fresh.height, outdated.join(fresh, on=_FACT, how="anti").height, touched)


def refresh_funds(connection: Connection, ids: Collection[str]) -> None:
    """Copy these funds' newest facts into the table `funds`, which search and the filters read, and group them."""
    for batch in batched(sorted(ids), FUNDS_AT_A_TIME, strict=False):
        _refresh(connection, list(batch))


def _refresh(connection: Connection, ids: list[str]) -> None:
    timeline = read_timeline(connection, ids)
    wide = with_search_text(todays_facts(timeline, ids, FACTS.names()), timeline).rename({"fund_id": "id"})
    wide = wide.with_columns(simulated=pl.col("name").str.starts_with(SIMULATED_MARK))
    driver(connection).execute(
        f"UPDATE funds SET {', '.join(f'{name} = newest.{name}' for name in wide.columns[1:])}"
        " FROM json_populate_recordset(NULL::funds, %s) AS newest WHERE funds.id = newest.id",
        [wide.write_json()],
    )
    regroup(connection, ids, timeline)


def _among(ids: Sequence[str] | None) -> sa.ColumnElement[bool]:
    if ids is None:
        return sa.true()
    # With a subquery, Postgres would compare every pair of rows until the new table has its statistics.
    return fund_facts.c.fund_id == sa.any_(sa.literal(list(ids), sa.ARRAY(sa.Text)))


def _read(connection: Connection, wanted: sa.ColumnElement[bool]) -> pl.DataFrame:
    """Return rows of `fund_facts`. Each attribute's travel as parallel arrays, since there can be millions."""
    groups, spread = ("attribute", "origin"), ("fund_id", "subclass_id", "since", "value")
    arrays = (sa.cast(sa.func.json_agg(fund_facts.c[name]), sa.Text) for name in spread)
    rows = connection.execute(sa.select(*fund_facts.c[groups], *arrays).where(wanted).group_by(*fund_facts.c[groups]))
    packed = pl.DataFrame(list(map(tuple, rows)), dict.fromkeys(groups + spread, pl.String), orient="row")
    facts = packed.lazy().with_columns(pl.col(spread).str.json_decode(pl.List(pl.String))).explode(spread)
    return facts.with_columns(pl.col("since").str.to_date("%Y-%m-%d")).select(*TIMELINE, "origin").collect()
