"""What a reward term is given, and how the terms add up to a reward."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np

from quad_mj import components
from quad_mj.checked_tracing import call_on_rows
from quad_mj.checking import unknown_key
from quad_mj.control.inputs import Inputs
from quad_mj.control.jit import is_ours
from quad_mj.control.learned import Architecture
from quad_mj.errors import QuadError
from quad_mj.sim.arrays import clamp
from quad_mj.tasks.fleet import Fleet


class Step(ABC):
    """One env step of every craft. The fleet's true state and reference are its attributes too."""

    def __init__(
        self,
        fleet: Fleet,
        architecture: Architecture,
        inputs: Inputs,
        action: np.ndarray,
        throttle: np.ndarray,
        previous: SimpleNamespace,
    ) -> None:
        self.fleet, self.architecture, self.inputs = fleet, architecture, inputs
        self.dt, self.action = architecture.dt * architecture.hold, action
        self.unclipped_throttle, self.throttle = throttle, clamp(throttle, 0.0, 1.0)
        self.previous_throttle, self.previous_rate = previous.throttle, previous.rate
        self.previous_action = previous.action

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # a copy asks for these before it has a fleet
            raise AttributeError(name)
        if (value := getattr(self.fleet, name, None)) is None:
            signals = sorted({*self.fleet.shown, *vars(self)} - {"fleet", "architecture", "inputs"})
            raise AttributeError(f"a step has no {name}; it has {', '.join(signals)}")
        vars(self)[name] = value
        return value

    @property
    @abstractmethod
    def tracking_error(self) -> np.ndarray:
        """(n,), in the task's `error_unit`. It is logged, and is no part of the reward."""

    @property
    def crashed(self) -> np.ndarray:
        """(n,): the episode terminates."""
        return np.zeros(self.fleet.count, bool)

    @property
    def cut_off(self) -> np.ndarray:
        """(n,): the episode is truncated."""
        return self.fleet.tick >= self.fleet.end


Term = Callable[[Any], np.ndarray]  # from a step to (n,)


class Reward:
    """A weighted sum of terms: the task's own, and a user's, given as functions or by name."""

    def __init__(
        self, weights: Mapping[str, float], terms: Mapping[str, Term], added: Mapping[str, Any]
    ) -> None:
        if unknown := weights.keys() - terms.keys() - added.keys():
            raise unknown_key(f"reward.{min(unknown)}", {*terms, *added})
        if unweighted := added.keys() - weights.keys():
            name = min(unweighted)
            raise QuadError(f"reward_terms.{name} has no weight: add +reward.{name}=WEIGHT")
        self.weights = dict(weights)
        self.terms = {**terms} | {name: _UserTerm(code) for name, code in added.items()}

    def weighted(self, step: Step) -> list[np.ndarray]:
        """Each term times its weight. One with no weight is not computed, and is zero."""
        return [
            weight * self.terms[name](step) if weight else np.zeros(step.fleet.count)
            for name, weight in self.weights.items()
        ]

    def traced(self, step: Step) -> Any:
        """The reward of a traced step. A `Watch` on this object tells when to trace it again."""
        if not any(self.weights.values()):
            raise QuadError("every reward term has a weight of 0, so there is nothing to learn")
        total: Any = 0.0
        for name, weight in self.weights.items():
            if weight:
                term = self._function(name)
                with components.blaming(f"reward.{name} has no gradients"):
                    value = term(step) if is_ours(term) else call_on_rows(term, step)
                    total = total + weight * value
        return total

    @property
    def is_ours(self) -> bool:
        return all(is_ours(self._function(name)) for name, weight in self.weights.items() if weight)

    def _function(self, name: str) -> Term:
        return getattr(self.terms[name], "function", self.terms[name])


class _UserTerm:
    def __init__(self, code: Any) -> None:
        self.name, self.function = components.name_of(code), components.resolve(code)

    def __call__(self, step: Step) -> np.ndarray:
        with components.blaming(self.name):
            return components.finite(self.function(step), (step.fleet.count,), "rewards")
