"""A craft's rotors, turning and gyro on the equations of `dynamics`, for gradients.

Each task's model adds the rest, and a test holds it to MuJoCo. The advance ratio is left out.
"""

import math
from dataclasses import dataclass
from types import SimpleNamespace
from typing import ClassVar

import numpy as np

from quad_mj.control import Inputs, Part, Shapes
from quad_mj.sim import Conditions, Crafts, dynamics
from quad_mj.sim.arrays import clamp, joined
from quad_mj.sim.simulator import Simulator
from quad_mj.sim.world import Imperfections, roughened

Given = SimpleNamespace  # what comes anew at each tick: a fleet's schedule, `craft`, and `noises`
LEAST_THROTTLE = 1e-4  # the speed curve is infinitely steep at zero


@dataclass
class Model(Part):
    noises: ClassVar[dict[str, int]] = {"gyro_noise": 3, "air_noise": 3}  # standard normal

    conditions: Conditions
    dt: float  # of the physics
    chatter_budget: float  # the mean change of a throttle in a tick

    def __post_init__(self) -> None:
        self.world = self.conditions.world
        drawn = math.ceil(self.world.delay_s / self.dt)  # the world adds whole steps
        self.depth = math.ceil(self.airframe.delay / self.dt) + drawn + 1

    def shapes(self) -> Shapes:
        rates = dict.fromkeys(("rate", "gyro", "rough_air"), (3,))
        return rates | {"speed": (4,), "sent": (4 * self.depth,)}  # the newest throttles first

    def harden(self, crafts: Crafts, nominal: Crafts, world: Imperfections) -> None:
        """A crash has no gradient, so some crafts are made harder than any that the world draws."""

    def inputs(self, given: Given) -> Inputs:
        return Inputs(**vars(given), gyro=self.state.gyro, rotor_speed=self.state.speed)

    def truth(self, given: Given) -> dict[str, np.ndarray]:
        """The signals that a reward may read, beside what is given."""
        own = {"rate": self.state.rate, "rotor_speed": self.state.speed, "gyro": self.state.gyro}
        return own | {"gyro_bias": given.craft.gyro_bias}

    def start(self, sim: Simulator, ids: np.ndarray, given: Given) -> None:
        """From the state that the task has put these crafts in."""
        state = self.state
        state.rate, state.speed, state.gyro = sim.rate[ids], sim.rotor_speed[ids], sim.gyro[ids]
        state.sent = np.tile(sim.throttle[ids], self.depth)

    def step(self, throttle: np.ndarray, given: Given, air_share: float = 1.0) -> None:
        craft, state, dt = given.craft, self.state, self.dt
        state.sent = joined(clamp(throttle, LEAST_THROTTLE, 1.0), state.sent[:, :-4])
        arriving = delayed(state.sent.reshape(-1, self.depth, 4), craft.delay / dt)
        speed = dynamics.next_speed(craft, state.speed, arriving, dt)
        buffeting = air_share * craft.rough_air * given.air_noise
        state.rough_air = roughened(state.rough_air, buffeting, dt)
        slope = (speed - state.speed) / dt
        turning = dynamics.angular_acceleration(craft, state.rate, state.speed, slope)
        state.rate, state.speed = state.rate + dt * (turning + state.rough_air), speed

        shaking = craft.vibration**2 * (speed * speed).mean(axis=1)[:, None]
        variance = craft.gyro_deviation**2 + shaking
        raw = state.rate + craft.gyro_bias + np.sqrt(variance + 1e-20) * given.gyro_noise
        state.gyro = dynamics.filtered_gyro(craft, state.gyro, raw, dt)


def delayed(history: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """(n, k): from (n, ages, k), what lies (n, 1) steps back, between the two nearest."""
    weights = np.maximum(1 - abs(np.arange(history.shape[1]) - steps), 0)
    return (weights[..., None] * history).sum(axis=1)
