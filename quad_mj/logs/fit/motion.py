"""A log on the simulator's own clock, ready to be fitted."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy import ndimage, signal

from quad_mj.logs.flight_log import FlightLog

DT = 0.001  # the simulator's step, so that a fitted delay means there what it means here
SCORE_BAND_HZ = (2, 30)
SIGNALS = ("setpoint", "gyro", "throttle", "motors", "rpm", "accel", "voltage", "self_levelling")


@dataclass(frozen=True)
class Motion(FlightLog):
    """A log's signals, with a row for each step."""

    gyro: np.ndarray = field(kw_only=True)
    motors: np.ndarray = field(kw_only=True)

    @classmethod
    def resampled(cls, log: FlightLog, start: float, end: float) -> "Motion":
        time = np.arange(start, end, DT)
        first, last = np.searchsorted(log.time, (start, end))
        rows = slice(max(first - 1, 0), last + 1)
        rows_per_step = max(round(DT / np.median(np.diff(log.time[rows]))), 1)
        window = np.ones(rows_per_step) / rows_per_step

        def on_steps(values: np.ndarray) -> Any:
            smooth = ndimage.convolve1d(1.0 * values[rows], window, axis=0)
            return np.apply_along_axis(lambda x: np.interp(time, log.time[rows], x), 0, smooth)

        signals = {name: on_steps(getattr(log, name)) for name in _signals_of(log)}
        return cls(time, signals.pop("setpoint", np.empty((len(time), 0))), **signals)

    @classmethod
    def joined(cls, motions: list["Motion"]) -> "Motion":
        """One after another, with the signals that all of them have."""
        time = motions[0].time[0] + DT * np.arange(sum(len(motion.time) for motion in motions))
        shared = set.intersection(*map(_signals_of, motions))
        signals: Any = {key: np.concatenate([getattr(x, key) for x in motions]) for key in shared}
        return cls(time, signals.pop("setpoint", np.empty((len(time), 0))), **signals)

    @cached_property
    def angular_acceleration(self) -> np.ndarray:
        return slope(self.gyro)


def _signals_of(log: FlightLog) -> set[str]:
    return {name for name in SIGNALS if (values := getattr(log, name)) is not None and values.size}


def slope(values: np.ndarray) -> np.ndarray:
    """The change a second over each step."""
    return np.diff(values, axis=0, append=values[-1:]) / DT


def delayed(values: np.ndarray, delay: float) -> np.ndarray:
    """Linear between steps, as the simulator's delay is."""
    whole, part = divmod(delay / DT, 1)
    rows = np.clip(np.arange(-1, len(values)) - int(whole), 0, len(values) - 1)
    shifted = values.take(rows, axis=0)
    return shifted[1:] + part * (shifted[:-1] - shifted[1:])


def band_passed(values: np.ndarray, band_hz: tuple[float, float] = SCORE_BAND_HZ) -> np.ndarray:
    """A second-order Butterworth filter, run forwards and backwards so that nothing is delayed."""
    sections = signal.butter(2, band_hz, "bandpass", fs=1 / DT, output="sos")
    return signal.sosfiltfilt(sections, values, axis=0, padtype=None)


def low_passed(values: np.ndarray, cutoff_hz: float) -> np.ndarray:
    sections = signal.butter(4, cutoff_hz, fs=1 / DT, output="sos")
    return signal.sosfiltfilt(sections, values, axis=0)


def smoothed(values: np.ndarray, seconds: float) -> np.ndarray:
    return ndimage.uniform_filter1d(values, round(seconds / DT), axis=0)


def widened(mask: np.ndarray, seconds: float) -> np.ndarray:
    """True wherever `mask` is true within so many seconds."""
    return ndimage.maximum_filter1d(mask, 2 * round(seconds / DT) + 1)


def block_means(values: np.ndarray, steps: int) -> np.ndarray:
    whole = len(values) // steps * steps
    return values[:whole].reshape(-1, steps, *values.shape[1:]).mean(axis=1)
