"""The cheaper twins of a whole market, beside the same rule in plain pandas."""

import tracemalloc
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd

from benchmarks.harness import faster, timed
from fundpick.quant.features import twins
from fundpick.quant.market.series import Market
from fundpick.simulator import Scenario, simulate

FUNDS = 4000
MISSING_SHARE = 0.002


def _market() -> Market:
    """Return a simulated market, less a few quotas. Some of its funds are too young or have closed."""
    simulation = simulate(Scenario(date(2024, 7, 1), date(2025, 9, 30), equity_funds=FUNDS * 8 // 5))
    market = replace(simulation.market, returns=simulation.true_returns)
    quoted = market.quoted & (np.random.default_rng(1).random(market.quoted.shape) > MISSING_SHARE)
    return replace(market, quoted=quoted)


def _in_pandas(market: Market, funds: list[str]) -> pd.DataFrame:
    quotas = pd.DataFrame(np.where(market.quoted, market.levels, np.nan), columns=market.funds)[funds]
    returns = np.log(quotas).diff().tail(twins.YEAR)
    found = []
    for fund in funds:
        gaps = returns.sub(returns[fund], axis=0)
        tracking_error = gaps.std() * twins.YEAR**0.5
        close = gaps.loc[:, tracking_error < twins.MAX_TRACKING_ERROR]
        trimmed = (close.sum() - close.max() - close.min()) / (close.count() - 2)
        saving = np.minimum(close.mean(), trimmed) * twins.YEAR
        for twin, gap in saving.sort_values(ascending=False).items():
            if max(tracking_error[twin], twins.MIN_SAVING) <= gap <= twins.MAX_SAVING:
                found.append((fund, twin, np.expm1(gap), tracking_error[twin]))
    return pd.DataFrame(found, columns=list(twins.PAIRS))


def measure() -> None:
    market = _market()
    day = market.last_day
    funds = twins.comparable_funds(market, day, market.funds)[:FUNDS]
    ours, pairs = timed(lambda: twins.cheaper_pairs(market, day, funds, funds), 3)
    theirs, expected = timed(lambda: _in_pandas(market, funds))
    pairs, expected = pairs.sort("fund", "twin"), expected.sort_values(["fund", "twin"])
    assert pairs.height > 0
    assert pairs["fund", "twin"].rows() == list(zip(expected["fund"], expected["twin"], strict=True))
    for name in ("yearly_saving", "tracking_error"):
        np.testing.assert_allclose(pairs[name], expected[name], atol=1e-8)
    tracemalloc.start()
    twins.cheaper_pairs(market, day, funds, funds)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    work = f"Cheaper twins of {len(funds):,} funds: {pairs.height:,} pairs, in {peak / 1e6:.0f} MB of arrays"
    faster(work, ours, "pandas, one fund against all at a time", theirs)
