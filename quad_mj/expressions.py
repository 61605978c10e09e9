"""Arithmetic on numbers that are not yet known, as a graph that any back end can evaluate.

Operations have NumPy's names. A truth value is the number 0 or 1.
"""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import reduce
from typing import Any, ClassVar
from weakref import WeakValueDictionary

import numpy as np

Backend = Mapping[str, Callable[..., Any]]

# All that a back end must offer.
NUMPY: dict[str, Callable[..., Any]] = {
    name: getattr(np, name)
    for name in (
        *("add", "subtract", "multiply", "divide", "power", "negative", "minimum", "maximum"),
        *("absolute", "sign", "floor", "sqrt", "exp", "log", "log1p", "tanh", "arcsinh"),
        *("sin", "cos", "tan", "arcsin", "arccos", "arctan", "arctan2", "where"),
    )
} | {
    "erf": np.vectorize(math.erf),
    "less": lambda x, y: 1.0 * (x < y),
    "less_equal": lambda x, y: 1.0 * (x <= y),
    "equal": lambda x, y: 1.0 * (x == y),
}


def may_compile() -> bool:
    return os.environ.get("QUAD_MJ_COMPILE") != "0"


def _operator(name: str, *, reflected: bool = False) -> Callable[..., Any]:
    return lambda *operands: apply(name, *(operands[::-1] if reflected else operands))


