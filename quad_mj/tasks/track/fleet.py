"""Crafts in free flight, each with a path to follow and a push on the way."""

import math
from collections.abc import Sequence
from typing import Any, Self

import mujoco
import numpy as np

from quad_mj.common import QuadError
from quad_mj.control.jit import is_ours
from quad_mj.sim import ESTIMATE_KEYS, GRAVITY, Conditions, Crafts
from quad_mj.sim.arrays import body_z, cross, norm, to_body
from quad_mj.tasks import TESTING, Fleet
from quad_mj.tasks.track.families import within
from quad_mj.tasks.track.missions import UNSEEN_SEED, Mission
from quad_mj.tasks.track.paths import DERIVATIVES, SPACING_S, SampledPaths

CRASH_ERROR_M, MAX_TILT_DEG = 10.0, 90.0
STRAY_M, BRAKING_M_S2 = 0.7, 4.0
TUMBLE_M = 5.0  # that a craft may lose while it turns upright
RESTART_EVERY_S = 0.2
YAW_STEP = 0.1  # rad: a smaller turn has no overshoot to speak of
REFERENCE = ("ref_pos", "ref_vel", "ref_acc", "ref_jerk", "ref_yaw")


def may_turn_over(max_tilt: np.ndarray) -> np.ndarray:
    return max_tilt > np.radians(MAX_TILT_DEG)


def has_crashed(quat: np.ndarray, distance: np.ndarray, max_tilt: np.ndarray) -> np.ndarray:
    _, x, y, _ = quat.T
    return (x * x + y * y > np.sin(max_tilt / 2) ** 2 + 1e-12) | (distance > CRASH_ERROR_M)


