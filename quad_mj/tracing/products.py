"""Matrix products as stages of a `Loop`. They are too small to repay a call to a BLAS.

Each works out a tile of its result at a time, whose sums fit in the processor's registers.
"""

from collections.abc import Iterator
from itertools import product, zip_longest
from typing import Any

from llvmlite import ir

from quad_mj.tracing.llvm_backend import INDEX, Code


def multiply(y: str, x: str, matrix: str, code: Code) -> None:
    """y = x @ matrix, in each row."""
    height, width = code.arrays[matrix].shape[2:]
    for rows in _blocks(code, code.vectors, 4):
        for outputs in _blocks(code, width, max(code.lanes, 8) // len(rows)):
            sums = [code.value(0.0)] * len(rows) * len(outputs)
            for k in code.counting(height, sums):
                _add(code, sums, [(x, r, k) for r in rows], [(matrix, k, k, j) for j in outputs])
            for place, total in zip(product(rows, outputs), sums, strict=True):
                code.store(total, code.place(y, *place), align=code.size)


def add_outer(matrix: str, x: str, y: str, code: Code) -> None:
    """matrix += xᵀ y, over all the rows."""
    height, width = code.arrays[matrix].shape[2:]
    for outputs in _blocks(code, width, max(code.lanes // 2, 1)):
        for inputs in _blocks(code, height, 2):
            sums = [code.value(0.0)] * len(inputs) * len(outputs)
            for r in code.counting(code.vectors, sums):
                _add(code, sums, [(y, r, j) for j in outputs], [(x, r, i) for i in inputs])
            for k, i in enumerate(inputs):
                totals = _over_lanes(code, sums[k :: len(inputs)])
                so_far = code.load(
                    place := code.place(matrix, i, i, outputs[0]), "", 1, totals.type
                )
                code.store(code.fadd(so_far, totals), place, align=1)


def _blocks(code: Code, size: int, most: int) -> Iterator[list[Any]]:
    """The indices of any whole block, within a loop over them, and then of the rest."""
    for block in code.counting(size // most, []) if size >= most else ():
        yield [code.add(code.mul(block, INDEX(most)), INDEX(k)) for k in range(most)]
    if size % most:
        yield [*map(INDEX, range(size - size % most, size))]


def _add(code: Code, sums: list[Any], *sides: list[Any]) -> None:
    """To its sum, each entry on one side times each on the other."""
    pairs = product(*([code.read(x[0], code.place(*x)) for x in side] for side in sides))
    sums[:] = [code.called("llvm.fmuladd", *x, y) for x, y in zip(pairs, sums, strict=True)]


def _over_lanes(code: Code, vectors: list[Any]) -> Any:
    """One vector that holds the sum of each, by adding neighbouring lanes again and again."""

    def picked(a: Any, b: Any, lanes: range) -> Any:
        return code.shuffle_vector(a, b, ir.VectorType(ir.IntType(32), len(lanes))([*lanes]))

    count, both = len(vectors), range(2 * code.lanes)
    for _ in range(code.lanes.bit_length() - 1):
        pairs = zip_longest(vectors[::2], vectors[1::2], fillvalue=code.value(0.0))
        vectors = [code.fadd(picked(*x, both[::2]), picked(*x, both[1::2])) for x in pairs]
    return picked(vectors[0], vectors[0], both[:count])
