"""Crafts in free flight, each with a path to follow and a push on the way."""

import math
from collections.abc import Sequence
from typing import Any, Self

import mujoco
import numpy as np

from quad_mj.sim.airframe import GRAVITY
from quad_mj.sim.arrays import norm
from quad_mj.sim.conditions import ESTIMATE_KEYS, Conditions
from quad_mj.sim.state_estimate import StateEstimate
from quad_mj.tasks.fleet import Fleet
from quad_mj.tasks.task import TESTING
from quad_mj.tasks.track.missions import UNSEEN_SEED, Mission
from quad_mj.tasks.track.paths import DERIVATIVES, SPACING_S, SampledPaths

CRASH_ERROR_M = 10.0
STRAY_M, BRAKING_M_S2 = 0.7, 4.0
RESTART_EVERY_S = 0.2
YAW_STEP = 0.1  # rad: a smaller turn has no overshoot to speak of
REFERENCE = ("ref_pos", "ref_vel", "ref_acc", "ref_jerk", "ref_yaw")


def has_flipped(quat: np.ndarray) -> np.ndarray:
    """Whether the tilt is beyond 90°."""
    _, x, y, _ = quat.T
    return x * x + y * y > 0.5


class TrackFleet(Fleet):
    pinned, longest_dt = False, 0.01
    offers = ("pos", "vel", "quat", "gyro", "accel", "rotor_speed", *REFERENCE, "ref_ahead")
    shown = (
        *("pos", "vel", "quat", "rate", "gyro", "accelerometer"),
        *(*REFERENCE, "rotor_speed", "thrust", "crashed"),
    )

    def __init__(self, conditions: Conditions, count: int, controller: Any) -> None:
        super().__init__(conditions, count, controller)
        self.paths = SampledPaths(count, max(self.preview_s, default=0.0))
        self.reference = np.zeros((DERIVATIVES, 4, count))  # of x, y, z and yaw
        self.ref_pos, self.ref_vel, self.ref_acc, self.ref_jerk = (x[:3].T for x in self.reference)
        self.ref_yaw, self.mission_yaw = np.zeros((2, count))
        is_exact = (world := conditions.world) == world.without(ESTIMATE_KEYS)
        self.estimate = None if is_exact else StateEstimate(self.sim, world)
        self.push = np.zeros((count, 3), order="F")  # in N, in the world frame
        self.push_from_s, self.push_until_s = np.zeros((2, count))
        self.angle_limit, self.distance = np.zeros((2, count))
        self.distance_limit = np.zeros(count)
        self.yaw_direction = np.zeros(count)  # of the turn that the flight starts with, or 0
        self.clock = np.zeros(1, np.int64)  # the ticks since it was seeded
        self.crashed = np.zeros(count, bool)  # stays set until the next start

    @classmethod
    def on(
        cls,
        missions: Sequence[Mission],
        controller: Any,
        conditions: Conditions,
        seed: int = UNSEEN_SEED,
        **start: Any,
    ) -> Self:
        """A fleet for a test flight, started."""
        fleet = cls(conditions, len(missions), controller)
        fleet.seed(seed, TESTING)
        fleet.start(missions, np.arange(fleet.count), **start)
        return fleet

    def start(
        self, missions: Sequence[Mission], ids: np.ndarray, crafts: int | None = None
    ) -> None:
        mass_factor = np.array([mission.mass_factor for mission in missions])
        self.sim.reset(ids, self.airframe.hover_speed, mass_factor, crafts=crafts)
        for craft, mission in zip(ids.tolist(), missions, strict=True):
            self._plan(craft, mission)
            self._place(craft, mission, self.paths.sample(craft, mission))
        self.tick[ids], self.crashed[ids], self.distance_limit[ids] = 0, False, CRASH_ERROR_M
        self.sim.read_gyro(ids)
        if self.estimate:
            self.estimate.start(ids, crafts)
        self.follow()

    def limit_straying(self, ids: np.ndarray) -> None:
        """End these episodes far from the path, where a learner would only waste its time.

        There is room to brake from the path's top speed, since it may stop dead.
        """
        for craft in ids.tolist():
            speed = norm(np.diff(self.path_of(craft), axis=0)).max(initial=0) / SPACING_S
            self.distance_limit[craft] = STRAY_M + speed**2 / (2 * BRAKING_M_S2)

    def end_together(self, ids: np.ndarray) -> None:
        """Shorten these flights a little, since crafts that restart together share its cost."""
        self.end[ids] -= (self.clock + self.end[ids]) % round(RESTART_EVERY_S / self.dt)

    def seed(self, seed: int, stream: int) -> None:
        super().seed(seed, stream)
        self.clock[:] = 0
        if self.estimate:
            self.estimate.reseeded()

    def step(self, throttle: np.ndarray) -> None:
        super().step(throttle)
        self.clock += 1
        if self.estimate:
            self.estimate.advance()

    def inputs(self) -> dict[str, np.ndarray]:
        estimated = self.estimate.read() if self.estimate else {}
        return {name: estimated.get(name, exact) for name, exact in super().inputs().items()}

    def follow(self) -> None:
        time = self.tick * self.dt
        self.paths.follow(time, self.reference)
        self.ref_yaw = self.mission_yaw + self.reference[0, 3]
        self.sim.push[:, :3] = self.push * self._is_pushed(time)[:, None]
        self.distance = norm(self.ref_pos - self.pos)
        self.crashed |= has_flipped(self.sim.quat) | (self.distance > CRASH_ERROR_M)

    @property
    def ref_ahead(self) -> np.ndarray:
        return self.paths.positions(self.tick[:, None] * self.dt + self.preview_s)

    def references(self, count: int, ticks: int) -> dict[str, np.ndarray]:
        """(count, ticks, ·): the reference and the push that the first crafts will meet."""
        time = self.dt * np.arange(ticks)
        paths = np.array([self.paths.along(craft, time) for craft in range(count)])
        found = dict(zip(REFERENCE, np.moveaxis(paths[..., :3], 2, 0), strict=False))
        ahead = np.tile(np.add.outer(time, self.preview_s).ravel(), (count, 1))
        is_pushed = self._is_pushed(time[:, None]).T[:count, :, None]
        return found | {
            "ref_yaw": self.mission_yaw[:count, None, None] + paths[:, :, 0, 3:],
            "ref_ahead": self.paths.positions(ahead).reshape(count, ticks, -1),
            "push": self.push[:count, None] * is_pushed,
        }

    def path_of(self, craft: int) -> np.ndarray:
        return self.paths.points(craft)

    def state(self) -> dict[str, Any]:
        estimate = self.estimate.state() if self.estimate else {}
        return super().state() | {"paths": self.paths.state(), "estimate": estimate}

    def _is_pushed(self, time: np.ndarray) -> np.ndarray:
        return (self.push_from_s <= time + 1e-9) & (time + 1e-9 < self.push_until_s)

    def _plan(self, craft: int, mission: Mission) -> None:
        self.push[craft] = np.multiply(mission.push, self.airframe.mass * GRAVITY)
        self.push_from_s[craft], self.push_until_s[craft] = (
            time - mission.start_s for time in mission.push_s
        )
        turn = math.remainder(mission.yaw - mission.attitude[2], math.tau)
        self.yaw_direction[craft] = math.copysign(abs(turn) > YAW_STEP, turn)
        self.mission_yaw[craft], self.angle_limit[craft] = mission.yaw, mission.angle_limit
        self.end[craft] = round((mission.end_s - mission.start_s) / self.dt)

    def _place(self, craft: int, mission: Mission, reference: np.ndarray) -> None:
        sim, (roll, pitch, yaw) = self.sim, mission.attitude
        (*pos, path_yaw), (*vel, _), acc, _ = reference.tolist()
        yaw += path_yaw
        sim.pos[craft] = np.add(pos, mission.offset)
        if mission.start_s > 0:
            x, y, z, cos, sin = acc[0], acc[1], acc[2] + GRAVITY, math.cos(yaw), math.sin(yaw)
            forward, left = x * cos + y * sin, y * cos - x * sin
            roll -= math.atan2(left, math.hypot(forward, z))
            pitch += math.atan2(forward, z)
            sim.vel[craft] = vel
            sim.rotor_speed[craft] *= math.sqrt(math.hypot(x, y, z) / GRAVITY)
        mujoco.mju_euler2Quat(sim.quat[craft], np.array([roll, pitch, yaw], float), "XYZ")
