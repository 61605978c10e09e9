"""Traced NumPy code as a quick function of many rows, with gradients from CasADi."""

from collections.abc import Mapping, Sequence
from typing import Any

import casadi
import numpy as np

from quad_mj.expressions import NUMPY, evaluate, may_compile
from quad_mj.tracing.array import entries
from quad_mj.tracing.casadi_backend import CASADI, expressions_of
from quad_mj.tracing.llvm_backend import Loop


class Differentiated:
    """`results` are traced arrays of one row, from the symbols that `sizes` names, in its order.

    `extras` are given after them, and have no gradients.
    """

    def __init__(
        self,
        sizes: Mapping[str, int],
        results: Sequence[Any],
        extras: Sequence[Any],
        by: Sequence[str],
        rows: int,
    ) -> None:
        given = {name: casadi.SX.sym(name, size) for name, size in sizes.items()}
        whole = casadi.vertcat(*evaluate(entries(np.concatenate(results, axis=1)), CASADI, given))
        found = {f"result {k}": entries(x) for k, x in enumerate(results)}
        weights = {name: casadi.SX.sym(name, len(x)) for name, x in found.items()}
        loss = casadi.dot(casadi.vertcat(*weights.values()), whole)
        gradient = casadi.gradient(loss, casadi.vertcat(*(given[name] for name in by)))
        flat = iter(expressions_of(gradient, given | weights))
        gradients = {f"by {name}": [next(flat) for _ in range(sizes[name])] for name in by}
        self._forward = _OnRows(
            sizes, found | {f"extra {k}": entries(x) for k, x in enumerate(extras)}, rows
        )
        self.pullback = _OnRows({**sizes, **{k: len(x) for k, x in found.items()}}, gradients, rows)
        """From the inputs, and a loss's gradient by each result, to its gradients `by` inputs."""

    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        return self._forward(*inputs)


class _OnRows:
    def __init__(self, sizes: Mapping[str, int], results: dict[str, list[Any]], rows: int) -> None:
        self.given = {name: np.empty((rows, size)) for name, size in sizes.items()}
        self.found = {name: np.empty((rows, len(x))) for name, x in results.items()}
        self.results = results
        self.loop = Loop(self.given | self.found, results) if may_compile() else self._by_numpy

    def __call__(self, *inputs: Any) -> list[np.ndarray]:
        for buffer, values in zip(self.given.values(), inputs, strict=True):
            buffer[:] = values
        self.loop()
        return [array.copy() for array in self.found.values()]

    @np.errstate(all="ignore")  # both sides of a `where` are computed
    def _by_numpy(self) -> None:
        columns = [column for array in self.found.values() for column in array.T]
        results = (x for each in self.results.values() for x in each)
        values = evaluate(results, NUMPY, {name: array.T for name, array in self.given.items()})
        for column, value in zip(columns, values, strict=True):
            column[:] = value
