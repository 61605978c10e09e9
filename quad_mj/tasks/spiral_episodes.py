"""The spiral task's episodes and rewards."""

import math
from collections.abc import Callable
from typing import Any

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
from quad_mj.sim.simulator import Conditions
from quad_mj.tasks.missions import DRAWS, Mission
from quad_mj.tasks.spiral_rig import ANGLE_LIMIT, YAW_TURN, SpiralRig

SAFE_ANGLE = math.radians(30)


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
