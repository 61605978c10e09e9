"""Free flight on the equations of `dynamics`, for gradients. A test holds it to MuJoCo."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from quad_mj.control import Inputs, Shapes
from quad_mj.control.disturbances import UP
from quad_mj.sim import GRAVITY, Crafts, dynamics, sensors
from quad_mj.sim.arrays import joined, norm, to_body, to_world
from quad_mj.sim.simulator import Simulator
from quad_mj.sim.world import Imperfections, gusted
from quad_mj.tasks import Given, Model, delayed
from quad_mj.tasks.track.fleet import has_crashed

HARD_SHARE, SLOWER_SHARE, MARGIN = 0.2, 0.7, 1.2


@dataclass
class TrackModel(Model):
    noises: ClassVar = Model.noises | {"estimate_noise": 9, "accel_noise": 3, "gust_noise": 3}

    substeps: int = 1  # of the physics, in a tick

    def __post_init__(self) -> None:
        super().__post_init__()
        self.tick_s = self.dt * self.substeps
        self.remembered = math.ceil(self.world.estimate_delay_s / self.tick_s) + 1

    def shapes(self) -> Shapes:
        """`motion` is position, velocity and attitude: now, a tick ago, and so on."""
        own = {"motion": (10 * self.remembered,), "wind": (3,), "specific_force": (3,)}
        return {**super().shapes(), **own}

    def harden(self, crafts: Crafts, nominal: Crafts, world: Imperfections) -> None:
        """They are hard to turn. A light one's rotors are slow, and so give less torque."""
        hard, spreads = world.rng.random(len(crafts)) < HARD_SHARE, self.world
        ways = np.where(world.rng.random((len(crafts), 3)) < SLOWER_SHARE, 1, -1)
        if spreads.inertia:
            factors = np.maximum(1 + ways * MARGIN * spreads.inertia, (1 - spreads.inertia) / 2)
            crafts.inertia[hard] = world.scaled(nominal, factors)[hard]
        crafts.mass[hard] = (nominal.mass - abs(crafts.mass - nominal.mass))[hard]
        crafts.lag[hard] = (1 + MARGIN * spreads.lag) * nominal.lag[hard]
        crafts.lag_down[hard] = (1 + MARGIN * spreads.lag) * nominal.lag_down[hard]

    def start(self, sim: Simulator, ids: np.ndarray, given: Given) -> None:
        """They have come to their start at their present velocity."""
        super().start(sim, ids, given)
        state, pos, vel, quat = self.state, sim.pos[ids], sim.vel[ids], sim.quat[ids]
        ages = self.tick_s * np.arange(self.remembered)
        state.motion = joined(*(joined(pos - age * vel, vel, quat) for age in ages))
        state.wind = given.craft.wind
        state.specific_force = self._specific_force(given, vel, quat)

    def step(self, throttle: np.ndarray, given: Given, air_share: float = 1.0) -> None:
        """Semi-implicit Euler, as in MuJoCo."""
        state, dt, (pos, vel, quat) = self.state, self.dt, _unpacked(self.state.motion)
        gusts = self.world.gust_m_s * given.craft.gustiness * given.gust_noise
        state.wind = gusted(state.wind, given.craft.wind, gusts, self.tick_s)
        (_, damping), start = _air(given.craft), (pos, quat)
        for _ in range(self.substeps):
            state.specific_force = self._specific_force(given, vel, quat)
            state.rate = state.rate - dt * damping * abs(state.rate) * state.rate
            super().step(throttle, given, self.substeps**-0.5)  # each meets the same air's noise
            vel = vel + dt * (to_world(quat, state.specific_force) - GRAVITY * UP)
            pos, quat = pos + dt * vel, quat + dt * dynamics.quat_derivative(quat, state.rate)
        motion = joined(pos, vel, quat / norm(quat)[:, None])
        state.motion = joined(self._above(given, motion, *start), state.motion[:, :-10])

    def inputs(self, given: Given) -> Inputs:
        state, motions = self.state, self.state.motion.reshape(-1, self.remembered, 10)
        craft = given.craft
        late = delayed(motions, craft.lateness / self.tick_s)
        noise = craft.estimate_noise * sensors.deviations(self.world) * given.estimate_noise
        accel = state.specific_force + craft.accel_bias + craft.accel_deviation * given.accel_noise
        sensed = {"gyro": state.gyro, "rotor_speed": state.speed, "accel": accel}
        return Inputs(**vars(given), **sensed, **sensors.with_noise(late, noise))

    def truth(self, given: Given) -> dict[str, np.ndarray]:
        pos, vel, quat = _unpacked(self.state.motion)
        distance = norm(given.ref_pos - pos)
        own = {"pos": pos, "vel": vel, "quat": quat, "distance": distance}
        return super().truth(given) | own | {"crashed": has_crashed(quat, distance, given.max_tilt)}

    def _above(
        self, given: Given, motion: np.ndarray, pos: np.ndarray, quat: np.ndarray
    ) -> np.ndarray:
        """A craft that this `motion` takes below the floor rests on it, as it was before."""
        state, floor = self.state, given.floor[:, None]
        is_down, weight = motion[:, 2:3] < floor, to_body(quat, GRAVITY * UP + 0 * pos)
        state.specific_force = np.where(is_down, weight, state.specific_force)
        state.gyro = np.where(is_down, state.gyro - state.rate, state.gyro)
        state.rate = np.where(is_down, 0, state.rate)
        return np.where(is_down, joined(pos[:, :2], floor, 0 * pos, quat), motion)

    def _specific_force(self, given: Given, vel: np.ndarray, quat: np.ndarray) -> np.ndarray:
        craft, airspeed = given.craft, to_body(quat, vel - self.state.wind)
        drag, _ = _air(craft)
        pushed = to_body(quat, given.pushing) / craft.mass - drag * abs(airspeed) * airspeed
        thrust = dynamics.specific_thrust(craft, self.state.speed) * UP
        return thrust + dynamics.rotor_drag(craft, self.state.speed, airspeed) + pushed


def _air(craft: Crafts) -> tuple[np.ndarray, np.ndarray]:
    """(n, 3) each: how MuJoCo's air slows the box of this inertia, over speed² and over rate²."""
    moments = (craft.inertia * np.eye(3)).sum(axis=2)
    squares = 6 * (moments.sum(axis=1, keepdims=True) - 2 * moments) / craft.mass
    sides, density = np.sqrt(np.maximum(squares, 0)), craft.air_density
    a, b = np.roll(sides, 1, axis=1), np.roll(sides, 2, axis=1)
    return density * a * b / (2 * craft.mass), density * sides * (a**4 + b**4) / (64 * moments)


def _unpacked(motion: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The present position, velocity and attitude."""
    return motion[:, :3], motion[:, 3:6], motion[:, 6:10]
