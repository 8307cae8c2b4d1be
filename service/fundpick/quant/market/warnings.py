"""Signs in the daily data that whoever holds a fund, or is about to buy it, should know of."""

from collections import defaultdict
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


type PlacedSigns = Iterator[tuple[int, Sign]]  # Each comes with its fund's place among the columns that were asked for.


def fund_warnings(market: Market, row: int, statuses: Mapping[str, str | None]) -> dict[str, list[Sign]]:
    """Return the warnings on the day of `row`, for those funds of `statuses` that have any.

    `statuses` gives each fund's status in the fund registry on that day. The market should reach two years back.
    """
    funds = list(statuses)
    columns = market.columns(funds)
    found = defaultdict(list)
    for fund in (fund for fund in funds if statuses[fund] in ("liquidation", "cancelled")):
        found[fund].append(Sign(WarningKind.IN_LIQUIDATION, {}))
    for signs in (_stops, _runs, _closures):
        for place, sign in signs(market, row, columns):
            found[funds[place]].append(sign)
    return dict(found)


def may_be_closed(market: Market, row: int, columns: Indices) -> Flags:
    """Return which of these funds have the warning MAY_BE_CLOSED."""
    return np.isin(np.arange(len(columns)), [place for place, _ in _closures(market, row, columns)])


def _is_filing(market: Market, row: int, columns: Indices) -> Flags:
    filing: Flags = market.quoted[max(row - GRACE_DAYS, 0) : row + 1, columns].any(axis=0)
    return filing


def _units(market: Market, rows: slice | Indices, columns: Indices | int) -> Floats:
    """Net assets over the quota is the number of units, which only subscriptions and redemptions change."""
    return market.net_assets[rows, columns] / market.levels[rows, columns]


def _stops(market: Market, row: int, columns: Indices) -> PlacedSigns:
    for place in np.flatnonzero(~_is_filing(market, row, columns)).tolist():
        if len(rows := np.flatnonzero(market.quoted[: row + 1, columns[place]])):
            yield place, Sign(WarningKind.STOPPED_FILING, {"since": str(market.days[rows[-1]])})


def _runs(market: Market, row: int, columns: Indices) -> PlacedSigns:
    recent, each = slice(max(row - RUN_DAYS, 0), row + 1), np.arange(len(columns))
    quoted = market.quoted[recent, columns] & _is_filing(market, row, columns)
    watched = {
        WarningKind.RUN_ON_ASSETS: _units(market, recent, columns),
        WarningKind.RUN_ON_SHAREHOLDERS: market.shareholders[recent, columns],
    }
    for kind, amounts in watched.items() if quoted.any() else ():
        known = quoted & np.isfinite(amounts)
        first, last = known.argmax(axis=0), -1 - known[::-1].argmax(axis=0)
        before = np.where(known.any(axis=0) & (amounts[first, each] > 0), amounts[first, each], np.nan)
        lost = 1 - amounts[last, each] / before
        for place in np.flatnonzero(lost >= RUN_SHARE).tolist():
            since = market.days[recent][first[place]]
            yield place, Sign(kind, {"share": round(float(lost[place]), 4), "since": str(since)})


def _closures(market: Market, row: int, columns: Indices) -> PlacedSigns:
    recent, start = slice(max(row + 1 - CLOSED_DAYS, 0), row + 1), max(row - HISTORY, 0)
    # Most funds file a recent subscription, which settles it.
    took_money = (market.quoted[recent, columns] & (market.subscriptions[recent, columns] > 0)).any(axis=0)
    for place in np.flatnonzero(_is_filing(market, row, columns) & ~took_money).tolist():
        column = columns[place]
        rows = start + np.flatnonzero(market.quoted[start : row + 1, column])
        filed = market.subscriptions[rows, column], _units(market, rows, column), market.shareholders[rows, column]
        if (last := _last_new_money(rows, *filed)) <= row - CLOSED_DAYS:
            yield place, Sign(WarningKind.MAY_BE_CLOSED, {"since": str(market.days[last])})


def _last_new_money(rows: Indices, subscriptions: Floats, units: Floats, holders: Floats) -> int:
    """Return the last row on which money came in, or on which the filing cannot show that none did.

    Where a fund files no subscriptions, a rise in its units or in its shareholders stands for one.
    """
    no_sign = (units[1:] <= units[:-1] * (1 + NEW_UNITS)) & ~(holders[1:] > holders[:-1])
    quiet = np.where(np.isnan(subscriptions[1:]), no_sign, subscriptions[1:] <= 0)
    return int(rows[np.append(True, ~quiet)][-1])
