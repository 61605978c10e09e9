"""What a term is given, and the terms that score a step, end an episode or inform a critic."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import cached_property, reduce
from types import SimpleNamespace
from typing import Any

import numpy as np

from quad_mj.common import QuadError, components
from quad_mj.common.checking import unknown_key
from quad_mj.control import Inputs
from quad_mj.control.jit import is_ours
from quad_mj.control.policies.learned import Architecture
from quad_mj.control.policies.observation_terms import as_columns
from quad_mj.sim.arrays import clamp
from quad_mj.tasks.fleet import Fleet
from quad_mj.tracing.checked import call_on_rows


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

    @cached_property
    def crashed(self) -> np.ndarray:
        """(n,): the episode terminates."""
        return np.zeros(self.fleet.count, bool)

    @property
    def cut_off(self) -> np.ndarray:
        """(n,): the episode is truncated."""
        return self.fleet.tick >= self.fleet.end


Term = Callable[[Any], np.ndarray]  # from a step to (n,)


class Reward:
    """A weighted sum of terms: the task's own, and a user's, given as functions or by name.

    It also holds the user's terminations and critic terms, which are functions of a step too.
    """

    def __init__(
        self,
        weights: Mapping[str, float],
        terms: Mapping[str, Term],
        added: Mapping[str, Any],
        terminations: Mapping[str, Any] = {},
        critic_terms: Mapping[str, Any] = {},
    ) -> None:
        if unknown := weights.keys() - terms.keys() - added.keys():
            raise unknown_key(f"reward.{min(unknown)}", {*terms, *added})
        if unweighted := added.keys() - weights.keys():
            name = min(unweighted)
            raise QuadError(f"reward_terms.{name} has no weight: add +reward.{name}=WEIGHT")
        self.weights = dict(weights)
        self.terms = {**terms} | {name: _UserTerm(code) for name, code in added.items()}
        self.terminations = {name: _UserTerm(x, "booleans") for name, x in terminations.items()}
        self.critic_terms = [_UserTerm(code) for code in critic_terms.values()]
        self.logged = [*(f"reward/{term}" for term in weights), "error"]

    def crashed(self, step: Step) -> np.ndarray:
        """Call it before the terms, so that a termination costs what a crash does."""
        return _ended(step, [termination(step) for termination in self.terminations.values()])

    def weighted(self, step: Step) -> list[np.ndarray]:
        """Each term times its weight. One with no weight is not computed, and is zero."""
        return [
            weight * self.terms[name](step) if weight else np.zeros(step.fleet.count)
            for name, weight in self.weights.items()
        ]

    def privileged(self, step: Step) -> list[np.ndarray]:
        return [term.columns(step) for term in self.critic_terms]

    def traced(self, step: Step) -> tuple[Any, list[Any]]:
        """`crashed` and `weighted`. A `Watch` on this object tells when to trace them again."""
        if not any(self.weights.values()):
            raise QuadError("every reward term has a weight of 0, so there is nothing to learn")

        def traced(key: str, term: Term) -> Any:
            with components.blaming(f"{key} has no gradients"):
                function = getattr(term, "function", term)
                return function(step) if is_ours(function) else call_on_rows(function, step)

        ends = [traced(f"terminations.{name}", term) for name, term in self.terminations.items()]
        return _ended(step, ends), [
            weight * traced(f"reward.{name}", self.terms[name]) if weight else np.zeros(1)
            for name, weight in self.weights.items()
        ]

    def drained(self, totals: np.ndarray, counters: dict[str, Any]) -> dict[str, float]:
        """A row of the learning curve, from the totals of what is `logged`. They start anew."""
        means = totals / max(counters["steps"], 1)
        totals[:] = counters["steps"] = 0
        named = dict(zip(self.logged, means.tolist(), strict=True))
        return {"reward": float(means[:-1].sum()), **named, "episodes": counters["episodes"]}

    @property
    def is_ours(self) -> bool:
        used = [self.terms[name] for name, weight in self.weights.items() if weight]
        return all(is_ours(getattr(x, "function", x)) for x in [*used, *self.terminations.values()])


def _ended(step: Step, ends: list[np.ndarray]) -> np.ndarray:
    crashed = vars(step)["crashed"] = reduce(np.logical_or, ends, step.crashed)
    return crashed


class _UserTerm:
    def __init__(self, code: Any, gives: str = "rewards") -> None:
        self.name, self.function = components.name_of(code), components.resolve(code)
        self.gives = gives

    def __call__(self, step: Step) -> np.ndarray:
        with components.blaming(self.name):
            values = self.function(step)
            if is_ours(self.function):  # it may be traced
                return values
            if self.gives == "booleans" and np.asarray(values).dtype != bool:
                raise QuadError("a termination must return booleans")
            return components.finite(values, (step.fleet.count,), self.gives)

    def columns(self, step: Step) -> np.ndarray:
        with components.blaming(self.name):
            return as_columns(np.asarray(self.function(step), float), step.fleet.count)
