import math

import numpy as np
import pytest
from scipy import stats
from switchboard.errors import SwitchboardError
from switchboard.evals.statistics import (
    mean_interval,
    paired_difference,
    ratio_interval,
    score_interval,
    wilson_interval,
)


@pytest.mark.parametrize("passes", [0, 3, 10])
def test_the_score_interval_is_scipys_wilson_interval_on_passes_and_fails(passes):
    values = [1] * passes + [0] * (10 - passes)
    assert score_interval(values) == pytest.approx(wilson_interval(passes, 10))


def test_little_data_never_gives_certainty():
    assert score_interval([0.8] * 3).low < 0.5
    assert mean_interval([2.0]).interval == (-math.inf, math.inf)
    assert paired_difference([1] * 5, [1] * 5).covers(0.3)
    assert paired_difference([1] * 3, [0] * 3).covers(0)


def test_pairing_sees_a_small_gain_among_very_different_cases():
    before = [10, 200, 3000, 45, 900]
    assert paired_difference([11, 201, 3002, 46, 902], before).low > 0
    assert ratio_interval([2 * value for value in before], before) == (2, 2, 2, 5)


def test_the_bootstrap_is_seeded_and_copes_with_zeros():
    estimate = ratio_interval([1, 2, 3], [0, 0, 4])
    assert estimate == ratio_interval([1, 2, 3], [0, 0, 4])
    assert estimate.covers(1.5)


@pytest.mark.parametrize(
    "mistake",
    [lambda: mean_interval([]), lambda: paired_difference([1], [1, 0]), lambda: ratio_interval([1], [0])],
)
def test_impossible_requests_are_refused(mistake):
    with pytest.raises(SwitchboardError):
        mistake()


def test_pass_rate_intervals_cover_the_truth_95_times_in_100_on_average():
    # Exact, not simulated. Passes are whole numbers, so coverage swings either side of 95% with the rate.
    intervals = [wilson_interval(passes, 40) for passes in range(41)]
    coverage = [
        stats.binom.pmf(range(41), 40, rate) @ [interval.covers(rate) for interval in intervals]
        for rate in np.linspace(0.05, 0.95, 91)
    ]
    assert np.mean(coverage) == pytest.approx(0.95, abs=0.01)
    assert min(coverage) > 0.92


def paired_scores(rng):
    difficulty = rng.random(40)
    after = np.where(rng.random(40) < 0.6, difficulty, rng.random(40)) < 0.7
    return paired_difference(after.tolist(), (difficulty < 0.6).tolist())


def paired_tokens(rng):
    before = rng.gamma(4, 100, 40)
    return ratio_interval(before * rng.uniform(0.2, 0.8, 40), before)


@pytest.mark.parametrize(
    ("draw", "truth"),
    [
        (lambda rng: mean_interval(rng.gamma(4, 2, 40)), 8),
        (paired_scores, 0.1),
        (paired_tokens, 0.5),
    ],
    ids=["mean", "difference", "ratio"],
)
def test_intervals_cover_the_truth_about_95_times_in_100(draw, truth):
    rng = np.random.default_rng(0)
    coverage = np.mean([draw(rng).covers(truth) for _ in range(400)])
    assert 0.91 <= coverage <= 0.985  # 400 draws have a standard error of 0.011
