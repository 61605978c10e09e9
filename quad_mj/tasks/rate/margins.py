"""How much more gain, and how much more delay, a controller bears before it oscillates."""

from dataclasses import replace

import numpy as np

from quad_mj.control import Controller
from quad_mj.control.classical.pid import Pid
from quad_mj.sim import Conditions, World
from quad_mj.tasks import fly
from quad_mj.tasks.rate import scaling
from quad_mj.tasks.rate.commands import pulses
from quad_mj.tasks.rate.fleet import SAMPLE_S, RateFleet

GAINS = np.array([1, 1.1, 1.2, 1.3, 1.4, 1.5, 1.6, 1.8, 2, 2.2, 2.5, 3, 3.5, 4, 5, 6, 8])
DELAYS_MS = np.array([0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20])
KICK_DEG_S, FLIGHT_MS = 20, 1000  # on the racer
CALM_DEG_S = 0.5
DYING = 0.8  # the most of a swing that is left a third of the flight later
HEADINGS = {"gain_margin": "gain margin (×)", "delay_margin_ms": "delay margin (ms)"}
THROTTLES, SEED = 3, 5


class StrainedFleet(RateFleet):
    """Each craft's gyro reaches the controller larger, or later."""

    def strain(self, gains: np.ndarray, delays_ms: np.ndarray) -> None:
        self.gains, call_s = gains[:, None], self.dt * self.ticks_per_call
        self.calls_late = np.round(delays_ms * SAMPLE_S / call_s).astype(int)
        self.history = np.zeros((self.calls_late.max() + 1, self.count, 3))

    def inputs(self) -> dict[str, np.ndarray]:
        self.history = np.concatenate([self.gyro[None], self.history[:-1]])
        late = np.asfortranarray(self.gains * self.history[self.calls_late, np.arange(self.count)])
        return {name: late if name == "gyro" else x for name, x in super().inputs().items()}


def measure(controller: Controller, conditions: Conditions) -> dict[str, float]:
    """The least of those at hover, at full throttle and halfway between.

    The nominal craft is kicked, in calm air and with no noise in its gyro. It oscillates if that
    leaves a swing that does not die away. Both margins are 0 if it does so as it is.
    """
    gains = np.concatenate([GAINS, np.ones(len(DELAYS_MS))])
    delays = np.concatenate([np.zeros(len(GAINS)), DELAYS_MS])
    is_calm = ~_swings(controller, conditions, gains, delays).any(axis=1)
    by_gain, by_delay = map(np.logical_and.accumulate, np.split(is_calm, [len(GAINS)]))
    highest = GAINS[by_gain].max(initial=0), DELAYS_MS[by_delay].max(initial=0)
    return dict(zip(HEADINGS, map(float, highest), strict=True))


def swings(tunes: Pid, conditions: Conditions, gain: float, delay_ms: float) -> np.ndarray:
    """(tunes, 3), in deg/s, for a PID with rows of gains: 0 on an axis that has both margins."""
    count = len(tunes.gains)
    rows = replace(tunes, gains=np.tile(tunes.gains, (2 * THROTTLES, 1)))
    left = _swings(rows, conditions, np.repeat([gain, 1], count), np.repeat([0, delay_ms], count))
    return left[:count] + left[count:]


def _swings(
    controller: Controller, conditions: Conditions, gains: np.ndarray, delays_ms: np.ndarray
) -> np.ndarray:
    """(strains, 3), in deg/s: how much too large a swing stays, at the worst throttle."""
    hover, count = conditions.airframe.hover_throttle, THROTTLES * len(gains)
    end = round(FLIGHT_MS * scaling.time_scale(conditions.airframe) ** 0.5)
    throttles = np.linspace(hover, 1, THROTTLES).repeat(len(gains))[:, None]
    kick = pulses(np.full((count, 3), np.radians(KICK_DEG_S)), (20, 60, end), throttles)
    fleet = StrainedFleet.on(kick, controller, replace(conditions, world=World()), SEED, distinct=1)
    fleet.strain(np.tile(gains, THROTTLES), np.tile(delays_ms, THROTTLES))
    fleet.sim.calm("gyro_deviation", "vibration")
    rate = fly(fleet, controller, ("rate",), SAMPLE_S)["rate"]
    thirds = [third.std(axis=0) for third in np.array_split(rate, 3)[1:]]
    earlier, later = np.degrees(thirds).reshape(2, THROTTLES, -1, 3)
    return (later - np.maximum(CALM_DEG_S, DYING * earlier)).max(axis=0, initial=0)
