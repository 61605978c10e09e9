"""How the per-craft loops are compiled."""

from typing import Any

import numba

# Kernels meet only numbers that were checked, and handling NaN would double the cost of a clamp.
kernel: Any = numba.njit(cache=True, error_model="numpy", fastmath={"nnan"})
