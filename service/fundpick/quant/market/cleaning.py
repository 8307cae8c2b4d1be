"""Turns rows as filed into daily returns. A day's return depends only on data dated up to that day."""

from datetime import date

import numpy as np
import polars as pl

from fundpick.quant.market.calendar import Calendar, Days, is_business_day
from fundpick.quant.market.jumps import SETTLING_ROWS, judge_jumps
from fundpick.quant.market.lines import drop_duplicates, follow_lines
from fundpick.quant.market.moves import Filings
from fundpick.quant.market.notes import CODE, NO_NOTE, Note
from fundpick.quant.market.scales import own_scales
from fundpick.quant.market.series import Flags, Floats, Indices


def clean(quotes: pl.DataFrame, index: pl.DataFrame | None = None, calendar: Calendar | None = None) -> pl.DataFrame:
    """Add `valid`, `daily_return` and `note` to rows that are grouped by fund.

    A fund has at most one valid row a day. Its return runs from the previous valid row, and the first has none.
    `index` has the market's closes, as `day` and `value` in order of day. Without it, the market is taken to be flat.
    Rows that lack the column from `with_min_scales` are judged as equity.
    """
    fund = quotes["fund_id"].rle_id().to_numpy().astype(np.int64)
    days, quota = quotes["day"].to_numpy(), quotes["quota"].to_numpy()
    notes = np.full(quotes.height, NO_NOTE, dtype=np.int8)
    notes[~((quota > 0) & np.isfinite(quota))] = CODE[Note.INVALID_QUOTA]
    notes[~_on_business_days(days, calendar)] = CODE[Note.NOT_A_BUSINESS_DAY]

    fund_day = (fund << 32) + days.view(np.int64)
    rows = np.flatnonzero(notes == NO_NOTE)
    rows = rows[np.argsort(fund_day[rows], kind="stable")]
    rows = drop_duplicates(quotes, rows, fund_day, notes)
    flows = _net_flows(quotes)
    rows = follow_lines(quotes, rows, fund, notes, flows)

    line_notes, funds = notes[rows], fund[rows]
    changed = line_notes == CODE[Note.LINE_CHANGED]
    starts = (funds != np.append(-1, funds[:-1])) | changed
    min_scales = quotes["min_scale"].to_numpy()[rows] if "min_scale" in quotes else np.ones(len(rows))
    filings = Filings(
        days[rows],
        quota[rows],
        quotes["net_assets"].to_numpy()[rows],
        flows[rows],
        starts,
        _regime_changes(quotes, rows) | (line_notes == CODE[Note.LINE_CONTINUED]),
        own_scales(quota[rows], starts, min_scales),
        *_index_levels(index),
    )
    verdicts = judge_jumps(filings)
    for position, note in verdicts.notes.items():
        notes[rows[position]] = CODE[note]
    verdicts.returns[changed] = 0

    daily_return, valid = np.full(quotes.height, np.nan), np.zeros(quotes.height, dtype=bool)
    daily_return[rows], valid[rows] = verdicts.returns, verdicts.believed
    return quotes.with_columns(
        valid=valid,
        daily_return=pl.Series(daily_return, nan_to_null=True),
        note=pl.Series([*(note.value for note in Note), None], dtype=pl.Enum(Note)).gather(notes),
    )


def unsettled_funds(cleaned: pl.DataFrame, day: date) -> list[str]:
    """Return the funds whose returns from `day` on might change if older rows were cleaned along with these."""
    earlier = pl.col("day") < day
    doubted = pl.col("daily_return").is_not_null() & ~pl.col("valid")
    funds = cleaned.group_by("fund_id").agg(
        settled=((earlier & pl.col("valid")).sum() >= SETTLING_ROWS) & ~(earlier & doubted).any(),
        wanted=(~earlier).any(),
    )
    return funds.filter("wanted", ~pl.col("settled"))["fund_id"].to_list()


def _on_business_days(days: Days, calendar: Calendar | None) -> Flags:
    """Ask the calendar once for each date, which is much faster than once for each row."""
    if not len(days):
        return np.zeros(0, dtype=bool)
    numbers = days.view(np.int64)
    first, last = numbers.min(), numbers.max()
    found: Flags = is_business_day(np.arange(first, last + 1).astype("datetime64[D]"), calendar)[numbers - first]
    return found


def _net_flows(quotes: pl.DataFrame) -> Floats:
    """Return subscriptions less redemptions, with NaN where both are empty."""
    subscriptions, redemptions = quotes["subscriptions"].to_numpy(), quotes["redemptions"].to_numpy()
    flows: Floats = subscriptions - redemptions
    empty = np.flatnonzero(np.isnan(flows))
    inflows: Floats = subscriptions[empty]
    outflows: Floats = -redemptions[empty]
    one_sided = np.where(np.isnan(inflows), outflows, inflows)
    flows[empty] = one_sided
    return flows


def _regime_changes(quotes: pl.DataFrame, rows: Indices) -> Flags:
    """Mark those of `rows` whose regime differs from that of the one before. The oldest files give no regime."""
    changes = np.zeros(len(rows), dtype=bool)
    regimes = quotes["regime"]
    runs = regimes.rle_id().to_numpy()[rows]
    edges = 1 + np.flatnonzero(runs[1:] != runs[:-1])
    pairs = zip(regimes.gather(rows[edges - 1]).to_list(), regimes.gather(rows[edges]).to_list(), strict=True)
    changes[edges] = [before not in ("", after) for before, after in pairs]
    return changes


def _index_levels(index: pl.DataFrame | None) -> tuple[Days, Floats]:
    if index is None or index.is_empty():
        return np.zeros(1, dtype="datetime64[D]"), np.zeros(1)
    return index["day"].to_numpy(), np.log(index["value"].to_numpy())
