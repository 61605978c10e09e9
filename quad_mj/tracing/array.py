"""An array that records NumPy's operations, so that plain NumPy code becomes expressions.

    rate = symbols("rate", (1, 3))
    results = entries(dynamics.gyroscopic_acceleration(airframe, rate))
    expressions.evaluate(results, backend, {"rate": [p, q, r]})

An operation gives NumPy's result, to rounding, or raises a TypeError that names it. So does code
that branches on its data, or hands it to anything but NumPy.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from quad_mj.expressions import Backend, Expression, apply, evaluate


def symbols(name: str, shape: tuple[int, ...], dtype: Any = float) -> Any:
    """An unknown array. Its entries are numbered in C order."""
    unknown = [Expression("symbol", name, i) for i in range(math.prod(shape))]
    return Traced(unknown, dtype).reshape(shape)


def entries(array: Any) -> list[Any]:
    """The expressions and floats of a traced or plain array, in C order."""
    return [x if isinstance(x, Expression) else float(x) for x in np.ravel(_bare(array))]


def translated(function: Callable[..., Any], backend: Backend, *operands: Any) -> Any:
    """An elementwise NumPy function, computed by `backend` on operands of its own kind."""
    result = function(*symbols("operand", (len(operands),)))
    return evaluate(entries(result), backend, {"operand": operands})[0]


class Traced(NDArrayOperatorsMixin):
    """Wraps an array of objects, so NumPy itself does the indexing and broadcasting.

    NumPy also decides each result's `dtype`, by doing the same to plain arrays.
    """

    def __init__(self, objects: Any, dtype: Any = float) -> None:
        self.objects, self.dtype = np.asarray(objects, object), np.dtype(dtype)
        if self.dtype not in (bool, np.int32, np.int64, np.float32, np.float64):
            raise TypeError(f"it computes in {self.dtype}, which cannot be traced")

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *inputs: Any, out: Any = None, **options: Any
    ) -> Any:
        target, mask = out and out[0], True if out is None else options.pop("where", True)
        if unknown := options.keys() - {"axis", "keepdims", "initial", "dtype", "order"}:
            raise _refusal(f"np.{ufunc.__name__} with `{min(unknown)}`")
        if method in ("at", "reduceat") or ufunc.nout > 1:
            raise _refusal(f"np.{ufunc.__name__}.{method}".removesuffix(".__call__"))
        dtype = _on_plain(getattr(ufunc, method), inputs, options).dtype
        if options.pop("dtype", None) is not None:
            inputs = tuple(_traced(x).astype(dtype) for x in inputs)
        scalar = ufunc if ufunc.signature else _on_scalars(_name(ufunc, dtype), ufunc.nin)
        if method == "reduce" and ufunc.identity is not None:
            options.setdefault("initial", ufunc.identity)
        with np.errstate(all="ignore"):
            result = Traced(getattr(scalar, method)(*_bare(inputs), **options), dtype)
        if dtype.kind == "b":  # so that True + True is True
            result = Traced(_on_scalars("truth", 1)(result.objects), bool)
        is_scalar = isinstance(target, Traced) and not target.ndim and target.objects.base is None
        if target is None or is_scalar:  # NumPy's scalars never change: `+=` makes a new one
            return result
        target[...] = result if mask is True else np.where(mask, result, target)
        return target

    def __array_function__(self, func: Any, types: Any, args: Any, kwargs: Any) -> Any:
        name = f"{func.__module__}.{func.__name__}".replace("numpy", "np")
        if func in _BY_SHAPE:
            return _wrapped(result := _on_plain(func, args, kwargs), result)
        if func not in _FUNCTIONS and func not in _MOVES + _ARITHMETIC + _ON_FLOATS:
            raise _refusal(name)
        try:
            if func in _FUNCTIONS:
                return _FUNCTIONS[func](*args, **kwargs)
            plain = _on_plain(func, args, kwargs)
            kinds = set() if func in _MOVES else {plain.dtype.kind}
            is_safe = kinds | {self.dtype.kind} == {"f"} if func in _ON_FLOATS else "b" not in kinds
            if "out" in kwargs or not is_safe:
                raise TypeError
            return _wrapped(func(*_bare(args), **{k: _bare(x) for k, x in kwargs.items()}), plain)
        except (TypeError, AttributeError):
            raise _refusal(f"{name} with these arguments") from None

    def __array__(self, *_: Any, **__: Any) -> np.ndarray:
        raise TypeError("it needs its data as plain numbers, as a solver or np.array does")

    __float__ = __index__ = __array__

    def __bool__(self) -> bool:
        return bool(self.objects)

    def __len__(self) -> int:
        return len(self.objects)

    def __iter__(self) -> Iterator["Traced"]:
        return (Traced(row, self.dtype) for row in self.objects)

    def __getitem__(self, index: Any) -> "Traced":
        return Traced(self.objects[index], self.dtype)

    def __setitem__(self, index: Any, value: Any) -> None:
        self.objects[index] = _traced(value).astype(self.dtype).objects[()]

    def __getattr__(self, name: str) -> Any:
        if name in ("shape", "ndim", "size"):
            return getattr(self.objects, name)
        if name in ("T", "mT"):
            return Traced(getattr(self.objects, name), self.dtype)
        if name in ("reshape", "transpose", "swapaxes", "squeeze", "ravel", "flatten", "copy"):
            method = getattr(self.objects, name)
            return lambda *args, **kwargs: Traced(method(*args, **kwargs), self.dtype)
        if vars(np).get(name) in _METHODS:
            return partial(getattr(np, name), self)
        raise AttributeError(f"it uses an array's `{name}`, which cannot be traced")

    def astype(self, dtype: Any, order: Any = "K", copy: bool = True) -> "Traced":
        kinds = self.dtype.kind + np.dtype(dtype).kind
        cast: Any = (
            self != 0 if kinds in ("fb", "ib") else np.trunc(self) if kinds == "fi" else self
        )
        is_same = dtype == self.dtype and not copy
        return self if is_same else Traced(cast.objects.copy(order), dtype)


def _refusal(what: str) -> TypeError:
    return TypeError(f"it uses {what}, which cannot be traced")


def _name(ufunc: np.ufunc, dtype: np.dtype) -> str:
    """Of the operation on floats that gives this one's result."""
    name = ufunc.__name__
    if dtype.kind == "b":
        return name.replace("bitwise", "logical").replace("invert", "logical_not")
    if dtype.kind == "i" and name == "reciprocal":
        raise _refusal("np.reciprocal on integers")
    is_division = name in ("floor_divide", "remainder")
    return f"integer_{name}" if dtype.kind == "i" and is_division else name


