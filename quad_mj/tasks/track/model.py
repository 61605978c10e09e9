"""Free flight on the equations of `dynamics`, for gradients. A test holds it to MuJoCo."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

from quad_mj.control.estimation import UP
from quad_mj.control.inputs import Inputs
from quad_mj.control.part import Shapes
from quad_mj.sim import dynamics, state_estimate
from quad_mj.sim.airframe import GRAVITY
from quad_mj.sim.arrays import joined, norm, to_body, to_world, transform
from quad_mj.sim.turbulence import gusted
from quad_mj.sim.world import AIR_DENSITY, on_level_disc, real_moments
from quad_mj.tasks.model import Model, Named
from quad_mj.tasks.track.fleet import TrackFleet, has_flipped
from quad_mj.tasks.track.missions import Mission

# A crash has no gradient, so some crafts are harder to turn than any that the world draws.
HARD_SHARE, SLOWER_SHARE, MARGIN = 0.2, 0.7, 1.2


@dataclass
class TrackModel(Model):
    """`dt` is one step of the physics, and a tick has `substeps` of them."""

    substeps: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        self.tick_s = self.dt * self.substeps
        self.remembered = math.ceil(self.world.estimate_delay_s / self.tick_s) + 1

    def shapes(self) -> Shapes:
        """`motion` is position, velocity and attitude: now, a tick ago, and so on."""
        own = {"motion": (10 * self.remembered,), "wind": (3,), "specific_force": (3,)}
        return {**super().shapes(), **own}

    def draw_crafts(self, rng: np.random.Generator, count: int) -> Named:
        world, craft = self.world, super().draw_crafts(rng, count)
        is_hard, nominal = rng.random((count, 1)) < HARD_SHARE, np.diag(self.airframe.inertia)
        ways = np.where(rng.random((count, 3)) < SLOWER_SHARE, 1, -1)
        inertia = np.where(is_hard, 1 + ways * MARGIN * world.inertia, craft["inertia"])
        moments = real_moments(inertia * nominal)
        extra_mass = world.mass * rng.uniform(-1, 1, (count, 1))
        mass = 1 + np.where(is_hard, -abs(extra_mass), extra_mass)  # slow rotors give less torque
        late = rng.uniform(0, world.estimate_delay_s / self.tick_s, (count, 1))
        density = AIR_DENSITY * rng.uniform(0, world.drag, (count, 1))
        return craft | {
            "inertia": moments / nominal,
            "lag": np.where(is_hard, 1 + MARGIN * world.lag, craft["lag"]),
            "mass": mass,
            "drag": density / 2 * _areas(moments, mass * self.airframe.mass),
            "mean_wind": on_level_disc(rng, world.wind_m_s, count),
            "seen": np.maximum(1 - abs(np.arange(self.remembered) - late), 0),
        }

    def draw(
        self, rng: np.random.Generator, fleet: TrackFleet, missions: Sequence[Mission], ticks: int
    ) -> tuple[Named, Named]:
        """The crafts and what they are given, for the first crafts of a fleet that has started."""
        world, count, sim = self.world, len(missions), fleet.sim
        craft = self.draw_crafts(rng, count)
        craft["mass"] *= [[mission.mass_factor] for mission in missions]
        craft |= {
            "motion": np.hstack([sim.pos, sim.vel, sim.quat])[:count],
            "speed": sim.rotor_speed[:count],
            "distance_limit": fleet.distance_limit[:count, None],
        }
        shape = count, ticks
        given = fleet.references(count, ticks) | self.draw_noises(rng, (*shape, 3))
        deviations = {
            "estimate_noise": state_estimate.deviations(world),
            "accel_noise": np.full(3, self.imu.accelerometer_std_m_s2),
            "gust_noise": np.ones(3),
        }
        noises = {name: x * rng.standard_normal((*shape, len(x))) for name, x in deviations.items()}
        return craft, given | noises

    def start(self, craft: SimpleNamespace, given: SimpleNamespace) -> None:
        """They have come to their start at their present velocity."""
        state, (pos, vel, quat) = self.state, _unpacked(craft.motion)
        ages = self.tick_s * np.arange(self.remembered)
        state.motion = joined(*(joined(pos - age * vel, vel, quat) for age in ages))
        state.speed, state.gyro, state.wind = craft.speed, craft.bias, craft.mean_wind
        throttle = np.minimum(dynamics.throttle_for(self.airframe, craft.speed), 1)
        state.sent = np.tile(throttle, self.depth)
        state.specific_force = self._specific_force(craft, given, vel, quat)

    def step(self, throttle: np.ndarray, craft: SimpleNamespace, given: SimpleNamespace) -> None:
        """Semi-implicit Euler, as in MuJoCo."""
        state, dt, (pos, vel, quat) = self.state, self.dt, _unpacked(self.state.motion)
        gusts = self.world.gust_m_s * given.gust_noise
        state.wind = gusted(state.wind, craft.mean_wind, gusts, self.tick_s)
        air_noise = given.air_noise / math.sqrt(self.substeps)  # since each substep meets it again
        each = SimpleNamespace(air_noise=air_noise, gyro_noise=given.gyro_noise)
        for _ in range(self.substeps):
            state.specific_force = self._specific_force(craft, given, vel, quat)
            super().step(throttle, craft, each)
            vel = vel + dt * (to_world(quat, state.specific_force) - GRAVITY * UP)
            pos, quat = pos + dt * vel, quat + dt * dynamics.quat_derivative(quat, state.rate)
        state.motion = joined(pos, vel, quat / norm(quat)[:, None], state.motion[:, :-10])

    def inputs(self, craft: SimpleNamespace, given: SimpleNamespace) -> Inputs:
        state, motions = self.state, self.state.motion.reshape(-1, self.remembered, 10)
        late = (craft.seen[..., None] * motions).sum(axis=1)
        sensed = {"gyro": state.gyro, "rotor_speed": state.speed}
        sensed["accel"] = state.specific_force + given.accel_noise
        estimate = state_estimate.with_noise(late, given.estimate_noise)
        return Inputs(**sensed, **estimate, **_reference(given))

    def signals_for_rewards(self, craft: SimpleNamespace, given: SimpleNamespace) -> Named:
        (pos, vel, quat), state = _unpacked(self.state.motion), self.state
        truth = {"pos": pos, "vel": vel, "quat": quat, "rate": state.rate}
        truth |= {"rotor_speed": state.speed, "distance": norm(given.ref_pos - pos)}
        ends = {"crashed": has_flipped(quat), "distance_limit": craft.distance_limit[:, 0]}
        return truth | ends | _reference(given) | {"angle_limit": np.full(len(pos), np.inf)}

    def _specific_force(
        self, craft: SimpleNamespace, given: SimpleNamespace, vel: np.ndarray, quat: np.ndarray
    ) -> np.ndarray:
        frame, strength = self.airframe, craft.strength * self.state.speed
        force = transform(frame.wrench[:1], strength * strength) * UP + to_body(quat, given.push)
        if self.world.drag:
            airspeed = to_body(quat, vel - self.state.wind)
            force = force - craft.drag * abs(airspeed) * airspeed
        return force / (frame.mass * craft.mass)


def _areas(moments: np.ndarray, mass: np.ndarray) -> np.ndarray:
    """(n, 3): of the box with these moments of inertia, which is what MuJoCo's air meets."""
    sides = np.sqrt(6 * np.maximum(moments.sum(axis=1, keepdims=True) - 2 * moments, 0) / mass)
    return np.roll(sides, 1, axis=1) * np.roll(sides, 2, axis=1)


def _unpacked(motion: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The present position, velocity and attitude."""
    return motion[:, :3], motion[:, 3:6], motion[:, 6:10]


def _reference(given: SimpleNamespace) -> Named:
    found = {name: getattr(given, name) for name in ("ref_pos", "ref_vel", "ref_acc", "ref_jerk")}
    ahead = given.ref_ahead.reshape(len(given.ref_pos), -1, 3)
    return found | {"ref_yaw": given.ref_yaw[:, 0], "ref_ahead": ahead}
