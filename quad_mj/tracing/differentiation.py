"""Traced NumPy code as quick loops over the steps of a window, with gradients from CasADi."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any

import casadi
import numpy as np

from quad_mj.expressions import NUMPY, Expression, evaluate, in_order, may_compile, substituted
from quad_mj.tracing.array import entries, symbols
from quad_mj.tracing.casadi_backend import CASADI, expressions_of
from quad_mj.tracing.llvm_backend import Loop

LINE = 64  # bytes of the processor's cache: a vector that straddles two lines is slow
COSTLY = {"exp", "log", "log1p", "power", "tanh", "arcsinh", "sin", "cos", "arctan2", "erf"}


class Tape(dict[str, np.ndarray]):
    """Arrays of (steps, rows, width), by the names of the symbols that stand for one row."""

    def __init__(self, steps: int, rows: int, dtype: type = float) -> None:
        self.steps, self.rows, self.dtype = steps, rows, dtype
        self.known: dict[Any, Any] = {}  # expressions, and the symbols that hold them
        self.loops: list[Loop] = []  # which own their machine code

    def add(self, name: str, width: int, kept: bool = True) -> Any:
        """A new array's symbols. If it is not `kept`, all the steps share its memory."""
        size = np.dtype(self.dtype).itemsize
        memory: np.ndarray = np.zeros(
            (self.steps if kept else 1) * width * self.rows + LINE, self.dtype
        )
        strides = size * width * self.rows * kept, size, size * self.rows
        shape, aligned = (self.steps, self.rows, width), -memory.ctypes.data % LINE
        self[name] = np.ndarray(shape, self.dtype, memory, aligned, strides)
        return symbols(name, (1, width))

    def gradients(self, results: Mapping[str, Any], by: Sequence[str]) -> dict[str, list[Any]]:
        """From a loss's gradients by the results, in the arrays `by NAME`, to those `by` others."""
        given = {name: casadi.SX.sym(name, x.shape[2]) for name, x in self.items()}
        whole = evaluate((x for each in results.values() for x in entries(each)), CASADI, given)
        weights = casadi.vertcat(*(given[f"by {name}"] for name in results))
        loss = casadi.dot(weights, casadi.vertcat(*whole))
        gradient = casadi.gradient(loss, casadi.vertcat(*(given[name] for name in by)))
        flat = iter(expressions_of(gradient, given))
        return {f"by {name}": [*islice(flat, self[name].shape[2])] for name in by}

    def remember(self, name: str, values: list[Any]) -> None:
        """Later loops read these from the array, and do not compute them again."""
        pairs = zip(values, entries(symbols(name, (len(values),))), strict=True)
        self.known |= {x: holder for x, holder in pairs if isinstance(x, Expression)}

    def loop(self, results: Mapping[str, list[Any]], shares: bool = False) -> Callable[[int], None]:
        """What fills these arrays at a step. It `shares` its costly values with all later loops."""
        needed = in_order(x for each in results.values() for x in each if shares)
        costly = [x for x in needed if x.operation in COSTLY and x not in self.known]
        self.add(name := f"costly {len(self)}", len(costly))
        results = {**results, name: costly}
        flat = iter(substituted([x for each in results.values() for x in each], self.known))
        results = {key: [*islice(flat, len(each))] for key, each in results.items()}
        self.remember(name, costly)
        if may_compile():
            self.loops.append(loop := Loop(self, results, in_steps=True))
            return loop.run
        return partial(self._by_numpy, results)

    @np.errstate(all="ignore")  # both sides of a `where` are computed
    def _by_numpy(self, results: Mapping[str, list[Any]], step: int) -> None:
        given = {name: array[step].T.copy() for name, array in self.items()}
        values = evaluate((x for each in results.values() for x in each), NUMPY, given)
        columns = [column for name in results for column in self[name][step].T]
        for column, value in zip(columns, values, strict=True):
            column[:] = value
