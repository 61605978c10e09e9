"""PIDs, with fixed gains or with a policy that sets them: the base of all, and the rate PID."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from quad_mj.control import Inputs, Part, Shapes
from quad_mj.control.allocation import air_mode
from quad_mj.control.ground import GroundDetector
from quad_mj.control.policies.features import by_axis, compress
from quad_mj.control.policies.learned import Architecture
from quad_mj.control.policies.rate_motors import ErrorFeatures
from quad_mj.sim.arrays import clamp

THROTTLE_PER_UNIT = np.degrees(1) / 1000  # the gains take deg/s and give thousandths of throttle
INTEGRAL_LIMIT = 0.4  # in throttle, as in Betaflight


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


@dataclass
class RatePid(Pid):
    """Derivative on the filtered gyro, an air-mode mixer, and no integration while saturated."""

    task: ClassVar[str] = "rate"
    dt: ClassVar[float] = 0.001
    inputs: ClassVar[tuple[str, ...]] = ("gyro", "setpoint", "collective")
    gain_names: ClassVar[tuple[str, ...]] = gain_names("roll pitch yaw", "kp ki kd")
    gain_units: ClassVar[tuple[str, ...]] = tuple(
        f"0.001 throttle per {unit}" for unit in ("deg/s", "deg", "deg/s²") * 3
    )
    state_shapes: ClassVar[Shapes] = {
        "integral": (3,),  # in throttle, so that a change of gain causes no jump
        "acceleration": (3,),
        "last_gyro": (3,),
        "started": (1,),
    }

    derivative_filter_s: Any = 0.0  # a tuner gives each craft its own

    def __post_init__(self) -> None:
        super().__post_init__()
        self.ground = GroundDetector(self.airframe, self.dt)
        self.smoothing = self.dt / (self.dt + np.reshape(self.derivative_filter_s, (-1, 1)))

    def tuned(self) -> list[tuple[dict[str, Any], str]]:
        return [*super().tuned(), (vars(self), "smoothing")]

    def control(self, inputs: Inputs, gains: np.ndarray) -> np.ndarray:
        state, (kp, ki, kd) = self.state, by_term(THROTTLE_PER_UNIT * gains, 3)
        self.ground.update(inputs.gyro, inputs.setpoint, inputs.collective)
        slope = state.started * (inputs.gyro - state.last_gyro) / self.dt
        state.acceleration = state.acceleration + self.smoothing * (slope - state.acceleration)
        state.last_gyro, state.started = inputs.gyro, np.maximum(state.started, 1.0)

        error = inputs.setpoint - inputs.gyro
        demand = kp * error + state.integral - kd * state.acceleration
        throttle, saturated = air_mode(self.airframe, inputs.collective, demand)

        integral = state.integral + np.where(saturated[:, None], 0.0, ki * error * self.dt)
        integral = clamp(integral, -INTEGRAL_LIMIT, INTEGRAL_LIMIT)
        state.integral = np.where(self.ground.grounded, 0.0, integral)
        return self.ground.limit(throttle, inputs.collective)


@dataclass
class RateScheduling(GainScheduling):
    """Gains should not depend on direction, so each axis is seen with its error positive."""

    task: ClassVar[str] = RatePid.task
    dt: ClassVar[float] = RatePid.dt

    published: ErrorFeatures | None = None  # the rate study's observation instead

    @property
    def features(self) -> int:
        return 6 if self.published else 9

    def update(self, inputs: Inputs) -> None:
        if self.published:
            self.published.update(inputs)

    def observe(self, inputs: Inputs) -> np.ndarray:
        if self.published:
            return self.published.observe()
        error, pid = inputs.setpoint - inputs.gyro, self.pid.state
        side, authority = np.sign(error), self.airframe.peak_authority
        return by_axis(
            compress(48 / (authority * self.airframe.motor_lag) * np.abs(error)),
            side * (4.2 / authority) * pid.acceleration,
            side * compress(20 * pid.integral),
        )
