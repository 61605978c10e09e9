"""Crafts that turn about their centres of mass, and the rates that they are told to follow."""

import numpy as np

from quad_mj.kernel import kernel
from quad_mj.sim.simulator import Conditions, Simulator
from quad_mj.tasks.commands import Commands
from quad_mj.tasks.rig import Rig


class RateRig(Rig):
    def __init__(self, conditions: Conditions, count: int) -> None:
        super().__init__(Simulator(conditions, count, dt=0.001, pinned=True))
        self.setpoint, self.collective = np.zeros((count, 3)), np.zeros(count)
        self.heading = np.zeros((count, 3))  # the sign of each setpoint's last change
        self.knot = np.zeros(count, np.int64)
        self.sensors = {"gyro": self.sim.gyro, "setpoint": self.setpoint}
        self.sensors["collective"] = self.collective

    def start(
        self, commands: Commands, spinning: bool = True, ids: np.ndarray | None = None
    ) -> None:
        """Restart these crafts, or all, at rest, with their rotors at the collective or stopped."""
        if ids is None or len(ids) == self.sim.count:
            ids, self.commands = np.arange(self.sim.count), commands
        else:
            self.commands.times[ids], self.commands.values[ids] = commands.times, commands.values
        self.tick[ids], self.end[ids], self.knot[ids] = 0, commands.ticks, 0
        self.setpoint[ids] = self.heading[ids] = 0
        self._follow()
        self.sim.reset(ids, self.collective[ids, None] * spinning)
        self.sim.read_gyro(ids)

    def state(self) -> dict[str, object]:
        followed = {"times": self.commands.times, "values": self.commands.values, "knot": self.knot}
        return super().state() | self.sensors | followed | {"heading": self.heading}

    def _follow(self) -> None:
        _interpolate(
            self.commands.times,
            self.commands.values,
            self.tick,
            self.knot,
            self.setpoint,
            self.collective,
            self.heading,
        )


@kernel
def _interpolate(
    times: np.ndarray,
    values: np.ndarray,
    tick: np.ndarray,
    knot: np.ndarray,
    setpoint: np.ndarray,
    collective: np.ndarray,
    heading: np.ndarray,
) -> None:
    for n in range(len(tick)):
        while knot[n] < times.shape[1] - 2 and times[n, knot[n] + 1] <= tick[n]:
            knot[n] += 1
        k = knot[n]
        along = min(max((tick[n] - times[n, k]) / (times[n, k + 1] - times[n, k]), 0.0), 1.0)
        for a in range(3):
            rate = values[n, k, a] + along * (values[n, k + 1, a] - values[n, k, a])
            if rate != setpoint[n, a]:
                heading[n, a] = 1.0 if rate > setpoint[n, a] else -1.0
            setpoint[n, a] = rate
        collective[n] = values[n, k, 3] + along * (values[n, k + 1, 3] - values[n, k, 3])
