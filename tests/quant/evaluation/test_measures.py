import math

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy import stats

from fundpick.quant.evaluation.measures import deflated_sharpe, measures


@pytest.mark.parametrize("count", [3, 400])
@pytest.mark.parametrize("days", [40, 63, 300])
def test_measures_equal_their_textbook_definitions(days, count):
    random = np.random.default_rng(5)
    returns, cdi = random.standard_t(4, (days, count)) * 0.01 + 0.001, random.uniform(3e-4, 5e-4, days)
    values = np.vstack([np.ones(count), np.cumprod(1 + returns, axis=0)])
    excess, total, volatility = returns - cdi[:, None], values[-1] - 1, returns.std(axis=0, ddof=1) * 252**0.5
    drawdown = (values / np.maximum.accumulate(values) - 1).min(axis=0)
    rolling = sliding_window_view(returns, min(days, 63), axis=0).std(axis=2, ddof=1).mean(axis=0) * 252**0.5
    sharpe, trials = excess.mean(axis=0) * 252 / volatility, np.resize([1.0, 8, 100], count)
    shape = stats.skew(returns), stats.kurtosis(returns, fisher=False)
    expected = {
        "total_return": total,
        "annual_return": (1 + total) ** (252 / days) - 1,
        "volatility": volatility,
        "sharpe": sharpe,
        "paper_sharpe": (total - (np.prod(1 + cdi) - 1)) / rolling,
        "sortino": excess.mean(axis=0) * 252**0.5 / np.sqrt((np.minimum(excess, 0) ** 2).mean(axis=0)),
        "calmar": ((1 + total) ** (252 / days) - 1) / -drawdown,
        "omega": np.maximum(excess, 0).sum(axis=0) / np.maximum(-excess, 0).sum(axis=0),
        "max_drawdown": drawdown,
        "deflated_sharpe": deflated_sharpe(sharpe / 252**0.5, *shape, days, trials),
    }
    found = measures(values, cdi, trials)
    assert found.keys() == expected.keys()
    for name, column in expected.items():
        assert found[name] == pytest.approx(column), name


def test_deflated_sharpe_gives_the_example_of_its_paper():
    # Its Sharpe ratios vary by 1/2 a year from trial to trial, where ours vary as luck alone would: 1 / 1,249 a day.
    luck = (math.sqrt(1 / 2 / 250) - math.sqrt(1 / 1249)) * 2.5306
    sharpe = 2.5 / math.sqrt(250)
    spread = math.sqrt(1 + 3 * sharpe + 9 / 4 * sharpe**2)
    found = deflated_sharpe(*np.array([[sharpe], [-3], [10]]), 1250, np.array([100.0]))
    assert stats.norm.cdf(stats.norm.ppf(found) - luck * math.sqrt(1249) / spread) == pytest.approx(0.9004, abs=1e-4)


@pytest.mark.parametrize("days", [1, 2, 100])
def test_a_ratio_over_zero_is_missing(days):
    values = np.column_stack([np.ones(days + 1), 1.001 ** np.arange(days + 1)])
    found = measures(values, np.full(days, 0.0004), np.ones(2))
    assert np.isnan([found[name] for name in ("sharpe", "paper_sharpe", "calmar", "deflated_sharpe")]).all()
    assert np.isnan([found["sortino"][1], found["omega"][1]]).all()
