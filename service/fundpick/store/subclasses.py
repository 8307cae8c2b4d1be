"""Loads funds together with their subclasses. A series is a fund's CNPJ, or `CNPJ/subclass` for one subclass alone."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np
import polars as pl
import sqlalchemy as sa
from sqlalchemy import Connection

from fundpick.quant.market.alignment import build_market
from fundpick.quant.market.calendar import month_start
from fundpick.quant.market.cleaning import clean
from fundpick.quant.market.scales import with_min_scales
from fundpick.quant.market.series import Market
from fundpick.quant.vocabulary import Group
from fundpick.store.funds import is_among
from fundpick.store.groups import ever_in
from fundpick.store.market import CLEANING_NEEDS, FUNDS_AT_A_TIME, load_market, read_benchmarks, read_classes
from fundpick.store.quotes import read_quotes
from fundpick.store.tables.market import quote_months


def series_name(fund: str, subclass: str | None) -> str:
    return f"{fund}/{subclass}" if subclass else fund


def fund_of(series: str) -> str:
    return series.partition("/")[0]


def funds_filing(connection: Connection, first: date, last: date, group: Group) -> list[str]:
    """Return the funds, ever in a group, that filed in any month from that of `first` to that of `last`."""
    within = quote_months.c.month.between(month_start(first), last) & ever_in(quote_months.c.fund_id, group)
    return list(connection.scalars(sa.select(quote_months.c.fund_id).where(within).distinct()))


def filed_subclasses(connection: Connection, funds: Collection[str], last: date) -> dict[str, list[str]]:
    """Return the subclasses that each of these funds had filed by the month of `last`, if it had filed any."""
    fund, subclass = quote_months.c["fund_id", "subclass_id"]
    query = sa.select(fund, sa.func.array_agg(subclass.distinct())).group_by(fund)
    rows = connection.execute(query.where(is_among(fund, funds), subclass != "", quote_months.c.month <= last))
    return {fund_id: sorted(subclasses) for fund_id, subclasses in rows}


def load_with_subclasses(connection: Connection, funds: Collection[str], first: date, last: date) -> Market:
    """Return the funds' usual series, and beside them a series for each of their subclasses."""
    market, subclasses = load_market(connection, funds, first, last), filed_subclasses(connection, funds, last)
    if not subclasses:
        return market
    divided, benchmarks = sorted(subclasses), read_benchmarks(connection)
    classes = read_classes(connection, divided)

    def cleaned(start: int) -> pl.DataFrame:
        filed = read_quotes(connection, divided[start : start + FUNDS_AT_A_TIME], date.min, last, CLEANING_NEEDS)
        own = (
            with_min_scales(filed, classes)
            .filter(pl.col("subclass_id") != "")
            .with_columns(fund_id=pl.format("{}/{}", "fund_id", "subclass_id"))
        )
        return clean(own.sort("fund_id", maintain_order=True), benchmarks.filter(name="ibovespa"))

    names = sorted(series_name(fund, each) for fund in divided for each in subclasses[fund])
    extra = build_market(map(cleaned, range(0, len(divided), FUNDS_AT_A_TIME)), names, benchmarks, market.days)
    places = np.searchsorted(market.funds, names)
    arrays: dict[str, Any] = {
        name: np.insert(array, places, getattr(extra, name), axis=1)
        for name, array in vars(market).items()
        if isinstance(array, np.ndarray) and array.ndim == 2
    }
    return replace(
        market, funds=sorted(market.funds + names), subclasses=market.subclasses | extra.subclasses, **arrays
    )


def last_filings(connection: Connection, funds: Sequence[str] | None, day: date) -> pl.DataFrame:
    """Return when each class and subclass of these funds, or of all, last `filed` up to a day, and its size then.

    Only the day's month and the one before are looked at.
    """
    filed = read_quotes(connection, funds, month_start(day, -1), day, ["quota", "net_assets", "shareholders"])
    filed = filed.filter(pl.col("day") <= day, pl.col("quota") > 0).rename({"day": "filed"})
    return filed.sort("filed", maintain_order=True).unique(["fund_id", "subclass_id"], keep="last")
