"""Times indicators, training and backtests, on arrays in memory."""

import tempfile
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import duration, faster, heading, line, timed
from benchmarks.skill import MARKET
from fundpick.pipeline.train import training_set
from fundpick.quant.evaluation.measures import measures
from fundpick.quant.features.indicators import indicators
from fundpick.quant.market.calendar import month_ends
from fundpick.quant.market.history import History
from fundpick.quant.market.series import Market
from fundpick.quant.portfolio.backtest import Period, backtest, schedule
from fundpick.quant.portfolio.combinations import combinations, equal_weights
from fundpick.quant.recipes.definitions.paper import RECIPE as PAPER
from fundpick.quant.recipes.definitions.peer import RECIPE as PEER
from fundpick.quant.recipes.fitting import fit
from fundpick.quant.recipes.recipe import Recipe
from fundpick.quant.vocabulary import INDICATORS, WINDOWS, Assumptions, Horizon, ModelKey, RecipeName
from fundpick.simulator import simulate
from fundpick.store import model_files

CUTOFF = date(2025, 6, 30)  # By then there are about 46,000 training rows.


def _month_end_rows(market: Market) -> np.ndarray:
    return np.array([market.row(day) for day in month_ends(market.first_day, market.last_day)])


def _rolling(market: Market, rows: np.ndarray) -> np.ndarray:
    """Compute the indicators with pandas's rolling windows."""
    fund, index, selic = pd.DataFrame(market.returns), pd.Series(market.ibovespa), pd.Series(market.selic)
    active, logs, products = fund.sub(index, axis=0), np.log1p(fund), fund.mul(index, axis=0)
    found = []
    for days in WINDOWS.values():
        mean, deviation = fund.rolling(days).mean().iloc[rows], fund.rolling(days).std().iloc[rows] * 252**0.5
        index_mean, selic_mean = (series.rolling(days).mean().iloc[rows] for series in (index, selic))
        covariance = products.rolling(days).mean().iloc[rows] - mean.mul(index_mean, axis=0)
        tracking = ((active**2).rolling(days).mean().iloc[rows] * 252) ** 0.5
        found += [np.expm1(logs.rolling(days).sum().iloc[rows]), deviation]
        found += [covariance.div(index.rolling(days).var(ddof=0).iloc[rows], axis=0), tracking]
        found += [mean.sub(selic_mean, axis=0) * 252 / deviation, mean.sub(index_mean, axis=0) * 252 / tracking]
    return np.stack(found, axis=1)


def measure_indicators() -> None:
    simulation = simulate(replace(MARKET, equity_funds=1500))
    market = replace(simulation.market, returns=simulation.true_returns)
    rows = _month_end_rows(market)[25:]
    ours, values = timed(lambda: indicators(market, rows), 5)
    theirs, expected = timed(lambda: _rolling(market, rows), 2)
    np.testing.assert_allclose(values, expected, rtol=1e-6, atol=1e-8)
    faster("30 indicators, 1,500 funds, all month-ends", ours, "pandas rolling windows", theirs)


def measure_precision() -> None:
    """Compare with two-pass sums in extended precision, over ten years with a day's return of a billion early on."""
    market = simulate(replace(MARKET, equity_funds=50))
    returns = market.true_returns.copy()
    returns[520] = 1e9
    market = replace(market.market, returns=returns)
    rows = _month_end_rows(market)[25:]
    exact = []
    for row in rows:
        for days in WINDOWS.values():
            series = (returns, market.ibovespa[:, None], market.selic[:, None])
            fund, index, selic = (each[row + 1 - days : row + 1].astype(np.longdouble) for each in series)
            volatility, tracking = fund.std(0, ddof=1) * 252**0.5, (np.square(fund - index).mean(0) * 252) ** 0.5
            beta = ((fund - fund.mean(0)) * (index - index.mean())).mean(0) / index.var()
            exact += [(1 + fund).prod(0) - 1, volatility, beta, tracking]
            exact += [(fund - selic).mean(0) * 252 / volatility, (fund - index).mean(0) * 252 / tracking]
    truth = np.array(exact).reshape(len(rows), len(INDICATORS), -1)
    heading("Method", "Worst error of any indicator, fund and month-end", "In")
    for name, values in [("fundpick", indicators(market, rows)), ("pandas rolling windows", _rolling(market, rows))]:
        errors = np.nanmax(np.abs(values - truth) / np.maximum(np.abs(truth), 1), axis=(0, 2))
        line(name, f"{float(errors.max()):.0e}", INDICATORS[errors.argmax()])


