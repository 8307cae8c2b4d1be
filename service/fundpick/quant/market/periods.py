"""Funds beside the benchmarks, always over the same days: as curves, and by month or year."""

from datetime import date
from typing import Literal

import numpy as np
import polars as pl

from fundpick.quant.market.calendar import STALE_AFTER, month_end, months, shift
from fundpick.quant.market.series import Market

Length = Literal["month", "year"]

_SERIES = pl.col(pl.Float64)
_PATTERNS = {"month": "%Y-%m", "year": "%Y"}


def common_record(market: Market, first: date = date.min, last: date = date.max) -> pl.DataFrame:
    """Return a row for each day of the span on which every fund of the market has a valid quota.

    Beside `date`, each fund (by id), `cdi` and `ibovespa` has its return since the row before, so a day without a quota
    never counts as a return of zero. The first row is the base, with zeros. A benchmark that lacks a day is NaN.

    If `first` has no quota, the base is the close before it, within a week. So 1 January starts a whole year.
    """
    rows = np.flatnonzero(market.quoted[: market.row(last) + 1].all(axis=1))
    start = market.row(first)
    before = rows[(start - STALE_AFTER <= rows) & (rows <= start)]
    rows = np.append(before[-1:], rows[rows > start]) if first <= market.last_day else rows[:0]
    growth = 1 + np.column_stack([market.returns, market.cdi, market.ibovespa])
    returns = np.zeros((len(rows), growth.shape[1]))
    if len(rows) > 1:
        returns[1:] = np.multiply.reduceat(growth[: rows[-1] + 1], rows[:-1] + 1) - 1
    series = dict(zip([*market.funds, "cdi", "ibovespa"], returns.T, strict=True))
    return pl.DataFrame({"date": market.days[rows], **series})


def curves(record: pl.DataFrame) -> pl.DataFrame:
    """Return each series' return since the record's first day. It is NaN from a benchmark's missing day on."""
    return record.with_columns((_SERIES + 1).cum_prod() - 1)


def by_period(record: pl.DataFrame, length: Length) -> pl.DataFrame:
    """Return each calendar period's name (`period`), `start`, `end`, `partial`, `spans_gap` and series' returns.

    A return runs from the last row before the period to the last row in it. A period with no row has null returns.
    """
    days = record["date"].to_list()
    bounds: dict[str, tuple[date, date]] = {}
    for month in months(shift(days[0], 1), days[-1]) if len(days) > 1 else []:
        first, last = (month, month) if length == "month" else (month.replace(month=1), month.replace(month=12))
        bounds[f"{month:{_PATTERNS[length]}}"] = (month_end(first, -1), month_end(last))
    schema = {"period": pl.String, "eve": pl.Date, "close": pl.Date}
    calendar = pl.DataFrame([(name, *bound) for name, bound in bounds.items()], schema, orient="row")
    steps = record.with_columns(base=pl.col("date").shift()).slice(1)
    earned = steps.group_by(period=pl.col("date").dt.strftime(_PATTERNS[length])).agg(
        (_SERIES + 1).product() - 1, base=pl.min("base"), end=pl.max("date")
    )
    rows = calendar.join(earned, on="period", how="left", maintain_order="left")
    starts = [shift(base or eve, 1) for base, eve in rows.select("base", "eve").iter_rows()]
    return rows.with_columns(
        start=pl.Series(starts, dtype=pl.Date),
        end=pl.coalesce("end", "close"),
        partial=pl.col("base").ne_missing(pl.col("eve")) | pl.col("end").ne_missing(pl.col("close")),
        spans_gap=(pl.col("base") < pl.col("eve")).fill_null(False),
    ).drop("base", "eve", "close")
