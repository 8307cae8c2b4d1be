"""Refuses data that is well-formed, but cannot be true beside what is stored. Usually its unit has changed."""

from collections.abc import Collection
from datetime import date, timedelta

import polars as pl
from sqlalchemy import Connection

from fundpick.errors import RefusedFile
from fundpick.quant.market.calendar import month_start
from fundpick.sources.benchmarks import PLAUSIBLE
from fundpick.sources.quotes import AMOUNTS
from fundpick.store.benchmarks import stored_values
from fundpick.store.quotes import read_quotes, stored_months

# Since 2000 the Ibovespa has moved at most 15% in a day, and the CDI 40%, from 1.9% a year to 2.65%.
MAX_BENCHMARK_FACTOR = 2
MAX_BENCHMARK_GAP = timedelta(10)
# One fund may split its quota or lose its clients, but not most funds at once.
MAX_QUOTES_FACTOR = 5
MAX_QUOTES_GAP_MONTHS = 24
COMPARED = ["quota", "net_assets", "shareholders"]
MIN_FUNDS, MAX_FUNDS = 10, 200  # Fewer are left to cleaning, which judges each fund. More would only take longer.


def believed_values(connection: Connection, name: str) -> pl.DataFrame:
    """Return a benchmark's stored values, less any absurd ones, which earlier releases took from a source unchecked."""
    least, most, _ = PLAUSIBLE[name]
    return stored_values(connection, name).filter(pl.col("value").is_between(least, most))


def check_benchmark(connection: Connection, label: str, name: str, new: pl.DataFrame) -> None:
    """Refuse new values if the series would double or halve from one day to the next."""
    kept = believed_values(connection, name).join(new, on="day", how="anti")
    series = pl.concat([kept.with_columns(is_new=False), new.with_columns(is_new=True)]).sort("day")
    steps = series.with_columns(pl.col("day", "value", "is_new").shift().name.suffix("_before"))
    leaps = steps.filter(
        pl.col("is_new") | pl.col("is_new_before"),
        pl.col("day") - pl.col("day_before") <= MAX_BENCHMARK_GAP,
        _is_beyond(pl.col("value") / pl.col("value_before"), MAX_BENCHMARK_FACTOR),
    )
    for leap in leaps.head(1).iter_rows(named=True):
        cause = "{name} cannot go from {value_before:g} on {day_before} to {value:g} on {day}".format(**leap)
        advice = "If the stored values are the wrong ones, load a file that replaces them all"
        raise RefusedFile(label, cause if leap["is_new"] and leap["is_new_before"] else f"{cause}. {advice}")


def check_quotes(connection: Connection, label: str, month: date, rows: pl.DataFrame, own: Collection[date]) -> None:
    """Refuse a month in which most funds' figures are of another size than in the nearest stored months.

    Agreeing with the earlier or the later month is enough, so that one wrong month cannot keep the right ones out.
    A later month among the file's `own` is no witness, since it may be just as wrong.
    """
    funds = rows["fund_id"].unique().sort().head(MAX_FUNDS)
    if len(funds) < MIN_FUNDS:
        return
    first, last = month_start(month, -MAX_QUOTES_GAP_MONTHS), month_start(month, MAX_QUOTES_GAP_MONTHS)
    stored = stored_months(connection)
    earlier = [each for each in stored if first <= each < month]
    later = [each for each in stored if month < each <= last and each not in own]
    sample, faults = rows.filter(pl.col("fund_id").is_in(funds.implode())), []
    for other in earlier[-1:] + later[:1]:
        usual = read_quotes(connection, funds.to_list(), other, other, COMPARED)
        if usual["fund_id"].n_unique() >= MIN_FUNDS:
            faults.append(_change_of_size(sample, usual, other))
    if faults and all(faults):
        raise RefusedFile(label, f"{faults[0]}. Check its units and its columns, or load a sound copy of either month")


def _change_of_size(rows: pl.DataFrame, usual: pl.DataFrame, month: date) -> str | None:
    """Describe the first day and column in which the median fund's figure is far from its own in another month."""
    sizes = usual.group_by("fund_id").agg(pl.col(name).filter(pl.col(name) > 0).median() for name in COMPARED)
    ratios = rows.join(sizes, on="fund_id", suffix="_usual").select(
        "day", *(pl.col(name) / pl.col(f"{name}_usual") for name in COMPARED)
    )
    for name in COMPARED:
        days = ratios.drop_nulls(name).group_by("day").agg(pl.col(name).median(), funds=pl.len()).sort("day")
        # The few funds that file on a holiday say nothing of the file, and may well file zeros.
        full = days.filter(pl.col("funds") >= max(MIN_FUNDS, sizes.height / 2))
        for day, ratio, _ in full.filter(_is_beyond(pl.col(name), MAX_QUOTES_FACTOR)).head(1).iter_rows():
            return f"on {day}, most funds' {AMOUNTS[name]} is {ratio:.3g} times what it is in {month:%Y-%m}"
    return None


def _is_beyond(ratio: pl.Expr, factor: float) -> pl.Expr:
    return ~ratio.is_between(1 / factor, factor)
