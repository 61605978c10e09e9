"""Building observations in which each rotor sees the craft from its own side.

One small network then serves all four rotors, which builds in a quadrotor's mirror symmetries.
A block is (4, k, n): k features of each rotor, for n crafts.
"""

import numpy as np


def compress(x: np.ndarray) -> np.ndarray:
    """Linear near zero and a square root far from it, like the curve of a time-optimal stop."""
    return x / np.sqrt(1.0 + np.abs(x))


def mirrored(signs: np.ndarray, values: np.ndarray) -> np.ndarray:
    """A block of (n, k) values, times each rotor's (4, k) signs."""
    return signs[:, :, None] * values.T


def own(values: np.ndarray) -> np.ndarray:
    """A block that gives each rotor its own column of (n, 4) values."""
    return values.T[:, None]


def by_rotor(*blocks: np.ndarray) -> np.ndarray:
    """(n, 4 × features): the first rotor's features, then the second's, and so on."""
    stacked = np.concatenate(blocks, axis=1)
    return stacked.reshape(-1, stacked.shape[-1]).T


def by_axis(*values: np.ndarray) -> np.ndarray:
    """(n, 3 × k), from k arrays of (n, 3): all those of the first axis, then of the second…"""
    return by_rotor(*map(own, values))
