"""A control law: what a policy sees, and what its action means."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, ClassVar

import numpy as np
from numba.extending import register_jitable

from quad_mj.kernel import kernel
from quad_mj.sim.airframe import Airframe

Sensors = Mapping[str, np.ndarray]


@dataclass
class Law(ABC):
    """Everything in a controller except its network, for a batch of crafts.

    Every `hold` ticks a policy turns `observe` into an action for `decide`; `throttle` runs on
    every tick. The envs and the finished controller both drive a law this way.

    The exporter traces the kernels that feed the network and map its output, so those use NumPy's
    ufuncs and never branch on data.
    """

    task: ClassVar[str]
    dt: ClassVar[float]
    memory_names: ClassVar[tuple[str, ...]]
    actions: ClassVar[int]

    airframe: Airframe
    hold: int

    @property
    @abstractmethod
    def features(self) -> int:
        """The length of an observation."""

    @property
    def parts(self) -> int:
        """How many equal parts observation and action have, so that one network can serve each."""
        return 1

    @property
    def follows_collective(self) -> bool:
        return False

    @property
    def crafts(self) -> int:
        """How many crafts it is ready for before any reset."""
        return 1

    def reset(self, count: int) -> None:
        self.memory = np.zeros((count, len(self.memory_names)))  # zero is a fresh start
        self.command = self._command(np.zeros((count, self.actions)))

    def decide(self, action: np.ndarray) -> None:
        self.command = self._command(action)

    @abstractmethod
    def observe(self, sensors: Sensors) -> np.ndarray:
        """(n, features), float32. Leaves the memory alone."""

    @abstractmethod
    def throttle(self, sensors: Sensors) -> np.ndarray:
        """(n, 4), before clipping to [0, 1]. Advances the memory by one tick."""

    def options(self) -> dict[str, Any]:
        """The constructor's arguments besides the airframe, as plain data."""
        names = [field.name for field in fields(self) if field.name != "airframe"]
        return {name: np.asarray(getattr(self, name)).tolist() for name in names}

    def _command(self, action: np.ndarray) -> np.ndarray:
        return action.astype(np.result_type(action, float))

    def _blank_observation(self) -> np.ndarray:
        kind = object if self.memory.dtype == object else np.float32  # objects while being traced
        return np.empty((len(self.memory), self.features), kind)


@dataclass
class GainLaw(Law):
    """A PID whose gains are the action: 0 keeps `gains`, and ±1 reaches a bound, on a log scale."""

    gain_names: ClassVar[tuple[str, ...]]
    gain_units: ClassVar[tuple[str, ...]]

    gains: np.ndarray  # (actions,); a tuner gives each craft its own row
    low: np.ndarray
    high: np.ndarray

    def __post_init__(self) -> None:
        self.gains, self.low, self.high = (
            np.array(values, float) for values in (self.gains, self.low, self.high)
        )
        if {self.gains.shape[-1:], self.low.shape, self.high.shape} != {(self.actions,)}:
            raise ValueError(f"this PID has {self.actions} gains")
        # Fixed gains may lie outside the bounds of scheduling, or be zero.
        self.low, self.high = np.minimum(self.low, self.gains), np.maximum(self.high, self.gains)
        tiny = np.finfo(float).tiny
        start, low, high = (np.log(x + tiny) for x in (self.gains, self.low, self.high))
        table = np.broadcast_arrays(self.gains, self.low, self.high, start - low, high - start)
        self._schedule = np.stack(table, axis=-2).reshape(-1, 5, self.actions)

    @property
    def crafts(self) -> int:
        return len(np.atleast_2d(self.gains))

    def _command(self, action: np.ndarray) -> np.ndarray:
        gains = np.empty(action.shape, np.result_type(action, float))
        _schedule(action, self._schedule, gains)
        return gains


@register_jitable
def compress(x: float) -> float:
    """Linear near zero and a square root far from it, like the curve of a time-optimal stop."""
    return x / np.sqrt(1.0 + np.abs(x))


@register_jitable
def clamp(x: float, low: float, high: float) -> float:
    return np.minimum(np.maximum(x, low), high)


@register_jitable
def _eased(action: float, span: float) -> float:
    """±span at ±1, but gentle near 0, so that exploring does not wreck the gains."""
    slope = np.minimum(span, 1.0)
    return action * (slope + (span - slope) * action * action)


@kernel
def _schedule(action: np.ndarray, table: np.ndarray, out: np.ndarray) -> None:
    for n in range(len(action)):
        gain, low, high, down, up = table[n % len(table)]
        for i in range(action.shape[1]):
            less, more = clamp(action[n, i], -1.0, 0.0), clamp(action[n, i], 0.0, 1.0)
            stride = _eased(less, down[i]) + _eased(more, up[i])
            out[n, i] = clamp(gain[i] * np.exp(stride), low[i], high[i])


def axes(name: str, labels: Any = ("roll", "pitch", "yaw")) -> tuple[str, ...]:
    return tuple(f"{name}_{label}" for label in labels)
