"""Lays cleaned rows and benchmarks on the business calendar."""

from collections.abc import Iterable
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from fundpick.quant.market.calendar import Days, business_days, month_end, shift
from fundpick.quant.market.notes import NOTED
from fundpick.quant.market.series import Floats, Indices, Market

MAX_CLOSURE_DAYS = 5  # A hole of more business days in the Ibovespa is missing data, not a closed exchange.


def benchmark_returns(benchmarks: pl.DataFrame, days: Days) -> dict[str, Floats]:
    """Turn rows of name, day and value into daily returns on consecutive business `days`, with NaN where unknown."""
    calendar = business_days(shift(days[0].item(), -MAX_CLOSURE_DAYS - 1), days[-1].item())
    grid = pl.DataFrame({"day": calendar})

    def values(name: str) -> pl.Series:
        rows = benchmarks.filter(pl.col("name") == name)
        return grid.join(rows, on="day", how="left", maintain_order="left")["value"]

    last_close = benchmarks.filter(pl.col("name") == "ibovespa").select(pl.max("day")).item() or date.min
    year_ends = [month_end(date(year, 12, 1)) for year in range(calendar[0].item().year, days[-1].item().year + 1)]
    day = grid["day"]
    closed = (day < last_close) | day.is_in(year_ends) | ((day.dt.month() == 12) & (day.dt.day() == 24))
    closes = values("ibovespa")
    closes = closes.forward_fill(MAX_CLOSURE_DAYS).zip_with(closed, closes)
    # A closed day that follows a late close has to wait for it too.
    closes = closes.zip_with(
        (day <= last_close) | (closes.is_null() & (day > last_close)).cum_sum().eq(0), closes * None
    )
    returns = {"ibovespa": closes / closes.shift() - 1, "cdi": values("cdi") / 100, "selic": values("selic") / 100}
    return {name: series.to_numpy()[-len(days) :] for name, series in returns.items()}


def build_market(cleaned: Iterable[pl.DataFrame], funds: list[str], benchmarks: pl.DataFrame, days: Days) -> Market:
    """Lay out what `clean` made of `funds`, which are ascending. It may come in parts, each with whole funds."""
    return align(cleaned, funds, benchmark_returns(benchmarks, days), days)


def align(cleaned: Iterable[pl.DataFrame], funds: list[str], benchmarks: dict[str, Floats], days: Days) -> Market:
    """Do what `build_market` does, for benchmarks that are already daily returns on `days`."""
    shape = (len(days), len(funds))
    returns, quoted, doubted = np.zeros(shape), np.zeros(shape, dtype=bool), np.zeros(shape, dtype=bool)
    amounts = {name: np.full(shape, np.nan) for name in ("net_assets", "subscriptions", "shareholders")}
    subclasses: dict[str, list[tuple[date, str]]] = {}
    notes, ids = [NOTED.to_frame()], np.array(funds)
    for part in cleaned:
        within = part["day"].is_between(days[0].item(), days[-1].item())
        notes.append(part.select(NOTED.names()).filter(within & part["note"].is_not_null()))
        valid = part.filter(within & part["valid"])
        cells = _cells(valid, ids, days)
        returns[cells], quoted[cells] = valid["daily_return"].fill_null(0).to_numpy(), True
        for name, array in amounts.items():
            array[cells] = valid[name].to_numpy()
        set_aside = within & ~part["valid"] & part["daily_return"].is_not_null()
        doubted[_cells(part.select("fund_id", "day").filter(set_aside), ids, days)] = True
        subclasses |= _subclasses_followed(valid)
    others: dict[str, Any] = amounts | benchmarks | {"doubted": doubted, "noted": pl.concat(notes, rechunk=True)}
    return Market(days, funds, returns, quoted, subclasses=subclasses, **others)


def _cells(rows: pl.DataFrame, funds: np.ndarray, days: Days) -> tuple[Indices, Indices]:
    """Return where in the market's arrays these rows belong. They are grouped by fund."""
    runs = rows["fund_id"].rle().struct.unnest()
    columns = np.repeat(np.searchsorted(funds, runs["value"].to_list()), runs["len"].to_numpy())
    return np.searchsorted(days, rows["day"].to_numpy()), columns


def _subclasses_followed(valid: pl.DataFrame) -> dict[str, list[tuple[date, str]]]:
    is_subclass = valid["subclass_id"] != ""
    if not is_subclass.any():
        return {}
    divided = valid["fund_id"].filter(is_subclass).unique()
    lines = valid.select("fund_id", "day", "subclass_id").filter(pl.col("fund_id").is_in(divided.implode()))
    changed = pl.col("subclass_id") != pl.col("subclass_id").shift(fill_value="").over("fund_id")
    followed: dict[str, list[tuple[date, str]]] = {}
    for fund, day, subclass in lines.sort("fund_id", "day").filter(changed).iter_rows():
        followed.setdefault(fund, []).append((day, subclass))
    return followed