def _on_scalars(name: str, operands: int) -> np.ufunc:
    # An identity of None lets a reduction run over several axes.
    return np.frompyfunc(partial(apply, name), operands, 1, identity=None)


def _on_plain(function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    """The same call with ones for all that is traced, for the shape and the dtype."""
    ones = partial(_bare, by=lambda x: np.ones(x.shape, x.dtype))
    with np.errstate(all="ignore"):
        return function(*ones(args), **{key: ones(x) for key, x in kwargs.items()})


def _traced(x: Any) -> Traced:
    if isinstance(x, tuple | list) and x:
        return np.stack([_traced(each) for each in x])  # type: ignore[return-value]
    return x if isinstance(x, Traced) else Traced(x, np.asarray(x).dtype)


def _bare(x: Any, by: Callable[[Traced], Any] = attrgetter("objects")) -> Any:
    """With each traced array in it replaced: by default, by its bare objects."""
    if isinstance(x, tuple | list):
        return type(x)(_bare(each, by) for each in x)
    return by(x) if isinstance(x, Traced) else x


def _wrapped(x: Any, plain: Any) -> Any:
    if isinstance(x, tuple | list):
        return type(x)(map(_wrapped, x, plain))
    return Traced(x, plain.dtype) if isinstance(plain, np.ndarray | np.generic) else x


def _reduction(ufunc: np.ufunc) -> Callable[..., Any]:
    return lambda x, axis=None, **options: ufunc.reduce(x, axis=axis, **options)


def _accumulation(ufunc: np.ufunc) -> Callable[..., Any]:
    return lambda x, axis=None: ufunc.accumulate(x.ravel() if axis is None else x, axis=axis or 0)


def _where(*operands: Any) -> Traced:
    dtype = _on_plain(np.where, operands, {}).dtype
    return Traced(_on_scalars("where", 3)(*_bare(operands)), dtype)


def _full_like(x: Traced, fill_value: Any, dtype: Any = None) -> Any:
    (result := np.zeros_like(x, dtype))[...] = fill_value
    return result


def _clip(x: Any, a_min: Any = None, a_max: Any = None, out: Any = None, **bounds: Any) -> Any:
    low, high = bounds.pop("min", a_min), bounds.pop("max", a_max)
    above = x if low is None else np.maximum(x, low)
    return np.minimum(above, above if high is None else high, out=out, **bounds)


def _norm(x: Any, *, axis: Any = None, keepdims: bool = False) -> Any:
    return np.sqrt(np.square(1.0 * x).sum(axis=axis, keepdims=keepdims))


def _functions(names: str) -> list[Any]:
    return [getattr(np, name) for name in names.split() if hasattr(np, name)]


_METHODS = _functions("sum prod mean var max min any all clip cumsum cumprod dot repeat take")
# Any function that is not listed is refused: on objects, NumPy may do something else.
_BY_SHAPE = _functions("zeros_like ones_like empty_like shape ndim size")
_MOVES = _functions(
    "concatenate stack hstack vstack dstack column_stack block append delete split array_split"
    " hsplit vsplit unstack reshape ravel squeeze expand_dims atleast_1d atleast_2d atleast_3d"
    " transpose matrix_transpose swapaxes moveaxis broadcast_to broadcast_arrays copy take"
    " take_along_axis repeat tile roll flip fliplr flipud diag diagonal tril triu rot90 resize"
)
_ARITHMETIC = _functions(
    "mean average var dot vdot inner outer tensordot einsum cross kron trace diff polyval convolve"
)
_ARITHMETIC += [np.linalg.cross, np.linalg.outer, np.linalg.matmul, np.linalg.multi_dot]
_ON_FLOATS = _functions("insert pad trapezoid ediff1d correlate")
_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.where: _where,
    np.full_like: _full_like,
    np.clip: _clip,
    np.linalg.norm: _norm,
    np.astype: Traced.astype,
    **{np.sum: _reduction(np.add), np.prod: _reduction(np.multiply)},
    **{np.cumsum: _accumulation(np.add), np.cumprod: _accumulation(np.multiply)},
    **{np.any: _reduction(np.logical_or), np.all: _reduction(np.logical_and)},
    **dict.fromkeys((np.max, np.amax), _reduction(np.maximum)),
    **dict.fromkeys((np.min, np.amin), _reduction(np.minimum)),
}
