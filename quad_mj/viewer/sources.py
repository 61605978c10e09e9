"""Where the viewer's moments come from: recorded flights, or rigs that fly as you watch."""

from collections import deque
from collections.abc import Sequence

import mujoco
import numpy as np

from quad_mj.analysis import rate_benchmark, spiral_benchmark
from quad_mj.sim.simulator import Conditions
from quad_mj.tasks.missions import BENCHMARK
from quad_mj.tasks.rig import Flight, Pilot, Rig
from quad_mj.tasks.spiral_rig import SpiralRig
from quad_mj.viewer.stage import NOSE, SEGMENTS, Moment, rotated

NO_POINTS = np.zeros((1, 3))


class Recording:
    """Flights of one task. One that ends early, in a crash, stays where it ended."""

    def __init__(self, flights: Sequence[Flight], arm: float) -> None:
        self.flights = flights
        self.dt = min(float(flight["time"][1] - flight["time"][0]) for flight in flights)
        self.duration = max(float(flight["time"][-1]) for flight in flights)
        self.lines = [_path_and_trail(flight, np.array([NOSE * arm, 0, 0])) for flight in flights]

    def moments(self, time: float) -> list[Moment]:
        moments = []
        for flight, (path, trail) in zip(self.flights, self.lines, strict=True):
            sample = min(int(np.searchsorted(flight["time"], time - self.dt / 2)), len(trail) - 1)
            signals = {name: values[sample] for name, values in flight.items()}
            moments.append(Moment(signals, path, trail[: sample + 1]))
        return moments


def _path_and_trail(flight: Flight, nose: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if "ref_pos" in flight:
        return flight["ref_pos"], flight["pos"]
    # Where the nose would go at exactly the commanded rates, as the biased gyro counts them.
    quats, dt = np.tile(flight["quat"][0], (len(flight["quat"]), 1)), np.diff(flight["time"])
    for sample, rate in enumerate((flight["setpoint"] - flight["gyro_bias"])[:-1]):
        quats[sample + 1] = quats[sample]
        mujoco.mju_quatIntegrate(quats[sample + 1], rate, dt[sample])
    return rotated(nose, quats), rotated(nose, flight["quat"])


class Watcher:
    """Moments of a rig's first craft, with a trail of where it was when last looked at."""

    def __init__(self, rig: Rig, arm: float) -> None:
        self.rig, self.nose = rig, np.array([NOSE * arm, 0, 0])
        self.trail: deque[np.ndarray] = deque(maxlen=SEGMENTS)
        self.last_tick = 0

    def moment(self) -> Moment:
        rig = self.rig
        signals = {name: values[0].copy() for name, values in rig.signals().items()}
        signals["thrust"] = rig.sim.rotor_thrust(rig.sim.rotor_speed)[0]
        if rig.tick[0] < self.last_tick:
            self.trail.clear()
        self.last_tick = int(rig.tick[0])
        if isinstance(rig, SpiralRig):
            self.trail.append(signals["pos"])
            return Moment(signals, rig.paths.points(0), np.array(self.trail))
        self.trail.append(rotated(self.nose, signals["quat"]))
        return Moment(signals, NO_POINTS, np.array(self.trail))


class Live:
    """Each pilot flies its benchmark flight, and then goes on holding its last reference."""

    duration = np.inf

    def __init__(self, flyers: Sequence[tuple[Pilot, Conditions]], arm: float) -> None:
        self.flyers, self.arm, self.dt = flyers, arm, min(pilot.dt for pilot, _ in flyers)
        self.shoves = np.zeros((len(flyers), 6))  # force and torque, in the world frame
        self._restart()

    def moments(self, time: float) -> list[Moment]:
        first = self.watchers[0].rig
        if round(time / first.sim.dt) < first.tick[0]:
            self._restart()
        for (pilot, _), watcher, shove in zip(self.flyers, self.watchers, self.shoves, strict=True):
            rig = watcher.rig
            while rig.tick[0] < round(time / pilot.dt):
                rig.sim.push[0] = shove
                rig.step(pilot.step(rig.sensors))
            rig.sim.check()
        return [watcher.moment() for watcher in self.watchers]

    def _restart(self) -> None:
        self.watchers = []
        for pilot, conditions in self.flyers:
            rig: Rig = (
                rate_benchmark.started(conditions, rate_benchmark.commands(conditions, count=1))
                if pilot.task == "rate"
                else spiral_benchmark.started(conditions, [BENCHMARK], pilot.dt)
            )
            pilot.reset(1)
            self.watchers.append(Watcher(rig, self.arm))
