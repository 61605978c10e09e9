"""What free-flight controllers work out from their sensors: the present state, and disturbances."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from quad_mj.control.inputs import Inputs
from quad_mj.control.part import Part, Shapes
from quad_mj.sim import GRAVITY, dynamics
from quad_mj.sim.arrays import clamp, norm, to_world

UP = np.array([0.0, 0.0, 1.0])
FACTOR_RANGE = (0.4, 2.5)
TILTING = np.array([1.0, 1.0, 0.0])


def carried_forward(inputs: Inputs, specific_force: np.ndarray, lateness_s: Any) -> Inputs:
    """The inputs, with a late position, velocity and attitude carried forward to the present."""
    quat = inputs.quat + lateness_s * dynamics.quat_derivative(inputs.quat, inputs.gyro)
    quat = quat / norm(quat)[:, None]
    vel = inputs.vel + lateness_s * (to_world(quat, specific_force) - GRAVITY * UP)
    pos = inputs.pos + lateness_s * (inputs.vel + vel) / 2
    return Inputs(**vars(inputs) | {"pos": pos, "vel": vel, "quat": quat})


@dataclass
class Disturbances(Part):
    """What the IMU measures less what the model makes of the measured rotor speeds, low-passed.

    A payload scales the thrust's effect, so the slow part along the thrust is kept as a factor.
    """

    state_shapes: ClassVar[Shapes] = {
        "linear": (3,),  # in m/s², in the world frame
        "angular": (3,),  # in rad/s², about the body axes
        "extra_lift": (1,),
        "last_gyro": (3,),
        "last_speed": (4,),
        "started": (1,),
    }

    dt: float

    @staticmethod
    def first_guess(pace: float) -> dict[str, float]:
        """The filters' bandwidths, in 1/s."""
        return {"linear_filter": 2 * pace, "angular_filter": 2 * pace, "lift_filter": 2.0}

    @property
    def lift(self) -> np.ndarray:
        """(n, 1): the true acceleration from the thrust, over the model's."""
        return 1 + self.state.extra_lift

    def update(self, inputs: Inputs, k: Any) -> None:
        state, thrust = self.state, dynamics.specific_thrust(self.airframe, inputs.rotor_speed)
        missing = inputs.accel - self.lift * thrust * UP
        linear = to_world(inputs.quat, missing)
        angular = state.started * self._unexplained_turn(inputs, k)
        state.linear = state.linear + self._share(k.linear_filter) * (linear - state.linear)
        state.angular = state.angular + self._share(k.angular_filter) * (angular - state.angular)
        surprise = missing[:, 2:] * 2 * thrust / (thrust**2 + GRAVITY**2)  # normalised LMS
        lift = self.lift + self._share(k.lift_filter) * surprise
        state.extra_lift = clamp(lift, *FACTOR_RANGE) - 1
        state.last_gyro, state.last_speed = inputs.gyro, inputs.rotor_speed
        state.started = np.maximum(state.started, 1.0)

    def _unexplained_turn(self, inputs: Inputs, k: Any) -> np.ndarray:
        """The angular acceleration since the last sample."""
        frame, state = self.airframe, self.state
        change = inputs.rotor_speed - state.last_speed
        speed = state.last_speed + change / 2
        modelled = dynamics.angular_acceleration(frame, inputs.gyro, speed, change / self.dt)
        return (inputs.gyro - state.last_gyro) / self.dt - modelled

    def _share(self, bandwidth: np.ndarray) -> np.ndarray:
        return 1 - np.exp(-bandwidth * self.dt)


@dataclass
class AdaptiveDisturbances(Disturbances):
    """It also keeps a factor on the effect of the roll and pitch torque, as a wrong inertia needs.

    A plan that counts on more torque than there is brakes too late. Only changes of torque tell
    the factor, since a steady one may be holding off a disturbance.
    """

    state_shapes: ClassVar[Shapes] = {
        **Disturbances.state_shapes,
        **dict.fromkeys(("extra_agility", "steady_driven", "steady_missing"), (3,)),
    }

    @staticmethod
    def first_guess(pace: float) -> dict[str, float]:
        return Disturbances.first_guess(pace) | {"agility_filter": 10.0}

    @property
    def agility(self) -> np.ndarray:
        """(n, 3): the true angular acceleration from the rotors, over the model's."""
        return 1 + self.state.extra_agility

    def _unexplained_turn(self, inputs: Inputs, k: Any) -> np.ndarray:
        frame, state = self.airframe, self.state
        speed = (state.last_speed + inputs.rotor_speed) / 2
        driven = state.started * dynamics.rotor_angular_acceleration(frame, speed)
        missing = state.started * super()._unexplained_turn(inputs, k)
        change, surprise = driven - state.steady_driven, missing - state.steady_missing
        state.steady_driven = state.steady_driven + self._share(k.lift_filter) * change
        state.steady_missing = state.steady_missing + self._share(k.lift_filter) * surprise
        slight = 0.1 * frame.authority  # a change of angular acceleration that tells little
        step = (surprise - state.extra_agility * change) * change / (change**2 + slight**2)
        agility = self.agility + TILTING * self._share(k.agility_filter) * step
        state.extra_agility = clamp(agility, *FACTOR_RANGE) - 1
        return missing - state.extra_agility * driven
