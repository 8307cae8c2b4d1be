"""Lays cleaned rows and benchmarks on the business calendar, and finds the latest complete day."""

from collections import Counter
from collections.abc import Iterable
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from fundpick.quant.market.calendar import Days, business_days, month_end, shift
from fundpick.quant.market.series import Floats, Market

LONGEST_CLOSURE = 5  # business days; a longer hole in the Ibovespa is missing data, not a closed exchange
COMPLETE_SHARE = 0.9
COMPLETE_LAG = 5  # business days


def benchmark_returns(benchmarks: pl.DataFrame, days: Days) -> dict[str, Floats]:
    """Rows of (name, day, value) as daily fractions on consecutive business `days`; NaN where unknown."""
    calendar = business_days(shift(days[0].item(), -LONGEST_CLOSURE - 1), days[-1].item())
    grid = pl.DataFrame({"day": calendar})

    def values(name: str) -> pl.Series:
        rows = benchmarks.filter(pl.col("name") == name)
        return grid.join(rows, on="day", how="left", maintain_order="left")["value"]

    last_close = benchmarks.filter(pl.col("name") == "ibovespa").select(pl.max("day")).item() or date.min
    year_ends = [month_end(date(year, 12, 1)) for year in range(calendar[0].item().year, days[-1].item().year + 1)]
    day = grid["day"]
    closed = (day < last_close) | day.is_in(year_ends) | ((day.dt.month() == 12) & (day.dt.day() == 24))
    closes = values("ibovespa")
    closes = closes.forward_fill(LONGEST_CLOSURE).zip_with(closed, closes)
    # A closed day that follows a late close has to wait for it too.
    closes = closes.zip_with(
        (day <= last_close) | (closes.is_null() & (day > last_close)).cum_sum().eq(0), closes * None
    )
    returns = {"ibovespa": closes / closes.shift() - 1, "cdi": values("cdi") / 100, "selic": values("selic") / 100}
    return {name: series.to_numpy()[-len(days) :] for name, series in returns.items()}


def build_market(cleaned: Iterable[pl.DataFrame], funds: list[str], benchmarks: pl.DataFrame, days: Days) -> Market:
    """`cleaned` is the output of `clean` for `funds` (ascending), in as many parts as suit the caller's memory."""
    return align(cleaned, funds, benchmark_returns(benchmarks, days), days)


def align(cleaned: Iterable[pl.DataFrame], funds: list[str], benchmarks: dict[str, Floats], days: Days) -> Market:
    """Do what `build_market` does, for benchmarks that are already daily returns on `days`."""
    shape = (len(days), len(funds))
    returns, quoted = np.zeros(shape), np.zeros(shape, dtype=bool)
    amounts = {name: np.full(shape, np.nan) for name in ("net_assets", "flows", "shareholders")}
    subclasses: dict[str, list[tuple[date, str]]] = {}
    notes: Counter[str] = Counter()
    for part in cleaned:
        notes.update(dict(part["note"].drop_nulls().value_counts().iter_rows()))
        valid = part.filter("valid", pl.col("day").is_between(days[0].item(), days[-1].item()))
        valid = valid.with_columns(flows=pl.col("subscriptions") - pl.col("redemptions"))
        runs = valid["fund_id"].rle().struct.unnest()
        columns = np.repeat(np.searchsorted(funds, runs["value"].to_list()), runs["len"].to_numpy())
        cells = np.searchsorted(days, valid["day"].to_numpy()), columns
        returns[cells], quoted[cells] = valid["daily_return"].fill_null(0).to_numpy(), True
        for name, array in amounts.items():
            array[cells] = valid[name].to_numpy()
        subclasses |= _subclasses_followed(valid)
    arrays: dict[str, Any] = amounts | benchmarks
    return Market(days, funds, returns, quoted, subclasses=subclasses, notes=dict(notes), **arrays)


def _subclasses_followed(valid: pl.DataFrame) -> dict[str, list[tuple[date, str]]]:
    divided = valid.filter(pl.col("subclass_id") != "")["fund_id"].unique()
    lines = valid.select("fund_id", "day", "subclass_id").filter(pl.col("fund_id").is_in(divided.implode()))
    changed = pl.col("subclass_id") != pl.col("subclass_id").shift(fill_value="").over("fund_id")
    followed: dict[str, list[tuple[date, str]]] = {}
    for fund, day, subclass in lines.sort("fund_id", "day").filter(changed).iter_rows():
        followed.setdefault(fund, []).append((day, subclass))
    return followed


def latest_complete_day(filings: pl.DataFrame, benchmarks: pl.DataFrame, days: Days, fewest: float = 1) -> date | None:
    """The newest of `days` that has its benchmarks and most of its filings: equity funds' (fund_id, day)."""
    known = np.isfinite(list(benchmark_returns(benchmarks, days).values())).all(axis=0)
    for day in reversed(days[known].tolist()):
        now, before = (set(filings.filter(day=when)["fund_id"]) for when in (day, shift(day, -COMPLETE_LAG)))
        if len(now) >= max(fewest, 1) and len(now & before) >= COMPLETE_SHARE * len(before):
            complete: date = day
            return complete
    return None
