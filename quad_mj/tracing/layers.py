"""A `Network` over the steps of a window: the BLAS for its products, and loops for all between."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import numpy as np

from quad_mj.tracing.array import Traced, entries, symbols
from quad_mj.tracing.differentiation import Tape
from quad_mj.tracing.network import OPERATIONS, Network

Place = tuple[int, int]  # of a constant: its step, and which operand it is


class Layers:
    """`forward` fills the tape's `output` from its `input`. `backward` fills `by input` from `by
    output`, and adds to the `gradients` by the `trained` constants. Both take the step."""

    def __init__(self, network: Network, trained: Collection[Place], shared: Tape) -> None:
        self.tape = tape = Tape(shared.steps, shared.rows, shared.dtype)
        tape.update(shared)
        self.form = form_of(network, trained)
        self.constants: dict[Place, np.ndarray] = {}
        self.gradients: dict[Place, np.ndarray] = {}  # a vector's has a row for each of the tape's
        self.forward: list[Callable[[int], Any]] = []
        self.backward: list[Callable[[int], Any]] = []
        values, factors = [symbols("input", (1, network.width))], {}
        for k, (operation, operands) in enumerate(network.steps):
            given: list[Any] = [
                values[x] if type(x) is int else x if operation == "take" else self._held((k, j), x)
                for j, x in enumerate(operands)
            ]
            if operation == "linear":  # y = x @ weights
                factors[k], weights, *bias = given
                tape.add(f"x{k}", len(weights), kept=False)
                values.append(sum(bias, tape.add(f"y{k}", weights.shape[1])))
                self.forward += [tape.loop({f"x{k}": entries(factors[k])}, shares=True)]
                self.forward += [partial(_product, weights.T, tape[f"x{k}"].mT, tape[f"y{k}"].mT)]
            else:
                values.append(OPERATIONS[operation](*given))
        self.forward += [tape.loop({"output": entries(values[-1])}, shares=True)]
        self._reverse(values[-1], factors, [x for x in trained if self.constants[x].ndim == 1])

    def load(self, network: Network) -> None:
        """Take the weights of a network of the same form, and clear the gradients."""
        for (k, j), constant in self.constants.items():
            constant[:] = network.steps[k].operands[j]
        for gradient in self.gradients.values():
            gradient[:] = 0

    def _reverse(self, output: Any, factors: dict[int, Any], vectors: list[Place]) -> None:
        tape, by = self.tape, ["input", *map(str, vectors), *(f"y{k}" for k in factors)]
        for name in *by[1:], *(f"x{k}" for k in factors):
            tape.add(f"by {name}", tape[name].shape[2], kept=False)
        found = tape.gradients({"output": output} | {f"x{k}": x for k, x in factors.items()}, by)
        for k in reversed(factors):
            x, by_x, by_y = (tape[name][0].T for name in (f"x{k}", f"by x{k}", f"by y{k}"))
            weights, results = self.constants[k, 1], {f"by y{k}": found.pop(f"by y{k}")}
            self.gradients[k, 1] = gradient = np.zeros_like(weights)
            self.backward += [tape.loop(results | {f"x{k}": entries(factors[k])})]
            self.backward += [partial(_product_back, weights, x, by_y, by_x, gradient)]
            tape.remember(f"by y{k}", results[f"by y{k}"])
        for place in vectors:
            self.gradients[place] = tape[name := f"by {place}"][0]
            found[name] = entries(symbols(name, (len(found[name]),)) + Traced(found[name], float))
        self.backward += [tape.loop(found)]

    def _held(self, place: Place, constant: Any) -> Any:
        """A matrix, or else symbols that all the rows share."""
        tape, name = self.tape, str(place)
        held = self.constants[place] = constant.copy()
        if held.ndim == 2:
            return held
        tape[name] = np.broadcast_to(held, (tape.steps, tape.rows, len(held)))
        return symbols(name, (1, len(held)))


def form_of(network: Network, trained: Collection[Place]) -> list[Any]:
    """All but its weights."""
    form: list[Any] = list(trained)
    for name, operands in network.steps:
        form += name, *(x if isinstance(x, int) else x.shape for x in operands)
        form += np.ravel(operands[1]).tolist() if name == "take" else []
    return form


def _product(matrix: np.ndarray, columns: np.ndarray, out: np.ndarray, step: int) -> None:
    np.dot(matrix, columns[step], out[step])


def _product_back(weights: Any, x: Any, by_y: Any, by_x: Any, by_weights: Any, step: int) -> None:
    np.dot(weights, by_y, by_x)
    by_weights += np.dot(x, by_y.T)
