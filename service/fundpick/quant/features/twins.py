"""Finds funds whose returns copy each other's, and among them the ones that are cheaper."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Self

import numpy as np
import polars as pl

from fundpick.quant.groups import DEFAULT_PEERS, PeerGroup
from fundpick.quant.market.eligibility import FILED_SHARE, FROZEN_DAYS, GRACE_DAYS
from fundpick.quant.market.series import Flags, Floats, Indices, Market
from fundpick.quant.vocabulary import WINDOWS

YEAR = WINDOWS["12m"]

# A cheaper twin follows a fund within 1% a year, and within a fifth of the fund's own volatility. The second limit is
# for calm funds, which all stay within 1% of each other without holding the same portfolio.
MAX_TRACKING_ERROR = 0.01
MAX_TRACKING_SHARE = 0.2
MIN_SAVING = 0.003
MAX_SAVING = 0.1  # No difference in fees is larger, so a larger gap is a fault in the quotas.
MAX_STILL_SHARE = 0.2  # A quota that stands still on more of the year's days is not being priced.

PAIRS = pl.Schema({"fund": pl.String, "twin": pl.String, "yearly_saving": pl.Float64, "tracking_error": pl.Float64})

_SCREENING_DAYS = 48
_FUNDS_AT_A_TIME = 256  # The whole matrix of pairs would grow with the square of the market.
_PAIRS_AT_A_TIME = 2048


def twins(market: Market, day: date, funds: list[str], group: PeerGroup = DEFAULT_PEERS) -> pl.Series:
    """List, for each fund, the others whose daily returns over 12 months are nearly its own."""
    row = market.row(day)
    returns = market.returns[row + 1 - YEAR : row + 1, market.columns(funds)]
    centred = returns - returns.mean(axis=0)
    lengths = np.linalg.norm(centred, axis=0)
    unit = centred / lengths.clip(min=np.finfo(float).tiny)
    rows = (
        row
        for start in range(0, len(funds), _FUNDS_AT_A_TIME)
        for row in unit.T[start : start + _FUNDS_AT_A_TIME] @ unit
    )
    alike = (np.flatnonzero(row > group.near_copy_correlation).tolist() for row in rows)
    others = [[funds[other] for other in found if other != own] for own, found in enumerate(alike)]
    return pl.Series("twins", others, pl.List(pl.String))


@dataclass(frozen=True)
class Twins:
    """The twins of a list's funds, by fund."""

    near_copies: Mapping[str, Sequence[str]] = field(default_factory=dict)
    cheaper: Mapping[str, Sequence[str]] = field(default_factory=dict)  # The cheapest comes first.

    @classmethod
    def among(cls, market: Market, day: date, funds: list[str], group: PeerGroup = DEFAULT_PEERS) -> Self:
        if group.interchangeable:
            return cls()
        comparable = comparable_funds(market, day, funds, group)
        cheaper = cheaper_pairs(market, day, comparable, comparable).group_by("fund").agg("twin")
        return cls(dict(zip(funds, twins(market, day, funds, group).to_list(), strict=True)), dict(cheaper.iter_rows()))


def comparable_funds(market: Market, day: date, funds: list[str], group: PeerGroup = DEFAULT_PEERS) -> list[str]:
    """Return those of the funds that have a whole year of live quotas up to the day, and move enough for the group."""
    row, columns = market.row(day), market.columns(funds)
    if row < YEAR:
        return []
    returns, quoted = market.returns[_year(row)][:, columns], market.quoted[_year(row)][:, columns]
    still = quoted & (returns == 0)
    usable: Flags = (
        market.quoted[max(row - YEAR - GRACE_DAYS, 0) : row - YEAR + 1, columns].any(axis=0)
        & quoted[-GRACE_DAYS - 1 :].any(axis=0)
        & (quoted.mean(axis=0) >= FILED_SHARE)
        & (still.mean(axis=0) <= MAX_STILL_SHARE)
        & (still[-WINDOWS["1m"] :].sum(axis=0) < FROZEN_DAYS)
    )
    usable[usable] = _volatility(_one_day_returns(market, row, columns[usable])) >= group.min_twin_volatility
    start = market.days[row - YEAR].item()
    return [fund for fund, ok in zip(funds, usable, strict=True) if ok and not changed_line(market, fund, start, day)]


def changed_line(market: Market, fund: str, after: date, until: date) -> bool:
    """Return whether a fund's series moved, within these days, to a subclass that does not continue it.

    The returns before such a day were earned under other fees. Cleaning gives the day itself a return of zero.
    """
    changes = [since for since, _ in market.subclasses.get(fund, []) if after < since <= until]
    return any(market.returns[market.row(day), market.columns([fund])[0]] == 0 for day in changes)


