"""NumPy and torch code as expressions, their gradients, and the back ends that compile them."""

from quad_mj.tracing.array import entries, symbols

__all__ = ["entries", "symbols"]
