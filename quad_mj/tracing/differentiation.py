"""Traced NumPy code as quick loops over the steps of a window, with gradients from CasADi."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any

import casadi
import numpy as np

from quad_mj.expressions import NUMPY, evaluate, in_order, may_compile, substituted
from quad_mj.tracing.array import entries, symbols
from quad_mj.tracing.casadi_backend import CASADI, expressions_of
from quad_mj.tracing.llvm_backend import Loop, Stage

LINE = 64  # bytes of the processor's cache: a vector that straddles two lines is slow
COSTLY = {"exp", "log", "log1p", "power", "tanh", "arcsinh", "sin", "cos", "arctan2", "erf"}


def costly(*values: list[Any]) -> list[Any]:
    """Those on the way to these values that are quicker to read than to compute again."""
    return [x for x in in_order(chain(*values)) if x.operation in COSTLY]


class Tape(dict[str, np.ndarray]):
    """Arrays of (steps, rows, width), by the names of the symbols that stand for one row."""

    def __init__(self, steps: int, rows: int, dtype: type = np.float32) -> None:
        self.steps, self.rows = steps, rows
        self.dtype = dtype if may_compile() else np.float64  # NumPy's slow way is the exact one
        self.known: dict[Any, Any] = {}  # expressions, and the symbols that hold them
        self.loops: list[Loop] = []  # which own their machine code

    def add(self, name: str, width: int, kept: bool = True) -> Any:
        """A new array's symbols. If it is not `kept`, all the steps share its memory."""
        size, steps = np.dtype(self.dtype).itemsize, self.steps if kept else 1
        memory: np.ndarray = np.zeros(steps * width * self.rows + LINE, self.dtype)
        strides = size * width * self.rows * kept, size, size * self.rows
        shape, aligned = (self.steps, self.rows, width), -memory.ctypes.data % LINE
        self[name] = np.ndarray(shape, self.dtype, memory, aligned, strides)
        return symbols(name, (1, width))

    def share(self, name: str, values: np.ndarray) -> Any:
        """The symbols of a live array that all the steps and rows read, or that matrix itself."""
        self[name] = np.broadcast_to(values, (self.steps, self.rows, *values.shape))
        return values if values.ndim == 2 else symbols(name, (1, len(values)))

    def gradients(self, results: Mapping[str, Any], by: Sequence[str]) -> dict[str, list[Any]]:
        """From a loss's gradients by the results, in the arrays `by NAME`, to those `by` others."""
        given = {name: casadi.SX.sym(name, x.shape[2]) for name, x in self.items()}
        whole = evaluate((x for each in results.values() for x in entries(each)), CASADI, given)
        weights = casadi.vertcat(*(given[f"by {name}"] for name in results))
        loss = casadi.dot(weights, casadi.vertcat(*whole))
        gradient = casadi.gradient(loss, casadi.vertcat(*(given[name] for name in by)))
        flat = iter(expressions_of(gradient, given))
        return {f"by {name}": [*islice(flat, self[name].shape[2])] for name in by}

    def stage(self, results: Mapping[str, list[Any]], keeps: Collection[Any] = ()) -> Stage:
        """What fills these arrays. Later stages read the values that it `keeps`, from a new one."""
        kept = [x for x in keeps if x not in self.known]
        holders = entries(self.add(name := f"kept {len(self)}", len(kept)))
        results = {**results, name: kept}
        flat = iter(substituted([x for each in results.values() for x in each], self.known))
        self.known |= zip(kept, holders, strict=True)
        return {key: [*islice(flat, len(each))] for key, each in results.items()}

    def loop(self, *stages: Any) -> Callable[[int], None]:
        """What runs these stages at a step."""
        if not may_compile():
            return partial(self._by_numpy, *stages)
        self.loops.append(loop := Loop(self, *stages, in_steps=True))
        return loop.run

    @np.errstate(all="ignore")  # both sides of a `where` are computed
    def _by_numpy(self, results: Mapping[str, list[Any]], step: int) -> None:
        given = {name: array[step].T.copy() for name, array in self.items()}
        values = evaluate((x for each in results.values() for x in each), NUMPY, given)
        columns = [column for name in results for column in self[name][step].T]
        for column, value in zip(columns, values, strict=True):
            column[:] = value
