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
def _piece(samples: np.ndarray, place: float) -> tuple[int, int]:
    """The sample at or before `place`, and which way from it the samples hold no corner."""
    k = int(place + 1e-9)
    ahead = _roughness(samples, k, 1)
    if k < REACH:  # with too few samples behind, those further on tell what is smooth
        has_corner = ahead > min(100 * _roughness(samples, k + REACH, 1) + 1e-12, JOLT_M**2)
        return k, STRAIGHT if has_corner else 1
    behind = _roughness(samples, k, -1)
    if min(ahead, 4 * behind) > JOLT_M**2:
        return k, STRAIGHT
    return k, -1 if ahead > 4 * behind + 1e-18 else 1


@kernel
def _on_line(
    samples: np.ndarray, k: int, place: float, axis: int
) -> tuple[float, float, float, float]:
    """Its velocity is the median of three steps, so that a jump has none."""
    first = max(k - 1, 0)
    a = samples[first + 1, axis] - samples[first, axis]
    b = samples[first + 2, axis] - samples[first + 1, axis]
    c = samples[first + 3, axis] - samples[first + 2, axis]
    pos = samples[k, axis] + (place - k) * (samples[k + 1, axis] - samples[k, axis])
    return pos, max(min(a, b), min(max(a, b), c)) / SPACING_S, 0.0, 0.0


@kernel
def _on_piece(
    samples: np.ndarray, k: int, way: int, place: float, axis: int
) -> tuple[float, float, float, float]:
    """Position, velocity, acceleration and jerk along one axis."""
    if way == STRAIGHT or axis == 3:
        return _on_line(samples, k, place, axis)
    pos = vel = acc = jerk = end = 0.0
    along, pace = way * (place - k), way / SPACING_S
    for power in range(REACH, -1, -1):  # Horner's rule, with three derivatives
        coefficient = 0.0
        for j in range(1, REACH + 1):
            coefficient += _QUARTIC[power, j] * (samples[k + way * j, axis] - samples[k, axis])
        jerk = jerk * along + 3 * acc
        acc = acc * along + 2 * vel
        vel = vel * along + pos
        pos = pos * along + coefficient
        end = end * way + coefficient
    miss = samples[k + 1, axis] - samples[k, axis] - end  # if a corner lies before the next sample
    return samples[k, axis] + pos + (place - k) * miss, pace * vel, pace**2 * acc, pace**3 * jerk


@kernel
def _follow(
    samples: np.ndarray, lead: np.ndarray, moves_for: np.ndarray, time: np.ndarray, out: np.ndarray
) -> None:
    for n in range(len(time)):
        craft = n % len(samples)
        own, moving = samples[craft], time[n] + 1e-9 < moves_for[craft]
        place = lead[craft] + min(time[n], moves_for[craft]) / SPACING_S
        k, way = _piece(own, place)
        for axis in range(out.shape[1]):
            found = _on_piece(own, k, way, place, axis)
            for order in range(len(out)):
                out[order, axis, n] = moving * found[order] if order else found[order]
