"""The middle of a few seeds, the chance that one group beats another, and their intervals."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import stats

RESAMPLES = 2000


class Estimate(NamedTuple):
    iqm: float
    low: float | None  # of the 95% interval, which one seed cannot give
    high: float | None


class Probability(NamedTuple):
    value: float
    low: float  # of the 95% interval
    high: float

    def __str__(self) -> str:
        return f"{self.value:.2f} [{self.low:.2f}, {self.high:.2f}]"


def interquartile_mean(values: np.ndarray, axis: int = -1) -> np.ndarray:
    return np.asarray(stats.trim_mean(values, 0.25, axis=axis))


def estimates(values: np.ndarray) -> list[Estimate]:
    """For each row of (metrics, seeds): the IQM and a seeded percentile bootstrap interval."""
    values = np.sort(values, axis=1)  # so that the order of the runs does not matter
    middles = interquartile_mean(values).tolist()
    if values.shape[1] < 2 or not middles:
        return [Estimate(middle, None, None) for middle in middles]
    interval = stats.bootstrap(
        (values,),
        interquartile_mean,
        n_resamples=RESAMPLES,
        batch=max(1, 2_000_000 // values.size),
        axis=1,
        method="percentile",
        rng=np.random.default_rng(0),
    ).confidence_interval
    return list(map(Estimate, middles, interval.low.tolist(), interval.high.tolist()))


def probability_of_improvement(first: Sequence[float], second: Sequence[float]) -> Probability:
    """That a draw of `first` is lower than one of `second`, with a tie as half (Mann-Whitney)."""
    wins, ties = np.less.outer(first, second), np.equal.outer(first, second)
    value = float(np.mean(wins + ties / 2))
    return Probability(value, *_score_interval(value, len(first), len(second)))


@cache
def _score_interval(value: float, m: int, n: int) -> tuple[float, float]:
    """Newcombe's method 5 (Statistics in Medicine 25, 2006): every probability from which `value`
    is within 1.96 standard errors. A bootstrap would call three wins out of three a certainty."""
    p = np.arange(1001) / 1000
    variance = p * (1 - p) * (1 + ((m + n) / 2 - 1) * ((1 - p) / (2 - p) + p / (1 + p))) / (m * n)
    plausible = p[(value - p) ** 2 <= stats.norm.ppf(0.975) ** 2 * variance]
    return float(plausible.min(initial=value)), float(plausible.max(initial=value))
