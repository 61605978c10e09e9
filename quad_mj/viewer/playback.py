"""What the viewer plays, recorded or flown as you watch, and the clock that the keys move."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import mujoco
import numpy as np

from quad_mj.evaluation.evaluation import Evaluation
from quad_mj.sim.arrays import to_world
from quad_mj.tasks import Fleet, Flight, rollout
from quad_mj.viewer.stage import SEGMENTS, Moment

# GLFW's key codes. Letters are left to MuJoCo's viewer, which binds most of them.
SPACE, ENTER, RIGHT, LEFT, DOWN, UP, PAGE_UP, PAGE_DOWN, HOME = 32, 257, *range(262, 269)
KEYS = {
    "Space": "pause",
    "Left, Right": "single step",
    "Down, Up": "slower, faster",
    "PgUp, PgDn": "seek",
    "Home": "restart",
    "Enter": "follow, or see it all",
}
SPEED_RANGE = (1 / 1024, 16)
FORWARD = np.array([1.0, 0, 0])


@dataclass
class Playback:
    dt: float
    start: float
    end: float  # where it loops; a live flight has none
    speed: float = 1.0
    paused: bool = False
    following: bool = True

    def __post_init__(self) -> None:
        self.time = self.start

    def advance(self, seconds: float) -> None:
        if not self.paused:
            self.time += seconds * self.speed
            self.time = self.start if self.time > self.end else self.time

    def press(self, key: int) -> None:
        if key == ENTER:
            self.following = not self.following
        if key in (SPACE, LEFT, RIGHT):  # a single step pauses too
            self.paused = not self.paused if key == SPACE else True
        self.speed = float(np.clip(self.speed * {DOWN: 0.5, UP: 2}.get(key, 1), *SPEED_RANGE))
        tick, jump = round(self.time / self.dt), min((self.end - self.start) / 10, 3)
        times = {LEFT: (tick - 1) * self.dt, RIGHT: (tick + 1) * self.dt, HOME: self.start}
        times |= {PAGE_UP: self.time - jump, PAGE_DOWN: self.time + jump}
        self.time = float(np.clip(times.get(key, self.time), self.start, self.end))

    @property
    def caption(self) -> str:
        return "paused" if self.paused else f"x{self.speed:.3g}"


class Recording:
    """Flights of one task. One that ends early, in a crash, stays where it ended."""

    def __init__(self, flights: Sequence[Flight]) -> None:
        self.flights, self.lines = flights, [_path_and_trail(flight) for flight in flights]
        self.lowest = min(flight["pos"][:, 2].min() for flight in flights)
        self.dt = min(float(flight["time"][1] - flight["time"][0]) for flight in flights)
        self.duration = max(float(flight["time"][-1]) for flight in flights)

    def moments(self, time: float) -> list[Moment]:
        moments = []
        for flight, (path, trail) in zip(self.flights, self.lines, strict=True):
            sample = min(int(np.searchsorted(flight["time"], time - self.dt / 2)), len(trail) - 1)
            signals = {name: values[sample] for name, values in flight.items()}
            is_over = sample == len(trail) - 1 and time > signals["time"] + self.dt
            moments.append(Moment(signals, path, trail[: sample + 1], is_over))
        return moments


def _path_and_trail(flight: Flight) -> tuple[np.ndarray, np.ndarray]:
    if "ref_pos" in flight:
        return flight["ref_pos"], flight["pos"]
    # Where the nose would go at exactly the commanded rates, as the biased gyro counts them.
    quats, dt = np.tile(flight["quat"][0], (len(flight["quat"]), 1)), np.diff(flight["time"])
    for sample, rate in enumerate((flight["setpoint"] - flight["gyro_bias"])[:-1]):
        quats[sample + 1] = quats[sample]
        mujoco.mju_quatIntegrate(quats[sample + 1], rate, dt[sample])
    return to_world(quats, FORWARD), to_world(flight["quat"], FORWARD)


class Watcher:
    """Moments of a fleet's first craft, with a trail of where it was when last looked at."""

    def __init__(self, fleet: Fleet) -> None:
        self.fleet, self.last_tick, self.lowest = fleet, 0, fleet.path_of(0)[:, 2].min()
        self.trail: deque[np.ndarray] = deque(maxlen=SEGMENTS)

    def moment(self) -> Moment:
        fleet = self.fleet
        shown = (name for name in fleet.shown if name != "accelerometer")
        signals = {name: getattr(fleet, name)[0].copy() for name in shown}
        if fleet.tick[0] < self.last_tick:
            self.trail.clear()
        self.last_tick = int(fleet.tick[0])
        self.trail.append(to_world(fleet.quat, FORWARD)[0] if fleet.pinned else signals["pos"])
        return Moment(signals, fleet.path_of(0), np.array(self.trail))


class Live:
    """Each controller flies its benchmark flight, and then goes on holding its last reference."""

    duration = np.inf

    def __init__(self, evaluations: Sequence[Evaluation]) -> None:
        self.evaluations = evaluations
        self.shoves = np.zeros((len(evaluations), 6))  # force and torque, in the world frame
        self._restart()
        self.dt = min(watcher.fleet.dt for watcher in self.watchers)
        self.lowest = min(watcher.lowest for watcher in self.watchers)

    def moments(self, time: float) -> list[Moment]:
        first = self.watchers[0].fleet
        if round(time / first.dt) < first.tick[0]:
            self._restart()
        for watcher, ticks, shove in zip(self.watchers, self.rollouts, self.shoves, strict=True):
            fleet = watcher.fleet
            while fleet.tick[0] < round(time / fleet.dt):
                fleet.sim.push[0] = shove
                next(ticks)
            fleet.sim.check()
        return [watcher.moment() for watcher in self.watchers]

    def _restart(self) -> None:
        self.watchers, self.rollouts = [], []
        for each in self.evaluations:
            controller = each.controllers[each.label]
            fleet = each.benchmark.example(controller, each.conditions)
            self.watchers.append(Watcher(fleet))
            self.rollouts.append(rollout(fleet, controller))
