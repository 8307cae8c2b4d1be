"""Judges walk-forward scores month by month: their ranking, their best and worst six, their ties and their ranges."""

from datetime import date

import numpy as np
import polars as pl

from fundpick.quant.evaluation.outcomes import average_returns
from fundpick.quant.evaluation.ranking import TOP_FUNDS, ranking_figures, top_mean
from fundpick.quant.market.history import History
from fundpick.quant.portfolio.selection import Ranking
from fundpick.quant.vocabulary import Horizon

THIRDS = ("low", "middle", "high")


def monthly_figures(rows: pl.DataFrame, horizon: Horizon, rankings: dict[str, str]) -> pl.DataFrame:
    """Return a row for each month-end and ranking of `walk_forward`'s rows. `rankings` names each one's column.

    `top_six` and `bottom_six` are yearly returns above the average fund's. `tied` says whether the sixth and seventh
    scores are equal.
    """
    found = []
    for month in rows.select("day", "fund_id", "forward_return", *rankings.values()).partition_by("day"):
        returns = month["forward_return"].to_numpy()
        excess = (returns - returns.mean()) * 12 / horizon.months
        for ranking, column in rankings.items():
            scores = month[column].to_numpy()
            judged, best = ranking_figures(scores, excess), np.sort(scores)[::-1]
            figures = {
                "rank_ic": judged["rank_ic"],
                "top_six": judged["picks_return"],
                "bottom_six": top_mean(-scores, excess, TOP_FUNDS),
                "tied": float(len(best) > TOP_FUNDS and best[TOP_FUNDS - 1] == best[TOP_FUNDS]),
            }
            found.append({"day": month["day"][0], "ranking": ranking} | figures)
    return pl.DataFrame(found).fill_nan(None)


def monthly_rankings(rows: pl.DataFrame, history: History, columns: dict[str, str]) -> dict[str, dict[date, Ranking]]:
    """Rank each month-end's funds by each of these columns, as a published list would."""
    rankings: dict[str, dict[date, Ranking]] = {name: {} for name in columns}
    for month in rows.partition_by("day"):
        day = month["day"][0]
        twins, bars = history.twins(day), history.bars(day)
        for name, column in columns.items():
            rankings[name][day] = Ranking.of(month.with_columns(score=column), twins, bars)
    return rankings


def average_fund(rows: pl.DataFrame, history: History) -> dict[date, float]:
    """Return the daily returns of the average of the funds that were scored."""
    return average_returns(history.market, dict(rows.group_by("day", maintain_order=True).agg("fund_id").rows()))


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
