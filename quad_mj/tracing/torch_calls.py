"""What each torch call is in a `Network`'s operations. Arguments have torch's own names."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from quad_mj.tracing.network import ELEMENTWISE

SHAPE_ONLY = {"zeros_like", "ones_like", "full_like", "new_zeros", "new_ones", "new_full"}
SHAPE_ONLY |= {"new_tensor"}
READS_DATA = {"bool", "float_of", "int", "index", "item", "tolist", "numpy", "array", "setitem"}
_MOVES = {
    *("getitem", "narrow", "select", "index_select", "chunk", "split", "tensor_split", "unbind"),
    *("view", "reshape", "flatten", "unflatten", "squeeze", "unsqueeze", "transpose", "permute"),
    *("expand", "expand_as", "broadcast_tensors", "repeat", "tile", "repeat_interleave", "flip"),
    *("roll", "cat", "concat", "concatenate", "hstack", "stack", "column_stack"),
}
_UNCHANGED = {"clone", "contiguous", "detach", "float", "double", "to", "type_as", "cpu", "data"}
_UNCHANGED |= {"dropout", "alpha_dropout"}
_RENAMED = {"sub": "subtract", "mul": "multiply", "div": "divide", "truediv": "divide"}
_RENAMED |= {"pow": "power", "neg": "negative", "absolute": "abs", "arctan": "atan"}
_RENAMED |= {"arcsinh": "asinh", "clip": "clamp", "mm": "matmul", "amax": "max"}
_RENAMED |= {"clamp_min": "clamp", "prelu": "leaky_relu"}

Graph = Any  # the recorder of `freezing`
Add = Callable[..., int]  # from an operation and its operands, to the number of a new value


def name_of(func: Any) -> str:
    """The same for a function, a method, an operator and their in-place forms."""
    name = func.__self__.__name__ if func.__name__ == "__get__" else func.__name__
    return "float_of" if name == "__float__" else str(name.strip("_"))


def translate(graph: Graph, func: Any, args: Any, kwargs: Any, results: list[Tensor]) -> list[Any]:
    """The value of each result. Raises ValueError for a call that a network cannot hold."""
    name = name_of(func)
    if not results:
        return []
    if name in _MOVES:
        return _moved(graph, func, args, kwargs)
    if name == "linear":
        return [_linear(graph, *args, **kwargs)]
    if name in _UNCHANGED and results[0].is_floating_point():
        return [graph.value(args[0])]
    known, add = _RENAMED.get(name, name), partial(_added, graph, results[0].shape)
    options = {key: x for key, x in kwargs.items() if key != "inplace" and x is not None}
    try:
        if known in _FORMULAS:
            with graph:
                formula = _FORMULAS[known](*args, **options)
            return [graph.value(x) for x in (formula if isinstance(formula, tuple) else [formula])]
        if known in _STEPS:
            value = _STEPS[known](add, *args, **options)
        elif known in ELEMENTWISE:
            value = add(known, *args, **options)
        else:
            raise ValueError(
                f"it uses `{name}`, which is not among the operations that can be held"
            )
    except TypeError:
        raise ValueError(f"it uses `{name}` with arguments that cannot be held") from None
    return [value] + [ValueError(f"it uses the indices of `{name}`")] * len(results[1:])


def _added(graph: Graph, shape: torch.Size, operation: str, *operands: Any) -> int:
    """One step, whose result has this shape."""

    def held(x: Any) -> Any:
        if graph.follows(x):
            return graph.value(x)
        if not isinstance(x, Tensor):
            return np.asarray(x, float)
        return (x if x.numel() == 1 else x.broadcast_to(shape)[0]).ravel()

    return int(graph.add(operation, *map(held, operands)))


def _moved(graph: Graph, func: Any, args: Any, kwargs: Any) -> list[int]:
    """Make the same call on column numbers, to see where each column goes."""
    blocks: list[int] = []
    width = 0

    def numbered(x: Any, is_block: bool = False) -> Any:
        nonlocal width
        if isinstance(x, tuple | list):
            return type(x)([numbered(each, x is args[0]) for each in x])
        if not graph.follows(x) and not is_block:
            return x
        blocks.append(graph.value(x) if graph.follows(x) else _for_each_row(graph, x))
        columns = torch.arange(width, width := width + x[0].numel(), device=x.device)
        return columns.view(x.shape[1:]).expand(x.shape).contiguous()

    moved = func(*numbered(args), **{key: numbered(x) for key, x in kwargs.items()})
    source = graph.add("concatenate", *blocks) if len(blocks) > 1 else blocks[0]
    values = []
    for columns in [moved] if isinstance(moved, Tensor) else moved:
        if columns.ndim == 0 or not (columns == columns[0]).all():
            raise ValueError(f"its `{name_of(func)}` mixes the rows")
        taken = columns[0].flatten().tolist()
        values.append(source if taken == list(range(width)) else graph.add("take", source, taken))
    return values


def _for_each_row(graph: Graph, constant: Tensor) -> int:
    row = constant[0].ravel()
    return int(graph.add("linear", graph.add("take", 0, [0]), np.zeros((1, len(row))), row))


def _linear(graph: Graph, input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Any:
    if graph.follows(weight) or graph.follows(bias):
        raise ValueError("it multiplies by a matrix that depends on its input")
    repeats = math.prod(input.shape[1:-1])  # a (rows, k, inputs) tensor meets the layer k times
    weights = torch.block_diag(*[weight.T] * repeats) if repeats > 1 else weight.T
    biases = [] if bias is None else [bias.expand(repeats, -1).ravel()]
    return graph.add("linear", graph.value(input), weights, *biases)


def _over_row(operation: str, add: Add, x: Tensor, dim: Any = None, keepdim: bool = False) -> int:
    if isinstance(dim, Tensor):
        return add("maximum", x, dim)
    if x.ndim != 2 or np.ravel(dim).tolist() not in ([1], [-1]):
        raise ValueError("it takes a sum, mean or maximum over anything but a whole row")
    return add(operation, x)


def _clamp(add: Add, x: Tensor, min: Any = None, max: Any = None) -> int:
    largest = np.finfo(np.float32).max
    bounds = -largest if min is None else min, largest if max is None else max
    low, high = (b if isinstance(b, Tensor) else np.clip(b, -largest, largest) for b in bounds)
    return add("clamp", x, low, high)


def _affine(x: Tensor, weight: Tensor | None = None, bias: Tensor | None = None) -> Tensor:
    x = x if weight is None else x * weight
    return x if bias is None else x + bias


def _rms_norm(x: Tensor, shape: Any, weight: Any = None, eps: float = 2**-23) -> Tensor:
    return _affine(x / ((x * x).mean(1, keepdim=True) + eps).sqrt(), weight)


def _layer_norm(x: Tensor, shape: Any, eps: float = 1e-5, **affine: Tensor) -> Tensor:
    return _affine(_rms_norm(x - x.mean(1, keepdim=True), shape, eps=eps), **affine)


def _gru_cell(x: Tensor, memory: Tensor, *weights: Tensor) -> Tensor:
    x_reset, x_keep, x_new = functional.linear(x, *weights[::2]).chunk(3, 1)
    m_reset, m_keep, m_new = functional.linear(memory, *weights[1::2]).chunk(3, 1)
    candidate = (x_new + (x_reset + m_reset).sigmoid() * m_new).tanh()
    return candidate + (x_keep + m_keep).sigmoid() * (memory - candidate)


def _lstm_cell(x: Tensor, memory: Any, *weights: Tensor) -> tuple[Tensor, Tensor]:
    gates = functional.linear(x, *weights[::2]) + functional.linear(memory[0], *weights[1::2])
    write, keep, candidate, read = gates.chunk(4, 1)
    cell = keep.sigmoid() * memory[1] + write.sigmoid() * candidate.tanh()
    return read.sigmoid() * cell.tanh(), cell


def _batch_norm(x: Tensor, mean: Tensor, variance: Tensor, eps: float, **rest: Any) -> Tensor:
    return _affine((x - mean) / (variance + eps).sqrt(), rest.get("weight"), rest.get("bias"))


def _softmax(x: Tensor, dim: int, **_: Any) -> Tensor:
    weights = (x - x.amax(dim, keepdim=True)).exp()
    return weights / weights.sum(dim, keepdim=True)


def _gelu(x: Tensor, approximate: str = "none") -> Tensor:
    if approximate == "tanh":
        return x * 0.5 * (1 + (math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)).tanh())
    return x * 0.5 * (1 + (x * math.sqrt(0.5)).erf())


# Calls that are one step, though not with torch's name or operands.
_STEPS: dict[str, Callable[..., int]] = {
    "sum": partial(_over_row, "sum"),
    "max": partial(_over_row, "max"),
    "rsub": lambda add, x, other: add("subtract", other, x),
    "rdiv": lambda add, x, other: add("divide", other, x),
    "rpow": lambda add, x, other: add("power", other, x),
    "clamp": _clamp,
    "leaky_relu": lambda add, x, negative_slope=0.01: add("leaky_relu", x, negative_slope),
    "elu": lambda add, x, alpha=1: add("elu", x, alpha),
}
# The rest are written in simpler calls, which are recorded in their place.
_FORMULAS: dict[str, Callable[..., Any]] = {
    "matmul": lambda x, matrix: functional.linear(x, matrix.t()),
    "addmm": lambda bias, x, matrix: functional.linear(x, matrix.t(), bias),
    "mean": lambda x, dim=None, keepdim=False: x.sum(dim, keepdim) / x.shape[-1],
    **{"layer_norm": _layer_norm, "rms_norm": _rms_norm, "batch_norm": _batch_norm},
    **{"softmax": _softmax, "gelu": _gelu, "gru_cell": _gru_cell, "lstm_cell": _lstm_cell},
    "square": lambda x: x * x,
    "reciprocal": lambda x: 1 / x,
    "rsqrt": lambda x: 1 / x.sqrt(),
    "clamp_max": lambda x, max: x.clamp(max=max),
    "hardtanh": lambda x, min_val=-1, max_val=1: x.clamp(min_val, max_val),
    "relu6": lambda x: x.clamp(0, 6),
    "celu": lambda x, alpha=1: alpha * functional.elu(x / alpha),
    "selu": lambda x: 1.0507009873554805 * functional.elu(x, 1.6732632423543772),
    "silu": lambda x: x * x.sigmoid(),
    "mish": lambda x: x * functional.softplus(x).tanh(),
    "softplus": lambda x, beta=1, threshold=20: x.relu() + (-beta * x.abs()).exp().log1p() / beta,
    "softsign": lambda x: x / (x.abs() + 1),
    "hardsigmoid": lambda x: (x / 6 + 0.5).clamp(0, 1),
    "hardswish": lambda x: x * functional.hardsigmoid(x),
}
