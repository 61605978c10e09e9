"""A controller for free flight whose few gains have names, and are found by a tuner."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np

from quad_mj.control import Inputs, Part
from quad_mj.control.classical.cascade import MIN_LIFT
from quad_mj.control.disturbances import UP
from quad_mj.sim import GRAVITY, Airframe, dynamics
from quad_mj.sim.arrays import body_z, clamp, norm, to_body, to_world

LATER_GAINS = ("drag", "anticipation")  # 0 in a controller that was saved without
AEROBATIC_M_S2 = 1.5 * GRAVITY  # a path that accelerates harder has no yaw to keep


@dataclass
class Tunable(Part, ABC):
    """`k` has each gain as a column, since a tuner gives each craft a value of its own."""

    task: ClassVar[str] = "track"
    dt: ClassVar[float]
    inputs: ClassVar[tuple[str, ...]]
    preview_s: ClassVar[Any] = ()

    gains: dict[str, Any]
    max_tilt_deg: float = 90.0  # the task's. Above 90, tilt counts from the thrust the path needs

    def __post_init__(self) -> None:
        names = self.first_guess(self.airframe).keys()
        self.gains = self.gains | {x: self.gains.get(x, 0.0) for x in LATER_GAINS if x in names}
        if self.gains.keys() != names:
            raise ValueError(f"its gains must be {', '.join(names)}")
        columns = {name: np.array(x, float).reshape(-1, 1) for name, x in self.gains.items()}
        if not all(np.isfinite(x).all() for x in columns.values()):
            raise ValueError("its gains must be numbers")
        self.k = SimpleNamespace(**columns)

    @classmethod
    @abstractmethod
    def first_guess(cls, airframe: Airframe, lateness_s: float = 0.0) -> dict[str, float]:
        """Gains that fly this airframe, on a state estimate that is so late on average."""

    def tuned(self) -> list[tuple[dict[str, Any], str]]:
        return [(vars(self.k), name) for name in vars(self.k)]

    def __call__(self, **inputs: Any) -> np.ndarray:
        return self.control(Inputs(**inputs))

    @abstractmethod
    def control(self, inputs: Inputs) -> np.ndarray:
        """(n, 4) throttles in [0, 1]."""

    def tilt_axis(self, ref_acc: np.ndarray) -> np.ndarray:
        """The direction from which the limit on tilt is measured."""
        if self.max_tilt_deg <= 90:
            return UP[None]
        lift = ref_acc + GRAVITY * UP
        lift = lift + np.maximum(MIN_LIFT - norm(lift), 0.0)[..., None] * UP  # as in free fall
        return lift / np.maximum(norm(lift), 1e-9)[..., None]

    def heed_of_yaw(self, quat: np.ndarray, ref_acc: np.ndarray) -> Any:
        """From 1 down to 0: yaw is let go between 41° and 60° of tilt, and all through a loop."""
        if self.max_tilt_deg <= 90:
            return 1.0
        upright = clamp(4 * body_z(quat)[:, 2:] - 2, 0.0, 1.0)
        return np.where(norm(ref_acc)[:, None] < AEROBATIC_M_S2, upright, 0.0)

    def unit_drag(self, quat: np.ndarray, vel: np.ndarray, speed: np.ndarray) -> np.ndarray:
        """(n, 3), in body axes: the acceleration from a rotor drag of 1/s at hover."""
        of_hover = speed.mean(axis=1)[:, None] / self.airframe.hover_speed
        return -of_hover * to_body(quat, vel) * dynamics.ROTOR_PLANE

    def against_drag(self, now: Inputs, speed: np.ndarray) -> Inputs:
        """With the reference's acceleration and jerk as the thrust must give them."""
        drag = self.k.drag
        dragged = drag * to_world(now.quat, self.unit_drag(now.quat, now.ref_vel, speed))
        needed = {"ref_acc": now.ref_acc - dragged, "ref_jerk": now.ref_jerk + drag * now.ref_acc}
        return Inputs(**vars(now) | needed)

    def less_drag(self, now: Inputs) -> Inputs:
        """Without the rotor drag that it knows of in `accel`."""
        drag = self.k.drag * self.unit_drag(now.quat, now.vel, now.rotor_speed)
        return Inputs(**vars(now) | {"accel": now.accel - drag})


def pace_of(airframe: Airframe, lateness_s: float) -> float:
    """In 1/s: about how fast the craft can change its tilt, given its torque, lag and delays."""
    turning_s = (airframe.motor_lag / airframe.authority[:2].min()) ** (1 / 3)
    return float(
        1 / (0.7 * turning_s + 0.6 * airframe.motor_lag + 3 * airframe.delay + 3 * lateness_s)
    )
