"""Incremental nonlinear dynamic inversion, of both the linear and the angular acceleration.

Tal and Karaman, "Accurate tracking of aggressive quadrotor trajectories using incremental nonlinear
dynamic inversion and differential flatness", IEEE TCST 2021. Their increment, with f for a low-pass
filter, is thrust_f + (wanted − measured_f). That equals wanted − (measured − thrust)_f, which needs
one filter where they have two. The torque's increment is rearranged in the same way.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from quad_mj.control import Inputs
from quad_mj.control.classical.geometric import FlatnessControl, Geometric
from quad_mj.control.classical.tunable import pace_of
from quad_mj.control.disturbances import Disturbances, carried_forward
from quad_mj.sim import Airframe, dynamics


@dataclass
class Indi(FlatnessControl):
    """The geometric controller's loops, with measured increments in place of its integrals."""

    inputs: ClassVar[tuple[str, ...]] = (*Geometric.inputs, "accel", "rotor_speed")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.disturbances = Disturbances(self.airframe, self.dt)

    @classmethod
    def first_guess(cls, airframe: Airframe, lateness_s: float = 0.0) -> dict[str, float]:
        filters = Disturbances.first_guess(pace_of(airframe, lateness_s))
        return super().first_guess(airframe, lateness_s) | filters

    def control(self, inputs: Inputs) -> np.ndarray:
        now = carried_forward(inputs, inputs.accel, self.k.lateness_s)
        self.disturbances.update(self.less_drag(now), self.k)
        unmodelled = self.disturbances.state
        now = self.against_drag(now, now.rotor_speed)
        thrust_w = self.needed_thrust(now, self.feedback(now) - unmodelled.linear)
        thrust = self.along_body(now, thrust_w) / self.disturbances.lift
        coupling = dynamics.gyroscopic_acceleration(self.airframe, now.gyro, now.rotor_speed)
        turn = self.angular_acceleration(now, thrust_w) - coupling - unmodelled.angular
        return self.throttle(thrust, turn, now.rotor_speed)
