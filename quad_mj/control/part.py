"""The pieces that controllers are built from, and the named state that they keep."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from quad_mj.sim import Airframe

Shapes = Mapping[str, tuple[int, ...]]


class State:
    """Named arrays of floats, with one row for each craft. All zero is a fresh start."""

    def __init__(self, count: int, shapes: Shapes) -> None:
        for name, shape in shapes.items():
            vars(self)[name] = np.zeros((count, *shape), order="F")

    def __setattr__(self, name: str, values: np.ndarray) -> None:
        vars(self)[name] = values.astype(float, order="F")  # a copy: the caller may reuse its array

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> np.ndarray: ...


@dataclass
class Part:
    """Its fields are its settings, and are saved with it. All that changes in flight is `state`.

    A part's methods are traced, to compile and to export them, so they neither branch on data nor
    write in place.
    """

    state_shapes: ClassVar[Shapes] = {}
    is_traceable: ClassVar[bool] = True

    airframe: Airframe

    def reset(self, count: int) -> None:
        """Forget the past, and get ready to fly `count` crafts."""
        self.state = State(count, self.shapes())
        for _, part in self.parts_within():
            part.reset(count)

    def shapes(self) -> Shapes:
        """Of the state, for one craft."""
        return self.state_shapes

    def start_airborne(self) -> None:
        """After a reset: the crafts are in the air already, as in a training episode."""
        for _, part in self.parts_within():
            part.start_airborne()

    def signals(self) -> dict[str, np.ndarray]:
        """What a recorded flight keeps of this part and of those within it."""
        return {name: x for _, part in self.parts_within() for name, x in part.signals().items()}

    def rows(self) -> list[tuple[dict[str, Any], str]]:
        """Its arrays with a row for each craft, by their owner's attributes and their name.

        They are the state, and any settings in which a tuner's candidates differ.
        """
        settings = [(own, name) for own, name in self.tuned() if np.ndim(own[name]) == 2]
        own_rows = [(own, name) for own, name in settings if len(own[name]) > 1]
        return [(vars(self.state), name) for name in vars(self.state)] + own_rows

    def tuned(self) -> list[tuple[dict[str, Any], str]]:
        """The settings that a tuner may give each craft a row of."""
        return []

    def parts_within(self) -> Iterator[tuple[str, "Part"]]:
        return ((name, value) for name, value in vars(self).items() if isinstance(value, Part))


def all_parts(part: Part) -> list[Part]:
    return [part, *(each for _, inner in part.parts_within() for each in all_parts(inner))]


def named_state(part: Part, prefix: str = "") -> Iterator[tuple[str, State, str]]:
    """Every array in the state of a part and of those within it: dotted name, owner and field."""
    for field in vars(part.state):
        yield prefix + field, part.state, field
    for name, inner in part.parts_within():
        yield from named_state(inner, f"{prefix}{name}.")
