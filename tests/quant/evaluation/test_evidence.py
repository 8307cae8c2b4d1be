import math

import numpy as np
import pytest
from scipy.stats import spearmanr

from fundpick.quant.evaluation.evidence import Estimate, Verdict, estimate, joint_verdict, picks_excess
from fundpick.quant.evaluation.ranking import quintile_spread, rank_ic, top_mean


def test_rank_ic_is_spearmans_correlation_with_ties_and_gaps():
    random = np.random.default_rng(1)
    scores, returns = random.integers(0, 9, 80).astype(float), random.normal(size=80).round(1)
    scores[:5] = np.nan
    assert rank_ic(scores, returns) == pytest.approx(spearmanr(scores[5:], returns[5:]).statistic)


@pytest.mark.parametrize("scores", [[1, 1, 1, 1, 1, 1], [1, 2, 3, 4, np.nan, np.nan]])
def test_constant_or_too_few_scores_have_no_rank_ic(scores):
    assert math.isnan(rank_ic(np.array(scores, dtype=float), np.arange(6.0)))


def test_funds_tied_for_the_last_place_share_it():
    scores, returns = np.array([9.0, 5, 5, 1, 0]), np.array([0.10, 0.02, 0.04, 0.5, 0.5])
    assert top_mean(scores, returns, 2) == pytest.approx((0.10 + 0.03) / 2)


def test_quintile_spread_is_the_best_fifth_less_the_worst():
    assert quintile_spread(np.arange(10.0), np.arange(10.0) ** 2) == pytest.approx((81 + 64) / 2 - (0 + 1) / 2)


def test_the_interval_is_newey_wests():
    values = np.random.default_rng(2).normal(size=36)
    deviations = values - values.mean()
    variance = sum(deviations[i] * deviations[j] * max(1 - abs(i - j) / 8, 0) for i in range(36) for j in range(36))
    low, high = estimate([None, *values], 1).interval
    assert (low + high) / 2 == pytest.approx(values.mean())
    assert (high - low) / 2 == pytest.approx(2.6346 * math.sqrt(variance) / 36, rel=1e-4)


@pytest.mark.parametrize(("months", "horizon"), [(24, 1), (24, 3), (48, 3), (100, 3)])
def test_overlapping_noise_is_seldom_called_skill(months, horizon):
    noise = np.random.default_rng(3).normal(size=(1500, months + horizon - 1))
    verdicts = [estimate(np.convolve(row, np.ones(horizon), "valid"), horizon).verdict for row in noise]
    assert 0.01 < verdicts.count(Verdict.SKILL) / len(verdicts) < 0.05


@pytest.mark.parametrize(
    ("months", "interval", "verdict"),
    [
        (24, (0.01, 0.2), "skill"),
        (24, (-0.2, -0.01), "harmful"),
        (24, (-0.01, 0.2), "inconclusive"),
        (23, (0.01, 0.2), "inconclusive"),
    ],
)
def test_a_verdict_needs_two_years_and_an_interval_clear_of_zero(months, interval, verdict):
    assert Estimate(months, sum(interval) / 2, interval).verdict == verdict


def test_a_few_months_give_a_mean_but_no_interval():
    assert estimate([], 3) == Estimate(0, None, None)
    assert estimate([0.25, 0.75], 3) == Estimate(2, 0.5, None)


@pytest.mark.parametrize("horizon", [1, 3, 12])
def test_noise_is_seldom_given_a_verdict_however_often_it_is_looked_at(horizon):
    noise = np.random.default_rng(horizon).normal(size=(150, 240 + horizon - 1))
    records = [np.convolve(draws, np.ones(horizon), "valid") for draws in noise]  # Horizons overlap.

    def share_ever_judged(monthly_looks):
        def verdicts(record):
            return (
                estimate(record[:months], horizon, monthly_looks=monthly_looks).verdict for months in range(24, 241)
            )

        return np.mean([any(verdict != Verdict.INCONCLUSIVE for verdict in verdicts(record)) for record in records])

    assert share_ever_judged(True) <= 0.08 < 0.15 < share_ever_judged(False)


def test_skill_needs_both_the_ranking_and_the_picks():
    good, unsure, bad = Estimate(36, 1, (0.1, 2)), Estimate(36, 0.5, (-1, 2)), Estimate(36, -1, (-2, -0.1))
    pairs = [(good, good), (good, unsure), (unsure, good), (good, bad), (bad, unsure)]
    assert [joint_verdict(*pair) for pair in pairs] == ["skill", "inconclusive", "inconclusive", "harmful", "harmful"]


def test_picks_that_end_behind_have_a_negative_excess_whatever_their_mean_return():
    found = picks_excess(np.array([0.5, -0.4] * 18), np.zeros(36), 3)
    assert found.mean == pytest.approx(0.9**1.5 - 1)


def test_a_correlations_interval_stays_within_one():
    found = estimate([0.6] * 6 + [1.0] * 18, 3, monthly_looks=True)
    assert found.interval[1] > 1
    assert found.within(-1, 1).interval == (found.interval[0], 1)
