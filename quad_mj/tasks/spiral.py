"""The spiral task: follow a path in free flight, and hover where it stops."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import mujoco
import numba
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
    wrap,
)
from quad_mj.control.law import GainLaw
from quad_mj.errors import QuadError
from quad_mj.settings import SpiralReward, SpiralTask
from quad_mj.sim.airframe import GRAVITY
from quad_mj.sim.simulator import Conditions, Simulator
from quad_mj.tasks.missions import DRAWS, Mission
from quad_mj.tasks.rig import Rig

CRASH_ERROR_M = 10.0
SAFE_ANGLE = math.radians(30)
YAW_STEP = 0.1  # rad: a smaller turn has no overshoot to speak of
KNOTS = 128  # a path is sampled once, so that following it calls no Python
START, SPACING, STOP, PUSH_ON, PUSH_OFF, ANGLE_LIMIT, YAW_TURN, PUSH = range(8)  # of a plan

# Central differences on five points: position, velocity, acceleration and jerk.
_DELTA_S = 0.005
_STENCIL = np.array(
    [[0, 0, 12, 0, 0], [1, -8, 0, 8, -1], [-1, 16, -30, 16, -1], [-6, 12, 0, -12, 6]]
) / (12 * _DELTA_S ** np.arange(4)[:, None])


class SpiralRig(Rig):
    def __init__(
        self, conditions: Conditions, count: int, dt: float = 0.002, knots: int = KNOTS
    ) -> None:
        super().__init__(Simulator(conditions, count, dt, pinned=False))
        self.knots, self.plan = np.zeros((count, knots, 4, 3)), np.ones((count, PUSH + 3))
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
            self._place(craft, mission)
        self.tick[ids], self.crashed[ids] = 0, False
        self.sim.read_gyro(ids)
        self._follow()

    def signals(self) -> dict[str, np.ndarray]:
        return super().signals() | {"crashed": self.crashed}

    def state(self) -> dict[str, object]:
        names = ("knots", "plan", "reference", "ref_yaw", "crashed")
        return super().state() | {name: getattr(self, name) for name in names}

    def _plan(self, craft: int, mission: Mission) -> None:
        last = min(mission.stop_s, mission.end_s)
        times = np.linspace(min(mission.start_s, last), last, self.knots.shape[1])
        around = (times[:, None] + _DELTA_S * np.arange(-2, 3)).ravel()
        points = np.asarray(mission.path(around), float)
        if points.shape != (len(around), 3) or not np.isfinite(points).all():
            raise QuadError("a path must map k times to finite positions of shape (k, 3)")
        self.knots[craft] = _STENCIL @ points.reshape(-1, 5, 3)
        push = np.multiply(mission.push, self.sim.airframe.mass * GRAVITY)
        timing = mission.start_s, times[1] - times[0], mission.stop_s, *mission.push_s
        turn = wrap(mission.yaw - mission.attitude[2])
        turning = np.sign(turn) * (abs(turn) > YAW_STEP)
        self.plan[craft] = *timing, mission.angle_limit, turning, *push
        self.ref_yaw[craft] = mission.yaw
        self.end[craft] = round((mission.end_s - mission.start_s) / self.sim.dt)

    def _place(self, craft: int, mission: Mission) -> None:
        sim, (position, velocity, acceleration, _) = self.sim, self.knots[craft, 0]
        roll, pitch, yaw = mission.attitude
        sim.pos[craft] = position + mission.offset
        if mission.start_s > 0:
            x, y, z = lift = acceleration + np.array([0, 0, GRAVITY])
            forward, left = x * np.cos(yaw) + y * np.sin(yaw), y * np.cos(yaw) - x * np.sin(yaw)
            roll, pitch = (
                roll - np.arctan2(left, np.hypot(forward, z)),
                pitch + np.arctan2(forward, z),
            )
            sim.vel[craft] = velocity
            sim.rotor_speed[craft] *= np.sqrt(np.linalg.norm(lift) / GRAVITY)
        mujoco.mju_euler2Quat(sim.quat[craft], np.array([roll, pitch, yaw], float), "XYZ")

    def _follow(self) -> None:
        sim = self.sim
        _follow(
            self.knots,
            self.plan,
            self.tick,
            sim.dt,
            sim.pos,
            sim.quat,
            self.reference,
            sim.push,
            self.crashed,
        )


class SpiralEpisodes:
    """Draws the spiral task's episodes and scores their steps."""

    terms = tuple(SpiralReward.model_fields)

    def __init__(self, task: SpiralTask, conditions: Conditions, law: Any, count: int) -> None:
        self.law, self.rig = law, SpiralRig(conditions, count)
        self.draw: Callable[[np.random.Generator], Mission] = DRAWS[task.missions]
        self.last_rate, self.crashed = np.zeros((count, 3)), self.rig.crashed

    def start(self, ids: np.ndarray) -> None:
        self.rig.start([self.draw(self.rig.sim.rng) for _ in ids], ids)
        self.last_rate[ids] = 0

    def score(self, action: np.ndarray, throttle: np.ndarray, out: np.ndarray) -> None:
        errors, period = self.law.errors(self.rig.sensors), self.law.dt * self.law.hold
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


