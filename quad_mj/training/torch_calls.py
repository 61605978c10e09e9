"""What each torch call is in a `Network`'s operations. Arguments have torch's own names."""

import math
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor

from quad_mj.control.network import ELEMENTWISE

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


class Graph(Protocol):
    def follows(self, x: Any) -> bool: ...
    def value(self, x: Tensor) -> int: ...
    def add(self, operation: str, *operands: Any) -> int: ...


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
    calls, known = _Calls(graph, results[0]), _RENAMED.get(name, name)
    if name in _UNCHANGED and results[0].is_floating_point():
        return [graph.value(args[0])]
    if known in _FORMULAS or known in ELEMENTWISE:
        formula = _FORMULAS.get(known) or (lambda f, *operands: f(known, *operands))
        options = {key: x for key, x in kwargs.items() if key != "inplace" and x is not None}
        try:
            value = formula(calls, *args, **options)
        except TypeError:
            raise ValueError(f"it uses `{name}` with arguments that cannot be held") from None
        return [value.number] + [ValueError(f"it uses the indices of `{name}`")] * len(results[1:])
    raise ValueError(f"it uses `{name}`, which is not among the operations that can be held")


class _Value:
    def __init__(self, number: int) -> None:
        self.number = number


class _Calls:
    """Adds the steps of one call, whose result is `result`."""

    def __init__(self, graph: Graph, result: Tensor) -> None:
        self.graph, self.result = graph, result

    def __call__(self, operation: str, *operands: Any) -> _Value:
        return _Value(self.graph.add(operation, *map(self._operand, operands)))

    def _operand(self, x: Any) -> Any:
        if isinstance(x, _Value):
            return x.number
        if self.graph.follows(x):
            return self.graph.value(x)
        if not isinstance(x, Tensor):
            return np.asarray(x, float)
        return _array(x if x.numel() == 1 else x.broadcast_to(self.result.shape)[0]).ravel()

    def constant(self, x: Tensor) -> np.ndarray:
        if self.graph.follows(x):
            raise ValueError("it multiplies by a matrix that depends on its input")
        return _array(x)


def _array(x: Tensor) -> np.ndarray:
    return x.float().numpy(force=True)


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
    row = _array(constant[0]).ravel()
    return graph.add("linear", graph.add("take", 0, [0]), np.zeros((1, len(row))), row)


def _linear(f: _Calls, x: Tensor, weight: Tensor, bias: Tensor | None = None) -> _Value:
    repeats = math.prod(x.shape[1:-1])  # a (rows, k, inputs) tensor meets the layer k times
    biases = [] if bias is None else [np.tile(f.constant(bias), repeats)]
    return f("linear", x, np.kron(np.eye(repeats), f.constant(weight).T), *biases)


def _over_row(f: _Calls, operation: str, x: Any, dim: Any) -> _Value:
    if x.ndim != 2 or np.ravel(dim).tolist() not in ([1], [-1]):
        raise ValueError("it takes a sum, mean or maximum over anything but a whole row")
    return f(operation, x)


def _mean(f: _Calls, x: Tensor, dim: Any = None, keepdim: bool = False) -> _Value:
    return f("divide", _over_row(f, "sum", x, dim), x.shape[-1])


def _max(f: _Calls, x: Tensor, dim: Any = None, keepdim: bool = False) -> _Value:
    return f("maximum", x, dim) if isinstance(dim, Tensor) else _over_row(f, "max", x, dim)


def _softmax(f: _Calls, x: Tensor, dim: int, **_: Any) -> _Value:
    weights = f("exp", f("subtract", x, _max(f, x, dim)))
    return f("divide", weights, f("sum", weights))


def _clamp(f: _Calls, x: Any, min: Any = None, max: Any = None) -> _Value:
    largest = np.finfo(np.float32).max
    low, high = (-largest if min is None else min), (largest if max is None else max)
    bounds = [b if isinstance(b, Tensor) else np.clip(b, -largest, largest) for b in (low, high)]
    return f("clamp", x, *bounds)


def _affine(f: _Calls, x: _Value, weight: Tensor | None, bias: Tensor | None) -> _Value:
    x = x if weight is None else f("multiply", x, weight)
    return x if bias is None else f("add", x, bias)


