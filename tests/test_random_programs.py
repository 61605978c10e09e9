"""Random programs of all that can be traced give NumPy's results and types on every back end."""

import ctypes
import math
import re
import subprocess
from contextlib import suppress
from functools import cache, partial
from operator import attrgetter
from pathlib import Path

import casadi
import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto, helper

from quad_mj import expressions
from quad_mj.export import c
from quad_mj.export.onnx_model import Graph
from quad_mj.export.program import RESULT_LIMIT
from quad_mj.expressions import NUMPY, evaluate
from quad_mj.tracing import array as tracing
from quad_mj.tracing.array import entries, symbols
from quad_mj.tracing.casadi_backend import CASADI, expressions_of
from quad_mj.tracing.llvm_backend import Loop

ROWS, LENGTH, KINDS = 24, 6, (float, float, int, int, bool, bool)
MATRIX = np.array([[1, 0, -2], [0, 3, 1], [2, 1, 0]])
UFUNCS = {f.__name__: f for f in vars(np).values() if isinstance(f, np.ufunc) and not f.signature}


def written(x, y):
    result = x.copy()
    result[:, 0], result[:, 1] = y[:, 2], 2.5
    result[:, 2] += x[:, 0]
    return result


def added_to_a_scalar(x, y):
    kept = total = x[0, 0]
    total += y[0, 0]
    return np.full_like(x, kept) + total


def wide(x):
    """Three of the entries, whatever the shape."""
    return np.ravel(x)[np.arange(-1, 2) % x.size][None]


def of_each(functions, call):
    return {name: partial(call, attrgetter(name)(np)) for name in functions.split()}


# Of two (1, 3) arrays of any types.
FORMULAS = {
    **of_each(" ".join(UFUNCS), lambda f, x, y: f(*(x, y)[: f.nin])),
    **of_each(
        "sum prod mean var average max amax min amin any all cumsum cumprod diff flip linalg.norm"
        " add.reduce subtract.reduce logical_xor.reduce bitwise_or.reduce maximum.accumulate"
        " subtract.accumulate logical_or.accumulate",
        lambda f, x, y: f(x, axis=1),
    ),
    **of_each("concatenate stack hstack vstack dstack column_stack block", lambda f, *x: f([*x])),
    **of_each(
        "ravel squeeze atleast_1d atleast_2d atleast_3d transpose matrix_transpose copy fliplr"
        " flipud diag diagonal tril triu trace zeros_like ones_like rot90 trapezoid ediff1d",
        lambda f, x, y: f(x),
    ),
    **of_each(
        "dot vdot inner outer cross kron polyval convolve append vecdot add.outer correlate"
        " linalg.cross linalg.outer linalg.matmul",
        lambda f, x, y: f(x[0], y[0]),
    ),
    **{f"as {k}": lambda x, y, k=k: x.astype(k) for k in ("f4", "f8", "i4", "i8", "?")},
    "astype": lambda x, y: np.astype(x, y.dtype),
    "matmul": lambda x, y: x @ MATRIX.astype(y.dtype) + x @ y.T,
    "tensordot": lambda x, y: np.tensordot(x, MATRIX, 1),
    "einsum": lambda x, y: np.einsum("ni,nj->nj", x, y),
    "where": lambda x, y: np.where(x, y, x[:, ::-1]),
    "clip": lambda x, y: np.clip(x, -1, y) + x.clip(max=0.5) + np.clip(y, a_min=0, a_max=None),
    "full_like": lambda x, y: np.full_like(x, 1.5),
    "insert": lambda x, y: np.insert(x, 0, 0.5, axis=1),
    "pad": lambda x, y: np.pad(x, 1, constant_values=0.5),
    "delete": lambda x, y: np.delete(x, 1, axis=1),
    "split": lambda x, y: np.split(x, 3, axis=1)[1] + np.array_split(y, 2, axis=1)[0],
    "unstack": lambda x, y: np.unstack(x, axis=1)[1],
    "resize": lambda x, y: np.resize(x, 5),
    "multi_dot": lambda x, y: np.linalg.multi_dot([x, MATRIX, y.T]),
    "hsplit": lambda x, y: np.hsplit(x, 3)[2] * np.vsplit(y, 1)[0],
    "reshape": lambda x, y: np.moveaxis(np.swapaxes(np.reshape(x, (3, 1, 1)), 0, 1), 1, 2),
    "broadcast": lambda x, y: np.broadcast_arrays(np.broadcast_to(x, (2, 3)), np.expand_dims(y, 0))[
        1
    ],
    "take": lambda x, y: np.take(x, [2, 0], axis=1) + np.take_along_axis(y, MATRIX[:1, :2], 1),
    "repeat": lambda x, y: np.roll(np.repeat(x, 2, axis=1) + np.tile(y, 2), 1),
    "constants": lambda x, y: (0 - x) * -1 + 0 * y + x**2 + y / 1 + (y + True) // 2 + x % 3,
    "typed sum": lambda x, y: x.sum(axis=1, dtype=y.dtype),
    "typed add": lambda x, y: np.add(x, y, dtype=float),
    "masked": lambda x, y: np.divide(x, y, out=np.ones_like(x), where=y != 0),
    "written": written,
    "scalar": added_to_a_scalar,
}


