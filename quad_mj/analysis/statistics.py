"""The middle of a few seeds, the chance that one group beats another, and their intervals."""

from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from scipy import stats
from scipy.special import ndtri

RESAMPLES = 2000


class Estimate(NamedTuple):
    value: float | None = None
    low: float | None = None  # of the 95% interval, which the IQM of one seed does not have
    high: float | None = None


@cache
def interquartile_mean(*values: float) -> Estimate:
    """With a seeded percentile bootstrap interval."""
    ordered = np.sort(np.array(values, float))  # so that the order of the runs does not matter
    middle = partial(stats.trim_mean, proportiontocut=0.25)
    if len(values) < 2:
        return Estimate(float(middle(ordered)))
    rng = np.random.default_rng(0)
    found = stats.bootstrap([ordered], middle, n_resamples=RESAMPLES, method="percentile", rng=rng)
    return Estimate(float(middle(ordered)), *map(float, found.confidence_interval))


def probability_of_improvement(first: Sequence[float], second: Sequence[float]) -> Estimate:
    """That a draw of `first` is lower than one of `second`, with a tie as half (Mann-Whitney).

    The interval is Newcombe's method 5 (Statistics in Medicine 25, 2006): every probability within
    1.96 standard errors of it. A bootstrap would call three wins out of three a certainty.
    """
    wins, ties = np.less.outer(first, second), np.equal.outer(first, second)
    value, (m, n), p = float(np.mean(wins + ties / 2)), wins.shape, np.arange(1001) / 1000
    variance = p * (1 - p) * (1 + ((m + n) / 2 - 1) * ((1 - p) / (2 - p) + p / (1 + p))) / (m * n)
    plausible = p[(value - p) ** 2 <= ndtri(0.975) ** 2 * variance]
    return Estimate(value, float(plausible.min(initial=value)), float(plausible.max(initial=value)))
