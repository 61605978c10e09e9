"""Crafts in free flight, each with a path to follow and a push on the way."""

import math
from collections.abc import Sequence

import mujoco
import numpy as np

from quad_mj.kernel import kernel
from quad_mj.sim.airframe import GRAVITY
from quad_mj.sim.simulator import Conditions, Simulator
from quad_mj.tasks.missions import Mission, Vector
from quad_mj.tasks.paths import SampledPaths
from quad_mj.tasks.rig import Rig

CRASH_ERROR_M = 10.0
YAW_STEP = 0.1  # rad: a smaller turn has no overshoot to speak of
PUSH_ON, PUSH_OFF, ANGLE_LIMIT, YAW_TURN, PUSH = range(5)  # columns of a plan


class SpiralRig(Rig):
    def __init__(self, conditions: Conditions, count: int, dt: float) -> None:
        super().__init__(Simulator(conditions, count, dt, pinned=False))
        self.paths, self.plan = SampledPaths(count), np.zeros((count, PUSH + 3))
        self.reference, self.ref_yaw = np.zeros((3, count, 3)), np.zeros(count)
        self.crashed = np.zeros(count, bool)  # stays set until the next start
        sim = self.sim
        self.sensors = {"pos": sim.pos, "vel": sim.vel, "quat": sim.quat, "gyro": sim.gyro}
        self.sensors |= dict(zip(("ref_pos", "ref_vel", "ref_acc"), self.reference, strict=True))
        self.sensors["ref_yaw"] = self.ref_yaw

    def start(self, missions: Sequence[Mission], ids: np.ndarray | None = None) -> None:
        ids = np.arange(self.sim.count) if ids is None else ids
        mass_factor = np.array([mission.mass_factor for mission in missions])
        self.sim.reset(ids, self.sim.airframe.hover_throttle, mass_factor)
        for craft, mission in zip(ids.tolist(), missions, strict=True):
            self._plan(craft, mission)
            self._place(craft, mission, *self.paths.sample(craft, mission).tolist())
        self.tick[ids], self.crashed[ids] = 0, False
        self.sim.read_gyro(ids)
        self._follow()

    def signals(self) -> dict[str, np.ndarray]:
        return super().signals() | {"crashed": self.crashed}

    def state(self) -> dict[str, object]:
        own = {name: getattr(self, name) for name in ("plan", "reference", "ref_yaw", "crashed")}
        return super().state() | own | {"paths": self.paths.state()}

    def _plan(self, craft: int, mission: Mission) -> None:
        push = (share * self.sim.airframe.mass * GRAVITY for share in mission.push)
        on, off = (time - mission.start_s for time in mission.push_s)
        turn = math.remainder(mission.yaw - mission.attitude[2], math.tau)
        turning = math.copysign(abs(turn) > YAW_STEP, turn)
        self.plan[craft] = on, off, mission.angle_limit, turning, *push
        self.ref_yaw[craft] = mission.yaw
        self.end[craft] = round((mission.end_s - mission.start_s) / self.sim.dt)

    def _place(self, craft: int, mission: Mission, pos: Vector, vel: Vector, acc: Vector) -> None:
        sim, (roll, pitch, yaw) = self.sim, mission.attitude
        sim.pos[craft] = np.add(pos, mission.offset)
        if mission.start_s > 0:
            x, y, z, cos, sin = acc[0], acc[1], acc[2] + GRAVITY, math.cos(yaw), math.sin(yaw)
            forward, left = x * cos + y * sin, y * cos - x * sin
            roll -= math.atan2(left, math.hypot(forward, z))
            pitch += math.atan2(forward, z)
            sim.vel[craft] = vel
            sim.rotor_speed[craft] *= math.sqrt(math.hypot(x, y, z) / GRAVITY)
        mujoco.mju_euler2Quat(sim.quat[craft], np.array([roll, pitch, yaw], float), "XYZ")

    def _follow(self) -> None:
        sim, ref_pos = self.sim, self.sensors["ref_pos"]
        self.paths.follow(self.tick, sim.dt, self.reference)
        _push_and_watch(
            self.plan, self.tick, sim.dt, sim.pos, sim.quat, ref_pos, sim.push, self.crashed
        )


@kernel
def _push_and_watch(
    plan: np.ndarray,
    tick: np.ndarray,
    dt: float,
    pos: np.ndarray,
    quat: np.ndarray,
    ref_pos: np.ndarray,
    push: np.ndarray,
    crashed: np.ndarray,
) -> None:
    for n in range(len(tick)):
        is_pushed, distance = plan[n, PUSH_ON] <= tick[n] * dt + 1e-9 < plan[n, PUSH_OFF], 0.0
        for a in range(3):
            push[n, a] = plan[n, PUSH + a] * is_pushed
            distance += (ref_pos[n, a] - pos[n, a]) ** 2
        if quat[n, 1] ** 2 + quat[n, 2] ** 2 > 0.5 or distance > CRASH_ERROR_M**2:
            crashed[n] = True
