"""Sets the scale at which a fund's moves are judged. A jump of 1% is nothing in equity, and years of fees in cash.

Cleaning's limits are written for equity, whose scale is one. A quieter fund gets a share of them.
"""

from datetime import date

import numpy as np
import polars as pl

from fundpick.quant.market.facts import FIXED_INCOME, FX, MULTIMARKET, asset_class
from fundpick.quant.market.series import Flags, Floats

PAST = 60  # A fund's scale, beta and noise are measured on this many rows before a move.

# However quiet a fund has been, its class says what it may hold. Any other class, and an unknown one, has a scale of 1.
_MIN_SCALES = {FIXED_INCOME: 0.04, MULTIMARKET: 0.08, FX: 0.5}
_FULL_SWING = 0.005  # A fund whose return changes by this much from day to day, on average, has a scale of 1.
_MAX_SWING = 0.01  # A swing counts for no more than this, so that one typo does not excuse the next.
_PRIOR_ROWS = 2  # A fund with this many rows has at least half of the full scale, since little is known of it.
_UNIT = 1e-9


def with_min_scales(quotes: pl.DataFrame, timeline: pl.DataFrame) -> pl.DataFrame:
    """Add `min_scale` to rows that are grouped by fund, from the class that a TIMELINE gives the fund on their day."""
    # A fund's number and a day make one key, so that one search finds each row's class without sorting the rows.
    funds = quotes["fund_id"].rle().struct.field("value").alias("fund_id").to_frame().lazy().with_row_index("number")
    scale = asset_class(pl.col("value")).replace_strict(_MIN_SCALES, default=1.0)
    classes = funds.join(timeline.lazy(), on="fund_id").filter(attribute="fund_class", subclass_id="")
    unknown = funds.select("number", since=date.min, min_scale=1.0)
    changes = pl.concat([unknown, classes.select("number", "since", min_scale=scale)]).sort("number", "since").collect()
    places = np.searchsorted(
        _keys(changes["number"], changes["since"]), _keys(quotes["fund_id"].rle_id(), quotes["day"]), side="right"
    )
    return quotes.with_columns(min_scale=changes["min_scale"].to_numpy()[places - 1])


def _keys(numbers: pl.Series, days: pl.Series) -> np.ndarray:
    return (numbers.cast(pl.Int64) * 2**32 + days.cast(pl.Int64)).to_numpy()


def own_scales(quota: Floats, starts: Flags, min_scales: Floats) -> Floats:
    """Return the scale of the move that follows each row, from the quotas up to that row.

    It rests on swings, which are changes of the daily return, so that a steady rate of interest is no noise.
    """
    if (min_scales == 1).all():
        return min_scales
    rows = np.arange(len(quota))
    first = np.maximum(np.maximum.accumulate(rows * starts), rows - PAST)
    swings = np.zeros(len(quota))
    swings[2:] = np.minimum(np.abs(np.diff(np.log(quota), 2)), _MAX_SWING)
    # Whole numbers add up exactly, so a scale is the same wherever the rows at hand begin.
    totals = np.cumsum((swings / _UNIT).astype(np.int64))
    count = np.maximum(rows - first - 1, 0)
    usual = (totals - totals[rows - count]) * _UNIT / np.maximum(count, 1)
    scales: Floats = np.clip(np.maximum(usual / _FULL_SWING, _PRIOR_ROWS / (count + _PRIOR_ROWS)), min_scales, 1)
    return scales
