"""What the two PIDs share, and the architecture in which a policy sets their gains."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from quad_mj.control.inputs import Inputs
from quad_mj.control.part import Part, Shapes
from quad_mj.control.policies.learned import Architecture
from quad_mj.sim.arrays import clamp


@dataclass
class Pid(Part, ABC):
    """A controller with fixed `gains`. A tuner gives each craft a row of its own."""

    task: ClassVar[str]
    dt: ClassVar[float]
    inputs: ClassVar[tuple[str, ...]]
    preview_s: ClassVar[tuple[float, ...]] = ()
    gain_names: ClassVar[tuple[str, ...]]
    gain_units: ClassVar[tuple[str, ...]]

    gains: np.ndarray

    def __post_init__(self) -> None:
        self.gains = np.array(self.gains, float, order="F")
        if self.gains.shape[-1:] != (len(self.gain_names),):
            raise ValueError(f"this PID has {len(self.gain_names)} gains")

    def tuned(self) -> list[tuple[dict[str, Any], str]]:
        return [(vars(self), "gains")]

    def __call__(self, **inputs: Any) -> np.ndarray:
        return self.control(Inputs(**inputs), np.atleast_2d(self.gains))

    @abstractmethod
    def control(self, inputs: Inputs, gains: np.ndarray) -> np.ndarray:
        """One tick with these gains, (n, gains) or (1, gains)."""


@dataclass
class GainScheduling(Architecture):
    """The action sets a PID's gains: 0 keeps its own, and ±1 reaches a bound.

    The way there is on a log scale, unless it is `linear`.
    """

    pid: Pid
    low: np.ndarray
    high: np.ndarray
    linear: bool = field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        gains = self.pid.gains  # they may lie outside the bounds, or be zero
        self.low, self.high = np.minimum(self.low, gains), np.maximum(self.high, gains)
        start, low, high = (np.log(x + np.finfo(float).tiny) for x in (gains, self.low, self.high))
        self.span_down, self.span_up = start - low, high - start

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.pid.inputs

    @property
    def actions(self) -> int:
        return len(self.pid.gain_names)

    @property
    def gains(self) -> np.ndarray:
        return self.pid.gains + self.state.gain_change

    def shapes(self) -> Shapes:
        return {**self.state_shapes, "gain_change": (self.actions,)}

    def decide(self, action: np.ndarray) -> None:
        down, up = clamp(action, -1.0, 0.0), clamp(action, 0.0, 1.0)
        start = self.pid.gains
        if self.linear:
            gains = start + down * (start - self.low) + up * (self.high - start)
        else:
            gains = start * np.exp(_eased(down, self.span_down) + _eased(up, self.span_up))
        self.state.gain_change = clamp(gains, self.low, self.high) - start

    def throttle(self, inputs: Inputs) -> np.ndarray:
        return self.pid.control(inputs, self.gains)

    def signals(self) -> dict[str, np.ndarray]:
        return self.pid.signals() | {"gains": self.gains}


def _eased(action: np.ndarray, span: np.ndarray) -> np.ndarray:
    """±span at ±1, but gentle near 0, so that exploring does not wreck the gains."""
    slope = np.minimum(span, 1.0)
    return action * (slope + (span - slope) * action * action)


def gain_names(axes: str, terms: str) -> tuple[str, ...]:
    return tuple(f"{axis}_{term}" for axis in axes.split() for term in terms.split())


def by_term(gains: np.ndarray, terms: int) -> list[np.ndarray]:
    """An (n, 3) array for each term, such as Kp, of gains that are listed axis by axis."""
    return [gains[:, term::terms] for term in range(terms)]
