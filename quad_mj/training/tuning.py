"""Fixed PID gains, found on the simulator: by CMA-ES, or by the Ziegler-Nichols rule."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from cmaes import CMA

from quad_mj.analysis.rate_benchmark import started
from quad_mj.control.controller import Controller
from quad_mj.control.law import GainLaw
from quad_mj.errors import QuadError
from quad_mj.settings import Imu, Task, TunedPid, World
from quad_mj.sim.airframe import Airframe
from quad_mj.sim.simulator import Conditions
from quad_mj.tasks import laws, scaling
from quad_mj.tasks.commands import pulses
from quad_mj.tasks.rig import fly
from quad_mj.training.objective import costs

# Spirals turn every way, so x shares its gains with y, and roll with pitch.
_CASCADE_FREE = np.array([0, 1, 2, 6, 7, 8, 9, 10, 13, 14])
_CASCADE_SHARED = np.array([0, 1, 2, 0, 1, 2, 3, 4, 5, 6, 7, 6, 7, 8, 9])


class Generation(NamedTuple):
    law: GainLaw  # the best guess so far
    row: dict[str, float]  # of the learning curve
    done: float


def tune(
    task: Task, conditions: Conditions, settings: TunedPid, steps: int, seed: int
) -> Iterator[Generation]:
    """Every generation meets new flights, so that the gains fit the distribution, not a sample."""
    airframe, rng, spent = conditions.airframe, np.random.default_rng([seed, 3]), 0
    start, flights = np.log(_first_guess(task, airframe)), settings.flights
    if task.name == "rate":  # a slow craft's flights are longer, and it needs as many
        steps = round(steps * scaling.trial_stretch(airframe))
    if task.name == "rate" and conditions.world != World():
        # Drawn crafts make the cost noisier. They need less gain, and a far stronger integral.
        steps, flights = 3 * steps, 2 * flights
        start[:9] += np.log([0.6, 10, 0.6] * 3)
    search = CMA(start, sigma=0.5, seed=seed, population_size=settings.population)
    while spent < steps:
        points = np.array([search.ask() for _ in range(settings.population)])
        rivals = Controller(_law(task, airframe, points.repeat(flights, 0)))
        cost, error, flown = costs(
            rivals, conditions, rng, flights, len(points), settings.chatter_budget
        )
        outside = np.square(points - _bounded(task, airframe, points)).sum(axis=1)
        search.tell(list(zip(points, np.log(cost) + 0.01 * outside, strict=True)))
        spent += flown
        row = {"steps": spent, "cost": np.median(cost), "error": np.median(error)}
        yield Generation(_law(task, airframe, search.mean), row, spent / steps)


def _first_guess(task: Task, airframe: Airframe) -> np.ndarray:
    if task.name == "spiral":
        return laws.fixed_pid(task, airframe).gains[_CASCADE_FREE] * ([2, 4, 1.5] * 2 + [1.5] * 4)
    gains = scaling.rate_gain_scale(airframe) * ([25, 1, 7] * 3)
    return np.append(gains, 0.001 * scaling.stretch(airframe))


def _bounded(task: Task, airframe: Airframe, points: np.ndarray) -> np.ndarray:
    if task.name == "rate":
        return points
    return points.clip(*(np.log(gains[_CASCADE_FREE]) for gains in laws.cascade_bounds(airframe)))


def _law(task: Task, airframe: Airframe, points: np.ndarray) -> GainLaw:
    values = np.exp(points)
    if task.name == "rate":
        return laws.gain_law(task, airframe, values[..., :9], values[..., 9])
    gains = values[..., _CASCADE_SHARED].clip(*laws.cascade_bounds(airframe))
    return laws.gain_law(task, airframe, gains)


def ziegler_nichols(task: Task, conditions: Conditions) -> GainLaw:
    """The classic rule, from each axis's ultimate gain and period."""
    gains = []
    for axis in range(3):
        gain, period = ultimate_gain(task, conditions, axis)
        gains += [0.6 * gain, 1.2 * gain / period, 0.075 * gain * period]
    return laws.gain_law(task, conditions.airframe, gains)


def ultimate_gain(task: Task, conditions: Conditions, axis: int) -> tuple[float, float]:
    """The proportional gain at which a nudge neither grows nor fades, and its period in s."""
    airframe, tries = conditions.airframe, 32
    silent = Imu(gyro_mean_deg_s=(0, 0, 0), gyro_std_deg_s=(0, 0, 0), accelerometer_std_m_s2=0)
    conditions = replace(conditions, imu=silent, world=World())
    ticks, nudge = round(400 * scaling.stretch(airframe)), 1e-5 * np.eye(3)[[axis] * tries]
    low, high = scaling.rate_gain_scale(airframe)[3 * axis] * np.array([1, 1000])
    for _ in range(3):
        gains = np.zeros((tries, 9))
        gains[:, 3 * axis] = ladder = np.geomspace(low, high, tries)
        rig = started(
            conditions, pulses(nudge, (1, ticks + 1, ticks), airframe.hover_throttle), 0, True
        )
        pilot = Controller(laws.gain_law(task, airframe, gains))
        error = (fly(rig, pilot, ["rate"])["rate"] - nudge)[..., axis]
        _, early, _, late = (np.abs(quarter).max(axis=0) for quarter in np.array_split(error, 4))
        first = int(np.argmax((late > early) & (late > 0.1 * nudge.max())))
        if first == 0:
            raise QuadError("no proportional gain makes this airframe oscillate steadily")
        low, high = ladder[first - 1 : first + 1]
    crossings = np.flatnonzero(np.diff(np.sign(error[:, first])))
    return float(high), float(2 * np.diff(crossings).mean() * rig.sim.dt)
