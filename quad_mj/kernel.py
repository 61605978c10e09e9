"""How numba compiles our loops and callbacks, and whether it keeps the result."""

from collections.abc import Callable
from typing import Any

import numba


def _cached_if_possible(compiler: Any, *signature: Any, **options: Any) -> Callable[[Any], Any]:
    """numba caches in NUMBA_CACHE_DIR, the package or the home folder. If it may write in none,
    compile at every start: a cache in a shared place such as /tmp could run another user's code."""

    def decorate(function: Any) -> Any:
        try:
            return compiler(*signature, cache=True, error_model="numpy", **options)(function)
        except RuntimeError:
            return compiler(*signature, error_model="numpy", **options)(function)

    return decorate


# Kernels meet only numbers that were checked, and handling NaN would double the cost of a clamp.
kernel: Any = _cached_if_possible(numba.njit, fastmath={"nnan"})


def callback(signature: Any) -> Any:
    """A decorator that makes a C function, for MuJoCo to call."""
    return _cached_if_possible(numba.cfunc, signature)
