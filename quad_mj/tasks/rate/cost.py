"""The rate task's cost, for tuners and for picking checkpoints. It never meets the benchmark."""

import numpy as np

from quad_mj.analysis.metrics import chatter
from quad_mj.control import Controller
from quad_mj.sim import Conditions
from quad_mj.tasks import Costs, fly
from quad_mj.tasks.rate import commands, scaling
from quad_mj.tasks.rate.fleet import SAMPLE_S, RateFleet

DEFAULT_CHATTER_BUDGET = 0.02
CHATTER_MARGIN = 0.98  # so that other setpoints stay within the budget too
FAIR_THROTTLE = 0.011  # above hover: more would buy a faster response


def pulse_costs(
    controller: Controller,
    conditions: Conditions,
    rng: np.random.Generator,
    flights: int,
    candidates: int,
    chatter_budget: float,
) -> Costs:
    """The MAE of a full pulse, times penalties for chatter over the budget and a high throttle.

    Only the start of each of the pulse's three phases is flown; its last third stands for the rest.
    """
    airframe = conditions.airframe
    third = round(80 * scaling.settling_scale(airframe))
    phase, timing = 3 * third, commands.pulse_timing(airframe)
    weights = np.ones((3, phase))
    weights[:, -third:] += np.maximum(np.diff([0, *timing]) - phase, 0)[:, None] / third
    weights = weights.ravel() / weights.sum()

    setpoints = commands.draw_setpoints(rng, flights, airframe)
    pulse = commands.pulses(setpoints, (phase, 2 * phase, 3 * phase), airframe.hover_throttle)
    seed = int(rng.integers(2**32))
    fleet = RateFleet.on(pulse.repeated(candidates), controller, conditions, seed, distinct=flights)
    flight = fly(fleet, controller, ("rate", "setpoint", "throttle"), SAMPLE_S)

    def mean(sizes: np.ndarray) -> np.ndarray:
        return sizes.reshape(candidates, -1).mean(axis=1)

    error = np.abs(flight["rate"] + fleet.gyro_bias - flight["setpoint"])
    mae = np.degrees(mean(np.tensordot(weights, error, 1)))
    load = mean(chatter(flight["throttle"], weights[1:]) * weights[1:].sum()) / chatter_budget
    throttle = mean(np.tensordot(weights, flight["throttle"], 1))
    surplus = throttle - airframe.hover_throttle - FAIR_THROTTLE
    cost = mae * np.maximum(load / CHATTER_MARGIN, 1) * (1 + 100 * surplus.clip(0))
    return Costs(cost, mae, int(fleet.end.sum()))


def episode_costs(
    fleet: RateFleet, controller: Controller, candidates: int, chatter_budget: float
) -> Costs:
    """The MAE of a started fleet's episodes, times a penalty for chatter over the budget."""
    flight = fly(fleet, controller, ("rate", "setpoint", "throttle"), SAMPLE_S)
    is_flown = np.arange(len(flight["rate"]))[:, None] * SAMPLE_S < fleet.end * fleet.dt
    error = np.abs(flight["rate"] + fleet.gyro_bias - flight["setpoint"]).mean(axis=2)
    mae = np.degrees(error.mean(axis=0, where=is_flown)).reshape(candidates, -1).mean(axis=1)
    changes = chatter(flight["throttle"], is_flown[1:]).reshape(candidates, -1)
    share = changes.mean(axis=1) / chatter_budget
    return Costs(mae * np.maximum(share, 1), mae, int(fleet.end.sum()))
