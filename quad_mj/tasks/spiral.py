"""The spiral task: follow a path in free flight, and hover where it stops."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import mujoco
import numpy as np
from numba.extending import register_jitable

from quad_mj.control.guidance import (
    ATTITUDE,
    EULER,
    MAX_TILT,
    POSITION,
    RATE_ERROR,
    THRUST,
    VELOCITY,
    rate_shortfall,
)
from quad_mj.control.law import GainLaw
from quad_mj.kernel import kernel
from quad_mj.settings import SpiralReward, SpiralTask
from quad_mj.sim.airframe import GRAVITY
from quad_mj.sim.simulator import Conditions, Simulator
from quad_mj.tasks.missions import DRAWS, Mission, Vector
from quad_mj.tasks.paths import SampledPaths
from quad_mj.tasks.rig import Rig

CRASH_ERROR_M = 10.0
SAFE_ANGLE = math.radians(30)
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


class SpiralEpisodes:
    """Draws the spiral task's episodes and scores their steps."""

    terms = tuple(SpiralReward.model_fields)

    def __init__(self, task: SpiralTask, conditions: Conditions, law: Any, count: int) -> None:
        self.law, self.rig = law, SpiralRig(conditions, count, law.dt)
        self.draw: Callable[[np.random.Generator], Mission] = DRAWS[task.missions]
        self.last_rate, self.crashed = np.zeros((count, 3)), self.rig.crashed

    def start(self, ids: np.ndarray) -> None:
        self.rig.start([self.draw(self.rig.sim.rng) for _ in ids], ids)
        self.last_rate[ids] = 0

    def score(self, action: np.ndarray, throttle: np.ndarray, out: np.ndarray) -> None:
        """Of the state that the law has just observed."""
        errors, period = self.law.observed, self.law.dt * self.law.hold
        rig, full_lift = self.rig, GRAVITY * self.rig.sim.airframe.thrust_to_weight
        _score(
            errors,
            rig.sim.rotor_speed,
            full_lift,
            rig.sim.rate,
            self.last_rate,
            period,
            action,
            rig.plan,
            rig.crashed,
            out,
        )
        if isinstance(self.law, GainLaw):  # its gains move the target, so they could game this term
            out[self.terms.index("guidance")] = 0

    def state(self) -> dict[str, object]:
        return {"rig": self.rig.state(), "last_rate": self.last_rate}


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


@register_jitable
def _share(error: float, half: float) -> float:
    """From 0 to 1, so that the metres lost at a stop do not drown the centimetres elsewhere."""
    return error / (error + half)


@kernel
def _score(
    errors: np.ndarray,
    rotor_speed: np.ndarray,
    full_lift: float,
    rate: np.ndarray,
    last_rate: np.ndarray,
    period: float,
    action: np.ndarray,
    plan: np.ndarray,
    crashed: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill `out` with the unweighted terms in the order of `SpiralReward`, then the error in m."""
    for n in range(len(errors)):
        position, velocity, body_rate, jolt, astray, effort = 0.0, 0.0, 0.0, 0.0, 1.0, 0.0
        for a in range(3):
            position += errors[n, POSITION + a] ** 2
            velocity += errors[n, VELOCITY + a] ** 2
            body_rate += errors[n, RATE_ERROR + a] ** 2
            astray *= 1 + abs(rate_shortfall(errors, n, a))
            jolt += ((rate[n, a] - last_rate[n, a]) / period) ** 2
            last_rate[n, a] = rate[n, a]
        for i in range(action.shape[1]):
            effort += action[n, i] ** 2 / action.shape[1]
        tilt, yaw = errors[n, ATTITUDE] ** 2 + errors[n, ATTITUDE + 1] ** 2, errors[n, ATTITUDE + 2]
        angle = max(abs(errors[n, EULER]), abs(errors[n, EULER + 1]))
        lift = 0.0
        for i in range(4):
            lift += full_lift / 4 * rotor_speed[n, i] ** 2
        astray *= 1 + abs(min(max(errors[n, THRUST], 0.0), full_lift) - lift) / 3
        upright = math.cos(errors[n, EULER]) * math.cos(errors[n, EULER + 1])
        beyond = max(math.cos(MAX_TILT) - upright, 0.0)  # warns of a flip before it happens
        crashed[n] |= angle > plan[n, ANGLE_LIMIT]
        out[0, n] = -(position + tilt + yaw**2)  # tracking
        out[1, n] = -_share(math.sqrt(position), 0.15)  # position
        out[2, n] = -math.log(astray) / 3 - 3 * beyond  # guidance
        out[3, n] = -_share(abs(yaw), 0.1)  # yaw
        out[4, n] = -_share(max(-yaw * plan[n, YAW_TURN], 0.0), 0.05)  # yaw_overshoot
        out[5, n] = -velocity  # velocity
        out[6, n] = -body_rate  # body_rate
        out[7, n] = -jolt  # smoothness
        out[8, n] = -1.0 * (angle > SAFE_ANGLE)  # safety
        out[9, n] = -effort  # effort
        out[10, n] = -1.0 * crashed[n]  # crash
        out[11, n] = math.sqrt(position)
