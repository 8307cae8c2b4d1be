"""Measures how far each fixed-income fund strays from the CDI by month, and moves funds between cash and bonds."""

from datetime import date
from itertools import batched

import polars as pl
from sqlalchemy import Connection

from fundpick.pipeline.run import Run
from fundpick.quant.market.calendar import month_ends, month_start, shift
from fundpick.quant.market.facts import FIXED_INCOME, asset_class
from fundpick.quant.market.membership import DEVIATION_DAYS, DEVIATIONS, GROUP_FACTS, month_end_deviations
from fundpick.store import groups
from fundpick.store.benchmarks import stored_days
from fundpick.store.facts import read_timeline
from fundpick.store.market import load_market
from fundpick.store.quotes import funds_held_by, stored_months

FUNDS_AT_A_TIME = 1000  # Ten years of this many funds take about 100 MB.


def update_groups(run: Run) -> None:
    """Measure the month-ends that new or revised data touches, so that the result is the same as from nothing.

    A fund that is new, or whose classes have changed, is measured from its start, since its class sets how it is
    cleaned. The caller holds the update lock.
    """
    with run.database.reading() as connection:
        if not (months := stored_months(connection)):
            return
        days = month_ends(months[0], max(stored_days(connection, "cdi", months[0]), default=months[0]))
        classes, measured = _classes(connection), groups.measured_classes(connection)
        quoted = {*funds_held_by(connection, 0, months[0]), *measured} & classes.keys()
        new = {fund for fund in quoted if classes[fund] != measured.get(fund)}
        work = [(new, date.min)]
        if since := groups.first_unmeasured_month(connection):
            filing = funds_held_by(connection, 0, month_start(max(since, months[0]), -3))
            touched = set(groups.funds_measured_since(connection, since))
            touched.update(filing if days and days[-1] >= since else [])
            work.append((touched & quoted - new, since))
    batches = [(ids, since) for funds, since in work for ids in batched(sorted(funds), FUNDS_AT_A_TIME, strict=False)]
    for done, (ids, since) in enumerate(batches):
        run.progress("Sorting funds into groups", done, len(batches))
        with run.database.writing() as connection:
            kept = groups.read_deviations(connection, ids).filter(pl.col("day") < since)
            fresh = _measure(connection, list(ids), [day for day in days if day >= since])
            groups.write_deviations(connection, {fund: classes[fund] for fund in ids}, pl.concat([kept, fresh]))
            groups.regroup(connection, ids, read_timeline(connection, ids, GROUP_FACTS))
    with run.database.writing(changes_answers=False) as connection:
        groups.record_months_measured(connection)


def _classes(connection: Connection) -> dict[str, str]:
    """Return the dated classes, as one text, of each fund that was ever fixed income. No other needs measuring."""
    dated = pl.format("{} {}", "since", pl.col("value").fill_null(""))
    timeline = read_timeline(connection, attributes=["fund_class"])
    timeline = timeline.filter((asset_class(pl.col("value")) == FIXED_INCOME).any().over("fund_id"))
    return dict(timeline.group_by("fund_id").agg(dated.str.join(", ")).iter_rows())


def _measure(connection: Connection, funds: list[str], days: list[date]) -> pl.DataFrame:
    if not days:
        return DEVIATIONS.to_frame()
    market = load_market(connection, funds, shift(days[0], -DEVIATION_DAYS), days[-1])
    return month_end_deviations(market, days)
