"""The preflight for free flight: trials in simulation that each end in a hover at the origin."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from quad_mj.analysis.metrics import chatter
from quad_mj.common import files
from quad_mj.sim import Conditions, World
from quad_mj.sim.arrays import wrap
from quad_mj.tasks.fleet import Flight, fly
from quad_mj.tasks.track.fleet import TrackFleet
from quad_mj.tasks.track.missions import HOVER, Mission

CRAFTS, FLIGHT_S, SAMPLE_S, WATCHED = 8, 12.0, 0.01, slice(-200, None)
SPREAD = {"mass": 0.1, "inertia": 0.15, "rotor": 0.05, "lag": 0.15, "gyro_bias_deg_s": 0.5}
NOISE = {"position_noise_m": 0.002, "velocity_noise_m_s": 0.02, "attitude_noise_deg": 0.3}
LEASH_M = files.read_yaml(files.ASSETS / "layouts.yaml")["crazyflie"]["leash_m"]
ACCEL_LAG_S = 0.0075  # of two poles at 30 Hz
UNTOLD_S = 0.01  # by which the estimate is later than the controller was told
MARGIN_S = np.array([0.01, 0.005])  # added to the estimate's lateness, and to the commands' delay
_trial = partial(Mission, HOVER, 0, FLIGHT_S, yaw=0)
TRIALS = {
    "in a hover": _trial(),
    "on take-off": _trial(offset=(0, 0, -0.5), floor=-0.5, rotor_speed=(0, 0, 0, 0)),
    "after a step of 0.5 m on each axis": _trial(offset=(0.5, -0.5, 0.5)),
    "after a step of 150° in yaw": _trial(yaw=np.radians(150)),
    "after a tilt of 45°": _trial(attitude=(0.57, -0.57, 0)),
    "towards a target 7 m away": _trial(offset=(-6, 3, -2)),
    "with longer delays": _trial(offset=(0.2, 0.2, 0)),
}


class Leashed(TrackFleet):
    """As in `quad_crazyflie.c`, the controller never sees its target far from the craft.

    Its accelerometer has the lag of the firmware's filter.
    """

    filtered: Any = None

    def inputs(self) -> dict[str, np.ndarray]:
        given = super().inputs()
        if "accel" in given:
            last = given["accel"] if self.filtered is None else self.filtered
            share = self.dt / (self.dt + ACCEL_LAG_S)
            given["accel"] = self.filtered = last + share * (given["accel"] - last)
        near = self.pos - np.clip(self.pos, -LEASH_M, LEASH_M)
        moved = {"ref_pos": near, "ref_ahead": near[:, None]}
        return {name: x + moved.get(name, 0) for name, x in given.items()}


def faults(controller: Any, real: Conditions, lateness_s: float) -> Iterator[str]:
    for fault, values, most in _measures(_flown(controller, real, lateness_s)):
        for trial, worst in zip(TRIALS, values.reshape(-1, CRAFTS).max(axis=1), strict=True):
            if not worst <= most:
                yield f"{trial} {fault.format(worst)}"


def _flown(controller: Any, real: Conditions, lateness_s: float) -> Flight:
    missions = [x for x in TRIALS.values() for _ in range(CRAFTS)]
    delays = np.tile([lateness_s + UNTOLD_S, real.airframe.delay], (len(missions), 1))
    delays[-CRAFTS:] += MARGIN_S
    room = {"estimate_delay_s": delays.max(), "delay_s": MARGIN_S[1]}
    world = World(**SPREAD, **NOISE).model_copy(update=room)
    fleet = Leashed.on(missions, controller, replace(real, world=world), distinct=CRAFTS)
    crafts = fleet.craft[:]
    crafts.lateness, crafts.delay = np.hsplit(delays, 2)
    fleet.sim.change(np.arange(fleet.count), crafts)
    signals = "pos", "vel", "quat", "rate", "ref_yaw", "throttle", "crashed"
    return fly(fleet, controller, signals, SAMPLE_S)


def _measures(flight: Flight) -> Iterator[tuple[str, np.ndarray, float]]:
    """A fault's words, each craft's figure, and the most that passes."""
    yield "it turns over or flies away", flight["crashed"][-1], 0
    yield "it reaches {:.1f} m/s", np.linalg.norm(flight["vel"], axis=2).max(axis=0), 4
    end = {name: x[WATCHED] for name, x in flight.items()}
    yield "it oscillates, by {:.0f} deg/s", np.degrees(end["rate"].std(axis=0).max(axis=1)), 30
    yield "it stays {:.2f} m off", np.linalg.norm(end["pos"], axis=2).mean(axis=0), 0.15
    yaw_error = wrap(end["ref_yaw"] - 2 * np.arctan2(end["quat"][..., 3], end["quat"][..., 0]))
    yield "its yaw stays {:.0f}° off", np.degrees(abs(yaw_error)).mean(axis=0), 15
    yield "its motors chatter, by {:.0%} of their range in 10 ms", chatter(end["throttle"]), 0.1
