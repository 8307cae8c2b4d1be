"""Decides which of CVM's registry files to believe about each fact and day."""

from datetime import date

import polars as pl

from fundpick.quant.market.facts import TIMELINE, UNDATED, plain

# These are the origins of facts. The history has its own dates. The others show only today, and CVM overwrites them.
HISTORY, CLASSES, UNADAPTED, TERMS = "history", "classes", "unadapted", "terms"

FACT_KEY = ["fund_id", "subclass_id", "attribute"]
_MOST_TRUSTED_FIRST = pl.Enum([CLASSES, TERMS, UNADAPTED, HISTORY])
_MOST_OPEN_FIRST = pl.Enum(["general", "qualified", "professional", "false", "true"])


def believed(facts: pl.DataFrame) -> pl.DataFrame:
    """Return a TIMELINE in which one origin is believed for each fact and day.

    `facts` has TIMELINE's columns and `origin`, and includes the funds' `fund_class`.
    """
    origin, attribute, adapted = pl.col("origin"), pl.col("attribute"), pl.col("adapted")
    # A class row's facts start on the day the fund adapted to Resolution 175.
    adaptation = pl.when(origin == CLASSES, attribute == "fund_class").then("since").min().over("fund_id")
    rows = facts.lazy().with_columns(adapted=adaptation).sort("since")

    undated = rows.filter(attribute.is_in(list(UNDATED))).unique([*FACT_KEY, "origin"], keep="last")
    # A class often gives its adaptation as its founding, so the earliest date wins, whichever file has it.
    earliest_founding = pl.when(attribute == "constituted").then("value")
    undated = undated.drop_nulls("value").sort(earliest_founding, origin.cast(_MOST_TRUSTED_FIRST))

    before_adaptation = adapted.is_null() | (pl.col("since") < adapted)
    # The list of unadapted funds only fills blanks, and it can call a live fund cancelled.
    fills_a_blank = ~(origin == HISTORY).any().over(FACT_KEY) & ((attribute != "status") | adapted.is_null())
    dated = rows.filter(
        ~attribute.is_in(list(UNDATED)),
        ((origin == CLASSES) & (pl.col("value").is_not_null() | (attribute != "fund_class")))
        | ((origin == HISTORY) & before_adaptation)
        | ((origin == UNADAPTED) & before_adaptation & fills_a_blank),
    )
    timeline = pl.concat([undated.unique(FACT_KEY, keep="first"), dated]).select(TIMELINE.names())
    return timeline.sort(*FACT_KEY, "since").collect()


def dated_changes(stored: pl.DataFrame, facts: pl.DataFrame, seen: date | None) -> pl.DataFrame:
    """Return what a file of today's facts adds to those stored from the same origin.

    A fact that is new keeps the file's date, and a change is dated the day it was `seen`. With no such day, the change
    corrects an earlier reading of the same file, and takes the place of the value that it corrects.
    """
    newest = stored.sort("since").unique(FACT_KEY, keep="last")
    both = facts.join(newest, on=FACT_KEY, how="left", suffix="_before")
    is_new = pl.col("since_before").is_null()
    class_blanked = (pl.col("attribute") == "fund_class") & pl.col("value").is_null()
    changes = both.filter(is_new | (pl.col("value").ne_missing(pl.col("value_before")) & ~class_blanked))
    since = pl.when(is_new).then("since").otherwise(pl.max_horizontal("since_before", pl.lit(seen, pl.Date)))
    return changes.with_columns(since=since).select(TIMELINE.names())


def todays_facts(timeline: pl.DataFrame, ids: list[str], names: list[str]) -> pl.DataFrame:
    """Return each fund's `fund_id` and newest facts, as text. It is as open as the most open of its live subclasses."""
    attribute, value, of_class = pl.col("attribute"), pl.col("value"), pl.col("subclass_id") == ""
    newest = timeline.filter(value.is_not_null() | (attribute != "fund_class")).unique(FACT_KEY, keep="last")
    ended = (attribute == "status").any().over("fund_id", "subclass_id")  # A live subclass has no status of its own.
    ranked = newest.drop_nulls("value").with_columns(rank=pl.when(of_class).then(1).when(ended).then(2).otherwise(0))
    ranked = ranked.filter(of_class | (attribute != "status")).sort("rank", value.cast(_MOST_OPEN_FIRST, strict=False))
    chosen = ranked.unique(["fund_id", "attribute"], keep="first")
    wide = chosen.pivot("attribute", names, index="fund_id", values="value")
    return pl.DataFrame({"fund_id": ids}, {"fund_id": pl.String}).join(wide, on="fund_id", how="left")


def with_search_text(today: pl.DataFrame, timeline: pl.DataFrame) -> pl.DataFrame:
    """Add `search_text`: the plain name, manager and former names. Tabs part them, so that it sorts by the name."""
    names = timeline.filter(attribute="name").join(today.select("fund_id", "name"), on="fund_id")
    former = names.filter(pl.col("value") != pl.col("name")).group_by("fund_id")
    texts = today.join(former.agg(former=pl.col("value").unique().sort().str.join(" ")), on="fund_id", how="left")
    parts = plain(pl.col("name", "manager", "former"))
    return texts.with_columns(search_text=pl.concat_str(parts, separator="\t", ignore_nulls=True)).drop("former")
