"""Loads the stored market as far as it is complete."""

from dataclasses import dataclass
from datetime import date, timedelta

import polars as pl
from sqlalchemy import Connection

from fundpick.errors import NotReady
from fundpick.quant.market.calendar import business_days, month_start
from fundpick.quant.market.completeness import COMPLETE_LAG, ThinStretch, latest_complete_day, thin_stretches
from fundpick.quant.market.membership import with_groups
from fundpick.quant.market.series import Market
from fundpick.quant.vocabulary import BENCHMARKS, Group
from fundpick.store.groups import funds_ever_in, read_group_changes
from fundpick.store.market import load_market, read_benchmarks
from fundpick.store.quotes import read_quotes


@dataclass(frozen=True)
class CompleteMarket:
    market: Market  # It ends on the latest complete day.
    blockers: list[str]  # These say why it ends before the stored quotes do.


def load_complete_market(
    connection: Connection, group: Group, funds: list[str], timeline: pl.DataFrame, months: list[date], today: date
) -> CompleteMarket:
    """Load `funds` from the first of the stored `months` to the latest complete day.

    Raises NotReady if more than a week in the middle is thin, since the funds that are missing from it would be
    ineligible for up to a year, and versions cannot be mended later.
    """
    members = read_group_changes(connection, funds_ever_in(connection, group))
    newest = members.sort("day").unique("fund_id", keep="last")
    departed = newest.filter(pl.col("group") != group.value)["fund_id"].to_list()
    market = load_market(connection, funds, months[0], _latest_complete_day(connection, members, group, months, today))
    stretches, blockers = thin_stretches(market, timeline, departed), []
    while stretches and stretches[-1].days[-1] == market.last_day:
        blockers.append(f"{_describe(stretches[-1])} Those days are not used until the missing rows arrive.")
        latest = _latest_complete_day(connection, members, group, months, stretches[-1].days[0] - timedelta(1))
        market = load_market(connection, funds, months[0], latest)
        stretches = thin_stretches(market, timeline, departed)
    for stretch in stretches:
        if len(stretch.days) > COMPLETE_LAG:
            raise NotReady(
                f"{_describe(stretch)} Load the whole files of those months with `fundpick ingest FILE`, "
                "or start later with FUNDPICK_HISTORY_START."
            )
    return CompleteMarket(market, blockers)


def _describe(stretch: ThinStretch) -> str:
    return (
        f"From {stretch.days[0]} to {stretch.days[-1]}, the stored quotes have at most {stretch.filed} of "
        f"{stretch.expected} widely held funds, and the registry does not explain why the others are missing."
    )


def _latest_complete_day(
    connection: Connection, members: pl.DataFrame, group: Group, months: list[date], until: date
) -> date:
    """Return the newest day that has its benchmarks, and most of the filings of a week before."""
    benchmarks = read_benchmarks(connection)
    if absent := [name for name in BENCHMARKS if name not in benchmarks["name"]]:
        raise NotReady(f"No {' or '.join(absent)} is stored. `fundpick status` shows each source.")
    for month in reversed(months):
        days = business_days(month, min(until, month_start(month, 1) - timedelta(1)))
        if len(days) and (day := latest_complete_day(_filings(connection, members, group, month), benchmarks, days)):
            return day
    raise NotReady(f"No day has both its benchmarks and the filings of {group} funds.")


def _filings(connection: Connection, members: pl.DataFrame, group: Group, month: date) -> pl.DataFrame:
    """Return the rows of a month and the one before that funds filed while they were in the group."""
    filed = read_quotes(connection, members["fund_id"].unique().to_list(), month_start(month, -1), month, ["quota"])
    return with_groups(members, filed.filter(pl.col("quota") > 0)).filter(group=group.value)
