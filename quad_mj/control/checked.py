"""Where controllers meet a user's code, which calls one of ours or is one. All is checked."""

from dataclasses import dataclass, field
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from quad_mj.common import QuadError, components
from quad_mj.control.inputs import INPUTS, input_shapes
from quad_mj.control.jit import quick
from quad_mj.control.part import Part

DT_RANGE = (1e-4, 1.0)
MAX_PREVIEW_S = 10.0


class Checked:
    """A controller for your own code to call. Bad inputs are refused before they reach it."""

    def __init__(self, controller: Any, run: Any = None, changes: Any = ()) -> None:
        self.controller, self.airframe, self.run = controller, controller.airframe, run
        self.task, self.dt = controller.task, controller.dt
        self.changes = dict(changes)  # what it was told as it was loaded, as keys of `evaluate`
        self.inputs, self.preview_s = tuple(controller.inputs), tuple(controller.preview_s)
        self.reset()

    def reset(self, count: int = 1) -> None:
        """Forget the past, and get ready to fly `count` crafts."""
        self.controller.reset(count)
        self._control = quick(self.controller)
        shapes = input_shapes(self.inputs, self.controller)
        self._shapes = {name: (count, *shape) for name, shape in shapes.items()}
        hover = np.full(count, self.airframe.hover_throttle)
        self._defaults = {"collective": hover} if "collective" in self.inputs else {}

    def __call__(self, **given: ArrayLike) -> np.ndarray:
        """(n, 4) throttles in [0, 1]. Call it once every `dt` seconds, with its `inputs` by name.

        `collective` may be left out, and is then that of hover.
        """
        if {*self._defaults, *given} != {*self.inputs}:
            raise QuadError(
                "this controller chooses its own thrust and takes no collective: "
                "use rate/flight, or train with experiment=flight"
                if set(given) - set(self.inputs) == {"collective"}
                else f"this is a {self.task} controller: it takes {', '.join(self.inputs)}, "
                f"and was given {', '.join(given) or 'nothing'}"
            )
        inputs = {name: self._array(name, values) for name, values in given.items()}
        if "collective" in inputs and np.count_nonzero(abs(inputs["collective"] - 0.5) > 0.5):
            raise QuadError("collective must be between 0 and 1")
        return np.ascontiguousarray(self._control(**self._defaults | inputs), float)

    def _array(self, name: str, values: ArrayLike) -> np.ndarray:
        array, shape = np.asarray(values, float), self._shapes[name]
        if array.shape != shape:
            raise QuadError(
                f"{name} has shape {array.shape}, but after reset({shape[0]}) it must be {shape}"
            )
        if np.count_nonzero(np.isfinite(array)) < array.size:  # far quicker than all()
            raise QuadError(f"{name} is not finite")
        return array


@dataclass
class UserController(Part):
    """`code` is a name like `my_lab:Mine`, the class itself, or an instance of it."""

    is_traceable: ClassVar[bool] = False

    code: Any
    options: dict[str, Any] = field(default_factory=dict)  # for the class, beside the airframe

    def __post_init__(self) -> None:
        self.name, made = components.name_of(self.code), components.resolve(self.code)
        with components.blaming(self.name):
            self.inner = made(self.airframe, **self.options) if isinstance(made, type) else made
            self.task, self.dt, self.inputs = self.inner.task, self.inner.dt, self.inner.inputs
            self.preview_s = tuple(map(float, getattr(self.inner, "preview_s", ())))
            self.own_inputs = dict(getattr(self.inner, "own_inputs", {}))
            known, (low, high) = [*INPUTS, *self.own_inputs], DT_RANGE
            if isinstance(self.inputs, str) or not set(self.inputs) <= set(known):
                raise QuadError(f"inputs={self.inputs!r} must be a tuple of {', '.join(known)}")
            if not isinstance(self.dt, Real) or not low <= float(self.dt) <= high:
                raise QuadError(f"dt={self.dt!r} must be between {low} and {high} s")
            if not all(0 <= time <= MAX_PREVIEW_S for time in self.preview_s):
                raise QuadError(f"the times in preview_s must be between 0 and {MAX_PREVIEW_S} s")
            if "ref_ahead" in self.inputs and not self.preview_s:
                raise QuadError("it takes ref_ahead, so it needs preview_s, the look-ahead times")

    def reset(self, count: int) -> None:
        self.count = count
        with components.blaming(self.name):
            self.inner.reset(count)

    def __call__(self, **inputs: np.ndarray) -> np.ndarray:
        with components.blaming(self.name):
            throttle = self.inner(**{name: values.copy() for name, values in inputs.items()})
            return components.finite(throttle, (self.count, 4), "throttles").clip(0, 1)
