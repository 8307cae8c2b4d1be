"""The funds that are eligible on a day, with all that scoring and selection need to know of them."""

import math
from collections.abc import Sequence
from datetime import date
from functools import partial

import numpy as np
import polars as pl

from fundpick.quant.features.cash import yearly_lead
from fundpick.quant.features.indicators import indicators
from fundpick.quant.groups import DEFAULT_PEERS, PeerGroup
from fundpick.quant.market.buying import BUYING_FACTS, GUESSES, first_bar, why_not_buyable
from fundpick.quant.market.facts import FACTS, facts_on, plain
from fundpick.quant.market.membership import deviations, with_groups
from fundpick.quant.market.series import Flags, Indices, Market
from fundpick.quant.vocabulary import INDICATORS, WINDOWS

FILED_SHARE = 0.95
GRACE_DAYS = 5  # A fund that is up to this many business days late stays eligible, on its last quota.
FROZEN_DAYS = 10  # A fund whose quota stood still on this many of the last 21 days is never picked.
FACTS_USED = [*BUYING_FACTS, "fund_class", "manager", "manager_id", "audience"]


def last_quoted_rows(market: Market, row: int) -> Indices:
    """Return the row of each fund's newest valid quota, or `row` itself for a fund that is later than GRACE_DAYS."""
    newest_first = market.quoted[max(row - GRACE_DAYS, 0) : row + 1][::-1]
    rows: Indices = row - newest_first.argmax(axis=0)
    return rows


def quote_conditions(
    market: Market, row: int, min_shareholders: int, group: PeerGroup = DEFAULT_PEERS
) -> dict[str, Flags]:
    """Return what eligibility asks of the quotes, by the name of its failure: (funds,) true where it is met.

    A condition that fails only as a consequence of another counts as met, so that each failure is a true reason.
    """
    start, last = max(row + 1 - group.history_days, 0), (last_quoted_rows(market, row), np.arange(len(market.funds)))
    is_filing, is_old_enough = market.quoted[last], market.quoted[:start].any(axis=0)
    if market.doubted is not None:
        # A fund whose newest quota is doubted is not merely late: it may have crashed since its last valid one.
        recent = np.arange(max(row - GRACE_DAYS, 0), row + 1)
        is_filing &= ~(market.doubted[recent] & (recent[:, None] > last[0])).any(axis=0)
    is_regular = market.quoted[start : row + 1].sum(axis=0) >= FILED_SHARE * (row + 1 - start)
    return {
        "no_valid_quota": is_filing,
        "too_few_shareholders": ~is_filing | (np.nan_to_num(market.shareholders[last]) >= min_shareholders),
        "history_too_short": ~is_filing | is_old_enough,
        "too_many_days_missing": ~is_filing | ~is_old_enough | is_regular,
    }


def universe(
    market: Market,
    timeline: pl.DataFrame,
    days: Sequence[date],
    min_shareholders: int,
    group: PeerGroup = DEFAULT_PEERS,
    members: pl.DataFrame | None = None,
) -> pl.DataFrame:
    """Return a row for each day and eligible fund, in that order. With none, the frame has no columns either.

    Columns: day, fund_id, subclass_id, shareholders, audience, category, manager_key, single_stock, barred (why the
    fund is never picked, or null), net_assets and INDICATORS. A missing number is null.

    `members` is the funds' MEMBERSHIP. Without it, they are all taken to be in the group.
    """
    candidates = []
    for day in sorted(days):
        met = np.logical_and.reduce(list(quote_conditions(market, market.row(day), min_shareholders, group).values()))
        funds = [market.funds[column] for column in np.flatnonzero(met)]
        candidates += [(day, fund, market.subclass(fund, day)) for fund in funds]
    wanted = pl.DataFrame(candidates, {"day": pl.Date, "fund_id": pl.String, "subclass_id": pl.String}, orient="row")
    if members is not None:
        wanted = with_groups(members, wanted).filter(group=group.name.value).select(wanted.columns)
    facts = facts_on(timeline, wanted, {name: FACTS[name] for name in FACTS_USED})
    if facts.is_empty():
        return pl.DataFrame()

    by_day = facts.partition_by("day", maintain_order=True)
    rows = np.array([market.row(frame["day"][0]) for frame in by_day])
    values = indicators(market, rows, group.benchmark)
    measured = pl.concat(map(partial(_measure, market, group), rows.tolist(), by_day, values, strict=True))
    return measured.with_columns(
        manager_key=manager_key(),
        single_stock=is_single_stock(pl.col("category")),
        barred=first_bar(why_not_buyable(frozen=pl.col("frozen")), GUESSES).fill_null(pl.col("unfit")),
    ).drop("frozen", "unfit", *(set(FACTS_USED) - {"audience", "category"}))


def _measure(market: Market, group: PeerGroup, row: int, funds: pl.DataFrame, values: np.ndarray) -> pl.DataFrame:
    columns = market.columns(funds["fund_id"].to_list())
    numbers = dict(zip(INDICATORS, values[:, columns], strict=True))
    is_two_years_old = market.quoted[: max(row + 1 - WINDOWS["24m"], 0), columns].any(axis=0)
    numbers |= {name: np.where(is_two_years_old, numbers[name], np.nan) for name in numbers if name.endswith("24m")}
    last = last_quoted_rows(market, row)[columns]
    numbers["net_assets"] = market.net_assets[last, columns].astype(float)
    numbers["shareholders"] = market.shareholders[last, columns]
    still = (market.returns[row + 1 - WINDOWS["1m"] : row + 1, columns] == 0).sum(axis=0)
    signs = {"frozen": still >= FROZEN_DAYS, "unfit": _unfit(market, group, row, columns)}
    return funds.hstack(pl.DataFrame(numbers | signs, nan_to_null=True))


def _unfit(market: Market, group: PeerGroup, row: int, columns: Indices) -> pl.Series:
    """Return why each fund is not what its group promises, or null. It can be bought, but is never picked."""
    reasons = pl.Series([None] * len(columns), dtype=pl.String)
    if math.isfinite(group.max_lead):
        reasons.scatter(np.flatnonzero(yearly_lead(market, row, columns) > group.max_lead), "hidden_risk")
    if group.min_deviation:
        reasons.scatter(np.flatnonzero(deviations(market, row)[columns] < group.min_deviation), "too_calm")
    return reasons


def ineligibility(
    market: Market, row: int, funds: Sequence[str], min_shareholders: int, group: PeerGroup
) -> dict[str, str]:
    """Return the reason why each of these funds is not eligible, given that none of them is."""
    conditions = quote_conditions(market, row, min_shareholders, group)
    otherwise = "not_equity" if group is DEFAULT_PEERS else "other_group"
    return {
        fund: next((reason for reason, met in conditions.items() if not met[column]), otherwise)
        for fund, column in zip(funds, market.columns(list(funds)).tolist(), strict=True)
    }


def is_single_stock(category: pl.Expr) -> pl.Expr:
    return plain(category).str.contains("mono ?acao").fill_null(False)


def manager_key() -> pl.Expr:
    """A manager is known by its CNPJ, or else by its name. Unknown managers all differ."""
    return pl.coalesce("manager_id", plain(pl.col("manager")).replace("", None), pl.format("unknown {}", "fund_id"))
