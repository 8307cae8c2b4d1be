"""Joins a market's unchanged past to its newly cleaned months, to give what cleaning the whole history gives."""

from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from fundpick.quant.market.alignment import count_notes
from fundpick.quant.market.jumps import SETTLING_ROWS
from fundpick.quant.market.series import Market

_BY_DAY_AND_FUND = ("returns", "quoted", "doubted", "net_assets", "subscriptions", "shareholders")


def funds_with_a_final_past(market: Market, since: date) -> set[str]:
    """Return the funds whose rows before a day stay as they are, whatever is filed from that day on.

    Returns never depend on later rows, but the note on a recently doubted row does. A fund that has followed a
    subclass is left out too, since its list of subclasses is made from its whole history.
    """
    assert market.doubted is not None
    stop = int(np.searchsorted(market.days, np.datetime64(since)))
    final = set(market.funds).difference(market.subclasses)
    for column in np.flatnonzero(market.doubted[:stop].any(axis=0)):
        last_doubt = np.flatnonzero(market.doubted[:stop, column])[-1]
        if market.quoted[last_doubt:stop, column].sum() < SETTLING_ROWS:
            final.discard(market.funds[column])
    return final


def splice(earlier: Market, recent: Market, others: Market) -> Market:
    """Return the funds of `recent`, with their past from `earlier`, beside the funds of `others`.

    `earlier` and `others` start on the same day. `recent` and `others` end on the same day.
    """
    funds, start = sorted(recent.funds + others.funds), len(others.days) - len(recent.days)
    of_recent, of_others = (np.flatnonzero(np.isin(funds, part.funds)) for part in (recent, others))
    in_earlier = np.zeros(len(funds), dtype=np.intp)  # The columns of `others` get any values, and are overwritten.
    in_earlier[of_recent] = earlier.columns(recent.funds)
    arrays: dict[str, Any] = {}
    for name in _BY_DAY_AND_FUND:
        past = getattr(earlier, name)[:start]
        array = arrays[name] = np.empty((len(others.days), len(funds)), past.dtype)
        past.take(in_earlier, axis=1, out=array[:start], mode="clip")  # Without a mode, numpy would copy twice.
        array[start:, of_recent], array[:, of_others] = getattr(recent, name), getattr(others, name)
    kept = earlier.noted.filter(pl.col("day") < recent.first_day, pl.col("fund_id").is_in(recent.funds))
    noted = pl.concat([kept, recent.noted, others.noted], rechunk=True)
    subclasses = recent.subclasses | others.subclasses
    return replace(others, funds=funds, subclasses=subclasses, noted=noted, notes=count_notes(noted), **arrays)
