"""Rate control as the rate study has it: the error and its change in, four throttles out."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from quad_mj.control.inputs import Inputs
from quad_mj.control.part import Part, Shapes
from quad_mj.control.policies.features import compress
from quad_mj.control.policies.learned import Architecture
from quad_mj.sim.arrays import joined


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
    """An action of 0 is the throttle `centre`, and ±1 reaches both 0 and 1."""

    task: ClassVar[str] = "rate"
    dt: ClassVar[float] = 0.001

    errors: ErrorFeatures
    centre: float = 0.5

    @property
    def inputs(self) -> tuple[str, ...]:
        return "gyro", "setpoint"

    @property
    def features(self) -> int:
        return 6

    def update(self, inputs: Inputs) -> None:
        self.errors.update(inputs)

    def observe(self, inputs: Inputs) -> np.ndarray:
        return self.errors.observe()

    def throttle(self, inputs: Inputs) -> np.ndarray:
        return self.centre + max(self.centre, 1 - self.centre) * self.state.action
