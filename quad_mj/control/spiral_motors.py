"""Free flight with a network on the motors."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from quad_mj.control import guidance
from quad_mj.control.guidance import ATTITUDE, EULER, POSITION, RATE, THRUST, VELOCITY
from quad_mj.control.law import Law, Sensors, axes, clamp, compress
from quad_mj.kernel import kernel

# For the cruiser. The integral on z carries a payload; one on x or y would wind up at a stop.
GUIDANCE_GAINS = np.array([14, 0.05, 7] * 2 + [15, 15, 6])
SPEED = guidance.END  # column of the memory
WIDTH = 22  # of one rotor's observation


@dataclass
class SpiralMotors(Law):
    """Each rotor sees the errors from its own side, and moves its throttle about hover.

    A fixed position loop only suggests an attitude and a thrust in the observation. It has no
    path to the motors but through the network.
    """

    task: ClassVar[str] = "spiral"
    dt: ClassVar[float] = 0.01
    actions: ClassVar[int] = 4
    memory_names: ClassVar[tuple[str, ...]] = (
        *guidance.MEMORY,
        *axes("speed_above_hover", range(1, 5)),
    )

    guidance_gains: Any  # Kp, Ki, Kd for x, y and z
    feedforward: bool = True
    published: bool = False

    @property
    def features(self) -> int:
        return 15 if self.published else 4 * WIDTH

    @property
    def parts(self) -> int:
        return 1 if self.published else 4

    def reset(self, count: int) -> None:
        super().reset(count)
        self._gains = np.tile(np.reshape(self.guidance_gains, 9).astype(float), (count, 1))
        self._response = 1 - np.exp(-self.dt / self.airframe.lag)

    def errors(self, sensors: Sensors, dt: float = 0.0) -> np.ndarray:
        return guidance.guide(sensors, self._gains, self.feedforward, self.memory, dt)

    def observe(self, sensors: Sensors) -> np.ndarray:
        self.observed = errors = self.errors(sensors)
        observation = self._blank_observation()
        if self.published:
            observation[:] = errors[:, :EULER]
        else:
            frame = self.airframe
            share, hover = frame.mass / frame.full_thrust, frame.hover_throttle
            _observe(errors, self.memory, frame.mixer_signs, share, hover, observation)
        return observation

    def throttle(self, sensors: Sensors) -> np.ndarray:
        self.errors(sensors, self.dt)
        throttle = np.empty_like(self.command)
        _throttle(self.command, self.memory, self.airframe.hover_throttle, self._response, throttle)
        return throttle


@kernel
def _observe(
    errors: np.ndarray,
    memory: np.ndarray,
    signs: np.ndarray,
    share: float,
    hover: float,
    out: np.ndarray,
) -> None:
    turning = np.empty((6, 3), errors.dtype)  # changes sign from rotor to rotor as torques do
    for n in range(len(errors)):
        cos, sin = np.cos(errors[n, EULER + 2]), np.sin(errors[n, EULER + 2])
        for a in range(3):
            turning[0, a] = compress(3 * errors[n, ATTITUDE + a])
            turning[1, a] = compress(2 * guidance.rate_shortfall(errors, n, a))
            turning[2, a] = 0.3 * errors[n, RATE + a]
            turning[3, a] = 0.0
            for i in range(4):
                turning[3, a] += signs[i, a] * np.square(hover + memory[n, SPEED + i])
        for row, column, scale in ((4, POSITION, 10.0), (5, VELOCITY, 3.0)):
            x, y, z = errors[n, column], errors[n, column + 1], errors[n, column + 2]
            bound = scale / (1 + 0.5 * scale * np.sqrt(x * x + y * y + z * z))
            turning[row, 0] = bound * (sin * x - cos * y)  # to the right, which roll serves
            turning[row, 1] = bound * (cos * x + sin * y)
            turning[row, 2] = bound * z
        wanted = np.sqrt(clamp(share * errors[n, THRUST], 0.0, 1.0)) - hover
        for i in range(4):
            part = out[n, WIDTH * i : WIDTH * (i + 1)]
            for row in range(6):
                for a in range(3):
                    is_vertical = row >= 4 and a == 2
                    part[3 * row + a] = turning[row, a] * (1 if is_vertical else signs[i, a])
            # Without its own tilt, a policy cannot tell how near it is to flipping over.
            part[18], part[19] = signs[i, 0] * errors[n, EULER], signs[i, 1] * errors[n, EULER + 1]
            part[20], part[21] = 5 * wanted, 5 * (wanted - memory[n, SPEED + i])


@kernel
def _throttle(
    action: np.ndarray, memory: np.ndarray, hover: float, response: np.ndarray, out: np.ndarray
) -> None:
    for n in range(len(action)):
        for i in range(4):
            out[n, i] = hover + max(hover, 1 - hover) * action[n, i]
            gap = clamp(out[n, i], 0.0, 1.0) - hover - memory[n, SPEED + i]
            memory[n, SPEED + i] += response[i] * gap
