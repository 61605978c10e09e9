"""Matrix products as stages of a `Loop`. They are too small to repay a call to a BLAS."""

from collections.abc import Callable
from functools import partial
from itertools import product, zip_longest
from typing import Any

from llvmlite import ir

from quad_mj.tracing.llvm_backend import INDEX, Code


def multiply(y: str, x: str, matrix: str, code: Code) -> None:
    """y = x @ matrix, in each row."""

    def tile(rows: list[Any], outputs: list[Any]) -> None:
        sums = _sums(
            code,
            inputs,
            lambda k: ([(x, r, k) for r in rows], [(matrix, k, k, j) for j in outputs]),
        )
        for place, total in zip(product(rows, outputs), sums, strict=True):
            code.store(total, code.place(y, *place), align=code.size)

    (inputs, width), most = code.arrays[matrix].shape[2:], min(code.vectors, 4)
    _in_blocks(
        code,
        code.vectors,
        most,
        lambda rows: _in_blocks(code, width, max(code.lanes, 8) // most, partial(tile, rows)),
    )


def add_outer(matrix: str, x: str, y: str, code: Code) -> None:
    """matrix += xᵀ y, over all the rows."""

    def tile(outputs: list[Any], inputs: list[Any]) -> None:
        sums = _sums(
            code,
            code.vectors,
            lambda r: ([(x, r, i) for i in inputs], [(y, r, j) for j in outputs]),
        )
        for k, i in enumerate(inputs):
            totals = _over_lanes(code, sums[k * len(outputs) :][: len(outputs)])
            place = code.place(matrix, i, i, outputs[0])
            so_far = code.load(place, typ=totals.type, align=code.size)
            code.store(code.fadd(so_far, totals), place, align=code.size)

    height, width = code.arrays[matrix].shape[2:]
    _in_blocks(
        code,
        width,
        max(code.lanes // 2, 1),
        lambda outputs: _in_blocks(code, height, 2, partial(tile, outputs)),
    )


def _in_blocks(code: Code, size: int, most: int, body: Callable[[list[Any]], None]) -> None:
    def whole(block: Any) -> None:
        body([code.add(code.mul(block, INDEX(most)), INDEX(k)) for k in range(most)])

    if size >= most:
        code.repeat(size // most, whole)
    if size % most:
        body([*map(INDEX, range(size - size % most, size))])


def _sums(code: Code, terms: int, factors: Callable[[Any], Any]) -> list[Any]:
    """Over k, of each entry on the left of `factors(k)` times each on its right, in registers."""

    def added(k: Any, *sums: Any) -> list[Any]:
        read = ([code.read(x[0], code.place(*x)) for x in side] for side in factors(k))
        pairs = zip(product(*read), sums, strict=True)
        return [code.called("llvm.fmuladd", *pair, total) for pair, total in pairs]

    left, right = factors(None)
    return code.repeat(terms, added, [code.value(0.0)] * len(left) * len(right))


def _over_lanes(code: Code, vectors: list[Any]) -> Any:
    """One vector that holds the sum of each, by adding neighbouring lanes again and again."""

    def picked(a: Any, b: Any, *span: int) -> Any:
        lanes = [*range(*span)]
        return code.shuffle_vector(a, b, ir.VectorType(ir.IntType(32), len(lanes))(lanes))

    count, end = len(vectors), 2 * code.lanes
    for _ in range(code.lanes.bit_length() - 1):
        pairs = zip_longest(vectors[::2], vectors[1::2], fillvalue=code.value(0.0))
        vectors = [code.fadd(picked(*x, 0, end, 2), picked(*x, 1, end, 2)) for x in pairs]
    return picked(vectors[0], vectors[0], count)
