"""Paths, sampled once at the start of a flight so that following them calls no Python."""

import numpy as np

from quad_mj.common import QuadError, components
from quad_mj.common.kernel import kernel
from quad_mj.tasks.track.missions import Mission, Path

SPACING_S = 0.02
DERIVATIVES = 4  # position, velocity, acceleration and jerk
REACH = 4  # samples beside the nearest that a piece of the path rests on
JOLT_M = 0.005  # a third or fourth difference beyond this is no smooth flight
STRAIGHT = 0  # in place of a way along the samples
_QUARTIC = np.linalg.inv(np.vander(range(REACH + 1), increasing=True))  # samples to coefficients


def sampled(path: Path, times: np.ndarray) -> np.ndarray:
    """(k, 4): x, y, z and yaw. A path that gives no yaw has 0."""
    with components.blaming(components.name_of(path)):
        points = path(times)
        if np.shape(points) == (len(times), 4):
            points = components.finite(points, (len(times), 4), "positions")
            return np.column_stack([points[:, :3], np.unwrap(points[:, 3])])
        points = components.finite(points, (len(times), 3), "positions")
    return np.column_stack([points, np.zeros(len(times))])


class SampledPaths:
    """From one sample to the next, a craft's path is the quartic through it and the next four.

    Where those hold a corner it is the quartic through the last four instead, as in an ENO scheme
    (Harten and others, 1987). So at a corner the velocity jumps, and nothing rings or spikes.
    Where neither side is smooth the path runs straight, as its yaw always does.
    """

    def __init__(self, count: int, look_ahead_s: float = 0.0) -> None:
        self.samples, self._room = np.zeros((count, REACH + 1, 4)), {"samples": REACH + 1}
        self.moves_for, self.look_ahead_s = np.zeros(count), look_ahead_s
        self.lead = np.zeros(count, np.int64)  # how many samples come before the start

    def sample(self, craft: int, mission: Mission) -> np.ndarray:
        """Returns x, y, z and yaw, and their derivatives, where the path starts or stops."""
        if mission.end_s <= mission.start_s:
            raise QuadError("a mission must end after it starts")
        first = min(mission.start_s, mission.stop_s)
        last = min(mission.stop_s, mission.end_s + self.look_ahead_s + 0.01)
        lead = min(int(first / SPACING_S), REACH)
        self.moves_for[craft], self.lead[craft] = last - first, lead
        steps = np.arange(
            -lead, max(round((last - first) / SPACING_S), 2 * REACH - lead) + REACH + 1
        )
        self._make_room(len(steps))
        self.samples[craft, : len(steps)] = sampled(mission.path, first + SPACING_S * steps)
        own, start = slice(craft, craft + 1), np.empty((DERIVATIVES, 4, 1))
        _follow(self.samples[own], self.lead[own], np.ones(1), np.zeros(1), start)
        return start[..., 0]

    def follow(self, time: np.ndarray, out: np.ndarray) -> None:
        """Fill `out`, (derivatives, axes, n). The times may go round the crafts again and again."""
        _follow(self.samples, self.lead, self.moves_for, time, out)

    def positions(self, times: np.ndarray) -> np.ndarray:
        """(n, k, 3), at (n, k) times since each craft's start."""
        self.follow(times.T.ravel(), out := np.empty((1, 3, times.size)))
        return out.reshape(3, *times.shape[::-1]).T

    def points(self, craft: int) -> np.ndarray:
        """(k, 3): the path as a line to draw."""
        samples = self.samples[craft, self.lead[craft] :, :3]
        return samples[: 1 + round(self.moves_for[craft] / SPACING_S)]

    def state(self) -> dict[str, object]:
        self._make_room(self._room["samples"])  # a checkpoint may have set it
        return dict(vars(self))

    def _make_room(self, count: int) -> None:
        if (missing := count - self.samples.shape[1]) > 0:
            self.samples = np.pad(self.samples, ((0, 0), (0, missing), (0, 0)))
            self._room["samples"] = count


@kernel
def _roughness(samples: np.ndarray, k: int, way: int) -> float:
    """The squares of the third and fourth differences from sample k on, forwards or backwards."""
    total = 0.0
    for axis in range(3):
        a, b, c = samples[k, axis], samples[k + way, axis], samples[k + 2 * way, axis]
        d, e = samples[k + 3 * way, axis], samples[k + 4 * way, axis]
        total += (d - 3 * (c - b) - a) ** 2 + (e - 4 * (d + b) + 6 * c + a) ** 2
    return total


@kernel
def _smooth_way(samples: np.ndarray, k: int) -> int:
    """Which way from sample k the samples hold no corner."""
    ahead = _roughness(samples, k, 1)
    if k < REACH:  # with too few samples behind, those further on tell what is smooth
        has_corner = ahead > min(100 * _roughness(samples, k + REACH, 1) + 1e-12, JOLT_M**2)
        return STRAIGHT if has_corner else 1
    behind = _roughness(samples, k, -1)
    if min(ahead, 4 * behind) > JOLT_M**2:
        return STRAIGHT
    return -1 if ahead > 4 * behind + 1e-18 else 1


@kernel
def _quartic(samples: np.ndarray, k: int, way: int, axis: int) -> tuple[float, float, float, float]:
    """a to d of a x + b x² + c x³ + d x⁴: the change along one axis, x samples after sample k."""
    if way == STRAIGHT or axis == 3:  # the median of three steps, so that a jump has no velocity
        first = max(k - 1, 0)
        a = samples[first + 1, axis] - samples[first, axis]
        b = samples[first + 2, axis] - samples[first + 1, axis]
        c = samples[first + 3, axis] - samples[first + 2, axis]
        return max(min(a, b), min(max(a, b), c)), 0.0, 0.0, 0.0
    a = b = c = d = 0.0
    for j in range(1, REACH + 1):
        change = samples[k + way * j, axis] - samples[k, axis]
        a, b = a + _QUARTIC[1, j] * change, b + _QUARTIC[2, j] * change
        c, d = c + _QUARTIC[3, j] * change, d + _QUARTIC[4, j] * change
    return way * a, b, way * c, d


@kernel
def _follow(
    samples: np.ndarray, lead: np.ndarray, moves_for: np.ndarray, time: np.ndarray, out: np.ndarray
) -> None:
    quartics, pace = np.empty((4, REACH)), 1 / SPACING_S
    for craft in range(len(samples)):
        own, k = samples[craft], -1
        for n in range(craft, len(time), len(samples)):
            place = lead[craft] + min(time[n], moves_for[craft]) * pace
            if k != int(place + 1e-9):
                k = int(place + 1e-9)
                way = _smooth_way(own, k)
                for axis in range(out.shape[1]):
                    quartics[axis] = _quartic(own, k, way, axis)
            x, speed = place - k, pace * (time[n] + 1e-9 < moves_for[craft])
            for axis in range(out.shape[1]):
                a, b, c, d = quartics[axis]
                # To meet the next sample, even if a corner lies before it.
                slope = own[k + 1, axis] - own[k, axis] - (b + c + d)
                out[0, axis, n] = own[k, axis] + x * (slope + x * (b + x * (c + x * d)))
                if len(out) > 1:
                    out[1, axis, n] = speed * (a + x * (2 * b + x * (3 * c + x * 4 * d)))
                    out[2, axis, n] = speed**2 * (2 * b + x * (6 * c + x * 12 * d))
                    out[3, axis, n] = speed**3 * (6 * c + x * 24 * d)
