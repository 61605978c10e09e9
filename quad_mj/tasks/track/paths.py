"""Paths, sampled once at the start of a flight so that following them calls no Python."""

import math

import numpy as np

from quad_mj import components
from quad_mj.errors import QuadError
from quad_mj.kernel import kernel
from quad_mj.tasks.track.missions import Mission

SPACING_S = 0.04
DERIVATIVES = 4  # position, velocity, acceleration and jerk
_QUINTIC = np.linalg.inv(np.vander(range(-2, 4), increasing=True))  # six samples to coefficients
_AT_START = _QUINTIC[:3] * np.array([[math.factorial(k) / SPACING_S**k] for k in range(3)])


class SampledPaths:
    """Between two samples, a craft's path is the quintic through the six nearest."""

    def __init__(self, count: int, look_ahead_s: float = 0.0) -> None:
        self.samples, self._room = np.zeros((count, 6, 3)), {"samples": 6}
        self.moves_for, self.look_ahead_s = np.zeros(count), look_ahead_s
        # Each craft's present piece is kept at hand, since its samples lie far apart in memory.
        self.piece, self.quintic = np.zeros(count, np.int64), np.zeros((count, 6, 3))

    def sample(self, craft: int, mission: Mission) -> np.ndarray:
        """Returns the position, velocity and acceleration that the path starts or stops with."""
        if mission.end_s <= mission.start_s:
            raise QuadError("a mission must end after it starts")
        first = min(mission.start_s, mission.stop_s)
        last = min(mission.stop_s, mission.end_s + self.look_ahead_s + 0.01)
        self.moves_for[craft], self.piece[craft] = last - first, -1
        count = round((last - first) / SPACING_S) + 6
        with components.blaming(components.name_of(mission.path)):
            points = mission.path(first + SPACING_S * np.arange(-2, count - 2))
            points = components.finite(points, (count, 3), "positions")
        self._make_room(count)
        self.samples[craft, :count] = points
        return _AT_START @ points[:6]

    def follow(self, time: np.ndarray, out: np.ndarray) -> None:
        """Fill `out`, (DERIVATIVES, 3, n), for each craft's time since its start."""
        _follow(self.samples, self.moves_for, self.piece, self.quintic, time, out)

    def positions(self, times: np.ndarray) -> np.ndarray:
        """(n, k, 3), at (n, k) times since each craft's start."""
        return _positions(self.samples, self.moves_for, times).T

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
    time: np.ndarray,
    out: np.ndarray,
) -> None:
    for n in range(len(time)):
        pace = (time[n] + 1e-9 < moves_for[n]) * (1 / SPACING_S)
        place = min(time[n], moves_for[n]) * (1 / SPACING_S)
        k = int(place)
        if k != piece[n]:
            piece[n], quintic[n] = k, 0.0
            for power in range(6):
                for j in range(6):
                    for axis in range(3):
                        quintic[n, power, axis] += _QUINTIC[power, j] * samples[n, k + j, axis]
        for axis in range(3):
            pos, vel, acc, jerk = quintic[n, 5, axis], 0.0, 0.0, 0.0
            for power in range(4, -1, -1):  # Horner's rule, with three derivatives
                jerk = jerk * (place - k) + 3 * acc
                acc = acc * (place - k) + 2 * vel
                vel = vel * (place - k) + pos
                pos = pos * (place - k) + quintic[n, power, axis]
            out[:, axis, n] = pos, pace * vel, pace**2 * acc, pace**3 * jerk


@kernel
def _positions(samples: np.ndarray, moves_for: np.ndarray, times: np.ndarray) -> np.ndarray:
    out = np.zeros((3, times.shape[1], len(times)))
    for n in range(len(times)):
        for i in range(times.shape[1]):
            place = min(times[n, i], moves_for[n]) * (1 / SPACING_S)
            k = int(place)
            for j in range(6):
                weight = 0.0
                for power in range(5, -1, -1):
                    weight = weight * (place - k) + _QUINTIC[power, j]
                for axis in range(3):
                    out[axis, i, n] += weight * samples[n, k + j, axis]
    return out
