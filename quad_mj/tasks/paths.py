"""Paths, sampled once at the start of a flight so that following them calls no Python."""

import numpy as np

from quad_mj.errors import QuadError
from quad_mj.kernel import kernel
from quad_mj.tasks.missions import Mission

SPACING_S = 0.04
_QUINTIC = np.linalg.inv(np.vander(range(-2, 4), increasing=True))  # six samples to coefficients
_AT_START = _QUINTIC[:3] * np.array([[1], [1 / SPACING_S], [2 / SPACING_S**2]])


class SampledPaths:
    """Between two samples, a craft's path is the quintic through the six nearest."""

    def __init__(self, count: int) -> None:
        self.samples, self._room = np.zeros((count, 0, 3)), {"samples": 0}
        self.moves_for = np.zeros(count)  # s
        # Each craft's present piece is kept at hand, since its samples lie far apart in memory.
        self.piece, self.quintic = np.zeros(count, np.int64), np.zeros((count, 6, 3))

    def sample(self, craft: int, mission: Mission) -> np.ndarray:
        """Returns the position, velocity and acceleration that the path starts or stops with."""
        if mission.end_s <= mission.start_s:
            raise QuadError("a mission must end after it starts")
        first = min(mission.start_s, mission.stop_s)
        self.moves_for[craft] = seconds = min(mission.stop_s, mission.end_s + 0.01) - first
        self.piece[craft], count = -1, round(seconds / SPACING_S) + 6
        points = np.asarray(mission.path(first + SPACING_S * np.arange(-2, count - 2)), float)
        if points.shape != (count, 3) or not np.isfinite(points).all():
            raise QuadError("a path must map k times to finite positions of shape (k, 3)")
        self._make_room(count)
        self.samples[craft, :count] = points
        return _AT_START @ points[:6]

    def follow(self, tick: np.ndarray, dt: float, out: np.ndarray) -> None:
        """Fill `out`, (3, n, 3), with positions, velocities and accelerations."""
        _follow(self.samples, self.moves_for, self.piece, self.quintic, tick, dt, out)

    def points(self, craft: int) -> np.ndarray:
        """(k, 3): the path as a line to draw."""
        return self.samples[craft, 2 : 3 + round(self.moves_for[craft] / SPACING_S)]

    def state(self) -> dict[str, object]:
        self._make_room(self._room["samples"])  # a checkpoint may have set it
        return dict(vars(self))

    def _make_room(self, count: int) -> None:
        if (missing := count - self.samples.shape[1]) > 0:
            self.samples = np.pad(self.samples, ((0, 0), (0, missing), (0, 0)))
            self._room["samples"] = count


@kernel
def _follow(
    samples: np.ndarray,
    moves_for: np.ndarray,
    piece: np.ndarray,
    quintic: np.ndarray,
    tick: np.ndarray,
    dt: float,
    out: np.ndarray,
) -> None:
    for n in range(len(tick)):
        pace = (tick[n] * dt + 1e-9 < moves_for[n]) * (1 / SPACING_S)
        place = min(tick[n] * dt, moves_for[n]) * (1 / SPACING_S)
        k = int(place)
        if k != piece[n]:
            piece[n], quintic[n] = k, 0.0
            for power in range(6):
                for j in range(6):
                    for a in range(3):
                        quintic[n, power, a] += _QUINTIC[power, j] * samples[n, k + j, a]
        for a in range(3):
            value, slope, bend = quintic[n, 5, a], 0.0, 0.0
            for power in range(4, -1, -1):  # Horner's rule, with two derivatives
                bend = bend * (place - k) + 2 * slope
                slope = slope * (place - k) + value
                value = value * (place - k) + quintic[n, power, a]
            out[0, n, a], out[1, n, a], out[2, n, a] = value, pace * slope, pace * pace * bend
