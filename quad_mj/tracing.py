"""An array that records NumPy's operations, so that plain NumPy code becomes expressions.

    rate = symbols("rate", (1, 3))
    results = entries(dynamics.gyroscopic_acceleration(airframe, rate))
    expressions.evaluate(results, backend, {"rate": [p, q, r]})

Code that branches on its data, or hands it to anything but NumPy, raises a TypeError.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from quad_mj.expressions import Backend, Expression, apply, evaluate


def symbols(name: str, shape: tuple[int, ...]) -> Any:
    """An unknown array. Its entries are numbered in C order."""
    return Traced([Expression("symbol", name, i) for i in range(math.prod(shape))]).reshape(shape)


def entries(array: Any) -> list[Any]:
    """The expressions and floats of a traced or plain array, in C order."""
    return [x if isinstance(x, Expression) else float(x) for x in np.ravel(_bare(array))]


def translated(function: Callable[..., Any], backend: Backend, *operands: Any) -> Any:
    """An elementwise NumPy function, computed by `backend` on operands of its own kind."""
    result = function(*symbols("operand", (len(operands),)))
    return evaluate(entries(result), backend, {"operand": operands})[0]


class Traced(NDArrayOperatorsMixin):
    """Wraps an array of objects, so NumPy itself does the indexing and broadcasting."""

    dtype = np.dtype(float)

    def __init__(self, objects: Any) -> None:
        self.objects = np.asarray(objects, object)

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *inputs: Any, out: Any = None, **options: Any
    ) -> Any:
        if options.pop("dtype", None) not in (None, float, np.float32, np.float64):
            raise TypeError(f"it asks np.{ufunc.__name__} for a type other than float")
        options.pop("order", None)
        scalar = ufunc if ufunc is np.matmul else _on_scalars(ufunc.__name__, ufunc.nin)
        result = Traced(getattr(scalar, method)(*_bare(inputs), **options))
        if out is None:
            return result
        out[0][...] = result
        return out[0]

    def __array_function__(self, func: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if func in _FUNCTIONS:
            return _FUNCTIONS[func](*args, **kwargs)
        try:
            return _wrapped(func(*_bare(args), **{key: _bare(x) for key, x in kwargs.items()}))
        except (TypeError, AttributeError):
            name = f"{func.__module__}.{func.__name__}".replace("numpy", "np")
            raise TypeError(f"it uses {name}, which cannot be traced") from None

    def __array__(self, *_: Any, **__: Any) -> np.ndarray:
        raise TypeError("it needs its data as plain numbers, as a solver or np.array does")

    __float__ = __index__ = __array__

    def __bool__(self) -> bool:
        return bool(self.objects)

    def __len__(self) -> int:
        return len(self.objects)

    def __iter__(self) -> Iterator["Traced"]:
        return map(Traced, self.objects)

    def __getitem__(self, index: Any) -> "Traced":
        return Traced(self.objects[index])

    def __setitem__(self, index: Any, value: Any) -> None:
        objects = _bare(value)
        self.objects[index] = objects[()] if isinstance(objects, np.ndarray) else objects

    def __getattr__(self, name: str) -> Any:
        if name in ("shape", "ndim", "size", "T", "mT"):
            return _wrapped(getattr(self.objects, name))
        if name in ("reshape", "transpose", "swapaxes", "squeeze", "ravel", "flatten", "copy"):
            return lambda *args, **kwargs: Traced(getattr(self.objects, name)(*args, **kwargs))
        if name in _METHODS:
            return partial(getattr(np, name), self)
        raise AttributeError(f"it uses an array's `{name}`, which cannot be traced")

    def astype(self, dtype: Any, *_: Any, **__: Any) -> Any:
        kind = np.dtype(dtype).kind
        return self != 0 if kind == "b" else self.copy() if kind == "f" else np.trunc(self)


def _on_scalars(name: str, operands: int) -> np.ufunc:
    # An identity of None lets a reduction run over several axes.
    return np.frompyfunc(partial(apply, name), operands, 1, identity=None)


def _bare(x: Any) -> Any:
    if isinstance(x, tuple | list):
        return type(x)(map(_bare, x))
    return x.objects if isinstance(x, Traced) else x


def _wrapped(x: Any) -> Any:
    if isinstance(x, tuple | list):
        return type(x)(map(_wrapped, x))
    is_array = isinstance(x, np.ndarray) and x.dtype.kind in "Of"
    return Traced(x) if is_array or isinstance(x, Expression) else x


def _reduction(ufunc: np.ufunc) -> Callable[..., Any]:
    return lambda x, axis=None, keepdims=False: ufunc.reduce(x, axis=axis, keepdims=keepdims)


def _clip(x: Any, min: Any = None, max: Any = None, out: Any = None) -> Any:
    above = np.maximum(x, -np.inf if min is None else min)
    return np.minimum(above, np.inf if max is None else max, out=out)


def _norm(x: Any, *, axis: Any = None, keepdims: bool = False) -> Any:
    return np.sqrt((x * x).sum(axis=axis, keepdims=keepdims))


_METHODS = ("sum", "prod", "mean", "max", "min", "any", "all", "clip", "cumsum", "dot", "repeat")
_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.where: lambda *operands: Traced(_on_scalars("where", 3)(*_bare(operands))),
    np.clip: _clip,
    np.linalg.norm: _norm,
    np.astype: Traced.astype,
    **dict.fromkeys((np.max, np.amax), _reduction(np.maximum)),
    **dict.fromkeys((np.min, np.amin), _reduction(np.minimum)),
    np.any: lambda x, *args, **kwargs: np.max(x != 0, *args, **kwargs),
    np.all: lambda x, *args, **kwargs: np.min(x != 0, *args, **kwargs),
}
