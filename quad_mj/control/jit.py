"""Run a part's NumPy code as one loop of machine code, since NumPy charges for every call.

It is traced anew for each env and each flight, so an edit always takes effect. Only our own parts
are compiled: another's may keep things outside its `state` in ways that a trace cannot notice.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from quad_mj.control.inputs import Inputs
from quad_mj.control.part import Part, all_parts
from quad_mj.expressions import in_order
from quad_mj.tracing import entries, symbols


class Jit:
    """Calls `function(part, *arguments)`, which gives an array or None, and may change the state.

    An argument is an array with a row for each craft, or an object that has such attributes.
    What cannot be traced runs as it is.
    """

    def __init__(self, function: Callable[..., Any], part: Part) -> None:
        self.function, self.part = function, part
        self._call: Callable[..., Any] | None = None

    def __call__(self, *arguments: Any) -> Any:
        if self._call is None:
            self._call = self._compiled(arguments) or partial(self.function, self.part)
        return self._call(*arguments)

    @property
    def is_compiled(self) -> bool:
        return isinstance(self._call, _Compiled)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_call": None}

    def _compiled(self, arguments: tuple[Any, ...]) -> "_Compiled | None":
        if not all(is_ours(each) and each.is_traceable for each in all_parts(self.part)):
            return None
        try:
            return _Compiled(self.function, self.part, arguments)
        except Exception:  # if it is a fault, the plain call will show it
            return None


def quick(controller: Any) -> Callable[..., np.ndarray]:
    """What to call in place of a controller that has just been reset."""
    if not (isinstance(controller, Part) and controller.is_traceable):
        return controller  # type: ignore[no-any-return]
    return partial(_by_keyword, Jit(_tick, controller))  # unlike a closure, it can be copied


def _by_keyword(jit: Jit, **inputs: np.ndarray) -> np.ndarray:
    return jit(Inputs(**inputs))  # type: ignore[no-any-return]


def _tick(controller: Any, inputs: Inputs) -> Any:
    return controller(**vars(inputs))


def is_ours(code: Any) -> bool:
    """Whether a function, or an object's class, is part of this package."""
    return str(code.__module__).startswith("quad_mj.")


class _Compiled:
    """Each call copies the arguments into buffers. The loop changes the state in place."""

    def __init__(self, function: Callable[..., Any], part: Part, arguments: tuple[Any, ...]):
        from quad_mj.llvm_backend import Loop  # slow to import

        self.arrays: dict[str, np.ndarray] = {}
        self.sources: dict[str, tuple[int, str]] = {}
        rows = (row for each in all_parts(part) for row in each.rows())
        self.kept = [(own, name, own[name]) for own, name in rows]
        results = self._traced(function, part, arguments)
        if results != self._traced(function, part, arguments):
            raise TypeError("it draws random numbers, or keeps something outside its state")
        needed = in_order(x for each in results.values() for x in each)
        read = {x.operands[0] for x in needed if x.operation == "symbol"}
        self.buffers = [(self.arrays[key], *self.sources[key]) for key in read & {*self.sources}]
        self.loop, self.output = Loop(self.arrays, results), self.arrays.get("output")

    def __call__(self, *arguments: Any) -> Any:
        for buffer, position, name in self.buffers:
            buffer[...] = getattr(arguments[position], name) if name else arguments[position]
        for own, name, array in self.kept:
            if own[name] is not array:  # plain code has set it
                array[...], own[name] = own[name], array
        self.loop()
        return None if self.output is None else self.output.copy()

    def stand_in(self, value: Any, position: int, name: str = "") -> Any:
        """For an argument, or for its attribute `name`."""
        if isinstance(value, Inputs):
            return Inputs(
                **{key: self.stand_in(x, position, key) for key, x in vars(value).items()}
            )
        if not isinstance(value, np.ndarray):
            return value if name else _Attributes(value, partial(self.stand_in, position=position))
        self.sources[key := f"argument {position}.{name}"] = position, name
        return self._symbols(key, np.empty_like(value, float))

    def _traced(
        self, function: Callable[..., Any], part: Part, arguments: tuple[Any, ...]
    ) -> dict[str, list[Any]]:
        """The output and the state that changes, as expressions."""
        try:
            for k, (own, name, array) in enumerate(self.kept):
                own[name] = self._symbols(f"kept {k}", array)
            before = [own[name] for own, name, _ in self.kept]
            output = function(part, *(self.stand_in(x, k) for k, x in enumerate(arguments)))
            after = [own[name] for own, name, _ in self.kept]
        finally:
            for own, name, array in self.kept:
                own[name] = array
        results = {f"kept {k}": x for k, x in enumerate(after) if x is not before[k]}
        if output is not None:
            count = len(next(iter(self.arrays.values())))
            self.arrays["output"], results["output"] = np.empty((count, *output.shape[1:])), output
        return {name: entries(x) for name, x in results.items()}

    def _symbols(self, name: str, array: np.ndarray) -> Any:
        self.arrays[name] = array
        return symbols(name, (1, *array.shape[1:]))


class _Attributes:
    """Stands in for an object whose arrays have a row for each craft, but for its `constants`."""

    count = 1

    def __init__(self, real: Any, stand_in: Callable[..., Any]) -> None:
        self._real, self._stand_in = real, stand_in

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._real, name)
        if name not in getattr(self._real, "constants", ()):
            value = vars(self)[name] = self._stand_in(value, name=name)
        return value
