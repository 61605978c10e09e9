"""The cascade PID of the spiral study, with fixed or scheduled gains."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from quad_mj.control import guidance
from quad_mj.control.guidance import ATTITUDE, EULER, POSITION, RATE, RATE_ERROR, THRUST, VELOCITY
from quad_mj.control.law import GainLaw, Sensors, axes, compress
from quad_mj.kernel import kernel

# As published, for the cruiser: Kp, Ki, Kd for x, y and z, then Kp, Kd for roll, pitch and yaw.
LOW_GAINS = np.array([0.5, 0.001, 0.1] * 3 + [0.1, 0.01] * 3)
HIGH_GAINS = np.array([20, 0.5, 10] * 3 + [10, 5] * 3)


@dataclass
class Cascade(GainLaw):
    """A position PID gives thrust and an attitude target; an attitude PD gives torque."""

    task: ClassVar[str] = "spiral"
    dt: ClassVar[float] = 0.002
    actions: ClassVar[int] = 15
    memory_names: ClassVar[tuple[str, ...]] = guidance.MEMORY
    gain_names: ClassVar[tuple[str, ...]] = (
        *(name for axis in "xyz" for name in axes(axis, ("kp", "ki", "kd"))),
        *(name for axis in ("roll", "pitch", "yaw") for name in axes(axis, ("kp", "kd"))),
    )
    gain_units: ClassVar[tuple[str, ...]] = ("1/s²", "1/s³", "1/s") * 3 + (
        "N m/rad",
        "N m s/rad",
    ) * 3

    feedforward: bool = True
    published: bool = False

    @property
    def features(self) -> int:
        return 15 if self.published else 25

    def errors(self, sensors: Sensors, dt: float = 0.0) -> np.ndarray:
        return guidance.guide(sensors, self.command, self.feedforward, self.memory, dt)

    def observe(self, sensors: Sensors) -> np.ndarray:
        self.observed = errors = self.errors(sensors)
        observation = self._blank_observation()
        if self.published:
            observation[:] = errors[:, :EULER]
        else:
            _observe(errors, observation)
        return observation

    def throttle(self, sensors: Sensors) -> np.ndarray:
        throttle, frame = np.empty((len(self.memory), 4)), self.airframe
        _steer(self.errors(sensors, self.dt), self.command, frame.mass, frame.mixer, throttle)
        return throttle


@kernel
def _observe(errors: np.ndarray, out: np.ndarray) -> None:
    """Gains should not depend on an error's direction, so each axis is seen with it positive."""
    for n in range(len(errors)):
        for a in range(3):
            position, velocity = errors[n, POSITION + a], errors[n, VELOCITY + a]
            out[n, 3 * a] = np.log1p(20 * abs(position))
            out[n, 3 * a + 1] = np.log1p(5 * abs(velocity))
            out[n, 3 * a + 2] = np.sign(position * velocity) * out[n, 3 * a + 1]
            angle, rate = errors[n, ATTITUDE + a], errors[n, RATE + a]
            side, column = np.sign(angle), 9 + 5 * a
            out[n, column] = compress(10 * abs(angle))
            out[n, column + 1] = compress(2 * abs(rate))
            out[n, column + 2] = side * compress(2 * rate)
            out[n, column + 3] = side * compress(2 * errors[n, RATE_ERROR + a])
            out[n, column + 4] = compress(rate * errors[n, RATE_ERROR + a] / (rate * rate + 0.01))
        out[n, 24] = 2 * np.sqrt(np.square(errors[n, EULER]) + np.square(errors[n, EULER + 1]))


@kernel
def _steer(
    errors: np.ndarray, gains: np.ndarray, mass: float, mixer: np.ndarray, out: np.ndarray
) -> None:
    """Mix thrust, roll and pitch, and clip each rotor; yaw gets what room is left."""
    torque = np.empty(3)
    for n in range(len(errors)):
        for a in range(3):
            torque[a] = gains[n, 9 + 2 * a] * errors[n, ATTITUDE + a]
            torque[a] -= gains[n, 10 + 2 * a] * errors[n, RATE + a]
        room = 1.0
        for i in range(4):
            thrust = mixer[i, 0] * mass * errors[n, THRUST]
            out[n, i] = min(max(thrust + mixer[i, 1] * torque[0] + mixer[i, 2] * torque[1], 0), 1)
            yaw = mixer[i, 3] * torque[2]
            if yaw != 0:
                room = min(room, (1 - out[n, i] if yaw > 0 else out[n, i]) / abs(yaw))
        for i in range(4):
            out[n, i] = math.sqrt(max(out[n, i] + room * mixer[i, 3] * torque[2], 0.0))