@numba.njit(cache=True, error_model="numpy")
def _follow(
    knots: np.ndarray,
    plan: np.ndarray,
    tick: np.ndarray,
    dt: float,
    pos: np.ndarray,
    quat: np.ndarray,
    reference: np.ndarray,
    push: np.ndarray,
    crashed: np.ndarray,
) -> None:
    """Interpolate the path with cubic Hermite splines, apply the push, and watch for a crash."""
    for n in range(len(tick)):
        elapsed, spacing = tick[n] * dt, plan[n, SPACING]
        now = plan[n, START] + elapsed + 1e-9
        moving = now < plan[n, STOP]
        place = elapsed / spacing if moving else knots.shape[1] - 1.0
        k = min(int(place), knots.shape[1] - 2)
        s = place - k
        blend, leave, arrive = s * s * (3 - 2 * s), s * (1 - s) ** 2, s * s * (s - 1)
        distance = 0.0
        for a in range(3):
            for order in range(3):
                first, second = knots[n, k, order, a], knots[n, k + 1, order, a]
                bend = leave * knots[n, k, order + 1, a] + arrive * knots[n, k + 1, order + 1, a]
                value = first + blend * (second - first) + spacing * bend
                reference[order, n, a] = value if moving or order == 0 else 0.0
            push[n, a] = plan[n, PUSH + a] * (plan[n, PUSH_ON] <= now < plan[n, PUSH_OFF])
            distance += (reference[0, n, a] - pos[n, a]) ** 2
        if quat[n, 1] ** 2 + quat[n, 2] ** 2 > 0.5 or distance > CRASH_ERROR_M**2:
            crashed[n] = True


@register_jitable
def _share(error: float, half: float) -> float:
    """From 0 to 1, so that the metres lost at a stop do not drown the centimetres elsewhere."""
    return error / (error + half)


@numba.njit(cache=True, error_model="numpy")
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
        position, velocity, body_rate, jolt, astray, effort = 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
        for a in range(3):
            position += errors[n, POSITION + a] ** 2
            velocity += errors[n, VELOCITY + a] ** 2
            body_rate += errors[n, RATE_ERROR + a] ** 2
            astray += math.log1p(abs(rate_shortfall(errors, n, a)))
            jolt += ((rate[n, a] - last_rate[n, a]) / period) ** 2
            last_rate[n, a] = rate[n, a]
        for i in range(action.shape[1]):
            effort += action[n, i] ** 2 / action.shape[1]
        tilt, yaw = errors[n, ATTITUDE] ** 2 + errors[n, ATTITUDE + 1] ** 2, errors[n, ATTITUDE + 2]
        angle = max(abs(errors[n, EULER]), abs(errors[n, EULER + 1]))
        lift = (
            full_lift
            * (
                rotor_speed[n, 0] ** 2
                + rotor_speed[n, 1] ** 2
                + rotor_speed[n, 2] ** 2
                + rotor_speed[n, 3] ** 2
            )
            / 4
        )
        astray += math.log1p(abs(min(max(errors[n, THRUST], 0.0), full_lift) - lift) / 3)
        upright = math.cos(errors[n, EULER]) * math.cos(errors[n, EULER + 1])
        beyond = max(math.cos(MAX_TILT) - upright, 0.0)  # warns of a flip before it happens
        crashed[n] |= angle > plan[n, ANGLE_LIMIT]
        out[0, n] = -(position + tilt + yaw**2)  # tracking
        out[1, n] = -_share(math.sqrt(position), 0.15)  # position
        out[2, n] = -astray / 3 - 3 * beyond  # guidance
        out[3, n] = -_share(abs(yaw), 0.1)  # yaw
        out[4, n] = -_share(max(-yaw * plan[n, YAW_TURN], 0.0), 0.05)  # yaw_overshoot
        out[5, n] = -velocity  # velocity
        out[6, n] = -body_rate  # body_rate
        out[7, n] = -jolt  # smoothness
        out[8, n] = -1.0 * (angle > SAFE_ANGLE)  # safety
        out[9, n] = -effort  # effort
        out[10, n] = -1.0 * crashed[n]  # crash
        out[11, n] = math.sqrt(position)
