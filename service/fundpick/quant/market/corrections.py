"""Tells a quota that was changed after a list came out from one that merely came late."""

import math
from collections.abc import Collection, Mapping, Sequence
from datetime import date

import numpy as np

from fundpick.quant.market.series import Flags, Market
from fundpick.quant.vocabulary import WINDOWS

MONTH = WINDOWS["1m"]

# For each fund: the days of the month on which it had filed, as bits, and a checksum of those days' quotas.
type Filed = Mapping[str, Sequence[float]]


def filed_quotas(market: Market, day: date) -> Filed:
    """Note what each fund has filed for the month up to a day. A doubted quota counts as filed."""
    month = slice(market.row(day) + 1 - MONTH, market.row(day) + 1)
    filed = market.quoted[month] if market.doubted is None else market.quoted[month] | market.doubted[month]
    return {
        fund: (int(days @ 2 ** np.arange(MONTH)), _checksum(market, day, fund, days))
        for fund, days in zip(market.funds, filed.T, strict=True)
        if days.any()
    }


def has_changed_quota(market: Market, day: date, before: Filed, funds: Collection[str]) -> bool:
    """Return whether any of these funds now has another quota for a day on which it had filed `before`."""
    for fund in before.keys() & set(funds) & set(market.funds):
        bits, checksum = before[fund]
        days = (int(bits) >> np.arange(MONTH)) % 2 == 1
        if not math.isclose(_checksum(market, day, fund, days), checksum, rel_tol=1e-9):
            return True
    return False


def _checksum(market: Market, day: date, fund: str, days: Flags) -> float:
    """Add up the cleaned quotas of these days, as multiples of the first."""
    row = market.row(day)
    levels = np.cumprod(1 + market.returns[row + 1 - MONTH : row + 1, market.columns([fund])[0]])[days]
    return float(levels.sum() / levels[0])