class Expression:
    """An operation on other expressions and floats. Equal expressions are the same object."""

    _known: ClassVar[WeakValueDictionary[Any, "Expression"]] = WeakValueDictionary()
    operation: str
    operands: tuple[Any, ...]
    is_truth: bool  # whether it is known to be 0 or 1

    def __new__(cls, operation: str, *operands: Any) -> "Expression":
        if (self := cls._known.get((operation, operands))) is None:
            self = cls._known[operation, operands] = super().__new__(cls)
            self.operation, self.operands = operation, operands
            self.is_truth = operation in ("less", "less_equal", "equal") or (
                operation in ("multiply", "maximum", "minimum")
                and all(getattr(x, "is_truth", False) for x in operands)
            )
        return self

    def __bool__(self) -> bool:
        raise TypeError("it branches on its data, where np.where is needed")

    # With these, NumPy's own products and sums work on arrays of expressions.
    __add__, __radd__ = _operator("add"), _operator("add", reflected=True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", reflected=True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", reflected=True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", reflected=True)
    __neg__, conjugate = _operator("negative"), _operator("conjugate")


def apply(name: str, *operands: Any) -> Any:
    """NumPy's function `name` of scalars: a float if the result is known, else an expression."""
    operands = tuple(x if isinstance(x, Expression) else float(x) for x in operands)
    if name in _DERIVED:
        return _DERIVED[name](*operands)
    if name not in NUMPY:
        raise TypeError(f"it uses np.{name}, which cannot be traced")
    if not any(isinstance(x, Expression) for x in operands):
        with np.errstate(all="ignore"):
            return float(NUMPY[name](*operands))
    simpler = _simplified(name, *operands)
    return Expression(name, *operands) if simpler is None else simpler


def in_order(results: Iterable[Any]) -> Iterator[Expression]:
    """Every expression that the results need, each once and after its operands."""
    seen, stack = set(), [(x, False) for x in reversed(list(results))]
    while stack:
        x, is_ready = stack.pop()
        if is_ready:
            yield x
        elif isinstance(x, Expression) and x not in seen:
            seen.add(x)
            stack += [(x, True), *((operand, False) for operand in reversed(x.operands))]


def evaluate(results: Iterable[Any], backend: Backend, inputs: Mapping[str, Any]) -> list[Any]:
    """The results, computed by `backend`. `inputs[name][i]` is entry i of the symbols `name`.

    A result that depends on no symbol comes back as a float.
    """
    results = list(results)
    values: dict[Any, Any] = {}
    operations = {**backend, "symbol": lambda name, index: inputs[name][index]}
    for x in in_order(results):
        values[x] = operations[x.operation](*(values.get(each, each) for each in x.operands))
    return [values.get(x, x) for x in results]


def substituted(results: list[Any], replacements: Mapping[Any, Any]) -> list[Any]:
    """The results, with other expressions in place of some."""
    new = dict(replacements)
    for x in in_order(results):
        if x not in new:
            new[x] = Expression(x.operation, *(new.get(each, each) for each in x.operands))
    return [new.get(x, x) for x in results]


_NEUTRAL = {"add": 0, "multiply": 1, "minimum": math.inf, "maximum": -math.inf}


def _simplified(name: str, *operands: Any) -> Any:
    """What the operation comes to without being done, or None. Symbols are taken to be finite."""
    match name, *operands:
        case (_, x, y) if name in _NEUTRAL and _NEUTRAL[name] in (x, y):
            return y if x == _NEUTRAL[name] else x
        case ("minimum" | "maximum", x, y) if x is y:
            return x
        case ("subtract", x, 0) | ("divide", x, 1) | ("power", x, 1):
            return x
        case ("multiply", _, 0) | ("multiply", 0, _):
            return 0.0
        case ("subtract", 0, x) | ("multiply", x, -1) | ("multiply", -1, x):
            return apply("negative", x)
        case ("negative", Expression(operation="negative", operands=(x,))):
            return x
        case ("power", x, 0.5):
            return apply("sqrt", x)
        case ("power", x, (2 | 3 | 4) as exponent):
            return reduce(Expression.__mul__, [x] * int(exponent))
        case ("where", float(condition), x, y):
            return x if condition else y
        case ("where", _, x, y) if x == y:
            return x
    return None


def _truth(x: Any) -> Any:
    return x if isinstance(x, Expression) and x.is_truth else apply("not_equal", x, 0)


def _floor_divide(x: Any, y: Any) -> Any:
    """From the nearest whole quotient, since fast maths may make 41 / 41 a little less than 1."""
    nearest = apply("floor", apply("divide", x, y) + 0.5)
    return nearest - apply("less", (x - nearest * y) * apply("sign", y), 0)


def _unless_nan(is_first: Any, x: Any, y: Any) -> Any:
    return apply("where", apply("logical_or", is_first, apply("not_equal", y, y)), x, y)


def _copysign(x: Any, y: Any) -> Any:
    is_negative = apply("less", y + apply("divide", 1, y), 0)  # as −0 is
    return apply("absolute", x) * apply("where", is_negative, -1, 1)


_DERIVED: dict[str, Callable[..., Any]] = {
    "truth": _truth,
    **dict.fromkeys(("positive", "conjugate"), lambda x: x),
    "square": lambda x: x * x,
    "reciprocal": lambda x: apply("divide", 1, x),
    "fabs": lambda x: apply("absolute", x),
    "fmin": lambda x, y: _unless_nan(apply("less", x, y), x, y),
    "fmax": lambda x, y: _unless_nan(apply("less", y, x), x, y),
    "clip": lambda x, low, high: apply("minimum", apply("maximum", x, low), high),
    "hypot": lambda x, y: apply("sqrt", x * x + y * y),
    "copysign": _copysign,
    "ceil": lambda x: -apply("floor", -x),
    "trunc": lambda x: apply("sign", x) * apply("floor", apply("absolute", x)),
    "floor_divide": _floor_divide,
    "remainder": lambda x, y: x - y * _floor_divide(x, y),
    "integer_floor_divide": lambda x, y: apply("where", y, _floor_divide(x, y), 0),
    "integer_remainder": lambda x, y: apply("where", y, apply("remainder", x, y), 0),
    "expm1": lambda x: apply("tanh", x / 2) * (apply("exp", x) + 1),
    "exp2": lambda x: apply("exp", x * math.log(2)),
    "log2": lambda x: apply("log", x) / math.log(2),
    "log10": lambda x: apply("log", x) / math.log(10),
    "sinh": lambda x: apply("tanh", x) * apply("cosh", x),
    "cosh": lambda x: (apply("exp", x) + apply("exp", -x)) / 2,
    "arctanh": lambda x: (apply("log1p", x) - apply("log1p", -x)) / 2,
    **dict.fromkeys(("degrees", "rad2deg"), lambda x: x * math.degrees(1)),
    **dict.fromkeys(("radians", "deg2rad"), lambda x: x * math.radians(1)),
    "greater": lambda x, y: apply("less", y, x),
    "greater_equal": lambda x, y: apply("less_equal", y, x),
    "not_equal": lambda x, y: apply("logical_not", apply("equal", x, y)),
    "logical_not": lambda x: apply("equal", x, 0),
    "logical_and": lambda x, y: _truth(x) * _truth(y),
    "logical_or": lambda x, y: apply("maximum", _truth(x), _truth(y)),
    "logical_xor": lambda x, y: apply("not_equal", _truth(x), _truth(y)),
}
