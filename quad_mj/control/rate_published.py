"""Rate control as the rate study has it: the error and its change in, four throttles out."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from quad_mj.control.law import Law, Sensors, axes, compress
from quad_mj.kernel import kernel


@dataclass
class PublishedRateMotors(Law):
    """The six inputs have a fixed scale, and actions of ±1 are throttles of 0 and 1."""

    task: ClassVar[str] = "rate"
    dt: ClassVar[float] = 0.001
    actions: ClassVar[int] = 4
    memory_names: ClassVar[tuple[str, ...]] = (*axes("last_error"), "started")

    def __post_init__(self) -> None:
        self._scales = error_scales(self)

    @property
    def features(self) -> int:
        return 6

    def observe(self, sensors: Sensors) -> np.ndarray:
        observation = self._blank_observation()
        observe_errors(sensors["gyro"], sensors["setpoint"], self.memory, self._scales, observation)
        return observation

    def throttle(self, sensors: Sensors) -> np.ndarray:
        remember_errors(sensors["gyro"], sensors["setpoint"], self.memory)
        return 0.5 + 0.5 * self.command


def error_scales(law: Law) -> np.ndarray:
    """Per rad/s, for e and for Δe: 1 is 180 deg/s, and 5 deg/s a step, on the racer's roll."""
    authority = law.airframe.authority
    return np.concatenate([6 / (authority * law.airframe.motor_lag), 7 / (authority * law.dt)])


@kernel
def observe_errors(
    gyro: np.ndarray, setpoint: np.ndarray, memory: np.ndarray, scales: np.ndarray, out: np.ndarray
) -> None:
    """The memory starts with the last error and whether there was one."""
    for n in range(len(gyro)):
        for a in range(3):
            error = gyro[n, a] - setpoint[n, a]
            out[n, a] = compress(scales[a] * error)
            out[n, 3 + a] = compress(scales[3 + a] * memory[n, 3] * (error - memory[n, a]))


@kernel
def remember_errors(gyro: np.ndarray, setpoint: np.ndarray, memory: np.ndarray) -> None:
    for n in range(len(gyro)):
        for a in range(3):
            memory[n, a] = gyro[n, a] - setpoint[n, a]
        memory[n, 3] = 1.0
