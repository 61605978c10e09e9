"""A rig is a batch of crafts with something to follow. Envs, benchmarks and tuners all fly one."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from quad_mj.control.law import Sensors
from quad_mj.sim.simulator import Simulator

Flight = dict[str, np.ndarray]  # signals by name, each (samples, crafts, …)


class Pilot(Protocol):
    task: str
    dt: float

    def reset(self, count: int) -> None: ...
    def step(self, sensors: Sensors) -> np.ndarray: ...
    def signals(self) -> dict[str, np.ndarray]: ...


class Rig(ABC):
    sensors: dict[str, np.ndarray]  # live: what a controller is given

    def __init__(self, sim: Simulator) -> None:
        self.sim = sim
        self.tick = np.zeros(sim.count, np.int64)
        self.end = np.zeros(sim.count, np.int64)

    def step(self, throttle: np.ndarray) -> None:
        self.sim.step(throttle)
        self.tick += 1
        self._follow()

    def signals(self) -> dict[str, np.ndarray]:
        """All that can be recorded, as live arrays."""
        sim = self.sim
        state = {"pos": sim.pos, "quat": sim.quat, "rate": sim.rate, "rotor_speed": sim.rotor_speed}
        return self.sensors | state | {"gyro_bias": sim.imu.bias}

    def state(self) -> dict[str, object]:
        return {"sim": self.sim.state(), "tick": self.tick, "end": self.end}

    @abstractmethod
    def _follow(self) -> None:
        """Bring the reference in `sensors` up to `tick`."""


def fly(rig: Rig, pilot: Pilot, record: Sequence[str], every: int = 1) -> Flight:
    """Fly a started rig to its end. Sample k is what the pilot saw at tick k, and what it did.

    `record` names signals of the rig or the pilot, `throttle` or `accelerometer`.
    """
    pilot.reset(rig.sim.count)
    signals, ticks, flight = rig.signals(), int(rig.end.max()), Flight()
    from_pilot = not pilot.signals().keys().isdisjoint(record)
    for tick in range(ticks):
        signals["throttle"] = throttle = pilot.step(rig.sensors)
        if tick % every == 0:
            if from_pilot:
                signals |= pilot.signals()
            if "accelerometer" in record:
                signals["accelerometer"] = rig.sim.read_accelerometer()
            if not flight:
                samples = -(-ticks // every)
                flight = {name: np.empty((samples, *signals[name].shape)) for name in record}
            for name, samples_of in flight.items():
                samples_of[tick // every] = signals[name]
        rig.step(throttle)
    rig.sim.check()
    return flight
