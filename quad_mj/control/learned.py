"""A learned controller: features, a policy and an action map. The env cuts it at the policy."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from quad_mj.control.inputs import Inputs
from quad_mj.control.jit import Jit
from quad_mj.control.part import Part, Shapes, named_state
from quad_mj.sim.arrays import clamp

Policy = Callable[[np.ndarray], np.ndarray]  # (n, features) to (n, actions)


@dataclass
class Architecture(Part, ABC):
    """Everything in a learned controller except its policy.

    At each tick `update` takes in the new sample, and `throttle` answers it. Every `hold` ticks,
    between the two, the policy turns `observe` into an action for `decide`.
    """

    task: ClassVar[str]
    dt: ClassVar[float]

    hold: int

    @property
    @abstractmethod
    def inputs(self) -> tuple[str, ...]: ...

    @property
    @abstractmethod
    def features(self) -> int:
        """The length of an observation."""

    @property
    def actions(self) -> int:
        return 4

    @property
    def parts(self) -> int:
        """How many alike parts observation and action have, so that one network can serve each."""
        return 1

    @property
    def preview_s(self) -> tuple[float, ...]:
        return ()

    def shapes(self) -> Shapes:
        return {**self.state_shapes, "action": (self.actions,)}

    def update(self, inputs: Inputs) -> None:
        """For filters and observers."""

    @abstractmethod
    def observe(self, inputs: Inputs) -> np.ndarray:
        """(n, features). It leaves the state alone."""

    def decide(self, action: np.ndarray) -> None:
        self.state.action = action

    @abstractmethod
    def throttle(self, inputs: Inputs) -> np.ndarray:
        """(n, 4), before clipping to [0, 1]."""

    def signals(self) -> dict[str, np.ndarray]:
        return super().signals() | {"action": self.state.action}


class Quick:
    """The four steps of an architecture that has been reset, each compiled."""

    def __init__(self, architecture: Architecture) -> None:
        kind = type(architecture)
        self.update, self.observe = Jit(kind.update, architecture), Jit(kind.observe, architecture)
        self.decide = Jit(kind.decide, architecture)
        self.throttle = Jit(kind.throttle, architecture)


class LearnedController(Part):
    is_traceable: ClassVar[bool] = False  # as a whole: `Clocked` is

    def __init__(self, architecture: Architecture, policy: Policy) -> None:
        self.architecture, self.policy = architecture, policy
        self.airframe, self.task, self.dt = (
            architecture.airframe,
            architecture.task,
            architecture.dt,
        )
        self.inputs, self.preview_s = architecture.inputs, architecture.preview_s

    def reset(self, count: int) -> None:
        super().reset(count)
        self.ticks, self.quick = 0, Quick(self.architecture)

    def __call__(self, **given: Any) -> np.ndarray:
        architecture, inputs = self.quick, Inputs(**given)
        architecture.update(inputs)
        if self.ticks % self.architecture.hold == 0:
            architecture.decide(self.policy(architecture.observe(inputs)))
        self.ticks += 1
        return clamp(architecture.throttle(inputs), 0.0, 1.0)


@dataclass
class Clocked(Part):
    """A learned controller without its branch, for an export or as part of another controller.

    The policy runs at every tick, and what it decides is kept only when a decision is due.
    """

    state_shapes: ClassVar[Shapes] = {"ticks": (1,)}  # since the last decision

    architecture: Architecture
    policy: Policy

    def __post_init__(self) -> None:
        own = self.architecture
        self.task, self.dt, self.inputs = own.task, own.dt, own.inputs

    def __call__(self, **given: Any) -> np.ndarray:
        architecture, inputs, ticks = self.architecture, Inputs(**given), self.state.ticks
        architecture.update(inputs)
        before = [(own, name, getattr(own, name)) for _, own, name in named_state(architecture)]
        architecture.decide(self.policy(architecture.observe(inputs)))
        if architecture.hold > 1:
            for own, name, old in before:
                setattr(own, name, np.where(ticks[:, 0] < 1, getattr(own, name).T, old.T).T)
            self.state.ticks = np.where(ticks + 1 < architecture.hold, ticks + 1, 0.0)
        return clamp(architecture.throttle(inputs), 0.0, 1.0)
