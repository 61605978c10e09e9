"""Calling a controller on symbols, with its state taken from a memory."""

import math
from collections.abc import Iterable
from functools import partial
from typing import Any

from quad_mj.control.learned import Clocked, LearnedController
from quad_mj.control.network import Network
from quad_mj.control.part import Part, named_state
from quad_mj.expressions import Expression
from quad_mj.sim.arrays import clamp
from quad_mj.tracing import Traced, entries, symbols


class Tick:
    """For a controller that has been reset for one craft. It leaves expressions in its state."""

    def __init__(self, controller: Any, inputs: dict[str, Any]) -> None:
        if isinstance(controller, LearnedController):
            controller = Clocked(controller.airframe, controller.architecture, controller.policy)
            controller.reset(1)
        self.controller, self.inputs, self.state = controller, inputs, []
        if isinstance(controller, Part):
            self.state = list(named_state(controller))
            controller.start_airborne()
            _trace_networks(controller)
        self.shapes = {name: getattr(owner, field).shape for name, owner, field in self.state}
        self.names = [each for name in self.shapes for each in self._entry_names(name)]
        self.airborne = self._entries()

    def __call__(self, kept: list[str]) -> tuple[list[Any], dict[str, Any]]:
        """The throttles and the next state, if the memory holds the entries `kept`."""
        memory = dict(zip(kept, entries(symbols("memory", (len(kept),))), strict=True))
        for name, owner, field in self.state:
            before = [memory.get(each, 0.0) for each in self._entry_names(name)]
            setattr(owner, field, Traced(before).reshape(self.shapes[name]))
        throttle = self.controller(**{name: x.copy() for name, x in self.inputs.items()})
        return entries(clamp(throttle, 0.0, 1.0)), self._entries()

    def _entries(self) -> dict[str, Any]:
        values = [x for _, owner, field in self.state for x in entries(getattr(owner, field))]
        return dict(zip(self.names, values, strict=True))

    def _entry_names(self, name: str) -> Iterable[str]:
        return (f"{name}[{index}]" for index in range(math.prod(self.shapes[name])))


def _trace_networks(part: Part) -> None:
    """From now on, each network in this part gives expressions."""
    if isinstance(part, Clocked):
        if not isinstance(part.policy, Network):
            raise TypeError("its policy is not a Network")
        part.policy = partial(_actions, part.policy, part.architecture.actions)
    for _, inner in part.parts_within():
        _trace_networks(inner)


def _actions(network: Network, count: int, observation: Any) -> Any:
    call = Expression("network", network, *entries(observation))
    return Traced([[Expression("action", call, index) for index in range(count)]])
