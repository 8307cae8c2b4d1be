"""What each registry file said of each fund, and which of them to believe when."""

from collections.abc import Sequence
from datetime import date

import polars as pl
import sqlalchemy as sa
from sqlalchemy import Connection

from fundpick.quant.market.facts import FACTS, TIMELINE, UNDATED, plain
from fundpick.store.postgres.frames import driver, read_frame, write_frame
from fundpick.store.tables.market import fund_facts, funds

# The history has its own dates. The other origins show only today, and are overwritten in place.
HISTORY, CLASSES, UNADAPTED, TERMS = "history", "classes", "unadapted", "terms"

_KEY = ["fund_id", "subclass_id", "attribute"]
_FACT = [*_KEY, "since"]
_MOST_OPEN_FIRST = pl.Enum(["general", "qualified", "professional", "false", "true"])


def tracked_funds(connection: Connection) -> pl.DataFrame:
    """The id and serial of every fund that was ever classed as equity."""
    return read_frame(connection, sa.select(funds.c.id, funds.c.serial))


def track(connection: Connection, ids: Sequence[str]) -> None:
    tracked = tracked_funds(connection)
    new = pl.DataFrame({"id": sorted(set(ids).difference(tracked["id"]))}, schema={"id": pl.String})
    write_frame(connection, funds, new.with_row_index("serial", max(tracked["serial"], default=0) + 1))


def read_timeline(
    connection: Connection, funds: Sequence[str] | None = None, attributes: Sequence[str] | None = None
) -> pl.DataFrame:
    """A TIMELINE of these funds, or of all that were ever equity, with one origin believed for each fact and day."""
    chosen = _among(funds)
    query = sa.select(fund_facts).where(chosen)
    if attributes is not None:
        query = query.where(fund_facts.c.attribute.in_(attributes))
    # A class row's facts start on the day the fund adapted to Resolution 175.
    adaptations = (
        sa.select(fund_facts.c.fund_id, sa.func.min(fund_facts.c.since).label("adapted"))
        .where(chosen, fund_facts.c.origin == CLASSES, fund_facts.c.attribute == "fund_class")
        .group_by(fund_facts.c.fund_id)
    )
    facts = _read(connection, query).join(read_frame(connection, adaptations), on="fund_id", how="left").sort("since")
    origin, attribute, adapted = pl.col("origin"), pl.col("attribute"), pl.col("adapted")

    undated = facts.filter(attribute.is_in(list(UNDATED))).unique([*_KEY, "origin"], keep="last").drop_nulls("value")
    undated = undated.sort(origin.cast(pl.Enum([CLASSES, TERMS, UNADAPTED, HISTORY]))).unique(_KEY, keep="first")

    before_adaptation = adapted.is_null() | (pl.col("since") < adapted)
    # The list of unadapted funds only fills blanks, and it can call a live fund cancelled.
    fills_a_blank = ~(origin == HISTORY).any().over(_KEY) & ((attribute != "status") | adapted.is_null())
    dated = facts.filter(
        ~attribute.is_in(list(UNDATED)),
        ((origin == CLASSES) & (pl.col("value").is_not_null() | (attribute != "fund_class")))
        | ((origin == HISTORY) & before_adaptation)
        | ((origin == UNADAPTED) & before_adaptation & fills_a_blank),
    )
    return pl.concat([undated, dated]).select(TIMELINE.names()).sort(_FACT)


def unknown_facts(connection: Connection, origin: str, facts: pl.DataFrame) -> pl.DataFrame:
    """Those of `facts` about which this origin has said nothing yet."""
    return facts.join(_stored(connection, origin, facts), on=_KEY, how="anti")