class TrackFleet(Fleet):
    """Crafts in free flight. `start(missions, ids)` gives each of these crafts a `Mission`."""

    pinned, longest_dt = False, 0.01
    offers = ("pos", "vel", "quat", "gyro", "accel", "rotor_speed", *REFERENCE, "ref_ahead")
    shown = (
        *("pos", "vel", "quat", "rate", "gyro", "accelerometer"),
        *(*REFERENCE, "rotor_speed", "thrust", "crashed"),
    )
    scheduled = (
        *(*Fleet.scheduled, *REFERENCE, "ref_ahead", "pushing"),
        *("yaw_direction", "max_tilt", "angle_limit", "distance_limit", "floor"),
    )

    def __init__(self, conditions: Conditions, count: int, controller: Any) -> None:
        super().__init__(conditions, count, controller)
        self.paths = SampledPaths(count, max(self.preview_s, default=0.0))
        self.reference = np.zeros((DERIVATIVES, 4, count))  # of x, y, z and yaw
        self.ref_pos, self.ref_vel, self.ref_acc, self.ref_jerk = (x[:3].T for x in self.reference)
        self.ref_yaw, self.mission_yaw = np.zeros((2, count))
        is_exact = (world := conditions.world) == world.without(ESTIMATE_KEYS)
        self.estimate = None if is_exact else self.sim.state_estimate(world)
        self.push = np.zeros((count, 3), order="F")  # in N, in the world frame
        self.push_from_s, self.push_until_s = np.zeros((2, count))
        self.angle_limit, self.distance, self.distance_limit, self.floor = np.zeros((4, count))
        self.max_tilt = np.full(count, np.radians(MAX_TILT_DEG))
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
        max_tilt_deg: float = MAX_TILT_DEG,
        **start: Any,
    ) -> Self:
        """A fleet for a test flight, started."""
        fleet = cls(conditions, len(missions), controller)
        fleet.seed(seed, TESTING)
        fleet.max_tilt[:] = np.radians(max_tilt_deg)
        fleet.start(missions, np.arange(fleet.count), **start)
        return fleet

    def start(
        self,
        missions: Sequence[Mission],
        ids: np.ndarray,
        distinct: int | None = None,
        nominal: Crafts | None = None,
    ) -> None:
        nominal = nominal or self.sim.nominal(len(ids))
        if any(mission.airframe for mission in missions):
            nominal = Crafts.of([mission.airframe or self.airframe for mission in missions])
        weights, hover_speed = GRAVITY * nominal.mass[:, 0], nominal.hover_speed
        nominal.mass *= [[mission.mass_factor] for mission in missions]
        missions = [within(mission, mission.airframe or self.airframe) for mission in missions]
        starts = [self.paths.sample(*each) for each in zip(ids.tolist(), missions, strict=True)]
        speeds = [*map(_rotor_speed, missions, starts, hover_speed[:, 0])]
        self.sim.reset(ids, np.array(speeds), nominal, distinct)
        self.tick[ids] = self.change_tick[ids] = 0
        for craft, mission, start, weight in zip(ids, missions, starts, weights, strict=True):
            self._plan(craft, mission, weight)
            self._place(craft, mission, start)
        self.crashed[ids], self.distance_limit[ids] = False, CRASH_ERROR_M
        self.sim.read_gyro(ids)
        if self.estimate:
            self.estimate.start(ids)
        self.follow()

    def limit_straying(self, ids: np.ndarray) -> None:
        """End these episodes far from the path, where a learner would only waste its time.

        There is room to brake from the path's top speed, since it may stop dead, and to recover
        from a start that is far off, fast or in a tumble.
        """
        sim, tops = self.sim, [norm(np.diff(self.path_of(k), axis=0)).max(initial=0) for k in ids]
        speed = np.divide(tops, SPACING_S) + norm(sim.vel[ids] - self.ref_vel[ids])
        lift = self.ref_acc[ids] + (0, 0, GRAVITY)
        is_askew = (body_z(sim.quat[ids]) * lift).sum(axis=1) < 0.8 * norm(lift)
        is_tumbling = is_askew | sim.rate[ids].any(axis=1)
        room = self.distance[ids] + speed**2 / (2 * BRAKING_M_S2) + TUMBLE_M * is_tumbling
        self.distance_limit[ids] = STRAY_M + room

    def end_together(self, ids: np.ndarray) -> None:
        """Shorten these flights a little, since crafts that restart together share its cost."""
        self.end[ids] -= (self.clock + self.end[ids]) % round(RESTART_EVERY_S / self.dt)

    def seed(self, seed: int, stream: int) -> None:
        super().seed(seed, stream)
        self.clock[:] = 0
        if self.estimate:
            self.estimate.counters["tick"] = 0

    def step(self, throttle: np.ndarray) -> None:
        pos, quat = self.sim.pos.copy(), self.sim.quat.copy()
        self.sim.step(throttle)
        if len(down := np.flatnonzero(self.sim.pos[:, 2] < self.floor)):
            pos[:, 2] = self.floor
            self.sim.rest(down, pos[down], quat[down])
        self.advance()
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
        self.sim.push[:, :3] = self._push_at(time)
        self.distance = norm(self.ref_pos - self.pos)
        self.crashed |= has_crashed(self.sim.quat, self.distance, self.max_tilt)

    def leap(self, ticks: int) -> dict[str, np.ndarray]:
        """All the ticks at once, unless a subclass may schedule more."""
        if not is_ours(self):
            return super().leap(ticks)
        tick, rows = self.tick + np.arange(1, ticks + 1)[:, None], self.craft.rows.T.copy()
        time, reference = tick * self.dt, np.empty((DERIVATIVES, 4, ticks, self.count))
        self.paths.follow(time.ravel(), reference.reshape(DERIVATIVES, 4, -1))
        later = np.arange(1, ticks + 1)[:, None] * self.dt + self.preview_s
        later, which = np.unique(later.round(12), return_inverse=True)  # most are seen again
        ahead = self.paths.positions(self.tick[:, None] * self.dt + later).T[:, which]
        own = dict(zip(REFERENCE, np.moveaxis(reference[:, :3], 1, -1), strict=False))
        own |= {"tick": tick, "ref_yaw": self.mission_yaw + reference[0, 3]}
        own |= {"ref_ahead": ahead.transpose(1, 3, 2, 0), "pushing": self._push_at(time)}
        is_changed = (self.tick < self.change_tick) & (self.change_tick <= tick)
        self.change_tick[is_changed[-1]], self.tick[:] = tick[-1, is_changed[-1]], tick[-1] - 1
        self.advance()
        if is_changed.any():
            own["craft"], (_, changed) = np.tile(rows, (ticks, 1, 1)).mT, is_changed.nonzero()
            own["craft"][is_changed] = self.craft.rows[changed]
        return self.schedule() | own

    @property
    def ref_ahead(self) -> np.ndarray:
        return self.paths.positions(self.tick[:, None] * self.dt + self.preview_s)

    @property
    def pushing(self) -> np.ndarray:
        return self.sim.push[:, :3]

    def path_of(self, craft: int) -> np.ndarray:
        return self.paths.points(craft)

    def state(self) -> dict[str, Any]:
        estimate = self.estimate.state() if self.estimate else {}
        return super().state() | {"paths": self.paths.state(), "estimate": estimate}

    def _push_at(self, time: np.ndarray) -> np.ndarray:
        is_pushed = (self.push_from_s <= time + 1e-9) & (time + 1e-9 < self.push_until_s)
        return self.push * is_pushed[..., None]

    def _plan(self, craft: int, mission: Mission, weight: float) -> None:
        self.push[craft] = np.multiply(mission.push, weight)
        push_s = np.subtract(mission.push_s, mission.start_s)
        self.push_from_s[craft], self.push_until_s[craft] = push_s
        turn = math.remainder(mission.yaw - mission.attitude[2], math.tau)
        self.yaw_direction[craft] = math.copysign(abs(turn) > YAW_STEP, turn)
        self.mission_yaw[craft], self.angle_limit[craft] = mission.yaw, mission.angle_limit
        self.floor[craft] = mission.floor
        self.end[craft] = round((mission.end_s - mission.start_s) / self.dt)
        if mission.change:
            mission.change(changed := self.craft[craft])
            self.change_later(np.array([craft]), changed, mission.change_s - mission.start_s)

    def _place(self, craft: int, mission: Mission, reference: np.ndarray) -> None:
        sim, (roll, pitch, yaw) = self.sim, mission.attitude
        (*pos, path_yaw), (*vel, _), acc, jerk = reference.tolist()
        yaw += path_yaw
        sim.pos[craft], sim.rate[craft] = np.add(pos, mission.offset), mission.rate
        sim.vel[craft] = mission.velocity
        if mission.start_s > 0:
            x, y, z, cos, sin = acc[0], acc[1], acc[2] + GRAVITY, math.cos(yaw), math.sin(yaw)
            forward, left = x * cos + y * sin, y * cos - x * sin
            roll -= math.atan2(left, math.hypot(forward, z))
            pitch += math.atan2(forward, z)
            sim.vel[craft] += vel
        mujoco.mju_euler2Quat(sim.quat[craft], np.array([roll, pitch, yaw], float), "XYZ")
        if mission.start_s > 0 and may_turn_over(self.max_tilt[craft]):  # a loop turns quickly
            force = np.array([[x, y, z]])
            turn_w = cross(force, np.array([jerk[:3]])) / max(x * x + y * y + z * z, 1.0)
            sim.rate[craft] += to_body(sim.quat[craft, None], turn_w)[0]


def _rotor_speed(mission: Mission, reference: np.ndarray, hover_speed: float) -> Sequence[float]:
    if mission.rotor_speed is not None:
        if len(mission.rotor_speed) != 4 or not all(0 <= x <= 1 for x in mission.rotor_speed):
            raise QuadError("a mission's rotor_speed must be four fractions from 0 to 1")
        return mission.rotor_speed
    x, y, z, _ = (mission.start_s > 0) * reference[2]
    return [hover_speed * math.sqrt(math.hypot(x, y, z + GRAVITY) / GRAVITY)] * 4
