"""Says which days a held fund has quotas for, and measures holdings as one portfolio."""

from collections.abc import Mapping
from datetime import date
from itertools import compress

import numpy as np

from fundpick.quant.features.twins import YEAR
from fundpick.quant.groups import PeerGroup
from fundpick.quant.market.calendar import STALE_AFTER
from fundpick.quant.market.risk import volatility
from fundpick.quant.market.series import Floats, Market
from fundpick.quant.vocabulary import WINDOWS


def quoted_days(market: Market, fund: str, until: date = date.max) -> tuple[date, date] | None:
    """Return the first and the last day on which the market has a valid quota of the fund."""
    stop = market.row(until) + 1
    days = market.days[:stop][market.quoted[:stop, market.columns([fund])[0]]]
    return (days[0].item(), days[-1].item()) if len(days) else None


def next_quoted_day(market: Market, fund: str, day: date) -> date | None:
    """Return the first day with a valid quota of the fund, on or after a business day."""
    row = market.row(day)
    later = market.quoted[row:, market.columns([fund])[0]]
    if not market.first_day <= day <= market.last_day or not later[ahead := later.argmax()]:
        return None
    found: date = market.days[row + ahead].item()
    return found


def silent_funds(market: Market, funds: list[str], day: date) -> list[str]:
    """Return those of the funds that have no valid quota in the five business days up to `day`."""
    stop = market.row(day) + 1
    has_filed = market.quoted[max(stop - STALE_AFTER, 0) : stop, market.columns(funds)].any(axis=0)
    return [fund for fund, filed in zip(funds, has_filed, strict=True) if not filed]


def grown(market: Market, returns: Floats, amount: float, since: date) -> float:
    """Return what an amount has become by the market's last day, given the daily returns that it earned."""
    return float(amount * np.prod(1 + returns[market.row(since) + 1 :]))


def mix_volatility(market: Market, values: Mapping[str, float]) -> float | None:
    """Return the yearly volatility of these amounts of funds, over the last year or as much of it as they all have."""
    if not sum(values.values()):
        return None
    columns = market.columns(list(values))
    start = max(int(market.quoted[:, columns].argmax(axis=0).max()) + 1, len(market.days) - YEAR)
    returns = market.returns[start:, columns] @ np.array(list(values.values())) / sum(values.values())
    return float(volatility(returns)) if len(returns) >= WINDOWS["3m"] else None


def same_bets(market: Market, peers: Mapping[str, PeerGroup]) -> list[list[str]]:
    """Group the funds that are near copies of each other over the last year. A fund with no copy is left out.

    The CDI is taken out, since its changes move all calm funds alike. Cash funds are no bet on anything.
    """
    funds = [fund for fund, group in peers.items() if not group.interchangeable]
    if len(market.days) <= YEAR or len(funds) < 2:
        return []
    columns = market.columns(funds)
    excess = market.returns[-YEAR:, columns] - np.nan_to_num(market.cdi[-YEAR:, None])
    excess = np.where(market.quoted[-YEAR:, columns], excess, 0)
    excess -= excess.mean(axis=0)
    sizes = np.linalg.norm(excess, axis=0)  # Over a year of days, this is the yearly volatility.
    moves = sizes > [peers[fund].min_twin_volatility for fund in funds]
    limits = np.array([peers[fund].near_copy_correlation for fund in funds])
    alike = (excess.T @ excess > np.maximum.outer(limits, limits) * np.outer(sizes, sizes)) & np.outer(moves, moves)
    groups: list[set[str]] = []
    for copies in alike:
        own = set(compress(funds, copies))
        joined = own.union(*(group for group in groups if group & own))
        groups = [*(group for group in groups if not group & own), joined]
    return [sorted(group, key=funds.index) for group in groups if len(group) > 1]
