"""The rate PID, and the architecture in which a policy schedules its gains."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from quad_mj.control.allocation import air_mode
from quad_mj.control.classical.pid import GainScheduling, Pid, by_term, gain_names
from quad_mj.control.ground import GroundDetector
from quad_mj.control.inputs import Inputs
from quad_mj.control.part import Shapes
from quad_mj.control.policies.features import by_axis, compress
from quad_mj.control.policies.rate_motors import ErrorFeatures
from quad_mj.sim.arrays import clamp

THROTTLE_PER_UNIT = np.degrees(1) / 1000  # the gains take deg/s and give thousandths of throttle
INTEGRAL_LIMIT = 0.4  # in throttle, as in Betaflight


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
