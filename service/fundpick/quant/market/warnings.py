"""Signs in the daily data that whoever holds a fund, or is about to buy it, should know of."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from fundpick.quant.features.indicators import HISTORY
from fundpick.quant.market.eligibility import GRACE_DAYS
from fundpick.quant.market.series import Flags, Floats, Indices, Market

RUN_DAYS = 42  # A run is measured over this many business days.
RUN_SHARE = 0.25  # It is the loss of at least this share of the fund's units, or of its shareholders.
CLOSED_DAYS = 63  # A fund that has taken no new money for this many business days may be closed.
NEW_UNITS = 1e-5  # A smaller rise in the number of units may be only the rounding of net assets.


class WarningKind(StrEnum):
    STOPPED_FILING = "stopped_filing"
    IN_LIQUIDATION = "in_liquidation"
    RUN_ON_ASSETS = "run_on_assets"
    RUN_ON_SHAREHOLDERS = "run_on_shareholders"
    MAY_BE_CLOSED = "may_be_closed"
    FELL_IN_RANKING = "fell_in_ranking"  # This and the next two come from the predictions, and not from the quotes.
    EXPECTED_TO_TRAIL = "expected_to_trail"
    NO_LONGER_ELIGIBLE = "no_longer_eligible"


@dataclass(frozen=True)
class Sign:
    kind: WarningKind
    values: dict[str, str | int | float]  # These fill the warning's text. Days are in ISO form.


def fund_warnings(market: Market, row: int, statuses: Mapping[str, str | None]) -> dict[str, list[Sign]]:
    """Return the warnings on the day of `row`, for those funds of `statuses` that have any.

    `statuses` gives each fund's status in the fund registry on that day. The market should reach two years back.
    """
    found = {}
    for (fund, status), column in zip(statuses.items(), market.columns(list(statuses)).tolist(), strict=True):
        signs = [Sign(WarningKind.IN_LIQUIDATION, {})] if status in ("liquidation", "cancelled") else []
        if signs := [*signs, *_from_quotes(market, row, column)]:
            found[fund] = signs
    return found


def may_be_closed(market: Market, row: int, columns: Indices) -> Flags:
    """Return which of these funds have the warning MAY_BE_CLOSED."""
    recent = slice(max(row + 1 - CLOSED_DAYS, 0), row + 1)
    # Most funds file a recent subscription, which settles it.
    closed: Flags = ~(market.quoted[recent, columns] & (market.subscriptions[recent, columns] > 0)).any(axis=0)
    for place in np.flatnonzero(closed):
        closed[place] = any(
            sign.kind == WarningKind.MAY_BE_CLOSED for sign in _from_quotes(market, row, columns[place])
        )
    return closed


def _from_quotes(market: Market, row: int, column: int) -> Iterator[Sign]:
    rows = np.flatnonzero(market.quoted[: row + 1, column])
    if not len(rows):
        return
    if rows[-1] < row - GRACE_DAYS:
        yield Sign(WarningKind.STOPPED_FILING, {"since": str(market.days[rows[-1]])})
        return
    rows = rows[rows >= row - HISTORY]
    # Net assets over the quota is the number of units, which only subscriptions and redemptions change.
    units, holders = market.net_assets[rows, column] / market.levels[rows, column], market.shareholders[rows, column]
    for kind, amounts in ((WarningKind.RUN_ON_ASSETS, units), (WarningKind.RUN_ON_SHAREHOLDERS, holders)):
        known = np.flatnonzero(np.isfinite(amounts) & (rows >= row - RUN_DAYS))
        if (
            len(known) > 1
            and amounts[known[0]] > 0
            and (lost := 1 - amounts[known[-1]] / amounts[known[0]]) >= RUN_SHARE
        ):
            yield Sign(kind, {"share": round(float(lost), 4), "since": str(market.days[rows[known[0]]])})
    if (last := _last_new_money(rows, market.subscriptions[rows, column], units, holders)) <= row - CLOSED_DAYS:
        yield Sign(WarningKind.MAY_BE_CLOSED, {"since": str(market.days[last])})


def _last_new_money(rows: Indices, subscriptions: Floats, units: Floats, holders: Floats) -> int:
    """Return the last row on which money came in, or on which the filing cannot show that none did.

    Where a fund files no subscriptions, a rise in its units or in its shareholders stands for one.
    """
    no_sign = (units[1:] <= units[:-1] * (1 + NEW_UNITS)) & ~(holders[1:] > holders[:-1])
    quiet = np.where(np.isnan(subscriptions[1:]), no_sign, subscriptions[1:] <= 0)
    return int(rows[np.append(True, ~quiet)][-1])
