"""How numba compiles our loops and callbacks, and whether it keeps the result."""

import pickletools
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba


@cache
def _remove_damaged(folder: str) -> None:
    """numba would fail at every start on a pickle that a crash has cut off or blanked."""
    for path in Path(folder).glob("*.nb[ic]"):
        with suppress(OSError), path.open("rb") as file:  # another process may have removed it
            try:
                for _ in range(2 if path.suffix == ".nbi" else 1):  # an index holds two pickles
                    deque(pickletools.genops(file), maxlen=0)
            except ValueError:
                path.unlink()


def _cached_if_possible(compiler: Any, *signature: Any, **options: Any) -> Callable[[Any], Any]:
    """numba caches in NUMBA_CACHE_DIR, the package or the home folder. If it may write in none,
    compile at every start: a cache in a shared place such as /tmp could run another user's code."""

    def decorate(function: Any) -> Any:
        try:
            _remove_damaged(numba.njit(cache=True)(function).stats.cache_path)
            return compiler(*signature, cache=True, error_model="numpy", **options)(function)
        except RuntimeError:
            return compiler(*signature, error_model="numpy", **options)(function)

    return decorate


# Kernels meet only numbers that were checked, and handling NaN would double the cost of a clamp.
kernel: Any = _cached_if_possible(numba.njit, fastmath={"nnan"})
kernel_with_nan: Any = _cached_if_possible(numba.njit)
callback: Any = partial(_cached_if_possible, numba.cfunc)  # of a signature: a C function for MuJoCo
