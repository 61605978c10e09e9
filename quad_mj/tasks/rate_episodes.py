"""The rate task's episodes and rewards."""

import math
from typing import Any

import numpy as np

from quad_mj.control.law import Law
from quad_mj.kernel import kernel
from quad_mj.settings import RateReward, RateTask
from quad_mj.sim.simulator import Conditions
from quad_mj.tasks import scaling
from quad_mj.tasks.commands import DRAWS
from quad_mj.tasks.rate_rig import RateRig

RUNAWAY = 12  # deviations of the setpoints
PRECISION_DEG_S = 3.0  # where `log_tracking` turns from linear to logarithmic, on the racer


class RateEpisodes:
    """Draws the rate task's episodes and scores their steps.

    A craft that spins away is cut off as by a time-out: a crash would be a way to escape the costs.
    """

    terms = tuple(RateReward.model_fields)

    def __init__(self, task: RateTask, conditions: Conditions, law: Law, count: int) -> None:
        self.task, self.airframe = task, conditions.airframe
        self.rig = RateRig(conditions, count)
        self.draw: Any = DRAWS[task.commands]
        self.last_throttle = np.zeros((count, 4))
        self.crashed = np.zeros(count, bool)
        self._precision = np.radians(PRECISION_DEG_S) * scaling.setpoint_scale(self.airframe)
        self._runaway = (
            RUNAWAY
            * np.radians(task.setpoint_std_deg_s)
            * scaling.setpoint_scale(self.airframe).max()
        )
        # A weak axis takes longest to settle, yet each action moves it least: it needs the say.
        say = np.sqrt(scaling.overload(self.airframe))
        self._shares = say / say.sum()

    def start(self, ids: np.ndarray) -> None:
        rig = self.rig
        commands = self.draw(rig.sim.rng, len(ids), self.airframe, self.task.setpoint_std_deg_s)
        rig.start(commands, self.task.commands != "pulse", ids)
        self.last_throttle[ids] = rig.sim.throttle[ids]

    def score(self, action: np.ndarray, throttle: np.ndarray, out: np.ndarray) -> None:
        rig = self.rig
        _score(
            rig.sim.rate,
            rig.sim.imu.bias,
            rig.sim.rotor_speed,
            rig.setpoint,
            rig.collective,
            rig.heading,
            throttle,
            self.last_throttle,
            self._precision,
            self._shares,
            out,
        )
        _cut_off(rig.sim.rate, self._runaway, rig.end)

    def state(self) -> dict[str, object]:
        return {"rig": self.rig.state(), "last_throttle": self.last_throttle}


@kernel
def _cut_off(rate: np.ndarray, limit: float, end: np.ndarray) -> None:
    for n in range(len(end)):
        if max(abs(rate[n, 0]), abs(rate[n, 1]), abs(rate[n, 2])) > limit:
            end[n] = 0


@kernel
def _score(
    rate: np.ndarray,
    bias: np.ndarray,
    rotor_speed: np.ndarray,
    setpoint: np.ndarray,
    collective: np.ndarray,
    heading: np.ndarray,
    throttle: np.ndarray,
    last_throttle: np.ndarray,
    precision: np.ndarray,
    shares: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill `out` with the bare terms in the order of `RateReward`, then the error in deg/s."""
    for n in range(len(rate)):
        size, squares, logs, spread, beyond = 0.0, 0.0, 0.0, 1.0, 0.0
        for a in range(3):
            error = rate[n, a] + bias[n, a] - setpoint[n, a]
            size += abs(error)
            squares += error * error
            far = 1 + abs(error) / precision[a]
            logs += shares[a] * math.log(np.float32(far))
            spread *= far
            over = max(error * heading[n, a], 0.0)
            beyond += over / (over + precision[a])
        jump, total, thrust, above, stopped, full = 0.0, 0.0, 0.0, 0, 0, 0
        for i in range(4):
            output = min(max(throttle[n, i], 0.0), 1.0)
            jump = max(jump, abs(output - last_throttle[n, i]))
            last_throttle[n, i] = output
            total += output
            thrust += rotor_speed[n, i] ** 2 / 4
            above += throttle[n, i] > 1
            stopped += output == 0
            full += output == 1
        commanded = setpoint[n, 0] != 0 or setpoint[n, 1] != 0 or setpoint[n, 2] != 0
        out[0, n] = -squares  # tracking
        out[1, n] = -logs  # log_tracking
        out[2, n] = -beyond / 3  # overshoot
        out[3, n] = -abs(thrust - collective[n] ** 2) / (1 + spread / 30)  # collective, once near
        out[4, n] = -jump  # oscillation
        out[5, n] = 1 - total / 4  # min_output
        out[6, n] = -above  # oversaturation
        out[7, n] = -1.0 * ((commanded and stopped > 2) or full == 4)  # passive
        out[8, n] = math.degrees(size) / 3