def drawn_rows():
    """Few distinct values, all exact in float32, so that ties, zeros and whole quotients occur."""
    rng = np.random.default_rng(0)
    whole = rng.integers(-7, 8, (len(KINDS), ROWS, 3))
    forms = {float: whole / 4, int: whole, bool: whole > 0}
    return [forms[kind][k] for k, kind in enumerate(KINDS)]


@np.errstate(all="ignore")
def by_numpy(formula, x, y):
    return np.concatenate([wide(formula(x[[k]].copy(), y[[k]].copy())) for k in range(ROWS)])


@cache
def programs():
    """Each formula's results on each type, and then as a step of random programs: names, expressions
    and NumPy's values. A step takes only operands that are exact, so no rounding flips a choice."""
    rng, inputs = np.random.default_rng(0), drawn_rows()
    given = [(f"x{k}", symbols(f"x{k}", (1, 3), x.dtype), x) for k, x in enumerate(inputs)]
    found, used = [], set()

    def step(name, first, second):
        with suppress(TypeError, ValueError, AttributeError):  # refused, by NumPy or by us
            traced = wide(FORMULAS[name](first[1].copy(), second[1].copy()))
            plain = by_numpy(FORMULAS[name], first[2], second[2])
            found.append((f"{name}({first[0]}, {second[0]})", traced, plain))
            used.add(name)
            return found[-1]

    for name in FORMULAS:
        for first, second in ((0, 1), (2, 3), (4, 5)):
            step(name, given[first], given[second])
    for _ in range(150):
        values = list(given)
        for name in rng.choice(sorted(used), LENGTH):
            pair = [values[-1], values[rng.integers(len(values))]]
            new = step(name, *pair[:: rng.choice([1, -1])])
            if new and is_exact(name, new[2]):
                values.append(new)
    return inputs, found, used


def is_exact(name, values):
    is_rounded = values.dtype.kind == "f" and any(
        part in name for part in ("log", "exp", "pow", "sin", "cos", "tan", "cbrt", "var", "mean")
    )
    return not is_rounded and (abs(1.0 * values) < 100).all() and not (values * 16.0 % 1).any()


def on_numpy(results, x):
    with np.errstate(all="ignore"):
        values = evaluate(results, NUMPY, {name: rows.T for name, rows in x.items()})
    return np.transpose(np.broadcast_arrays(np.zeros(ROWS), *values)[1:])


def on_llvm(results, x):
    Loop(x | {"y": (y := np.empty((ROWS, len(results))))}, {"y": results})()
    return y


def as_casadi(results, x):
    given = {name: casadi.SX.sym(name, 3) for name in x}
    return casadi.vertcat(*evaluate(results, CASADI, given)), given


def on_casadi(results, x):
    vector, given = as_casadi(results, x)
    function = casadi.Function("f", [*given.values()], [vector])
    return np.array(function(*(rows.T for rows in x.values()))).T


def through_casadi(results, x):
    return on_numpy(expressions_of(*as_casadi(results, x)), x)


def on_c(results, x, *flags):
    lines = []

    def statement(operation):
        def write(*operands):
            lines.append(f"float t{len(lines)} = {operation(*operands)};")
            return f"t{len(lines) - 1}"

        return write

    given = {name: [f"x[{3 * k + i}]" for i in range(3)] for k, name in enumerate(x)}
    texts = evaluate(results, {k: statement(f) for k, f in c.BACKEND.items()}, given)
    lines += [f"y[{k}] = {c.text_of(text)};" for k, text in enumerate(texts)]
    head = ["#include <math.h>", c.render("quad_helpers.c"), "void f(float *x, float *y) {"]
    Path("f.c").write_text("\n".join([*head, *lines, "}"]))
    subprocess.run(["cc", *flags, "-fPIC", "-c", "f.c"], check=True)
    subprocess.run(["cc", "-shared", "f.o", "-o", "f.so", "-lm"], check=True)
    library, y = ctypes.CDLL(Path("f.so").resolve()), np.empty((ROWS, len(results)), np.float32)
    for given_row, found_row in zip(np.hstack([*x.values()], dtype=np.float32), y, strict=True):
        library.f(given_row.ctypes, found_row.ctypes)
    return y


