"""A controller as a user's program calls it: every input is checked first."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from quad_mj.common.errors import QuadError
from quad_mj.control.inputs import input_shapes
from quad_mj.control.jit import quick


class Checked:
    """Bad inputs are refused before they reach the controller's state."""

    def __init__(self, controller: Any, run: Any = None) -> None:
        self.controller, self.airframe, self.run = controller, controller.airframe, run
        self.task, self.dt = controller.task, controller.dt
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
            raise QuadError(self._mismatch(given))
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

    def _mismatch(self, given: dict[str, Any]) -> str:
        if set(given) - set(self.inputs) == {"collective"}:
            return (
                "this controller chooses its own thrust and takes no collective: "
                "use rate/flight, or train with experiment=flight"
            )
        return (
            f"this is a {self.task} controller: it takes {', '.join(self.inputs)}, "
            f"and was given {', '.join(given) or 'nothing'}"
        )
