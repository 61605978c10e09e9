"""Crafts that turn about their centres of mass, and the rates that they are told to follow."""

from typing import Any, Self

import numpy as np

from quad_mj.common.kernel import kernel
from quad_mj.sim import Conditions, Crafts
from quad_mj.sim.dynamics import steady_speed
from quad_mj.tasks import TESTING, Fleet
from quad_mj.tasks.rate import scaling
from quad_mj.tasks.rate.commands import Commands

SAMPLE_S = 0.001  # commands change, and metrics are taken, this often


class RateFleet(Fleet):
    """Crafts that are held at their centres of mass. `start` gives them their `Commands`."""

    pinned, longest_dt = True, SAMPLE_S
    offers = ("gyro", "accel", "rotor_speed", "setpoint", "collective")
    shown = (
        *("pos", "quat", "rate", "gyro", "gyro_bias", "accelerometer"),
        *("setpoint", "collective", "rotor_speed", "thrust"),
    )
    scheduled = (*Fleet.scheduled, "setpoint", "collective", "direction", "runaway_rate")
    constants = ("setpoint_scale", "overload")

    def __init__(self, conditions: Conditions, count: int, controller: Any) -> None:
        super().__init__(conditions, count, controller)
        self.setpoint, self.collective = np.zeros((count, 3), order="F"), np.zeros(count)
        self.direction = np.zeros((count, 3), order="F")  # the sign of each setpoint's last change
        self.setpoint_scale = scaling.setpoint_scale(self.airframe)
        self.overload = scaling.overload(self.airframe)
        self.runaway_rate = np.full(count, np.inf)  # beyond it, a training episode is cut off
        self.knot, self._room = np.zeros(count, np.int64), {"knots": 2}
        self.knot_ms = np.tile([0.0, 1.0], (count, 1))
        self.knot_setpoint, self.knot_collective = np.zeros((count, 2, 3)), np.zeros((count, 2))

    @classmethod
    def on(
        cls, commands: Commands, controller: Any, conditions: Conditions, seed: int, **start: Any
    ) -> Self:
        """A fleet for a test flight, started."""
        fleet = cls(conditions, len(commands.times_ms), controller)
        fleet.seed(seed, TESTING)
        fleet.start(commands, np.arange(fleet.count), **start)
        return fleet

    def start(
        self,
        commands: Commands,
        ids: np.ndarray,
        spinning: bool = True,
        nominal: Crafts | None = None,
        distinct: int | None = None,
    ) -> None:
        """Restart these crafts at rest, with their rotors at the collective or stopped."""
        self._make_room(knots := commands.times_ms.shape[1])
        self.knot_ms[ids, :knots], self.knot_ms[ids, knots:] = commands.times_ms, np.inf
        self.knot_setpoint[ids, :knots] = commands.setpoint
        self.knot_collective[ids, :knots] = commands.collective
        self.end[ids] = round(commands.duration_ms * SAMPLE_S / self.dt)
        self.tick[ids] = self.change_tick[ids] = 0
        self.knot[ids] = self.setpoint[ids] = self.direction[ids] = 0
        self.follow()
        throttle = np.tile(self.collective[ids, None], 4) * spinning
        self.sim.reset(ids, steady_speed(nominal or self.airframe, throttle), nominal, distinct)
        self.sim.read_gyro(ids)

    def follow(self) -> None:
        knots = self.knot_ms, self.knot_setpoint, self.knot_collective
        signals = self.knot, self.setpoint.T, self.collective, self.direction.T
        _interpolate(knots, self.tick, self.dt / SAMPLE_S, signals)

    def state(self) -> dict[str, Any]:
        self._make_room(self._room["knots"])  # a checkpoint may have set it
        return super().state() | {"room": self._room}

    def _make_room(self, knots: int) -> None:
        if (missing := knots - self.knot_ms.shape[1]) > 0:
            padding = [(0, 0), (0, missing)]
            self.knot_ms = np.pad(self.knot_ms, padding, constant_values=np.inf)
            self.knot_setpoint = np.pad(self.knot_setpoint, [*padding, (0, 0)])
            self.knot_collective = np.pad(self.knot_collective, padding)
            self._room["knots"] = knots


@kernel
def _interpolate(knots: tuple, tick: np.ndarray, tick_ms: float, signals: tuple) -> None:
    (times, setpoints, collectives), (knot, setpoint, collective, direction) = knots, signals
    for n in range(len(tick)):
        now = np.floor(tick[n] * tick_ms + 1e-9)  # a fast controller sees a step no sooner
        while knot[n] < times.shape[1] - 2 and times[n, knot[n] + 1] <= now:
            knot[n] += 1
        k = knot[n]
        along = min(max((now - times[n, k]) / (times[n, k + 1] - times[n, k]), 0.0), 1.0)
        for axis in range(3):
            start, end = setpoints[n, k, axis], setpoints[n, k + 1, axis]
            rate = start + along * (end - start)
            if rate != setpoint[axis, n]:
                direction[axis, n] = 1.0 if rate > setpoint[axis, n] else -1.0
            setpoint[axis, n] = rate
        collective[n] = collectives[n, k] + along * (collectives[n, k + 1] - collectives[n, k])
