"""Where each race ends. A goal is judged on flights that are not the benchmark's."""

from typing import Any

import numpy as np

from quad_mj.tasks.fleet import fly
from quad_mj.tasks.published import RATE
from quad_mj.tasks.rate.benchmark import PulseBenchmark
from quad_mj.tasks.rate.commands import draw_setpoints, pulses
from quad_mj.tasks.rate.fleet import RateFleet
from quad_mj.tasks.task import VALIDATION_SEED
from quad_mj.tasks.track.benchmark import scores
from quad_mj.tasks.track.fleet import TrackFleet
from quad_mj.tasks.track.trajectories import DRAWN_FLIGHTS, FAMILIES

TRACK_M = {"smooth": 0.012, "zigzag": 0.03}


def rate(controller: Any, conditions: Any) -> bool:
    """It beats the published PPO row, with no more than half throttle."""
    # A short look first: whatever is 5% off after half a second has no chance.
    setpoints = draw_setpoints(np.random.default_rng(VALIDATION_SEED), 8, conditions.airframe)
    fleet = RateFleet.on(pulses(setpoints, (200, 700, 700), 0), controller, conditions, 0)
    rate = fly(fleet, controller, ["rate"])["rate"][-100:].mean(axis=0) + fleet.gyro_bias
    if np.abs(rate / setpoints - 1).mean() > 0.05:
        return False
    metrics = PulseBenchmark(VALIDATION_SEED).measure(controller, conditions)
    keys = ("rise_ms", "settling_ms", "overshoot_pct", "steady_state_pct")
    beats = all(metrics[key] < RATE.rows["ppo_penalty"][key] for key in keys)
    return beats and max(metrics["throttle"], metrics["idle_throttle"]) <= 0.5


def track(controller: Any, conditions: Any) -> bool:
    """It is within `TRACK_M` on average, with no crash."""
    for family, most_m in TRACK_M.items():
        rng = np.random.default_rng(VALIDATION_SEED)
        missions = [FAMILIES[family].draw(rng) for _ in range(DRAWN_FLIGHTS)]
        flown = scores(TrackFleet.on(missions, controller, conditions), controller)
        if flown.crashed.any() or flown.distance.mean() > most_m:
            return False
    return True
