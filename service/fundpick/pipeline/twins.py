"""Finds the cheaper twins of every fund and subclass on each month-end, so that no request has to load the market."""

from collections.abc import Sequence
from datetime import date

import polars as pl

from fundpick.pipeline.predict import OPEN_DAYS
from fundpick.pipeline.run import Run
from fundpick.quant.evaluation.twin_record import judge_twins
from fundpick.quant.features.twins import YEAR, cheaper_pairs, comparable_funds
from fundpick.quant.market.buying import has_few_shareholders, why_not_buyable
from fundpick.quant.market.calendar import month_end, month_ends, month_start, shift
from fundpick.quant.market.eligibility import FACTS_USED, last_quoted_rows
from fundpick.quant.market.facts import EQUITY, FACTS, facts_on
from fundpick.quant.market.series import Market
from fundpick.quant.market.warnings import fund_warnings
from fundpick.quant.vocabulary import Group
from fundpick.store import twins
from fundpick.store.facts import read_timeline
from fundpick.store.subclasses import fund_of, funds_filing, load_with_subclasses

MONTHS_AT_A_TIME = 60  # This bounds memory when a long past is filled in.


def update_twins(run: Run, first: date, latest: date) -> None:
    """Measure the month-ends of the stored market, from `first` to `latest`, that are due.

    A month-end is measured when it is new, and once more when its late filings are in. After that it stays as it was
    known, except that the newest one takes in any fund whose quotes are added later.
    """
    if not (months := month_ends(shift(first, YEAR), latest)):
        return
    with run.database.reading() as connection:
        stored = twins.measured_months(connection)
        newest = twins.Basis(_is_settled(months[-1], latest), twins.count_filings(connection, months[-1]))
    due = [day for day in months[:-1] if day not in stored or not stored[day].settled]
    if stored.get(months[-1]) != newest:
        due.append(months[-1])
    for start in range(0, len(due), MONTHS_AT_A_TIME):
        run.progress("Cheaper twins", start, len(due))
        _measure(run, due[start : start + MONTHS_AT_A_TIME], first, latest)


def _is_settled(day: date, latest: date) -> bool:
    return latest >= shift(day, OPEN_DAYS)


def _measure(run: Run, days: Sequence[date], first: date, latest: date) -> None:
    """Store these month-ends' twins, and judge those of a year before each."""
    start = max(first, month_start(days[0], -13))
    with run.database.reading() as connection:
        funds = funds_filing(connection, start, days[-1], Group.EQUITY)
        market = load_with_subclasses(connection, funds, start, days[-1])
        timeline = read_timeline(connection, funds, FACTS_USED)
        bases = {day: twins.Basis(_is_settled(day, latest), twins.count_filings(connection, day)) for day in days}
    compared = {day: _compared(market, day) for day in days}
    on_sale = _on_sale(market, timeline, compared)
    with run.database.writing() as connection:
        for day in days:
            pairs = cheaper_pairs(market, day, list(compared[day]), on_sale.get(day, []))
            warnings = fund_warnings(market, market.row(day), dict.fromkeys(pairs["twin"]))
            twins.write_twins(connection, day, bases[day], compared[day], warnings, pairs)
            past = twins.read_pairs(connection, a_year_ago := month_end(day, -12))
            past = past.filter(pl.all_horizontal(pl.col("fund", "twin").is_in(market.funds)))
            if past.height and a_year_ago >= market.first_day:
                twins.write_outcome(connection, a_year_ago, judge_twins(market, a_year_ago, past))


def _compared(market: Market, day: date) -> dict[str, str]:
    """Map each comparable series to its subclass, leaving out a subclass that its fund's own series stands for."""
    found = {series: market.subclass(series, day) for series in comparable_funds(market, day, market.funds)}
    return {
        series: subclass
        for series, subclass in found.items()
        if series == fund_of(series) or found.get(fund_of(series)) != subclass
    }


def _on_sale(market: Market, timeline: pl.DataFrame, compared: dict[date, dict[str, str]]) -> dict[date, list[str]]:
    """Return, for each day, the compared series that the public could then buy."""
    schema = {"series": pl.String, "fund_id": pl.String, "subclass_id": pl.String, "shareholders": pl.Float64}
    days = []
    for day, found in compared.items():
        columns = market.columns(list(found))
        holders = market.shareholders[last_quoted_rows(market, market.row(day))[columns], columns]
        rows = pl.DataFrame(
            [list(found), list(map(fund_of, found)), list(found.values()), holders], schema, orient="col"
        )
        days.append(rows.with_columns(day=day))
    facts = facts_on(timeline, pl.concat(days), {name: FACTS[name] for name in FACTS_USED})
    bars = why_not_buyable(too_few_shareholders=has_few_shareholders())
    return dict(facts.filter(bars.list.len() == 0, fund_class=EQUITY).group_by("day").agg("series").iter_rows())