def write_facts(
    connection: Connection, origin: str, facts: pl.DataFrame, today: date, *, partial: bool = False
) -> tuple[int, int]:
    """Stores what one file says (TIMELINE's columns), and counts the facts stored and removed.

    What the file does not mention stays. Unless it is `partial`, a history is the whole past of what it mentions.
    """
    stored = _stored(connection, origin, facts)
    if origin != HISTORY:
        facts = _dated_changes(stored, facts, today)
    elif partial:
        ends = facts.filter(pl.col("value").is_null()).join(stored, on=_FACT, how="semi")
        facts = facts.join(ends, on=_FACT, how="anti")  # what followed an interval may just have been left out
    fresh = facts.join(stored, on=TIMELINE.names(), how="anti", nulls_equal=True)
    outdated = stored.join(facts, on=_KEY if origin == HISTORY and not partial else _FACT, how="semi")
    outdated = outdated.join(facts, on=TIMELINE.names(), how="anti", nulls_equal=True)
    if outdated.height:
        driver(connection).execute(
            f"DELETE FROM fund_facts WHERE origin = %s AND ({', '.join(_FACT)}) IN"
            " (SELECT * FROM unnest(%s::text[], %s::text[], %s::text[], %s::date[]))",
            [origin, *(outdated[name].to_list() for name in _FACT)],
        )
    write_frame(connection, fund_facts, fresh.sort(_FACT).with_columns(origin=pl.lit(origin)))
    touched = tracked_funds(connection).join(pl.concat([fresh, outdated]), left_on="id", right_on="fund_id", how="semi")
    if touched.height:
        _refresh_funds(connection, touched["id"].to_list(), UNDATED.names() if origin == TERMS else FACTS.names())
    return fresh.height, outdated.join(fresh, on=_FACT, how="anti").height


def _dated_changes(stored: pl.DataFrame, facts: pl.DataFrame, today: date) -> pl.DataFrame:
    """A fact seen for the first time keeps the file's date. A change is dated the day it was seen."""
    newest = stored.sort("since").unique(_KEY, keep="last")
    both = facts.join(newest, on=_KEY, how="left", suffix="_before")
    is_new = pl.col("since_before").is_null()
    class_blanked = (pl.col("attribute") == "fund_class") & pl.col("value").is_null()
    changes = both.filter(is_new | (pl.col("value").ne_missing(pl.col("value_before")) & ~class_blanked))
    since = pl.when(is_new).then("since").otherwise(pl.max_horizontal("since_before", today))
    return changes.with_columns(since=since).select(TIMELINE.names())


def _refresh_funds(connection: Connection, ids: list[str], names: list[str]) -> None:
    """Copies the newest facts into `funds`. A fund is as open as the most open of its live subclasses."""
    attribute, value, of_class = pl.col("attribute"), pl.col("value"), pl.col("subclass_id") == ""
    timeline = read_timeline(connection, ids, names).filter(value.is_not_null() | (attribute != "fund_class"))
    newest = timeline.unique(_KEY, keep="last").drop_nulls("value")
    ended = (attribute == "status").any().over("fund_id", "subclass_id")  # a live subclass has no status of its own
    ranked = newest.with_columns(rank=pl.when(of_class).then(1).when(ended).then(2).otherwise(0))
    ranked = ranked.filter(of_class | (attribute != "status")).sort("rank", value.cast(_MOST_OPEN_FIRST, strict=False))
    chosen = ranked.unique(["fund_id", "attribute"], keep="first").rename({"fund_id": "id"})
    wide = chosen.pivot("attribute", names, index="id", values="value")
    wide = pl.DataFrame({"id": ids}).join(wide, on="id", how="left")
    if "name" in names:
        wide = wide.with_columns(search_text=plain(pl.concat_str("name", "manager", separator=" ", ignore_nulls=True)))
    driver(connection).execute(
        f"UPDATE funds SET {', '.join(f'{name} = newest.{name}' for name in wide.columns[1:])}"
        " FROM json_populate_recordset(NULL::funds, %s) AS newest WHERE funds.id = newest.id",
        [wide.write_json()],
    )


def _stored(connection: Connection, origin: str, facts: pl.DataFrame) -> pl.DataFrame:
    mentioned = _among(facts["fund_id"].unique().to_list())
    return _read(connection, sa.select(fund_facts).where(fund_facts.c.origin == origin, mentioned)).drop("origin")


def _among(ids: Sequence[str] | None) -> sa.ColumnElement[bool]:
    if ids is None:
        return fund_facts.c.fund_id.in_(sa.select(funds.c.id))
    return fund_facts.c.fund_id == sa.any_(sa.literal(list(ids), sa.ARRAY(sa.Text)))


def _read(connection: Connection, query: "sa.Select[*tuple[object, ...]]") -> pl.DataFrame:
    return read_frame(connection, query).with_columns(pl.col("subclass_id").fill_null(""))
