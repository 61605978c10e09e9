"""Vector algebra on batches, with one row for each craft.

Results are column-major, since NumPy is several times faster along a long axis than across a short
one. Quaternions are wxyz, and turn body axes into world axes.
"""

from typing import Any

import numpy as np


def columns(*values: Any) -> np.ndarray:
    """(n, k), from k arrays of shape (n,)."""
    return np.concatenate([value[None] for value in values]).T


def joined(*blocks: np.ndarray) -> np.ndarray:
    """(n, ·) arrays side by side."""
    return np.concatenate([block.T for block in blocks]).T


def transform(matrix: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """The matrix times each row, or each row's own matrix."""
    if matrix.ndim == 3:
        return (matrix * vectors[:, None]).sum(axis=2)
    return (matrix @ vectors.T).T


def cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    (ax, ay, az), (bx, by, bz) = a.T, b.T
    return columns(ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx)


def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (a * b).sum(axis=-1)


def norm(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(dot(vectors, vectors))


def clamp(x: Any, low: Any, high: Any) -> np.ndarray:
    return np.minimum(np.maximum(x, low), high)


def wrap(angle: np.ndarray) -> np.ndarray:
    """The same angle in [−π, π)."""
    return angle - 2 * np.pi * np.floor(angle / (2 * np.pi) + 0.5)


def to_world(quat: np.ndarray, vectors_b: np.ndarray) -> np.ndarray:
    turned = 2 * cross(quat[:, 1:], vectors_b)
    return vectors_b + quat[:, :1] * turned + cross(quat[:, 1:], turned)


def to_body(quat: np.ndarray, vectors_w: np.ndarray) -> np.ndarray:
    """(n, 3) vectors from world axes to body axes, for (n, 4) attitudes in wxyz order."""
    return to_world(quat * np.array([-1.0, 1, 1, 1]), vectors_w)


def body_z(quat: np.ndarray) -> np.ndarray:
    """The direction of thrust, in the world frame."""
    w, x, y, z = quat.T
    return columns(2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y))


def euler_angles(quat: np.ndarray) -> np.ndarray:
    """(…, 3): ZYX roll, pitch and yaw."""
    w, x, y, z = quat.T
    roll = np.arctan2(2 * (y * z + w * x), 1 - 2 * (x * x + y * y))
    pitch = np.arcsin(clamp(2 * (w * y - x * z), -1.0, 1.0))
    yaw = np.arctan2(2 * (x * y + w * z), 1 - 2 * (y * y + z * z))
    return columns(roll, pitch, yaw)
