"""Finds the twins of every fund and subclass on each month-end, so that no request has to load the market."""

from collections.abc import Sequence
from datetime import date
from itertools import batched, compress

import polars as pl
from sqlalchemy import Connection

from fundpick.pipeline.predict import OPEN_DAYS
from fundpick.pipeline.run import Run
from fundpick.quant.evaluation.twin_record import judge_twins
from fundpick.quant.features.twins import YEAR, cheaper_pairs, comparable_funds, twins
from fundpick.quant.market.buying import CLIENTELES, first_bar, has_few_shareholders, why_not_buyable
from fundpick.quant.market.calendar import month_end, month_ends, month_start, shift
from fundpick.quant.market.eligibility import FACTS_USED, last_quoted_rows, quote_conditions
from fundpick.quant.market.facts import FACTS, facts_on
from fundpick.quant.market.membership import with_groups
from fundpick.quant.market.series import Market
from fundpick.quant.vocabulary import DEFAULT_GROUP, Group
from fundpick.store import twins as store
from fundpick.store.facts import read_timeline
from fundpick.store.groups import read_group_changes
from fundpick.store.subclasses import fund_of, funds_filing, load_with_subclasses
from fundpick.store.versions import min_shareholders_in_force

MONTHS_AT_A_TIME = 60  # This bounds memory when a long past is filled in.


def update_twins(run: Run, first: date, latest: date, group: Group = DEFAULT_GROUP) -> None:
    """Measure a group's month-ends, from `first` to `latest`, that are due.

    A month-end is measured when it is new, and again while its late filings come in. After that it stays as it was
    known, except that the newest one takes in any fund whose quotes are added later.
    """
    if not (months := month_ends(shift(first, YEAR), latest)):
        return
    with run.database.reading() as connection:
        stored, newest = store.measured_months(connection, group), _basis(connection, months[-1], latest)
    due = [day for day in months[:-1] if day not in stored or not stored[day].settled]
    if stored.get(months[-1]) != newest:
        due.append(months[-1])
    for days in batched(due, MONTHS_AT_A_TIME, strict=False):
        run.progress(f"Cheaper twins: {group}", due.index(days[0]), len(due))
        _measure(run, group, days, first, latest)


def _basis(connection: Connection, day: date, latest: date) -> store.Basis:
    return store.basis_now(connection, day, settled=latest >= shift(day, OPEN_DAYS))


def _measure(run: Run, group: Group, days: Sequence[date], first: date, latest: date) -> None:
    """Store these month-ends' twins, and judge those of a year before each."""
    start = max(first, month_start(days[0], -13))
    with run.database.reading() as connection:
        funds = funds_filing(connection, start, days[-1], group)
        market = load_with_subclasses(connection, funds, start, days[-1])
        timeline, members = read_timeline(connection, funds, FACTS_USED), read_group_changes(connection, funds)
        bases = {day: _basis(connection, day, latest) for day in days}
        min_shareholders = min_shareholders_in_force(connection, run.settings.min_shareholders)
    with run.database.writing() as connection:
        for day in days:
            lines = with_groups(members, _lines(market, day)).filter(group=group.value)
            compared = _compared(market, day, lines)
            pairs = {
                store.NEAR_COPY: _near_copies(market, day, lines, min_shareholders),
                store.CHEAPER: cheaper_pairs(market, day, compared["series"].to_list(), _for_sale(timeline, compared)),
            }
            store.add_month(connection, group, day, bases[day], dict(compared["series", "subclass_id"].rows()), pairs)
            past = store.measured_as_of(connection, group, a_year_ago := month_end(day, -12))
            if past and past.day == a_year_ago >= market.first_day:
                offered = store.read_cheaper(connection, past.id)
                offered = offered.filter(pl.all_horizontal(pl.col("fund", "twin").is_in(market.funds)))
                store.write_outcome(connection, group, a_year_ago, judge_twins(market, a_year_ago, offered))


def _lines(market: Market, day: date) -> pl.DataFrame:
    """Return the fund, subclass and shareholders that each series has on a day."""
    names = {
        "series": market.funds,
        "fund_id": list(map(fund_of, market.funds)),
        "subclass_id": [market.subclass(series, day) for series in market.funds],
    }
    holders = market.shareholders[last_quoted_rows(market, market.row(day)), market.columns(market.funds)]
    return pl.DataFrame(names, dict.fromkeys(names, pl.String)).with_columns(day=day, shareholders=pl.Series(holders))


def _compared(market: Market, day: date, lines: pl.DataFrame) -> pl.DataFrame:
    """Keep the comparable lines. A fund's own series comes before the subclass that it stands for."""
    comparable = lines.filter(pl.col("series").is_in(comparable_funds(market, day, lines["series"].to_list())))
    return comparable.unique(["fund_id", "subclass_id"], keep="first", maintain_order=True)


def _for_sale(timeline: pl.DataFrame, lines: pl.DataFrame) -> list[str]:
    facts = facts_on(timeline, lines, {name: FACTS[name] for name in FACTS_USED})
    bars = why_not_buyable(too_few_shareholders=has_few_shareholders())
    return facts.filter(first_bar(bars, CLIENTELES).is_null())["series"].to_list()


def _near_copies(market: Market, day: date, lines: pl.DataFrame, min_shareholders: int) -> pl.DataFrame:
    """Return the pairs of near copies among the funds that a list could hold."""
    met = quote_conditions(market, market.row(day), min_shareholders)
    widely_held = list(compress(market.funds, met["no_valid_quota"] & met["too_few_shareholders"]))
    funds = lines.filter(pl.col("series").is_in(widely_held), series=pl.col("fund_id")).select(fund="series")
    return funds.with_columns(twin=twins(market, day, funds["fund"].to_list())).explode("twin").drop_nulls()