def measure_training() -> None:
    simulation = simulate(MARKET)
    history = History(simulation.market, simulation.timeline, 100)
    rows = training_set(history, ModelKey(RecipeName.PEER, Horizon.THREE_MONTHS), CUTOFF).rows
    with tempfile.TemporaryDirectory() as name:

        def fit_and_save(recipe: Recipe) -> int:
            model = fit(rows, recipe, Horizon.THREE_MONTHS)
            file = model_files.save(Path(name), recipe.name, model.contents())
            return (Path(name) / file.name).stat().st_size

        (ours, small), (theirs, large) = (
            timed(lambda recipe=recipe: fit_and_save(recipe), 2) for recipe in (PEER, PAPER)
        )
    faster(f"Fit and save `peer`, {rows.height:,} rows", ours, "the paper's forest on the same rows", theirs)
    line(
        "Its file",
        f"{small / 1e3:.0f} kB",
        "the paper's, compressed too",
        f"{large / 1e6:.1f} MB",
        f"{large / small:.0f} times smaller",
    )


def measure_backtest() -> None:
    import skfolio
    import vectorbt  # noqa: F401  # This adds `.vbt` to frames.

    simulation = simulate(replace(MARKET, equity_funds=20))
    market = replace(simulation.market, returns=simulation.true_returns)
    periods = [Period(*span, market.funds) for span in schedule(date(2025, 1, 1), date(2025, 12, 31), 3)]
    weights = equal_weights(combinations(20)[:-1], 20).T.copy()
    days = slice(market.row(periods[0].signal) + 1, market.row(periods[-1].end) + 1)
    returns, rate = market.returns[days].copy(), market.cdi[days].mean()
    returns[[market.row(period.signal) + 1 - days.start for period in periods]] = 0  # The paper skips these days.

    def ours() -> list[np.ndarray]:
        values = backtest(market, periods, weights > 0, Assumptions.PAPER, {}).values
        found = measures(values, market.cdi[days], np.full(weights.shape[1], 4845.0))
        return [found["volatility"], found["sharpe"], found["max_drawdown"]]

    def with_vectorbt() -> list[np.ndarray]:
        each = pd.DataFrame(returns @ weights, index=market.days[days]).vbt.returns(freq="1D", year_freq="252D")
        each.total(), each.sortino_ratio(required_return=rate), each.calmar_ratio(), each.omega_ratio(risk_free=rate)
        return [each.annualized_volatility(), each.sharpe_ratio(risk_free=rate), each.max_drawdown()]

    def with_skfolio() -> list[np.ndarray]:
        held = [skfolio.Portfolio(returns, column, risk_free_rate=rate, compounded=True) for column in weights.T]
        [(each.cumulative_returns[-1], each.sortino_ratio, each.calmar_ratio) for each in held]
        rows = [(each.annualized_standard_deviation, each.annualized_sharpe_ratio, -each.max_drawdown) for each in held]
        return list(np.array(rows).T)

    seconds, found = timed(ours, 7)
    for name, peer in [("vectorbt", with_vectorbt), ("skfolio", with_skfolio)]:
        theirs, expected = timed(peer, 3)
        np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-9)
        faster("S3's 4,845 portfolios for a year, with risk measures", seconds, name, theirs)
    floor, _ = timed(lambda: np.cumprod(1 + returns @ weights, axis=0), 7)
    beside = "bare numpy: the curves, with no measure"
    line("The same", duration(seconds), beside, duration(floor), f"{seconds / floor:.1f} times as long")
