"""Traced NumPy code as a quick function of many rows, with gradients from CasADi."""

import os
import shlex
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import casadi
import numpy as np

from quad_mj.casadi_backend import CASADI, InPlace
from quad_mj.expressions import evaluate
from quad_mj.tracing import entries

FLAGS = ["-O1", "-ffp-contract=off", "-fPIC", "-shared"]  # the same results as without compiling


class Differentiated:
    """`results` are traced arrays of one row, from the symbols that `sizes` names, in its order."""

    def __init__(
        self, sizes: Mapping[str, int], results: Sequence[Any], by: Sequence[str], rows: int
    ) -> None:
        given = {name: casadi.SX.sym(name, size) for name, size in sizes.items()}
        flat = evaluate(entries(np.concatenate(results, axis=1)), CASADI, given)
        whole, ends = casadi.vertcat(*flat), np.cumsum([0, *(x.shape[1] for x in results)]).tolist()
        weights = casadi.SX.sym("weights", whole.numel())
        variables = casadi.vertcat(*(given[name] for name in by))
        gradients = casadi.gradient(casadi.dot(weights, whole), variables)
        by_ends = np.cumsum([0, *(sizes[name] for name in by)]).tolist()
        inputs = list(given.values())
        functions = _compiled(
            _function("forward", inputs, casadi.vertsplit(whole, ends)),
            _function(
                "backward",
                inputs + casadi.vertsplit(weights, ends),
                casadi.vertsplit(gradients, by_ends),
            ),
        )
        self.rows = rows
        self._forward, self._backward = (InPlace(each.map(rows)) for each in functions)

    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        return self._call(self._forward, inputs)

    def pullback(self, *inputs_and_gradients: Any) -> list[np.ndarray]:
        """From the inputs, and a loss's gradient by each result, to its gradients `by` inputs."""
        return self._call(self._backward, inputs_and_gradients)

    def _call(self, function: InPlace, inputs: Sequence[Any]) -> list[np.ndarray]:
        for buffer, values in zip(function.given.values(), inputs, strict=True):
            buffer.reshape(self.rows, -1)[:] = values
        return [x.reshape(self.rows, -1).copy() for x in function().values()]


def _function(name: str, inputs: list[Any], outputs: list[Any]) -> Any:
    return casadi.Function(name, inputs, [casadi.densify(x) for x in outputs], {"cse": True})


def _compiled(*functions: Any) -> Sequence[Any]:
    """Without a C compiler they stay on CasADi's own interpreter, which is several times slower."""
    generator = casadi.CodeGenerator("traced")
    for function in functions:
        generator.add(function)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        source, library = (str(Path(folder, name)) for name in ("traced.c", "traced.so"))
        Path(source).write_text(generator.dump())
        command = [*shlex.split(os.environ.get("CC") or "cc"), *FLAGS, source, "-o", library, "-lm"]
        try:
            subprocess.run(command, check=True, capture_output=True)
            return [casadi.external(function.name(), library) for function in functions]
        except (OSError, subprocess.CalledProcessError, RuntimeError):
            return functions
