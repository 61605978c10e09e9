"""Record what a law's own kernels compute, so that no export restates them."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest import mock

import numpy as np
from numba.core.dispatcher import Dispatcher
from numpy.lib.mixins import NDArrayOperatorsMixin

_NEUTRAL = {"add": 0, "subtract": 0, "multiply": 1, "divide": 1}


class Value(NDArrayOperatorsMixin):
    """A number not yet known: an entry of a named array, or a ufunc of other values."""

    def __init__(
        self, operation: str, operands: tuple[Any, ...], known: dict[Any, "Value"]
    ) -> None:
        self.operation, self.operands, self._known = operation, operands, known

    def __array_ufunc__(self, ufunc: Any, _method: str, *inputs: Any, **_: Any) -> Any:
        name = ufunc.__name__
        operands = tuple(x if isinstance(x, Value) else float(x) for x in inputs)
        if name == "square":
            return self * self
        if name in _NEUTRAL:
            first, second = operands
            if isinstance(second, float) and second == _NEUTRAL[name]:
                return first
            if name in ("add", "multiply") and isinstance(first, float) and first == _NEUTRAL[name]:
                return second
        key = (name, *(id(x) if isinstance(x, Value) else x for x in operands))
        return self._known.setdefault(key, Value(name, operands, self._known))

    def __bool__(self) -> bool:
        raise TypeError("a traced kernel must not branch on its data")


class Tracer:
    """Values made by one tracer share their repeated subexpressions."""

    def __init__(self) -> None:
        self._known: dict[Any, Value] = {}

    def array(self, name: str, size: int) -> np.ndarray:
        """(1, size): the entries of an input."""
        entries = np.empty((1, size), object)
        for index in range(size):
            entries[0, index] = Value("entry", (name, index), self._known)
        return entries


def in_order(results: Iterable[Any], done: set[int]) -> Iterator[Value]:
    """The values that `results` need and `done` lacks, each after its operands."""
    for value in results:
        if isinstance(value, Value) and id(value) not in done:
            yield from in_order(value.operands, done)
            done.add(id(value))
            yield value


@contextmanager
def uncompiled(package: str) -> Iterator[None]:
    """Within this, the package's numba kernels run as the Python they were written in."""
    with ExitStack() as stack:
        for name, module in list(sys.modules.items()):
            for attribute, kernel in list(vars(module).items()) if name.startswith(package) else ():
                if isinstance(kernel, Dispatcher):
                    stack.enter_context(mock.patch.object(module, attribute, kernel.py_func))
        yield
