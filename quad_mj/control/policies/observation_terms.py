"""`observation_terms`: a user's functions of a controller's inputs, which its policy sees too."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from quad_mj.common import QuadError, components
from quad_mj.control import Inputs, Part, Shapes
from quad_mj.sim import Airframe
from quad_mj.sim.arrays import joined
from quad_mj.tracing.checked import call_on_rows, changing_nothing

TRIAL_CRAFTS = 5


@dataclass
class ObservationTerms(Part):
    """They follow the architecture's features. With none, an observation stays as it is."""

    code: dict[str, Any] = field(default_factory=dict)  # by name
    input_shapes: dict[str, Any] = field(default_factory=dict)  # of the inputs that they read
    width: int = 0  # of all together

    def __post_init__(self) -> None:
        self.functions = {name: components.resolve(code) for name, code in self.code.items()}
        self.is_traceable = not self.code  # type: ignore[misc]

    @classmethod
    def tried(cls, airframe: Airframe, code: Mapping[str, Any], offered: Shapes) -> Any:
        """Calls each term on made-up inputs, to learn which it reads and how wide it is."""
        trial, width = _Trial(airframe, offered), 0
        for name, each in code.items():
            with components.blaming(f"observation_terms.{name}"):
                width += _tried(components.resolve(each), trial).shape[1]
        read = {name: shape for name, shape in offered.items() if name in vars(trial)}
        return cls(airframe, dict(code), read, width)

    def appended(self, observation: np.ndarray, inputs: Inputs, parts: int) -> np.ndarray:
        """One network serves all parts, so each sees them in a slot of its own, and zeros in the
        others' slots. Otherwise a term could never tell the left rotors from the right ones."""
        if not self.code:
            return observation
        terms = joined(*(self._term(name, inputs, len(observation)) for name in self.code))
        blocks = []
        for slots, own in zip(np.eye(parts), np.split(observation, parts, axis=1), strict=True):
            blocks += [own, *(slot * terms for slot in slots)]
        return joined(*blocks)

    def _term(self, name: str, inputs: Inputs, count: int) -> np.ndarray:
        given = {key: getattr(inputs, key).copy() for key in self.input_shapes}
        with components.blaming(f"observation_terms.{name}"):
            values = call_on_rows(self.functions[name], Inputs(**given, airframe=self.airframe))
            return as_columns(values, count)


def as_columns(values: Any, count: int) -> np.ndarray:
    """What a term returned, as (count, k)."""
    if np.ndim(values) not in (1, 2) or len(values) != count:
        raise QuadError(f"it must return shape ({count},) or ({count}, k), not {np.shape(values)}")
    if isinstance(values, np.ndarray):
        values = components.finite(values, values.shape, "values")
    return values.reshape(count, -1)


def _tried(function: Callable[[Any], Any], trial: "_Trial") -> np.ndarray:
    values = as_columns(function(trial), TRIAL_CRAFTS)
    first = {name: x[:1].copy() for name, x in vars(trial).items() if name in trial.offered}
    with changing_nothing(function):  # episodes restart one by one, and nothing else is saved
        alone = as_columns(function(Inputs(**first, airframe=trial.airframe)), 1)
    if not np.allclose(alone, values[:1]):
        raise QuadError("each craft's values must follow from that craft's own inputs alone")
    return values


class _Trial:
    """Makes up each input when it is first read."""

    def __init__(self, airframe: Airframe, offered: Shapes) -> None:
        self.airframe, self.offered, self.rng = airframe, offered, np.random.default_rng(0)

    def __getattr__(self, name: str) -> np.ndarray:
        if name not in self.offered:
            raise QuadError(f"there is no input {name}: this task has {', '.join(self.offered)}")
        values = vars(self)[name] = self.rng.uniform(0.1, 0.5, (TRIAL_CRAFTS, *self.offered[name]))
        return values
