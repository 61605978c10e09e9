"""What a controller may know about its craft: a few numbers, and what follows from them."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from quad_mj.errors import QuadError

GRAVITY = 9.81


@dataclass(frozen=True)
class Airframe:
    """A quadrotor in body axes (x forward, y left, z up) about its centre of mass, in SI units."""

    name: str
    mass: float
    inertia: np.ndarray  # (3, 3)
    rotor_pos: np.ndarray  # (4, 3)
    wrench: np.ndarray  # (4, 4): thrust, roll, pitch and yaw torque of each rotor at full throttle
    lag: np.ndarray  # (4,)
    max_rpm: np.ndarray  # (4,)

    @cached_property
    def mixer(self) -> np.ndarray:
        """(4, 4): squared throttles for a wanted thrust and roll, pitch and yaw torque."""
        return np.linalg.inv(self.wrench)

    @cached_property
    def mixer_signs(self) -> np.ndarray:
        """(4, 3): the torque columns of the mixer, scaled so that an X frame's are ±1."""
        return self.mixer[:, 1:] / np.abs(self.mixer[:, 1:]).max(axis=0)

    @cached_property
    def full_thrust(self) -> float:
        return float(self.wrench[0].sum())

    @cached_property
    def thrust_to_weight(self) -> float:
        return self.full_thrust / (self.mass * GRAVITY)

    @cached_property
    def hover_speed(self) -> float:
        """As a fraction of the maximum rotor speed."""
        return self.thrust_to_weight**-0.5

    @cached_property
    def hover_throttle(self) -> float:
        return self.hover_speed

    @cached_property
    def inverse_inertia(self) -> np.ndarray:
        return np.linalg.inv(self.inertia)

    @cached_property
    def authority(self) -> np.ndarray:
        """(3,): peak angular acceleration about each axis, in rad/s²."""
        return np.abs(self.wrench[1:]).sum(axis=1) / 2 / np.diag(self.inertia)

    @cached_property
    def motor_lag(self) -> float:
        return float(self.lag.mean())

    @property
    def spin(self) -> list[str]:
        """Seen from above. A propeller turns against the torque that it puts on the body."""
        return ["cw" if torque > 0 else "ccw" for torque in self.wrench[3]]

    @property
    def thrust_coefficient(self) -> np.ndarray:
        """(4,): K_T, in N s²."""
        return self.wrench[0] / (self.max_rpm * np.pi / 30) ** 2

    @property
    def torque_coefficient(self) -> np.ndarray:
        """(4,): K_Q, in N m s²."""
        return np.abs(self.wrench[3]) / (self.max_rpm * np.pi / 30) ** 2

    def check(self) -> None:
        """Refuse a craft that cannot fly."""
        scaled = self.wrench / np.maximum(np.abs(self.wrench).max(axis=1, keepdims=True), 1e-30)
        if (rank := np.linalg.matrix_rank(scaled, tol=1e-3)) < 4:
            raise QuadError(
                f"the mixer has rank {rank}, so thrust, roll, pitch and yaw cannot be set apart: "
                "check the rotor positions, and that diagonal rotors spin the same way"
            )
        if self.thrust_to_weight <= 1:
            raise QuadError(
                f"the airframe cannot hover: its rotors give {self.full_thrust:.3g} N "
                f"and it weighs {self.mass * GRAVITY:.3g} N"
            )
        hover = self.mixer[:, 0] * self.mass * GRAVITY
        if not 0 < hover[rotor := np.abs(hover - 0.5).argmax()] < 1:
            raise QuadError(
                f"the airframe cannot hover level: rotor {rotor + 1} would need "
                f"{hover[rotor]:.0%} of its thrust; check the centre of mass and the spins"
            )

    def to_dict(self) -> dict[str, Any]:
        return {key: np.asarray(value).tolist() for key, value in asdict(self).items()}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Airframe":
        shapes = {"inertia": (3, 3), "rotor_pos": (4, 3), "wrench": (4, 4), "lag": 4, "max_rpm": 4}
        arrays = {key: np.array(saved[key], float).reshape(size) for key, size in shapes.items()}
        return cls(name=str(saved["name"]), mass=float(saved["mass"]), **arrays)
