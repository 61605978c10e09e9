"""The firmware's low-pass filters on the gyro, as a log's header gives them."""

import numpy as np

from quad_mj.control.betaflight.tune import dynamic_cutoff, numbers_of
from quad_mj.logs.fit.motion import DT

DEFAULT_EXPO = 5  # from 4.3, though a header names it only from 4.5
# Each type as first-order stages, whose cutoffs are these multiples of the filter's own: PT1, a
# biquad (by its delay), PT2 and PT3.
_STAGES = {0: [1.0], 1: [np.sqrt(2)] * 2, 2: [1.5538] * 2, 3: [1.9615] * 3}


def cutoffs(header: dict[str, str], throttle: float) -> np.ndarray:
    """In Hz, of each first-order stage at this throttle. A log with no header has none."""

    def setting(*keys: str) -> list[int]:
        """By its name since Betaflight 4.3, or before."""
        return next(filter(None, (numbers_of(header, key) for key in keys)), [0])

    first = float(setting("gyro_lpf1_static_hz", "gyro_lowpass_hz")[0])
    dynamic = setting("gyro_lpf1_dyn_hz", "gyro_lowpass_dyn_hz")
    if low := dynamic[0]:
        usual = DEFAULT_EXPO if "gyro_lpf1_dyn_hz" in header else 0
        expo = (*numbers_of(header, "gyro_lpf1_dyn_expo"), usual)[0]
        first = dynamic_cutoff(low, dynamic[-1], expo, throttle)
    second = setting("gyro_lpf2_static_hz", "gyro_lowpass2_hz")[0]
    filters = [
        (first, setting("gyro_lpf1_type", "gyro_lowpass_type")[0]),
        (second, setting("gyro_lpf2_type", "gyro_lowpass2_type")[0]),
    ]
    return np.array([hz * stage for hz, kind in filters if hz for stage in _STAGES.get(kind, [1])])


def delay(cutoffs: np.ndarray) -> float:
    """In s, well below the cutoffs."""
    return float((1 / (2 * np.pi * cutoffs)).sum())


def power_gain(cutoffs: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    """Of these stages when they run once a step."""
    step_back = np.exp(-2j * np.pi * frequencies * DT)[:, None]
    return np.abs(1 / (1 + (1 - step_back) / (2 * np.pi * cutoffs * DT))).prod(axis=1) ** 2
