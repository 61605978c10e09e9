"""Numbers that describe a response. Time is the first axis, in samples."""

from typing import NamedTuple

import numpy as np

BAND = 0.1


class StepMetrics(NamedTuple):
    """A time that is never reached counts as the whole window, and as a failure."""

    rise: np.ndarray  # samples until 90% is first reached
    settling: np.ndarray  # samples until it stays within ±10%
    overshoot: np.ndarray  # as a fraction of the step
    steady_state: np.ndarray  # size of the mean error at the end, as a fraction of the step
    never_rose: np.ndarray
    never_settled: np.ndarray


def step_metrics(response: np.ndarray, tail: int) -> StepMetrics:
    """`response` starts at the step and is scaled to go from 0 to 1; `tail` samples are its end."""
    risen, outside = response >= 1 - BAND, ~(np.abs(response - 1) <= BAND)
    last_outside = len(response) - outside[::-1].argmax(axis=0)
    return StepMetrics(
        rise=np.where(risen.any(axis=0), risen.argmax(axis=0), len(response)),
        settling=np.where(outside.any(axis=0), last_outside, 0),
        overshoot=np.maximum(response.max(axis=0) - 1, 0),
        steady_state=np.abs(response[-tail:].mean(axis=0) - 1),
        never_rose=np.asarray(~risen.any(axis=0)),
        never_settled=outside[-1],
    )


def throttle_change(throttle: np.ndarray, previous: np.ndarray) -> np.ndarray:
    """Its size, as a mean over the motors."""
    return np.abs(throttle - previous).mean(axis=-1)


def chatter(throttle: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """For each craft, the mean change of a throttle from one sample to the next."""
    return np.average(throttle_change(throttle[1:], throttle[:-1]), axis=0, weights=weights)


def by_axis(key: str, values: np.ndarray) -> dict[str, float]:
    """The mean of `values`, (…, 3), as `key`, and each axis's as `key_roll` and so on."""
    means = values.reshape(-1, 3).mean(axis=0)
    axes = zip(("roll", "pitch", "yaw"), means.tolist(), strict=True)
    return {key: float(means.mean())} | {f"{key}_{axis}": mean for axis, mean in axes}