def cheaper_pairs(market: Market, day: date, funds: list[str], candidates: list[str]) -> pl.DataFrame:
    """Return the PAIRS of a fund and a candidate that is its cheaper twin, by fund and with the cheapest first.

    Both lists come from `comparable_funds`. A pair is compared on the days when both have a one-day return. Its saving
    is the yearly gap in log returns, with or without the best and the worst day, whichever is less. So a gap that
    comes from one day promises nothing.
    """
    if not funds or not candidates:
        return PAIRS.to_frame()
    own, other = (_one_day_returns(market, market.row(day), market.columns(each)) for each in (funds, candidates))
    limits = np.minimum(MAX_TRACKING_SHARE * _volatility(own), MAX_TRACKING_ERROR)
    at_own, at_other = _close_pairs(own, other, limits)
    saving, tracking_error = np.zeros((2, len(at_own)))
    for start in range(0, len(at_own), _PAIRS_AT_A_TIME):
        part = slice(start, start + _PAIRS_AT_A_TIME)
        saving[part], tracking_error[part] = _compare(other[at_other[part]] - own[at_own[part]])
    cheaper = (tracking_error < limits[at_own]) & (saving >= np.maximum(tracking_error, MIN_SAVING))
    cheaper &= saving <= MAX_SAVING
    columns = [_named(funds, at_own[cheaper]), _named(candidates, at_other[cheaper])]
    columns += [pl.Series(np.expm1(saving[cheaper])), pl.Series(tracking_error[cheaper])]
    pairs = pl.DataFrame(dict(zip(PAIRS, columns, strict=True)))
    return pairs.sort("fund", "yearly_saving", "twin", descending=[False, True, False])


def _year(row: int) -> slice:
    return slice(row + 1 - YEAR, row + 1)


def _named(funds: Sequence[str], positions: Indices) -> pl.Series:
    return pl.Series(funds, dtype=pl.String).gather(positions)


def _one_day_returns(market: Market, row: int, columns: Indices) -> Floats:
    """Return the year's log returns above the CDI, as (funds, days). One is NaN unless both of its days have a quota.

    The CDI is taken out because its changes move all calm funds alike.
    """
    quoted = market.quoted[row - YEAR : row + 1].T[columns]
    excess = np.log1p(market.returns[_year(row)].T[columns]) - np.log1p(np.nan_to_num(market.cdi[_year(row)]))
    return np.where(quoted[:, 1:] & quoted[:, :-1], excess, np.nan)


def _volatility(returns: Floats) -> Floats:
    volatility: Floats = np.nanstd(returns, axis=1) * np.sqrt(YEAR)
    return volatility


def _close_pairs(own: Floats, other: Floats, limits: Floats) -> tuple[Indices, Indices]:
    """Return the positions of the pairs that could be within their limit, judging by the days when funds differ most.

    A pair's gaps scatter no more around their mean on some of the days than on all of them, so no twin is missed.
    """
    days = np.argsort(np.nan_to_num(own).std(axis=0))[-_SCREENING_DAYS:]
    a, b = (np.nan_to_num(each[:, days]).astype(np.float32) for each in (own, other))
    has_a, has_b = (np.isfinite(each[:, days]).astype(np.float32) for each in (own, other))
    # Each pair of factors multiplies out to the sum, over the days that both funds have, of (a - b) or of its square.
    own_gaps, other_gaps = np.hstack([a, -has_a]), np.hstack([has_b, b]).T
    own_squares, other_squares = np.hstack([a**2, has_a, -2 * a]), np.hstack([has_b, b**2, b]).T
    found = []
    for start in range(0, len(own), _FUNDS_AT_A_TIME):
        part = slice(start, start + _FUNDS_AT_A_TIME)
        scatter = own_squares[part] @ other_squares - (own_gaps[part] @ other_gaps) ** 2 / (has_a[part] @ has_b.T)
        found.append(np.flatnonzero(scatter < (limits[part, None] ** 2).astype(np.float32)) + start * len(other))
    return np.divmod(np.concatenate(found), len(other))


def _compare(gaps: Floats) -> tuple[Floats, Floats]:
    """Return the yearly saving and tracking error of each row of daily gaps, in which NaN marks a day left out."""
    missing = np.isnan(gaps)
    days, extremes = YEAR - missing.sum(axis=1), np.fmax.reduce(gaps, axis=1) + np.fmin.reduce(gaps, axis=1)
    gaps[missing] = 0
    total = gaps.sum(axis=1)
    variance = (np.einsum("ij,ij->i", gaps, gaps) - total**2 / days) / (days - 1)
    mean, trimmed_mean, yearly_variance = total / days, (total - extremes) / (days - 2), variance.clip(min=0) * YEAR
    return np.minimum(mean, trimmed_mean) * YEAR, np.sqrt(yearly_variance)
