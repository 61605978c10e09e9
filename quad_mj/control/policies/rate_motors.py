"""Rate control with a network on the motors: ours, and as the rate study has it."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from quad_mj.control import Inputs, Part, Shapes
from quad_mj.control.allocation import torque_first
from quad_mj.control.filters import Slope
from quad_mj.control.ground import GroundDetector
from quad_mj.control.observer import RateObserver
from quad_mj.control.policies.features import by_rotor, compress, mirrored, own
from quad_mj.control.policies.learned import Architecture
from quad_mj.sim import dynamics
from quad_mj.sim.arrays import joined, transform

SLOPE_SMOOTHING_S = 0.004
# What brings each feature to about ±1. Errors count in what the rotors can do in one motor lag.
ERROR_SCALE, ACCELERATION_SCALE, IMPULSE_SCALE, SPEED_SCALE = 50.0, 4.0, 100.0, 6.0


@dataclass
class RateMotors(Architecture):
    """Each rotor sees the errors from its own side, and moves its throttle about a trim.

    The trim is the rotor speed that hovers and cancels the torque that the observer finds. Every
    feature is zero at rest on the setpoint, so a network without biases holds the trim.
    """

    task: ClassVar[str] = "rate"
    dt: ClassVar[float] = 0.001
    inputs: ClassVar[tuple[str, ...]] = ("gyro", "setpoint")
    features: ClassVar[int] = 4 * 8
    parts: ClassVar[int] = 4
    state_shapes: ClassVar[Shapes] = {"trim": (4,)}

    observer: RateObserver
    sensitivity: Any  # (3,): below 1 for a weak axis, whose errors would swamp the others'

    def __post_init__(self) -> None:
        frame = self.airframe
        steady = frame.authority / frame.peak_authority
        self.allocation = frame.mixer[:, 1:] @ frame.inertia * steady  # squared speed per rad/s²
        self.reach = max(frame.hover_throttle, 1 - frame.hover_throttle)  # ±1 covers all throttles

    def update(self, inputs: Inputs) -> None:
        self.observer.correct(inputs.gyro)
        self._trim(self.airframe.hover_speed, -self.observer.state.drift)

    def observe(self, inputs: Inputs) -> np.ndarray:
        return by_rotor(*self._blocks(inputs, self.observer.state.acceleration, 1.0))

    def throttle(self, inputs: Inputs) -> np.ndarray:
        throttle = self._about_trim(self.reach)
        self.observer.predict(throttle)
        return throttle

    def _trim(self, speed: np.ndarray | float, acceleration: np.ndarray) -> None:
        torque = transform(self.airframe.inertia, acceleration)
        self.state.trim = torque_first(self.airframe, speed, torque)

    def _about_trim(self, reach: np.ndarray | float) -> np.ndarray:
        return dynamics.throttle_for(self.airframe, self.state.trim) + reach * self.state.action

    def _blocks(self, inputs: Inputs, error_slope: np.ndarray, gain: Any) -> list[np.ndarray]:
        """The error and its slope; the impulse that would cancel the error; the speed over trim."""
        frame, signs = self.airframe, self.airframe.mixer_signs
        error = (self.observer.state.rate - inputs.setpoint) * self.sensitivity / frame.motor_lag
        return [
            mirrored(signs, compress(error * (ERROR_SCALE / frame.peak_authority))),
            mirrored(signs, error_slope * (ACCELERATION_SCALE / frame.peak_authority)),
            own(compress(transform(IMPULSE_SCALE * self.allocation, error))),
            own(SPEED_SCALE * gain * (self.observer.rotors.speed - self.state.trim)),
        ]


@dataclass
class PilotedRateMotors(RateMotors):
    """The same for a pilot: it follows a collective, and feeds the setpoint's slope forward."""

    inputs: ClassVar[tuple[str, ...]] = ("gyro", "setpoint", "collective")
    features: ClassVar[int] = 4 * 10
    state_shapes: ClassVar[Shapes] = {
        "trim": (4,),
        "gain": (1,),  # the thrust that a change of speed buys, over that at hover
        "setpoint_slope": (3,),
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        self.ground = GroundDetector(self.airframe, self.dt)
        self.slope = Slope(self.airframe, self.dt, 3)

    def update(self, inputs: Inputs) -> None:
        observer, slope = self.observer, self.state.setpoint_slope
        self.ground.update(inputs.gyro, inputs.setpoint, inputs.collective)
        # The setpoint moves on during the delay too, so only the error is to be extrapolated.
        observer.correct(inputs.gyro - observer.lead_s * slope)
        observer.prevent_windup(self.ground.grounded)
        speed = dynamics.steady_speed(self.airframe, inputs.collective[:, None] * np.ones(4))[:, 0]
        self.state.gain = np.maximum(speed[:, None] / self.airframe.hover_speed, 0.5)
        steady = self.airframe.authority / self.airframe.peak_authority  # reaction gives the rest
        self._trim(speed, steady * slope - observer.state.drift)

    def observe(self, inputs: Inputs) -> np.ndarray:
        error_slope = self.observer.state.acceleration - self.state.setpoint_slope
        *blocks, impulse, overspeed = self._blocks(inputs, error_slope, self.state.gain)
        off_centre = own(2 * self.state.trim - 1)  # near either end, a rotor has room one way only
        return by_rotor(*blocks, impulse, overspeed, impulse * off_centre, overspeed * off_centre)

    def throttle(self, inputs: Inputs) -> np.ndarray:
        throttle = self._about_trim(self.reach / self.state.gain)
        throttle = self.ground.limit(throttle, inputs.collective)
        self.observer.predict(throttle)
        slope, smooth = self.slope(inputs.setpoint), self.state.setpoint_slope
        # What is too steep for the craft to follow is a step, and is not fed forward.
        slope = slope / (1 + np.square(np.square(slope * (5 / self.airframe.peak_authority))))
        self.state.setpoint_slope = smooth + self.dt / SLOPE_SMOOTHING_S * (slope - smooth)
        return throttle


@dataclass
class ErrorFeatures(Part):
    """e = gyro − setpoint, and Δe. On the racer's roll, 1 is 180 deg/s, and 5 deg/s a step.

    With `knees`, six sizes in rad/s, each value is instead seen as asinh(value / its knee).
    """

    state_shapes: ClassVar[Shapes] = {"error": (3,), "change": (3,), "started": (1,)}

    dt: float
    knees: np.ndarray | None = None

    def __post_init__(self) -> None:
        authority, lag = self.airframe.authority, self.airframe.motor_lag
        self.scale = np.concatenate([6 / (authority * lag), 7 / (authority * self.dt)])

    def update(self, inputs: Inputs) -> None:
        state, error = self.state, inputs.gyro - inputs.setpoint
        state.change = state.started * (error - state.error)
        state.error, state.started = error, np.maximum(state.started, 1.0)

    def observe(self) -> np.ndarray:
        values = joined(self.state.error, self.state.change)
        if self.knees is None:
            return compress(self.scale * values)
        return np.arcsinh(values / np.asarray(self.knees))


@dataclass
class StudyRateMotors(Architecture):
    """As in the rate study. An action of 0 is the throttle `centre`, and ±1 reaches 0 and 1."""

    task: ClassVar[str] = "rate"
    dt: ClassVar[float] = 0.001
    inputs: ClassVar[tuple[str, ...]] = ("gyro", "setpoint")
    features: ClassVar[int] = 6

    errors: ErrorFeatures
    centre: float = 0.5

    def update(self, inputs: Inputs) -> None:
        self.errors.update(inputs)

    def observe(self, inputs: Inputs) -> np.ndarray:
        return self.errors.observe()

    def throttle(self, inputs: Inputs) -> np.ndarray:
        return self.centre + max(self.centre, 1 - self.centre) * self.state.action
