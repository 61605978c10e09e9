"""A user's own controller, held to the interface so that a mistake names its code."""

from dataclasses import dataclass, field
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from quad_mj.common import components
from quad_mj.common.errors import QuadError
from quad_mj.control.inputs import INPUTS
from quad_mj.control.part import Part

DT_RANGE = (1e-4, 1.0)
MAX_PREVIEW_S = 10.0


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
            self._check_attributes()

    def reset(self, count: int) -> None:
        self.count = count
        with components.blaming(self.name):
            self.inner.reset(count)

    def __call__(self, **inputs: np.ndarray) -> np.ndarray:
        with components.blaming(self.name):
            throttle = self.inner(**{name: values.copy() for name, values in inputs.items()})
            return components.finite(throttle, (self.count, 4), "throttles").clip(0, 1)

    def _check_attributes(self) -> None:
        known = [*INPUTS, *self.own_inputs]
        if isinstance(self.inputs, str) or not set(self.inputs) <= set(known):
            raise QuadError(f"inputs={self.inputs!r} must be a tuple of {', '.join(known)}")
        if not isinstance(self.dt, Real) or not DT_RANGE[0] <= float(self.dt) <= DT_RANGE[1]:
            raise QuadError(f"dt={self.dt!r} must be between {DT_RANGE[0]} and {DT_RANGE[1]} s")
        if not all(0 <= time <= MAX_PREVIEW_S for time in self.preview_s):
            raise QuadError(f"the times in preview_s must be between 0 and {MAX_PREVIEW_S} s")
        if "ref_ahead" in self.inputs and not self.preview_s:
            raise QuadError("it takes ref_ahead, so it needs preview_s, the look-ahead times")