def _rms_norm(f: _Calls, x: Any, shape: Any, weight: Any = None, eps: Any = None) -> _Value:
    square = f("divide", f("sum", f("multiply", x, x)), math.prod(shape))
    spread = f("sqrt", f("add", square, np.finfo(np.float32).eps if eps is None else eps))
    return _affine(f, f("divide", x, spread), weight, None)


def _layer_norm(
    f: _Calls, x: Tensor, shape: Any, weight: Any = None, bias: Any = None, eps: float = 1e-5
) -> _Value:
    return _affine(f, _rms_norm(f, f("subtract", x, _mean(f, x, 1)), shape, eps=eps), weight, bias)


def _batch_norm(
    f: _Calls,
    x: Tensor,
    mean: Any,
    variance: Any,
    weight: Any = None,
    bias: Any = None,
    **rest: Any,
) -> _Value:
    spread = (variance + rest.get("eps", 1e-5)).sqrt()
    return _affine(f, f("divide", f("subtract", x, mean), spread), weight, bias)


def _gelu(f: _Calls, x: Tensor, approximate: str = "none") -> _Value:
    if approximate == "tanh":
        cubic = f("add", x, f("multiply", f("power", x, 3), 0.044715))
        gate = f("tanh", f("multiply", cubic, math.sqrt(2 / math.pi)))
    else:
        gate = f("erf", f("multiply", x, math.sqrt(0.5)))
    return f("multiply", f("multiply", x, 0.5), f("add", gate, 1))


def _hardsigmoid(f: _Calls, x: Tensor) -> _Value:
    return f("clamp", f("add", f("divide", x, 6), 0.5), 0, 1)


_SELU_ALPHA, _SELU_SCALE = 1.6732632423543772, 1.0507009873554805
_FORMULAS: dict[str, Callable[..., _Value]] = {
    "linear": _linear,
    "matmul": lambda f, x, matrix: _linear(f, x, matrix.t()),
    "addmm": lambda f, bias, x, matrix: _linear(f, x, matrix.t(), bias),
    "sum": lambda f, x, dim=None, keepdim=False: _over_row(f, "sum", x, dim),
    "mean": _mean,
    "max": _max,
    "softmax": _softmax,
    "layer_norm": _layer_norm,
    "rms_norm": _rms_norm,
    "batch_norm": _batch_norm,
    "rsub": lambda f, x, other: f("subtract", other, x),
    "rdiv": lambda f, x, other: f("divide", other, x),
    "rpow": lambda f, x, other: f("power", other, x),
    "square": lambda f, x: f("multiply", x, x),
    "reciprocal": lambda f, x: f("divide", 1, x),
    "rsqrt": lambda f, x: f("divide", 1, f("sqrt", x)),
    "clamp": _clamp,
    "clamp_min": lambda f, x, min: _clamp(f, x, min=min),
    "clamp_max": lambda f, x, max: _clamp(f, x, max=max),
    "hardtanh": lambda f, x, min_val=-1, max_val=1: f("clamp", x, min_val, max_val),
    "relu6": lambda f, x: f("clamp", x, 0, 6),
    "leaky_relu": lambda f, x, negative_slope=0.01: f("leaky_relu", x, negative_slope),
    "prelu": lambda f, x, weight: f("leaky_relu", x, weight),
    "elu": lambda f, x, alpha=1: f("elu", x, alpha),
    "celu": lambda f, x, alpha=1: f("multiply", f("elu", f("divide", x, alpha), 1), alpha),
    "selu": lambda f, x: f("multiply", f("elu", x, _SELU_ALPHA), _SELU_SCALE),
    "gelu": _gelu,
    "silu": lambda f, x: f("multiply", x, f("sigmoid", x)),
    "mish": lambda f, x: f("multiply", x, f("tanh", f("softplus", x))),
    "softplus": lambda f, x, beta=1, threshold=20: f(
        "divide", f("softplus", f("multiply", x, beta)), beta
    ),
    "softsign": lambda f, x: f("divide", x, f("add", f("abs", x), 1)),
    "hardsigmoid": _hardsigmoid,
    "hardswish": lambda f, x: f("multiply", x, _hardsigmoid(f, x)),
}
