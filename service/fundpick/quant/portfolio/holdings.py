"""Values an investor's purchases, and measures them as one portfolio."""

from collections.abc import Mapping, Sequence
from datetime import date

import numpy as np

from fundpick.quant.features.twins import YEAR, twins
from fundpick.quant.market.calendar import DAYS_A_YEAR
from fundpick.quant.market.eligibility import GRACE_DAYS
from fundpick.quant.market.series import Floats, Market
from fundpick.quant.portfolio.ledger import on_or_after
from fundpick.quant.vocabulary import WINDOWS


def quoted_days(market: Market, fund: str) -> tuple[date, date] | None:
    """Return the first and the last day on which the market has a valid quota of the fund."""
    days = market.days[market.quoted[:, market.columns([fund])[0]]]
    return (days[0].item(), days[-1].item()) if len(days) else None


def pricing_day(market: Market, fund: str, bought: date) -> date | None:
    """Return the day whose quota priced a purchase: the first that has one, within a week of the purchase."""
    day = on_or_after(bought)
    if not market.first_day <= day <= market.last_day:
        return None
    row, quoted = market.row(day), market.quoted[:, market.columns([fund])[0]]
    later = np.flatnonzero(quoted[row : row + GRACE_DAYS + 1])
    # A fund's first stored quota says nothing about the days before it.
    if not len(later) or not quoted[: row + 1].any():
        return None
    priced: date = market.days[row + later[0]].item()
    return priced


def grown(market: Market, returns: Floats, amount: float, since: date) -> float:
    """Return what an amount has become by the market's last day, given the daily returns that it earned."""
    return float(amount * np.prod(1 + returns[market.row(since) + 1 :]))


def volatility(market: Market, values: Mapping[str, float]) -> float | None:
    """Return the yearly volatility of these amounts of funds, over the last year or as much of it as they all have."""
    if not sum(values.values()):
        return None
    columns = market.columns(list(values))
    start = max(int(market.quoted[:, columns].argmax(axis=0).max()) + 1, len(market.days) - YEAR)
    returns = market.returns[start:, columns] @ np.array(list(values.values())) / sum(values.values())
    return float(returns.std(ddof=1) * np.sqrt(DAYS_A_YEAR)) if len(returns) >= WINDOWS["3m"] else None


def same_bets(market: Market, funds: Sequence[str]) -> list[list[str]]:
    """Group the funds that are near copies of each other over the last year. A fund with no copy is left out."""
    if len(market.days) <= YEAR or len(funds) < 2:
        return []
    groups: list[set[str]] = []
    for fund, copies in zip(funds, twins(market, market.last_day, list(funds)).to_list(), strict=True):
        own = {fund, *copies}
        joined = own.union(*(group for group in groups if group & own))
        groups = [*(group for group in groups if not group & own), joined]
    return [sorted(group, key=funds.index) for group in groups if len(group) > 1]
