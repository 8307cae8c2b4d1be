"""Markets small enough to reason about by hand."""

from dataclasses import replace

import numpy as np

from fundpick.quant.market.series import Market


def _market(days, funds, returns):
    unknown, flat = np.full(returns.shape, np.nan, dtype=np.float32), np.zeros(len(days))
    return Market(days, funds, returns, np.ones(returns.shape, bool), unknown, unknown, unknown, {}, flat, flat, flat)


def market_of(days, quotas):
    """`quotas` is {fund: {day: quota}}. Each is 1 at first, and holds from its day until the next one given."""
    levels = np.ones((len(days), len(quotas)))
    for column, fund in enumerate(sorted(quotas)):
        for day, quota in sorted(quotas[fund].items()):
            levels[days >= np.datetime64(day), column] = quota
    return _market(days, sorted(quotas), levels / np.vstack([levels[:1], levels[:-1]]) - 1)


def random_market(days, funds, random):
    return _market(days, [f"{number:03}" for number in range(funds)], random.normal(0, 0.02, (len(days), funds)))


def cut(market, row):
    """The market as it stood on that row's day."""
    arrays = {name: value for name, value in vars(market).items() if isinstance(value, np.ndarray) and name != "levels"}
    return replace(market, **{name: value[: row + 1] for name, value in arrays.items()})
