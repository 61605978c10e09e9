"""The cost that tuners minimise and that picks checkpoints. It never meets the benchmark."""

import numpy as np

from quad_mj.analysis import rate_benchmark, spiral_benchmark
from quad_mj.analysis.metrics import euler_angles
from quad_mj.control.guidance import wrap
from quad_mj.sim.simulator import Conditions
from quad_mj.tasks import commands, missions, scaling
from quad_mj.tasks.rig import Pilot, fly
from quad_mj.tasks.spiral_rig import YAW_TURN

DEFAULT_CHATTER_BUDGET = 0.02
CHATTER_MARGIN = 0.98  # so that other setpoints stay within the budget too
FAIR_THROTTLE = 0.011  # above hover: more would buy a faster response
VALIDATION_FLIGHTS = {"rate": 64, "spiral": 192}


def validation_cost(pilot: Pilot, conditions: Conditions) -> float:
    rng = np.random.default_rng(commands.VALIDATION_SEED)
    return float(costs(pilot, conditions, rng, VALIDATION_FLIGHTS[pilot.task])[0][0])


def costs(
    pilot: Pilot,
    conditions: Conditions,
    rng: np.random.Generator,
    flights: int,
    rivals: int = 1,
    chatter_budget: float = DEFAULT_CHATTER_BUDGET,
) -> tuple[np.ndarray, np.ndarray, int]:
    """Each rival's cost and tracking error on the same drawn flights, and the steps simulated.

    Rival k is the pilot's crafts from `k * flights` on.
    """
    if pilot.task == "rate":
        return _rate_costs(pilot, conditions, rng, flights, rivals, chatter_budget)
    return _spiral_costs(pilot, conditions, rng, flights, rivals)


def _rate_costs(
    pilot: Pilot,
    conditions: Conditions,
    rng: np.random.Generator,
    flights: int,
    rivals: int,
    chatter_budget: float,
) -> tuple[np.ndarray, np.ndarray, int]:
    """The MAE of a full pulse, times penalties for chatter over the budget and a high throttle.

    Only the start of each of the pulse's three phases is flown; its last third stands for the rest.
    """
    airframe = conditions.airframe
    third = round(80 * scaling.trial_stretch(airframe))
    phase, timing = 3 * third, commands.pulse_ticks(airframe)
    weights = np.ones((3, phase))
    weights[:, -third:] += np.maximum(np.diff([0, *timing]) - phase, 0)[:, None] / third
    weights = weights.ravel() / weights.sum()

    setpoints = commands.draw_setpoints(rng, flights, airframe)
    pulse = commands.pulses(setpoints, (phase, 2 * phase, 3 * phase), airframe.hover_throttle)
    rig = rate_benchmark.started(conditions, pulse.repeated(rivals), int(rng.integers(2**32)), True)
    rig.sim.imperfections.share(flights)
    flight = fly(rig, pilot, ("rate", "setpoint", "throttle"))

    def mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return (weights @ np.abs(values).reshape(len(weights), -1)).reshape(rivals, -1).mean(axis=1)

    mae = np.degrees(mean(flight["rate"] + rig.sim.imu.bias - flight["setpoint"], weights))
    load = mean(np.diff(flight["throttle"], axis=0), weights[1:]) / chatter_budget
    surplus = mean(flight["throttle"], weights) - airframe.hover_throttle - FAIR_THROTTLE
    cost = mae * np.maximum(load / CHATTER_MARGIN, 1) * (1 + 100 * surplus.clip(0))
    return cost, mae, 3 * phase * flights * rivals


def _spiral_costs(
    pilot: Pilot, conditions: Conditions, rng: np.random.Generator, flights: int, rivals: int
) -> tuple[np.ndarray, np.ndarray, int]:
    """The geometric mean of the position error, raised by yaw error, overshoot and crashes.

    A window that follows the path counts its RMS error, and a stop the error of its last second.
    """
    windows = [missions.draw_window(rng) for _ in range(flights)]
    rig = spiral_benchmark.started(conditions, windows * rivals, pilot.dt)
    rig.sim.imperfections.share(flights)
    flight = fly(rig, pilot, ("pos", "ref_pos", "quat"), every=round(0.02 / pilot.dt))
    squares = np.square(flight["pos"] - flight["ref_pos"]).sum(axis=2)
    is_stop = np.array([window.start_s >= window.stop_s for window in windows] * rivals)
    error = np.sqrt(np.where(is_stop, squares[-len(squares) // 5 :].mean(0), squares.mean(0)))
    yaw = wrap(euler_angles(flight["quat"])[..., 2] - rig.ref_yaw)
    overshoot = (yaw * rig.plan[:, YAW_TURN]).max(axis=0).clip(0)
    cost = np.log(error + np.where(is_stop, 0.05, 0.005))
    cost += 0.5 * np.log1p((np.abs(yaw).mean(axis=0) + 2 * overshoot) / 0.02)
    cost = np.exp(np.where(rig.crashed, 20, cost).reshape(rivals, flights).mean(axis=1))
    return cost, np.median(error.reshape(rivals, flights), axis=1), int(rig.end.sum())
