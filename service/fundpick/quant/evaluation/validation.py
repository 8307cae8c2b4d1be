"""Judges walk-forward scores month by month: their ranking, their best and worst six, their ties and their ranges."""

import math

import numpy as np
import polars as pl

from fundpick.quant.evaluation.ranking import rank_ic, top_mean
from fundpick.quant.market.calendar import month_end
from fundpick.quant.market.series import Floats, Market
from fundpick.quant.portfolio.backtest import PUBLICATION_LAG
from fundpick.quant.vocabulary import Horizon

PICKS = 6
THIRDS = ("low", "middle", "high")


def monthly_figures(rows: pl.DataFrame, market: Market, horizon: Horizon, rankings: dict[str, str]) -> pl.DataFrame:
    """Return a row for each month-end and ranking of `walk_forward`'s rows. `rankings` names each one's column.

    `top_six` and `bottom_six` are yearly returns above the average fund's, for funds that are bought and sold
    PUBLICATION_LAG days after the month-ends. `tied` says whether the sixth and seventh scores are equal.
    """
    found = []
    for month in rows.select("day", "fund_id", "forward_return", *rankings.values()).partition_by("day"):
        excess = _yearly_excess_after_delay(month, market, horizon)
        for ranking, column in rankings.items():
            scores = month[column].to_numpy()
            best = np.sort(scores)[::-1]
            figures = {
                "rank_ic": rank_ic(scores, month["forward_return"].to_numpy()),
                "top_six": top_mean(scores, excess, PICKS),
                "bottom_six": top_mean(-scores, excess, PICKS),
                "tied": float(len(best) > PICKS and best[PICKS - 1] == best[PICKS]),
            }
            found.append({"day": month["day"][0], "ranking": ranking} | figures)
    return pl.DataFrame(found).fill_nan(None)


def _yearly_excess_after_delay(month: pl.DataFrame, market: Market, horizon: Horizon) -> Floats:
    day = month["day"][0]
    bought, sold = (
        market.row(each) + PUBLICATION_LAG for each in (day, month_end(day, horizon.months, market.calendar))
    )
    if sold >= len(market.days):
        return np.full(month.height, math.nan)
    columns = market.columns(month["fund_id"].to_list())
    growth = market.levels[sold, columns] / market.levels[bought, columns]
    excess: Floats = (growth - growth.mean()) * 12 / horizon.months
    return excess


def range_coverage(rows: pl.DataFrame) -> pl.DataFrame:
    """Return `day`, `third` and `covered`: the share of that third's funds whose excess return fell in their range.

    Each month's funds are divided into THIRDS by their tracking error to the index over 12 months.
    """
    excess = pl.col("forward_return") - pl.mean("forward_return").over("day")
    place = (pl.col("tracking_error_12m").rank("ordinal") - 1) * len(THIRDS) // pl.len()
    judged = rows.drop_nulls("forward_return").select(
        "day",
        third=place.over("day").replace_strict(dict(enumerate(THIRDS))),
        covered=excess.is_between("excess_low", "excess_high"),
    )
    return judged.group_by("day", "third").mean().sort("day", "third")
