"""Low-pass filters, as flight controllers run them."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from quad_mj.control.part import Part, Shapes


@dataclass
class Filter(Part):
    dt: float
    width: int  # of the signal


@dataclass
class LowPass(Filter):
    """`order` equal first-order stages in a row: Betaflight's PT1, PT2 and PT3."""

    order: int = 1

    def shapes(self) -> Shapes:
        return {f"stage_{index}": (self.width,) for index in range(self.order)}

    def __call__(self, signal: np.ndarray, cutoff_hz: Any) -> np.ndarray:
        """The whole filter is 3 dB down at `cutoff_hz`."""
        stage_hz = cutoff_hz / np.sqrt(2 ** (1 / self.order) - 1)
        return self.delayed(signal, self.order / (2 * np.pi * stage_hz))

    def delayed(self, signal: np.ndarray, delay_s: Any) -> np.ndarray:
        """The whole filter delays a slow signal by `delay_s`."""
        gain = self.dt / (self.dt + delay_s / self.order)
        for name, stage in list(vars(self.state).items()):
            signal = stage + gain * (signal - stage)
            setattr(self.state, name, signal)
        return signal


class Biquad(Filter):
    """A second-order Butterworth low-pass, as trapezoidal integrators, so its cutoff may move."""

    def shapes(self) -> Shapes:
        return dict.fromkeys(("band", "low"), (self.width,))

    def __call__(self, signal: np.ndarray, cutoff_hz: Any) -> np.ndarray:
        state, gain = self.state, np.tan(np.pi * np.minimum(cutoff_hz * self.dt, 0.45))
        band = (state.band + gain * (signal - state.low)) / (1 + gain * (gain + np.sqrt(2)))
        low = state.low + gain * band
        state.band, state.low = 2 * band - state.band, 2 * low - state.low
        return low


@dataclass
class FilterBank(Filter):
    """Ever slower first-order stages in a row, which split a signal into bands."""

    times_s: Any  # of the stages

    def shapes(self) -> Shapes:
        return {f"stage_{index}": (self.width,) for index in range(len(self.times_s) + 1)}

    @property
    def stages(self) -> list[np.ndarray]:
        """The signal itself comes first."""
        return list(vars(self.state).values())

    def bands(self, scales: np.ndarray) -> list[np.ndarray]:
        """What each stage takes out, scaled. Unscaled, with the last stage, they are the signal."""
        pairs = zip(scales, pairwise(self.stages), strict=True)
        return [scale * (quick - slow) for scale, (quick, slow) in pairs]

    def update(self, signal: np.ndarray) -> None:
        for name, time_s in zip(self.shapes(), (0, *self.times_s), strict=True):
            if time_s:
                stage = getattr(self.state, name)
                signal = stage + self.dt / (self.dt + time_s) * (signal - stage)
            setattr(self.state, name, signal)

    def forget_slowest(self, where: np.ndarray) -> None:
        """That stage is as good as an integrator."""
        *_, (name, stage) = vars(self.state).items()
        setattr(self.state, name, np.where(where, 0.0, stage))


class Slope(Filter):
    """The change of a signal since the last tick, per second. It is zero at the first."""

    def shapes(self) -> Shapes:
        return {"last": (self.width,), "started": (1,)}

    def __call__(self, signal: np.ndarray) -> np.ndarray:
        state = self.state
        slope = state.started * (signal - state.last) / self.dt
        state.last, state.started = signal, np.maximum(state.started, 1.0)
        return slope
