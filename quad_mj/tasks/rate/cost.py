"""The rate task's cost, for tuners and for picking checkpoints. It never meets the benchmark."""

from typing import Any

import numpy as np

from quad_mj.analysis.metrics import chatter
from quad_mj.sim import Conditions
from quad_mj.tasks import Flight
from quad_mj.tasks.rate import commands, scaling
from quad_mj.tasks.rate.fleet import SAMPLE_S, RateFleet

DEFAULT_CHATTER_BUDGET = 0.02
CHATTER_MARGIN = 0.98  # so that other setpoints stay within the budget too
FAIR_THROTTLE = 0.011  # above hover: more would buy a faster response


def short_pulses(controller: Any, conditions: Conditions, rng: Any, *counts: int) -> RateFleet:
    """Only the start of each of a pulse's three phases is flown."""
    airframe, (flights, candidates) = conditions.airframe, counts
    phase = 3 * round(80 * scaling.settling_scale(airframe))
    setpoints = commands.draw_setpoints(rng, flights, airframe)
    pulse = commands.pulses(setpoints, (phase, 2 * phase, 3 * phase), airframe.hover_throttle)
    seed = int(rng.integers(2**32))
    return RateFleet.on(pulse.repeated(candidates), controller, conditions, seed, distinct=flights)


def of_pulses(fleet: RateFleet, flight: Flight, flights: int, chatter_budget: float) -> Any:
    """The MAE of a full pulse, times penalties for chatter over the budget and a high throttle.

    The last third of each short phase stands for the rest of it.
    """
    third, timing = len(flight["rate"]) // 9, commands.pulse_timing(fleet.airframe)
    weights = np.ones((3, 3 * third))
    weights[:, -third:] += np.maximum(np.diff([0, *timing]) - 3 * third, 0)[:, None] / third
    weights = weights.ravel() / weights.sum()

    def mean(sizes: np.ndarray) -> np.ndarray:
        over_time = np.einsum("t,tnk->n", weights[-len(sizes) :], sizes) / sizes.shape[2]
        return over_time.reshape(-1, flights).mean(axis=1)

    mae = np.degrees(mean(np.abs(flight["rate"] + fleet.gyro_bias - flight["setpoint"])))
    load = mean(np.abs(np.diff(flight["throttle"], axis=0))) / chatter_budget
    surplus = mean(flight["throttle"]) - fleet.airframe.hover_throttle - FAIR_THROTTLE
    return mae * np.maximum(load / CHATTER_MARGIN, 1) * (1 + 100 * surplus.clip(0)), mae


def of_episodes(fleet: RateFleet, flight: Flight, flights: int, chatter_budget: float) -> Any:
    """The MAE of whole episodes, times a penalty for chatter over the budget."""
    is_flown = np.arange(len(flight["rate"]))[:, None] * SAMPLE_S < fleet.end * fleet.dt
    error = np.abs(flight["rate"] + fleet.gyro_bias - flight["setpoint"]).mean(axis=2)
    mae = np.degrees(error.mean(axis=0, where=is_flown)).reshape(-1, flights).mean(axis=1)
    changes = chatter(flight["throttle"], is_flown[1:]).reshape(-1, flights)
    return mae * np.maximum(changes.mean(axis=1) / chatter_budget, 1), mae
