"""The classic tuning rule, from each axis's ultimate gain and period."""

from dataclasses import replace
from typing import Any

import numpy as np

from quad_mj.common import QuadError
from quad_mj.control.classical.pid import RatePid
from quad_mj.sim import Conditions, Imu, World
from quad_mj.tasks import Baseline, Task, fly
from quad_mj.tasks.rate import scaling
from quad_mj.tasks.rate.commands import pulses
from quad_mj.tasks.rate.fleet import RateFleet

GAINS_TRIED, REFINEMENTS = 32, 3


class ZieglerNichols(Baseline):
    def check(self, task: Task, conditions: Conditions) -> None:
        if RatePid.task not in task.controller_tasks:
            raise QuadError(
                f"pid_zn cannot tune task={task.name}: position and attitude are double "
                "integrators with lag, unstable at any proportional gain, so there is no ultimate "
                "gain; use agent=pid_tuned"
            )

    def controller(self, task: Task, conditions: Conditions, *_: Any) -> RatePid:  # type: ignore[override]
        gains = []
        for axis in range(3):
            gain, period = ultimate_gain(conditions, axis)
            gains += [0.6 * gain, 1.2 * gain / period, 0.075 * gain * period]
        return RatePid(conditions.airframe, np.array(gains))


def ultimate_gain(conditions: Conditions, axis: int) -> tuple[float, float]:
    """The proportional gain at which a nudge neither grows nor fades, and its period in s."""
    airframe = conditions.airframe
    silent = Imu(gyro_mean_deg_s=(0, 0, 0), gyro_std_deg_s=(0, 0, 0), accelerometer_std_m_s2=0)
    conditions = replace(conditions, imu=silent, world=World())
    duration = round(400 * scaling.time_scale(airframe))
    nudge = 1e-5 * np.eye(3)[[axis] * GAINS_TRIED]
    commands = pulses(nudge, (1, duration + 1, duration), airframe.hover_throttle)
    low, high = scaling.gain_scale(airframe)[3 * axis] * np.array([1, 1000])
    for _ in range(REFINEMENTS):
        gains = np.zeros((GAINS_TRIED, 9))
        gains[:, 3 * axis] = ladder = np.geomspace(low, high, GAINS_TRIED)
        pid = RatePid(airframe, gains)
        flight = fly(RateFleet.on(commands, pid, conditions, seed=0), pid, ["rate"])
        error = (flight["rate"] - nudge)[..., axis]
        _, early, _, late = (np.abs(quarter).max(axis=0) for quarter in np.array_split(error, 4))
        first = int(np.argmax((late > early) & (late > 0.1 * nudge.max())))
        if first == 0:
            raise QuadError("no proportional gain makes this airframe oscillate steadily")
        low, high = ladder[first - 1 : first + 1]
    crossings = np.flatnonzero(np.diff(np.sign(error[:, first])))
    return float(high), float(2 * np.diff(crossings).mean() * RatePid.dt)
