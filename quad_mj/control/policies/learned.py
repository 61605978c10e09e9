"""A learned controller: features, a policy and an action map. The env cuts it at the policy."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from inspect import signature
from typing import Any, ClassVar

import numpy as np

from quad_mj.control import INPUTS, Inputs, Part, Shapes, named_state
from quad_mj.control.jit import Jit
from quad_mj.control.policies.observation_terms import ObservationTerms
from quad_mj.sim.arrays import clamp, columns, dot
from quad_mj.tracing.network import Network

Policy = Callable[[np.ndarray], np.ndarray]  # (n, features) to (n, actions)


@dataclass
class Architecture(Part, ABC):
    """Everything in a learned controller except its policy.

    At each tick `update` takes in the new sample, and `throttle` answers it. Every `hold` ticks,
    between the two, the policy turns `observe` into an action for `decide`.
    """

    task: ClassVar[str]
    dt: ClassVar[float]
    # Each of these is a constant, unless it follows from the settings.
    inputs: ClassVar[Any]
    features: ClassVar[Any]  # the length of an observation
    actions: ClassVar[Any] = 4
    parts: ClassVar[Any] = 1  # alike ones of observation and action: one network serves each
    preview_s = tuple[float, ...]()  # no ClassVar, so that it may become a setting

    hold: int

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
        only_keeps = kind.decide is Architecture.decide  # which is quicker than a compiled call
        self.decide = architecture.decide if only_keeps else Jit(kind.decide, architecture)
        self.throttle = Jit(kind.throttle, architecture)


@dataclass
class Frontend(Part):
    """An architecture and a user's observation terms: what an env needs of a learned controller."""

    architecture: Architecture
    terms: ObservationTerms = field(default=None, kw_only=True)  # type: ignore[assignment]

    def __post_init__(self) -> None:
        own, self.terms = self.architecture, self.terms or ObservationTerms(self.airframe)
        self.task, self.dt, self.preview_s = own.task, own.dt, own.preview_s
        read = self.terms.input_shapes
        self.inputs = tuple(dict.fromkeys([*own.inputs, *read]))
        self.own_inputs = {name: tuple(read[name]) for name in read if name not in INPUTS}
        self.own_inputs |= getattr(own, "own_inputs", {})
        self.features = own.features + own.parts**2 * self.terms.width  # a slot for each part

    def observe(self, inputs: Inputs, quick: Quick | None = None) -> np.ndarray:
        features = (quick or self.architecture).observe(inputs)
        return self.terms.appended(features, inputs, self.architecture.parts)

    def started(self, inputs: Inputs, count: int) -> np.ndarray:
        """Begin episodes in the air, and give their first observation."""
        self.reset(count)
        self.start_airborne()
        self.architecture.update(inputs)
        return self.observe(inputs)


@dataclass
class WithPolicy(Frontend):
    """A network's memory is state like any other. Each part has its own."""

    policy: Policy

    def __post_init__(self) -> None:
        super().__post_init__()
        self.units = self.policy.memory if isinstance(self.policy, Network) else 0

    def shapes(self) -> Shapes:
        memory = {"memory": (self.architecture.parts, self.units)} if self.units else {}
        return {**self.state_shapes, **memory}

    def act(self, observation: np.ndarray) -> np.ndarray:
        if not self.units:
            return self.policy(observation)
        count, parts, units = self.state.memory.shape
        given = np.concatenate([observation.reshape(count, parts, -1), self.state.memory], axis=2)
        found = self.policy(given.reshape(count, -1)).reshape(count, parts, -1)
        self.state.memory = found[..., -units:]
        return found[..., :-units].reshape(count, -1)


class LearnedController(WithPolicy):
    is_traceable: ClassVar[bool] = False  # as a whole: `Clocked` is

    def __init__(self, architecture: Architecture, policy: Policy, terms: Any = None) -> None:
        super().__init__(architecture.airframe, architecture, policy, terms=terms)

    def reset(self, count: int) -> None:
        super().reset(count)
        self.ticks, self.quick = 0, Quick(self.architecture)
        if reset := getattr(self.policy, "reset", None):  # another library's may keep state
            reset(count) if signature(reset).parameters else reset()

    def __call__(self, **given: Any) -> np.ndarray:
        architecture, inputs = self.quick, Inputs(**given)
        architecture.update(inputs)
        if self.ticks % self.architecture.hold == 0:
            architecture.decide(self.act(self.observe(inputs, architecture)))
        self.ticks += 1
        return clamp(architecture.throttle(inputs), 0.0, 1.0)

    def clocked(self) -> "Clocked":
        return Clocked(self.airframe, self.architecture, self.policy, terms=self.terms)


@dataclass
class Clocked(WithPolicy):
    """A learned controller without its branch, for an export or as part of another controller.

    The policy runs at every tick, and what it decides is kept only when a decision is due.
    """

    state_shapes: ClassVar[Shapes] = {"ticks": (1,)}  # since the last decision

    def __call__(self, **given: Any) -> np.ndarray:
        architecture, inputs, ticks = self.architecture, Inputs(**given), self.state.ticks
        architecture.update(inputs)
        before = [(own, name, getattr(own, name)) for _, own, name in named_state(self)]
        architecture.decide(self.act(self.observe(inputs)))
        if architecture.hold > 1:
            for own, name, old in before:
                setattr(own, name, np.where(ticks[:, 0] < 1, getattr(own, name).T, old.T).T)
            self.state.ticks = np.where(ticks + 1 < architecture.hold, ticks + 1, 0.0)
        return clamp(architecture.throttle(inputs), 0.0, 1.0)


@dataclass
class Linear(Part):
    """What is left without the network: at every tick, each action is the same weighted sum of its
    own part of the observation. See Rajeswaran, Lowrey, Todorov and Kakade, "Towards Generalization
    and Simplicity in Continuous Control", NeurIPS 2017.
    """

    architecture: Architecture
    weights: np.ndarray  # a tuner gives each craft a row of its own

    def __post_init__(self) -> None:
        architecture, self.weights = self.architecture, np.array(self.weights, float, order="F")
        self.task, self.dt = architecture.task, architecture.dt
        self.inputs, self.preview_s = architecture.inputs, architecture.preview_s
        if self.weights.shape[-1:] != (architecture.features / architecture.actions,):
            raise ValueError("its weights do not fit its architecture")
        if not np.isfinite(self.weights).all():
            raise ValueError("its weights must be numbers")

    def tuned(self) -> list[tuple[dict[str, Any], str]]:
        return [(vars(self), "weights")]

    def __call__(self, **given: Any) -> np.ndarray:
        architecture, inputs = self.architecture, Inputs(**given)
        architecture.update(inputs)
        parts = np.split(architecture.observe(inputs), architecture.actions, axis=1)
        action = columns(*(dot(part, self.weights) for part in parts))
        architecture.decide(clamp(action, -1.0, 1.0))
        return clamp(architecture.throttle(inputs), 0.0, 1.0)
