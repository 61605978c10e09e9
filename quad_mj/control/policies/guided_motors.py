"""Free flight with a network on the motors, guided by a fixed position loop."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from quad_mj.control import Inputs
from quad_mj.control.classical.cascade import INPUTS, Errors, PositionLoop
from quad_mj.control.observer import RotorModel
from quad_mj.control.policies.features import by_rotor, compress, mirrored, own
from quad_mj.control.policies.learned import Architecture
from quad_mj.sim.arrays import clamp, columns, norm, transform


@dataclass
class GuidedMotors(Architecture):
    """Each rotor sees the errors from its own side, and moves its throttle about hover.

    The position loop only suggests an attitude and a thrust in the observation. It has no path to
    the motors but through the network.
    """

    task: ClassVar[str] = "track"
    dt: ClassVar[float] = 0.01
    inputs: ClassVar[tuple[str, ...]] = INPUTS

    position_gains: Any  # Kp, Ki, Kd for x, y and z
    feedforward: bool = True
    published: bool = False  # the spiral study's observation instead

    def __post_init__(self) -> None:
        self.position_loop = PositionLoop(self.airframe, self.dt, self.feedforward)
        self.rotors = RotorModel(self.airframe, self.dt)
        self.features, self.parts = (15, 1) if self.published else (4 * 22, 4)  # type: ignore[misc]

    def errors(self, inputs: Inputs) -> Errors:
        return self.position_loop.errors(inputs, np.reshape(self.position_gains, (1, 9)))

    def observe(self, inputs: Inputs) -> np.ndarray:
        errors, frame = self.errors(inputs), self.airframe
        if self.published:
            return errors.published()
        signs, speed, (_, _, yaw) = frame.mixer_signs, self.rotors.speed, errors.euler.T
        upwards = np.column_stack([signs[:, :2], np.ones(4)])  # every rotor lifts
        wanted = np.sqrt(clamp(frame.mass / frame.full_thrust * errors.thrust, 0.0, 1.0))[:, None]
        return by_rotor(
            mirrored(signs, compress(3 * errors.attitude)),
            mirrored(signs, compress(2 * errors.suggested_rate)),
            mirrored(signs, 0.3 * errors.gyro),
            mirrored(signs, transform(signs.T, speed * speed)),
            mirrored(upwards, _by_tilt_axis(10 * errors.position, yaw)),
            mirrored(upwards, _by_tilt_axis(3 * errors.velocity, yaw)),
            mirrored(signs[:, :2], errors.euler[:, :2]),  # how near it is to flipping over
            mirrored(np.ones((4, 1)), 5 * (wanted - frame.hover_speed)),
            own(5 * (wanted - speed)),
        )

    def throttle(self, inputs: Inputs) -> np.ndarray:
        self.position_loop.advance(self.errors(inputs))
        hover = self.airframe.hover_throttle
        throttle = hover + max(hover, 1 - hover) * self.state.action
        self.rotors.predict(throttle)
        return throttle


def _by_tilt_axis(error_w: np.ndarray, yaw: np.ndarray) -> np.ndarray:
    """Bounded, and as its parts to the right (which roll serves), forward (pitch) and up."""
    (x, y, z), cos, sin = (error_w / (1 + 0.5 * norm(error_w)[:, None])).T, np.cos(yaw), np.sin(yaw)
    return columns(sin * x - cos * y, cos * x + sin * y, z)
