"""A fund's record beside the benchmarks: day by day, and by month or year."""

import polars as pl

from fundpick.quant.market.series import Market

SERIES = ["fund", "cdi", "ibovespa"]


def daily_record(market: Market) -> pl.DataFrame:
    """`date` and SERIES' daily returns for the market's one fund, from its first quota, the base, to its last."""
    quoted = market.quoted[:, 0].nonzero()[0]
    series = {"date": market.days, "fund": market.returns[:, 0], "cdi": market.cdi, "ibovespa": market.ibovespa}
    return pl.DataFrame(series)[quoted[0] : quoted[-1] + 1]


def curves(record: pl.DataFrame) -> pl.DataFrame:
    """Each series' return since the first day, and the fund's `drawdown`. NaN after a benchmark's missing day."""
    growth = pl.when(pl.col("date") > pl.min("date")).then(pl.col(SERIES) + 1).otherwise(1)
    levels = record.with_columns(growth.cum_prod())
    return levels.with_columns(pl.col(SERIES) - 1, drawdown=pl.col("fund") / pl.col("fund").cum_max() - 1)


def by_period(record: pl.DataFrame, pattern: str) -> pl.DataFrame:
    """`period` (the dates as `pattern` spells them), `start`, `end`, and each series' compounded return."""
    periods = record.slice(1).group_by(period=pl.col("date").dt.strftime(pattern), maintain_order=True)
    return periods.agg(pl.col(SERIES).add(1).product() - 1, start=pl.min("date"), end=pl.max("date"))
