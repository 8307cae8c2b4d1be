"""Finds the newest day for which the stored market is complete."""

from datetime import date, timedelta

import polars as pl
from sqlalchemy import Connection

from fundpick.errors import NotReady
from fundpick.quant.market.alignment import latest_complete_day
from fundpick.quant.market.calendar import business_days, month_start
from fundpick.quant.market.facts import EQUITY, FACTS, facts_on
from fundpick.quant.vocabulary import BENCHMARKS
from fundpick.store.facts import read_timeline
from fundpick.store.market import read_benchmarks
from fundpick.store.quotes import funds_by_month, read_quotes
from fundpick.store.source_files import local_months
from fundpick.store.universes import universe_as_of


def find_latest_complete_day(connection: Connection, months: list[date], today: date) -> date:
    benchmarks, timeline = read_benchmarks(connection), read_timeline(connection, attributes=["fund_class"])
    if absent := [name for name in BENCHMARKS if name not in benchmarks["name"]]:
        raise NotReady(f"No {' or '.join(absent)} is stored. `fundpick status` shows each source.")
    local = local_months(connection)
    for month in reversed(months):
        days = business_days(month, min(today, month_start(month, 1) - timedelta(1)))
        if not len(days):
            continue
        fewest = _fewest_filings(connection, timeline, month) if month in local else 1
        if day := latest_complete_day(_filings(connection, timeline, month), benchmarks, days, fewest):
            return day
    raise NotReady("No day has both its benchmarks and the filings of equity funds.")


def _filings(connection: Connection, timeline: pl.DataFrame, month: date) -> pl.DataFrame:
    """Equity funds' (fund_id, day), in a month and the one before."""
    filed = read_quotes(connection, None, month_start(month, -1), month, ["quota"]).filter(pl.col("quota") > 0)
    return facts_on(timeline, filed, {"fund_class": FACTS["fund_class"]}).filter(fund_class=EQUITY)


def _fewest_filings(connection: Connection, timeline: pl.DataFrame, month: date) -> float:
    """A user's file of a few funds would look complete after a week of being compared with itself.

    So a day needs half of those that filed on the newest scored day, and a tenth of the past year's busiest month.
    """
    counts = funds_by_month(connection, month_start(month, -12))
    fewest = max(count for when, count in counts.items() if when <= month) / 10
    if scored := universe_as_of(connection, None):
        return max(fewest, _filings(connection, timeline, month_start(scored.day)).filter(day=scored.day).height / 2)
    return fewest
