"""The middle of a few seeds, and how far to trust it."""

from typing import NamedTuple

import numpy as np
from scipy import stats

RESAMPLES = 2000


class Estimate(NamedTuple):
    iqm: float
    low: float | None  # of the 95% interval, which one seed cannot give
    high: float | None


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