def on_onnx(results, x):
    graph, feed = Graph(), {name: np.float32(rows) for name, rows in x.items()}
    columns = {name: graph.split(name, 3) for name in x}
    feed["memory"], y = feed["x0"], graph.side_by_side(evaluate(results, graph.backend, columns))
    *given, found = (helper.make_tensor_value_info(k, TensorProto.FLOAT, None) for k in (*feed, y))
    whole = helper.make_graph(graph.nodes, "f", given, [found], graph.constants)
    model = helper.make_model(whole, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feed)[0]


BACK_ENDS = [on_numpy, on_llvm, on_casadi, through_casadi, on_c, on_onnx]


@pytest.mark.parametrize("back_end", BACK_ENDS)
def test_random_programs_give_numpys_results(back_end):
    inputs, found, _ = programs()
    x = {f"x{k}": rows.astype(float) for k, rows in enumerate(inputs)}
    results = back_end([each for _, traced, _ in found for each in entries(traced)], x)
    wrong = []
    for (name, traced, plain), result in zip(found, np.hsplit(results, len(found)), strict=True):
        tolerance = 2e-5 if np.float32 in (results.dtype, plain.dtype) else 1e-12
        bounded = np.clip([result, plain], -RESULT_LIMIT, RESULT_LIMIT)  # beyond, a sample is bad
        is_close = np.isclose(*bounded, tolerance, tolerance, equal_nan=True)
        if "casadi" in back_end.__name__:  # which takes x / x to be 1, and so on
            is_close |= np.isnan(plain)
        if traced.dtype != plain.dtype or not is_close.all():
            wrong.append(name)
    assert not wrong


def test_the_programs_hold_all_that_can_be_traced():
    _, found, used = programs()
    operations = {
        x.operation for x in expressions.in_order(e for _, x, _ in found for e in entries(x))
    }
    assert operations >= NUMPY.keys() - {"erf"} and len(found) > 1000
    assert used >= ({*NUMPY, *expressions._DERIVED} & UFUNCS.keys()) | (
        FORMULAS.keys() - UFUNCS.keys()
    )
    functions = tracing._MOVES + tracing._ARITHMETIC + tracing._ON_FLOATS + [*tracing._FUNCTIONS]
    words = re.findall(r"\w+", Path(__file__).read_text())
    assert not {f.__name__ for f in functions if f.__name__ not in words}


@pytest.mark.parametrize("back_end", [on_numpy, on_llvm, on_c, on_onnx])
def test_nan_and_tiny_numbers_are_treated_as_numpy_treats_them(back_end):
    edges = np.resize([math.nan, 0.0, 1e-9, -1e-9, 2.0], (ROWS, 3))
    x = {"x0": edges, "x1": edges[::-1].copy()}
    names = "minimum maximum fmin fmax sign less not_equal logical_not expm1 log1p sinh"
    names, given = names.split(), [symbols(name, (1, 3)) for name in x]
    found = back_end([each for name in names for each in entries(FORMULAS[name](*given))], x)
    expected = np.hstack([FORMULAS[name](*x.values()) for name in names])
    np.testing.assert_allclose(found, expected, rtol=1e-4)


def test_a_counter_wraps_on_time_under_fast_maths():
    counts = 41.0 * np.arange(3 * ROWS).reshape(ROWS, 3)
    results = entries(symbols("x0", (1, 3)) % 41)
    assert not on_c(results, {"x0": counts}, "-O3", "-ffast-math").any()


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        *((f, f.__name__) for f in (np.nansum, np.nanmean, np.nanmax, np.nan_to_num, np.isnan)),
        (lambda x: np.array_equal(x, x + 0.0), "array_equal"),
        (lambda x: x.astype(int) & 3, "bitwise_and"),
        (lambda x: ~x.astype(int), "invert"),
        (lambda x: x.astype(int) << 1, "left_shift"),
        (lambda x: x.astype(np.uint8), "uint8"),
        (lambda x: x.astype(np.float16), "float16"),
        (lambda x: x * 1j, "complex"),
        (lambda x: np.add.at(x, 0, 1), "add.at"),
        (lambda x: x.sum(where=x > 0), "np.sum"),
    ],
)
def test_the_rest_is_refused_by_name(formula, cause):
    with pytest.raises(TypeError, match=cause):
        formula(symbols("x", (1, 3)))
