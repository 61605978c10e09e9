"""Calling a controller on symbols, with its state taken from a memory."""

import math
from collections.abc import Iterable
from typing import Any, cast

import numpy as np

from quad_mj.control.learned import Architecture, LearnedController
from quad_mj.control.network import Network
from quad_mj.control.part import Part, State, named_state
from quad_mj.expressions import Expression
from quad_mj.sim.arrays import clamp
from quad_mj.tracing import Traced, entries, symbols


class Tick:
    """For a controller that has been reset for one craft. It leaves expressions in its state."""

    def __init__(self, controller: Any, inputs: dict[str, Any]) -> None:
        self.controller, self.inputs = controller, inputs
        self.state = list(named_state(controller)) if isinstance(controller, Part) else []
        if isinstance(controller, LearnedController):
            self.controller = _Held(controller.architecture, controller.policy)
            self.state.append(("ticks", self.controller.clock, "ticks"))
        self.shapes = {name: getattr(owner, field).shape for name, owner, field in self.state}
        self.names = [each for name in self.shapes for each in self._entry_names(name)]

    def __call__(self, kept: list[str]) -> tuple[list[Any], dict[str, Any]]:
        """The throttles and the next state, if the memory holds the entries `kept`."""
        memory = dict(zip(kept, entries(symbols("memory", (len(kept),))), strict=True))
        for name, owner, field in self.state:
            before = [memory.get(each, 0.0) for each in self._entry_names(name)]
            setattr(owner, field, Traced(before).reshape(self.shapes[name]))
        throttle = self.controller(**{name: x.copy() for name, x in self.inputs.items()})
        after = [x for _, owner, field in self.state for x in entries(getattr(owner, field))]
        return entries(clamp(throttle, 0.0, 1.0)), dict(zip(self.names, after, strict=True))

    def _entry_names(self, name: str) -> Iterable[str]:
        return (f"{name}[{index}]" for index in range(math.prod(self.shapes[name])))


class _Held:
    """A learned controller without its branch: the policy runs at every tick, and what it
    decides is kept only when a decision is due. The controller sees this as its architecture."""

    hold = 1

    def __init__(self, architecture: Architecture, network: Any) -> None:
        if not isinstance(network, Network):
            raise TypeError("its policy is not a Network")
        self.architecture, self.network = architecture, network
        self.clock = State(1, {"ticks": (1,)})  # since the last decision
        self.controller = LearnedController(cast(Architecture, self), self.policy)
        self.controller.ticks = 0

    def __getattr__(self, name: str) -> Any:
        return getattr(self.architecture, name)

    def __call__(self, **inputs: Any) -> Any:
        return self.controller(**inputs)

    def policy(self, observation: Any) -> Any:
        call = Expression("network", self.network, *entries(observation))
        return Traced([[Expression("action", call, i) for i in range(self.architecture.actions)]])

    def decide(self, action: Any) -> None:
        state = [(owner, field) for _, owner, field in named_state(self.architecture)]
        before = [getattr(owner, field) for owner, field in state]
        self.architecture.decide(action)
        if (hold := self.architecture.hold) > 1:
            ticks = self.clock.ticks
            for (owner, field), old in zip(state, before, strict=True):
                setattr(owner, field, np.where(ticks[0, 0] < 1, getattr(owner, field), old))
            self.clock.ticks = np.where(ticks + 1 < hold, ticks + 1, 0.0)
