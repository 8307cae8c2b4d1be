"""Makes a market of any table of funds' daily quotas, on the table's own calendar."""

from dataclasses import replace

import numpy as np
import polars as pl

from fundpick.errors import InvalidInput
from fundpick.quant.market.alignment import align
from fundpick.quant.market.calendar import Days, calendar_of
from fundpick.quant.market.cleaning import clean
from fundpick.quant.market.series import Floats, Market

FILING_SHARE = 0.5  # A weekday is a business day if at least this share of the live funds filed on it.

_AMOUNTS = ["quota", "net_assets", "subscriptions", "redemptions", "shareholders"]
_USABLE = (pl.col("quota") > 0) & pl.col("quota").is_finite()


def panel_market(rows: pl.DataFrame, index: pl.DataFrame | None = None) -> Market:
    """Clean and align rows of `fund_id`, `day` and `quota`, which may come in any order.

    The rows may also have `net_assets`, `subscriptions`, `redemptions` and `shareholders`, which are otherwise NaN.
    `index` has a `day` and a `value`, which is a level. It takes the Ibovespa's place, and the median fund's return
    stands in on days that it does not cover. Interest rates are zero.
    """
    quotes = rows.select(
        pl.col("fund_id").cast(pl.String),
        pl.col("day").cast(pl.Date),
        *((pl.col(name) if name in rows.columns else pl.lit(None)).cast(pl.Float64).alias(name) for name in _AMOUNTS),
        subclass_id=pl.lit(""),
        regime=pl.lit(""),
    ).sort("fund_id", "day", maintain_order=True)
    usable = quotes.filter(_USABLE).unique(["fund_id", "day"], keep="last", maintain_order=True)
    days = _business_days(usable)
    calendar = calendar_of(days)
    market_returns = _median_returns(usable, days)
    if index is not None:
        index_returns = _index_returns(index, days)
        market_returns = np.where(np.isnan(index_returns), market_returns, index_returns)
    benchmarks = {"ibovespa": market_returns, "cdi": np.zeros(len(days)), "selic": np.zeros(len(days))}
    funds = quotes["fund_id"].unique(maintain_order=True).to_list()
    levels = pl.DataFrame({"day": days, "value": np.cumprod(1 + market_returns)})
    return replace(align([clean(quotes, levels, calendar)], funds, benchmarks, days), calendar=calendar)


def _business_days(usable: pl.DataFrame) -> Days:
    """Return the weekdays on which enough funds filed. A fund is live from its first row to its last."""
    lives = usable.group_by("fund_id").agg(first=pl.min("day"), last=pl.max("day"))
    filings = usable.group_by("day").len().sort("day")
    days: Days = filings["day"].to_numpy()
    started = np.searchsorted(lives["first"].sort().to_numpy(), days, side="right")
    stopped = np.searchsorted(lives["last"].sort().to_numpy(), days)
    days = days[np.is_busday(days) & (filings["len"].to_numpy() >= FILING_SHARE * (started - stopped))]
    if not len(days):
        raise InvalidInput("There is no weekday on which at least half of the funds have a positive quota.")
    return days


def _median_returns(usable: pl.DataFrame, days: Days) -> Floats:
    """Return each day's median return among the funds that filed on both that day and the one before."""
    grid = pl.DataFrame({"day": days}).with_row_index("row")
    follows = (pl.col("fund_id") == pl.col("fund_id").shift()) & (pl.col("row") == pl.col("row").shift() + 1)
    moves = usable.join(grid, on="day", maintain_order="left").select(
        "day", move=pl.when(follows).then(pl.col("quota").pct_change())
    )
    medians = grid.join(moves.group_by("day").median(), on="day", how="left", maintain_order="left")
    return medians["move"].fill_null(0).to_numpy()


def _index_returns(index: pl.DataFrame, days: Days) -> Floats:
    """Return the index's daily returns, with NaN outside its span. A day without a value keeps the last one."""
    levels = index.select(pl.col("day").cast(pl.Date), pl.col("value").cast(pl.Float64))
    levels = levels.filter(pl.col("value") > 0, pl.col("value").is_finite()).sort("day", maintain_order=True)
    aligned = pl.DataFrame({"day": days}).join_asof(levels, on="day")
    covered = pl.col("day") <= levels.select(pl.max("day")).item() if levels.height else pl.lit(False)
    return aligned.select(pl.when(covered).then(pl.col("value").pct_change())).to_series().to_numpy()
