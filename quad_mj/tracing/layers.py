"""A `Network` over the steps of a window: its products, and loops for all between them."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from quad_mj.expressions import Expression, in_order, substituted
from quad_mj.tracing import products
from quad_mj.tracing.array import Traced, entries, symbols
from quad_mj.tracing.differentiation import Tape, costly
from quad_mj.tracing.network import OPERATIONS, Network

Place = tuple[int, int]  # of a constant: its step, and which operand it is


class Layers:
    """`forward` fills the tape's `output` from its `input`. `backward` fills `by input` from `by
    output`, and adds to the `gradients` by the `weights`, which are live. Both take the step."""

    def __init__(self, network: Network, weights: Mapping[Place, np.ndarray], tape: Tape) -> None:
        self.tape, self.gradients = tape, dict[Place, np.ndarray]()  # a vector's: one for each row
        values, factors, stages = [symbols("input", (1, network.width))], {}, list[Any]()
        for k, (operation, operands) in enumerate(network.steps):
            given: list[Any] = [values[x] if type(x) is int else x for x in operands]
            for j, x in enumerate(operands):
                if not isinstance(x, int) and operation != "take":
                    given[j] = tape.share(str((k, j)), weights.get((k, j), x))
            if operation == "linear":  # y = x @ matrix
                factors[k], matrix, *bias = given
                tape.add(f"x{k}", len(matrix), kept=False)
                values.append(sum(bias, tape.add(f"y{k}", matrix.shape[1], kept=False)))
                stages += [tape.stage({f"x{k}": (row := entries(factors[k]))}, costly(row))]
                stages += [partial(products.multiply, f"y{k}", f"x{k}", str((k, 1)))]
            else:
                values.append(OPERATIONS[operation](*given))
        output, by = entries(values[-1]), ["input", *(f"y{k}" for k in factors)]
        by += map(str, vectors := [place for place, x in weights.items() if x.ndim == 1])
        for name in *by[1:], *(f"x{k}" for k in factors):
            tape.add(f"by {name}", tape[name].shape[2], kept=False)
        results = {"output": values[-1]} | {f"x{k}": x for k, x in factors.items()}
        found = tape.gradients(results, by)
        stages += [tape.stage({"output": output}, costly(output))]
        # Of the products, only the entries that the way back reads are kept.
        back = [x for each in (*found.values(), *map(entries, factors.values())) for x in each]
        read = (x for x in in_order(substituted(back, tape.known)) if x.operation == "symbol")
        stages += [tape.stage({}, [x for x in read if x.operands[0].startswith("y")])]
        self.forward = tape.loop(*stages)
        self.backward = tape.loop(*self._reversed(found, factors, vectors))

    def _reversed(self, found: Any, factors: dict[int, Any], vectors: list[Place]) -> Iterator[Any]:
        tape = self.tape
        for k in reversed(factors):
            by_y, matrix = found.pop(name := f"by y{k}"), str((k, 1))
            yield tape.stage({name: by_y, f"x{k}": entries(factors[k])})
            pairs = zip(by_y, entries(symbols(name, (len(by_y),))), strict=True)
            tape.known |= {x: holder for x, holder in pairs if isinstance(x, Expression)}
            tape[f"{matrix}.T"], shape = tape[matrix].mT, tape[matrix].shape[2:]
            self.gradients[k, 1] = tape.share(f"by {matrix}", np.zeros(shape, tape.dtype))
            yield partial(products.multiply, f"by x{k}", name, f"{matrix}.T")
            yield partial(products.add_outer, f"by {matrix}", f"x{k}", name)
        for place in vectors:
            self.gradients[place] = tape[name := f"by {place}"][0]
            found[name] = entries(symbols(name, (len(found[name]),)) + Traced(found[name], float))
        yield tape.stage(found)
