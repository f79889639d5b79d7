"""95% intervals. Each assumes that the cases are independent draws from the traffic you care about."""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

from switchboard.errors import SwitchboardError

CONFIDENCE = 0.95
RESAMPLES = 2000


class Estimate(NamedTuple):
    value: float
    low: float
    high: float
    n: int

    @property
    def interval(self) -> tuple[float, float]:
        return self.low, self.high

    def covers(self, value: float) -> bool:
        return self.low <= value <= self.high

    def __str__(self) -> str:
        return f"{self.value:.2f} ({self.low:.2f} to {self.high:.2f}, n={self.n})"


def wilson_interval(successes: int, n: int) -> Estimate:
    """A pass rate. Unlike mean ± 2 standard errors, it does not claim certainty after 5 passes in 5."""
    _need_data(n)
    if not 0 <= successes <= n:
        raise SwitchboardError(f"There cannot be {successes} passes in {n}: give the passes first.")
    return _wilson(successes / n, n)


def mean_interval(values: Sequence[float]) -> Estimate:
    """The mean of a quantity such as seconds, by Student's t. One value alone gives an unbounded interval."""
    from scipy.special import stdtrit  # the t quantile; scipy.stats takes a second to import

    _need_data(n := len(values))
    mean = math.fsum(values) / n
    if n == 1:
        return Estimate(mean, -math.inf, math.inf, n)
    variance = math.fsum((value - mean) ** 2 for value in values) / (n - 1)
    margin = float(stdtrit(n - 1, (1 + CONFIDENCE) / 2)) * math.sqrt(variance / n)
    return Estimate(mean, mean - margin, mean + margin, n)


def score_interval(values: Sequence[float]) -> Estimate:
    """The mean of scores from 0 to 1, by Wilson's formula.

    Scores between the ends vary less than passes and fails with the same mean, so for them it errs on the
    wide side. Student's t errs the other way: a few scores that happen to agree give it no width at all.
    """
    _need_data(n := len(values))
    return _wilson(math.fsum(values) / n, n)


def _wilson(mean: float, n: int) -> Estimate:
    # Written out because SciPy's version takes whole numbers of successes only.
    pull = NormalDist().inv_cdf((1 + CONFIDENCE) / 2) ** 2 / n
    centre = (mean + pull / 2) / (1 + pull)
    margin = math.sqrt(pull * mean * (1 - mean) + pull**2 / 4) / (1 + pull)
    return Estimate(mean, min(mean, max(0.0, centre - margin)), max(mean, min(1.0, centre + margin)), n)


def paired_difference(after: Sequence[float], before: Sequence[float]) -> Estimate:
    """The mean of `after - before` on the same cases. If it covers 0, the data cannot tell them apart."""
    _need_pairs(after, before)
    differences = [float(new) - float(old) for new, old in zip(after, before, strict=True)]
    if not all(0 <= value <= 1 for value in [*after, *before]):
        return mean_interval(differences)
    # For scores, add one imagined win and one loss (Bonett and Price's adjustment), or a handful of cases
    # that all tie would "prove" the two systems equal.
    n = len(differences)
    mean = math.fsum(differences) / n
    padded = mean_interval([*differences, 1.0, -1.0])
    return Estimate(mean, min(mean, max(-1.0, padded.low)), max(mean, min(1.0, padded.high)), n)


def ratio_interval(numerators: Sequence[float], denominators: Sequence[float], seed: int = 0) -> Estimate:
    """`sum(numerators) / sum(denominators)` on the same cases, such as one design's tokens over another's.

    A paired bootstrap, which runs a little narrow below about 30 cases.
    """
    import numpy as np
    from scipy import stats

    _need_pairs(numerators, denominators)
    if (total := math.fsum(denominators)) <= 0:
        raise SwitchboardError("The denominators add up to nothing, so there is no ratio: use a difference.")
    ratio, n = math.fsum(numerators) / total, len(numerators)
    if n == 1:
        return Estimate(ratio, 0.0, math.inf, n)

    def ratio_of_sums(top: np.ndarray, bottom: np.ndarray, axis: int) -> np.ndarray:
        # A resample may hold only zeros below the line; its ratio is then huge, not undefined.
        return top.sum(axis) / np.maximum(bottom.sum(axis), total * 1e-12)

    low, high = stats.bootstrap(
        (numerators, denominators),
        ratio_of_sums,
        paired=True,
        n_resamples=RESAMPLES,
        batch=250,
        confidence_level=CONFIDENCE,
        method="percentile",
        rng=np.random.default_rng(seed),
    ).confidence_interval
    return Estimate(ratio, float(low), float(high), n)


def pass_k(passes: int, tries: int, k: int) -> float:
    """The chance that `k` tries of one case all pass, from `passes` in `tries`. Their rate to the kth runs high."""
    if not 1 <= k <= tries:
        raise SwitchboardError(f"pass^{k} cannot be had from {tries} tries: choose k from 1 to {tries}.")
    return math.comb(passes, k) / math.comb(tries, k)


def _need_data(n: int) -> None:
    if n < 1:
        raise SwitchboardError("There are no values to estimate from: score at least one case.")


def _need_pairs(first: Sequence[float], second: Sequence[float]) -> None:
    _need_data(len(first))
    if len(first) != len(second):
        raise SwitchboardError(
            f"{len(first)} values cannot be paired with {len(second)}: use the same cases."
        )
