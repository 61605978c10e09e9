"""Run a part's NumPy code as one loop of machine code, since NumPy charges for every call.

It is traced anew for each env and each flight, and whenever a setting is edited. Only our own parts
are compiled: another's may mix the crafts' rows, or keep things outside its `state`.
"""

import logging
from collections.abc import Callable, Sequence
from functools import cache, partial
from numbers import Number
from typing import Any

import numpy as np

from quad_mj.control.inputs import Inputs
from quad_mj.control.part import Part, State, all_parts
from quad_mj.expressions import in_order, may_compile
from quad_mj.sim import Airframe
from quad_mj.tracing.array import entries, symbols
from quad_mj.tracing.checked import KeepsState, Watch, repeatable

MOST_COMPILATIONS = 20  # a setting that is edited more often than this is a schedule
_PLAIN = object()

_note_once = cache(partial(logging.getLogger(__name__).warning, "note: %s"))


class Jit:
    """Calls `function(part, *arguments)`, which gives an array or None, and may change the state.

    An argument is an array with a row for each craft, or an object that has such attributes.
    What cannot be traced runs as it is, with a note.
    """

    def __init__(self, function: Callable[..., Any], part: Part) -> None:
        self.function, self.part, self.compilations = function, part, 0
        self._call: Any = None

    def __call__(self, *arguments: Any, **inputs: np.ndarray) -> Any:
        """Keywords make one argument, of `Inputs`."""
        call, arguments = self._call, arguments or (Inputs(**inputs),)
        if call is None or (call is not _PLAIN and call.is_stale(arguments)):
            call = self._call = self._compiled(arguments) or _PLAIN
        return self.function(self.part, *arguments) if call is _PLAIN else call.run(arguments)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_call": None}

    def _compiled(self, arguments: tuple[Any, ...]) -> "_Compiled | None":
        parts = all_parts(self.part)
        if not (may_compile() and all(each.is_traceable for each in parts)):
            return None
        self.compilations += 1
        try:
            if not all(map(is_ours, parts)):
                raise TypeError("only quad_mj's own parts are compiled")
            if self.compilations > MOST_COMPILATIONS:
                raise TypeError("its settings keep changing")
            return _Compiled(self.function, self.part, arguments)
        except KeepsState:
            raise
        except Exception as error:  # if it is a fault, the plain call will show it
            _note_once(f"{type(self.part).__name__} runs as plain NumPy, which is slower: {error}")
            return None


def traced_step(
    step: Callable[[], Any], part: Any, kept: Sequence[tuple[dict[str, Any], str]]
) -> tuple[Any, list[list[Any]]]:
    """What `step()` gives, and the entries that it leaves in each of the part's arrays `kept`.

    Meanwhile array k is one row of the symbols `kept k`. All else in the part must stay as it is.
    """
    arrays, outputs = [own[name] for own, name in kept], []

    def trace() -> list[list[Any]]:
        try:
            for k, (own, name) in enumerate(kept):
                own[name] = symbols(f"kept {k}", (1, *arrays[k].shape[1:]))
            outputs.append(output := step())
            after = [entries(own[name]) for own, name in kept]
            return [[] if output is None else entries(output), *after]
        finally:
            for (own, name), array in zip(kept, arrays, strict=True):
                own[name] = array

    _, *after = repeatable(trace, part)
    return outputs[0], after


def quick(controller: Any) -> Callable[..., np.ndarray]:
    """What to call in place of a controller that has just been reset."""
    is_traceable = isinstance(controller, Part) and controller.is_traceable
    return Jit(_tick, controller) if is_traceable else controller


def _tick(controller: Any, inputs: Inputs) -> Any:
    return controller(**vars(inputs))


def is_ours(code: Any) -> bool:
    """Whether a function, or an object's class, is part of this package."""
    return str(code.__module__).startswith("quad_mj.")


class _Compiled:
    """Each call copies the arguments into buffers. The loop changes the state in place."""

    def __init__(self, function: Callable[..., Any], part: Part, arguments: tuple[Any, ...]):
        from quad_mj.tracing.llvm_backend import Loop  # slow to import

        rows = [row for each in all_parts(part) for row in each.rows()]
        self.arrays = {f"kept {k}": own[name] for k, (own, name) in enumerate(rows)}
        self.sources: dict[str, tuple[int, str]] = {}
        self.constants: dict[tuple[int, str], Any] = {}  # among the arguments' attributes
        stand_ins = partial(map, self.stand_in, arguments, range(len(arguments)))  # for each trace
        output, after = traced_step(lambda: function(part, *stand_ins()), part, rows)
        results = {
            name: x
            for name, x in zip(self.arrays, after, strict=False)
            if x != entries(symbols(name, (len(x),)))
        }
        if output is not None:
            count = len(next(iter(self.arrays.values())))
            self.arrays["output"] = np.empty((count, *output.shape[1:]))
            results["output"] = entries(output)
        needed = in_order(x for each in results.values() for x in each)
        read = {x.operands[0] for x in needed if x.operation == "symbol"}
        used = [row for k, row in enumerate(rows) if f"kept {k}" in read or f"kept {k}" in results]
        self.kept = [(own, name, own[name]) for own, name in used]
        self.buffers = [(self.arrays[key], *self.sources[key]) for key in read & {*self.sources}]
        self.loop, self.output = Loop(self.arrays, results), self.arrays.get("output")
        self.watch = Watch(part, *self.constants.values(), skip=(State, Airframe))

    def is_stale(self, arguments: tuple[Any, ...]) -> bool:
        for (position, name), value in self.constants.items():
            now = getattr(arguments[position], name)
            if now is not value and not np.array_equal(now, value):
                return True
        return self.watch.has_changed()

    def run(self, arguments: tuple[Any, ...]) -> Any:
        for buffer, position, name in self.buffers:
            buffer[...] = getattr(arguments[position], name) if name else arguments[position]
        for own, name, array in self.kept:
            if own[name] is not array:  # plain code has set it
                array[...], own[name] = own[name], array
        self.loop.run()
        return None if self.output is None else self.output.copy()

    def stand_in(self, value: Any, position: int, name: str = "") -> Any:
        """For an argument, or for its attribute `name`."""
        if isinstance(value, Inputs):
            each = {key: self.stand_in(x, position, key) for key, x in vars(value).items()}
            return Inputs(**each)
        if not isinstance(value, np.ndarray):
            return value if name else _Attributes(value, self, position)
        key = f"argument {position}.{name}"
        self.arrays[key], self.sources[key] = np.empty_like(value, float), (position, name)
        return symbols(key, (1, *value.shape[1:]), value.dtype)


class _Attributes:
    """Stands in for an object whose arrays have a row for each craft, but for its `constants`."""

    count = 1

    def __init__(self, real: Any, compiled: _Compiled, position: int) -> None:
        self._real, self._compiled, self._position = real, compiled, position

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._real, name)
        if isinstance(value, np.ndarray) and name not in getattr(self._real, "constants", ()):
            value = vars(self)[name] = self._compiled.stand_in(value, self._position, name)
        elif isinstance(value, np.ndarray | Number):
            self._compiled.constants[self._position, name] = value
        return value
