"""A batch of crafts, each with a reference to follow. Envs, benchmarks and tuners all fly one."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from quad_mj.common import QuadError
from quad_mj.control import Controller
from quad_mj.control.jit import quick
from quad_mj.sim import Conditions, Crafts
from quad_mj.sim.arrays import clamp
from quad_mj.sim.simulator import Simulator

Flight = dict[str, np.ndarray]  # recorded signals by name, with time as the first axis
TRAINING, TESTING = 1, 2  # streams of random numbers
STAGGERED_GROUPS = 64  # crafts that restart together share the cost of it


def _simulated(name: str) -> Any:
    """A signal of the simulator, in the layout that is quickest to compute with."""
    return property(lambda fleet: np.asfortranarray(getattr(fleet.sim, name)))


class Fleet(ABC):
    """Crafts with their references. Every signal is an attribute with one row for each craft."""

    pinned: ClassVar[bool]
    longest_dt: ClassVar[float]  # a slower controller's output is held for several ticks
    offers: ClassVar[tuple[str, ...]]  # the inputs that a controller may ask for
    own_inputs: ClassVar[Mapping[str, tuple[int, ...]]] = {}  # more, with one craft's shapes
    shown: ClassVar[tuple[str, ...]]  # the signals that a recorded flight keeps
    scheduled: ClassVar[tuple[str, ...]] = ("tick", "end")  # those that no motion can change
    constants: ClassVar[tuple[str, ...]] = ()  # the arrays that are no signals

    pos, vel, quat, rate = map(_simulated, ("pos", "vel", "quat", "rate"))  # the true ones
    gyro, rotor_speed = map(_simulated, ("gyro", "rotor_speed"))

    def __init__(self, conditions: Conditions, count: int, controller: Any) -> None:
        """Of `controller`, or of an architecture, it takes `dt`, `inputs` and `preview_s`."""
        self.check_offers("the controller", controller.inputs)
        if "accel" in controller.inputs:
            conditions = replace(conditions, accelerometer=True)
        self.input_names, self.preview_s = tuple(controller.inputs), tuple(controller.preview_s)
        self.ticks_per_call = math.ceil(controller.dt / self.longest_dt - 1e-9)
        self.dt, self.count = controller.dt / self.ticks_per_call, count
        self.sim = Simulator(conditions, count, self.dt, pinned=self.pinned)
        self.airframe, self.craft = self.sim.airframe, self.sim.crafts
        self.tick, self.end, self.change_tick = np.zeros((3, count), np.int64)
        self.changed_rows, self.may_change = np.zeros(self.craft.rows.shape), np.zeros(1, bool)

    @classmethod
    def check_offers(cls, label: str, inputs: Sequence[str]) -> None:
        if unknown := set(inputs) - set(offered := (*cls.offers, *cls.own_inputs)):
            raise QuadError(
                f"{label} asks for {min(unknown)}, but this task offers only {', '.join(offered)}"
            )

    @abstractmethod
    def follow(self) -> None:
        """Bring the reference up to `tick`."""

    def step(self, throttle: np.ndarray) -> None:
        self.sim.step(throttle)
        self.advance()

    def advance(self) -> None:
        """Move the clock on, with all that follows from it."""
        self.tick += 1
        if self.may_change[0] and len(due := np.flatnonzero(self.tick == self.change_tick)):
            self.sim.change(due, Crafts(self.changed_rows[due]))
        self.follow()

    def schedule(self) -> dict[str, np.ndarray]:
        """A copy of what no motion can change: the `scheduled` signals, and the crafts' numbers."""
        signals = {name: getattr(self, name).copy() for name in self.scheduled}
        return signals | {"craft": self.craft.rows.copy()}

    def leap(self, ticks: int) -> dict[str, np.ndarray]:
        """Advance without flying. The `schedule` at each tick broadcasts to (ticks, n, …)."""
        rows = []
        for _ in range(ticks):
            self.advance()
            rows.append(self.schedule())
        return {name: np.array([row[name] for row in rows]) for name in rows[0]}

    def change_later(self, ids: np.ndarray, crafts: Crafts, after_s: Any) -> None:
        """These crafts get other numbers in mid-flight. Each keeps only its latest such plan."""
        ticks = np.maximum(np.round(np.divide(after_s, self.dt)), 1)
        self.changed_rows[ids], self.change_tick[ids] = crafts.rows, self.tick[ids] + ticks
        self.may_change[0] = True

    def stagger(self) -> None:
        """Cut these episodes to different lengths, so that later ones start at different times."""
        groups = min(self.count, STAGGERED_GROUPS)
        self.end[:] = np.ceil(self.end * (1 - np.arange(self.count) % groups / groups))

    def inputs(self) -> dict[str, np.ndarray]:
        """What the controller asked for, as its sensors give it."""
        return {name: np.asfortranarray(getattr(self, name)) for name in self.input_names}

    def path_of(self, craft: int) -> np.ndarray:
        """(k, 3): the line that a craft is to follow, for the viewer."""
        return np.zeros((1, 3))

    def seed(self, seed: int, stream: int) -> None:
        """Training and testing have streams of their own, so that no seed makes them meet."""
        self.sim.seed(np.random.SeedSequence(seed, spawn_key=(stream,)))

    def state(self) -> dict[str, Any]:
        """All that changes in flight, as live objects."""
        arrays = {name: x for name, x in vars(self).items() if isinstance(x, np.ndarray)}
        return arrays | {"sim": self.sim.state()}

    @property
    def gyro_bias(self) -> np.ndarray:
        return np.asfortranarray(self.craft.gyro_bias)

    @property
    def accel(self) -> np.ndarray:
        return self.sim.read_accelerometer()

    accelerometer = accel

    @property
    def thrust(self) -> np.ndarray:
        """Of each rotor, in N."""
        return self.sim.rotor_thrust(self.sim.rotor_speed)


def rollout(fleet: Fleet, controller: Controller) -> Iterator[np.ndarray]:
    """Yields the throttles at each tick, and applies them when it is asked for the next."""
    controller.reset(fleet.count)
    control = quick(controller)
    while True:
        throttle = clamp(control(**fleet.inputs()), 0.0, 1.0)
        for _ in range(fleet.ticks_per_call):
            yield throttle
            fleet.step(throttle)


def fly(
    fleet: Fleet,
    controller: Controller,
    record: Sequence[str],
    period: float | None = None,
    dtype: type = float,
) -> Flight:
    """Fly a started fleet to its end, and keep these signals every `period`, or at every tick.

    Sample k is what the controller saw then, and what it did. `record` names signals of the fleet,
    `throttle`, or `controller` for whatever the controller's `signals()` gives.
    """
    period, ticks = period or fleet.dt, int(fleet.end.max())
    due = np.round(np.arange(0, ticks - 0.5, period / fleet.dt)).astype(int).tolist()
    names = [name for name in record if name not in ("throttle", "controller")]
    signals_of = getattr(controller, "signals", dict) if "controller" in record else dict
    flight, sample = Flight(), 0
    for tick, throttle in zip(range(ticks), rollout(fleet, controller), strict=False):
        if sample < len(due) and tick == due[sample]:
            signals = {name: getattr(fleet, name) for name in names} | signals_of()
            if "throttle" in record:
                signals["throttle"] = throttle
            if not sample:
                flight = {key: np.empty((len(due), *x.shape), dtype) for key, x in signals.items()}
            for name, values in signals.items():
                flight[name][sample] = values
            sample += 1
    fleet.sim.check()
    return flight
