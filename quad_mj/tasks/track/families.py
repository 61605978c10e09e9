"""The families of paths. A path maps times in s, (k,), to positions in m, (k, 3)."""

from dataclasses import dataclass, replace

import numpy as np

from quad_mj.sim import GRAVITY, Airframe
from quad_mj.tasks.track.missions import Mission, Path
from quad_mj.tasks.track.paths import SPACING_S

EASE_S = 2.0
EIGHT_PERIODS_S = (15.0, 5.5, 3.5)  # the three paces of SimpleFlight (Chen and others, 2024)
STAR_SPEEDS = (0.5, 1.0)  # m/s
SMOOTH_PEAKS = (2.0, 6.0)  # m/s²
SMOOTH_PACES = (0.5, 2.5)  # rad/s, of its sine waves
ROOM = np.array([1.0, 1.0, 0.3])  # m: a zigzag's corners lie within ± this
CORNERS = 32  # and then it starts again
LOOP_RADII_M, LOOP_LOADS = (1.0, 3.0), (1.8, 3.0)  # the loads are centripetal, in g
SPEED_UP_S, LEAN_FROM_S = 2.5, 2.2
LEAN_S = 0.35  # for each m/s, since leaning takes a sideways force that grows with the speed
ON_TOP = 1.4  # g: the most that gravity and that force add to a loop's load
USABLE_THRUST = 0.8  # the rest is for steering


def eight(period_s: float) -> Path:
    def path(t: np.ndarray) -> np.ndarray:
        angle = 2 * np.pi * eased(t) / period_s
        return np.stack([np.cos(angle), np.sin(2 * angle) / 2, np.zeros_like(t)], axis=-1)

    return path


def star(speed: float) -> Path:
    """A pentagram of 1 m radius."""
    angle = 4 * np.pi / 5 * np.arange(6)
    corners = np.stack([np.cos(angle), np.sin(angle), np.zeros(6)], axis=-1)
    return straight_lines(corners, np.full(5, np.linalg.norm(corners[1] - corners[0]) / speed))


def smooth(rng: np.random.Generator) -> Path:
    """Three sine waves along each axis, scaled to a drawn peak of acceleration over 10 s."""
    pace, phase = rng.uniform(*SMOOTH_PACES, (3, 3)), rng.uniform(0, 2 * np.pi, (3, 3))
    size = ROOM * rng.uniform(0.3, 1, (3, 3)) / pace

    def shape(t: np.ndarray) -> np.ndarray:
        return (size * (np.sin(pace * eased(t)[:, None, None] + phase) - np.sin(phase))).sum(axis=1)

    step_s = 0.1
    acceleration = np.diff(shape(np.arange(0, 10 + step_s, step_s)), 2, axis=0) / step_s**2
    size *= rng.uniform(*SMOOTH_PEAKS) / np.linalg.norm(acceleration, axis=1).max()
    return shape


def zigzag(rng: np.random.Generator) -> Path:
    corners = ROOM * rng.uniform(-1, 1, (CORNERS + 1, 3))
    corners[0] = corners[-1] = 0
    return straight_lines(corners, rng.uniform(1, 1.5, CORNERS))


@dataclass(frozen=True)
class Loop:
    """A level circle that gathers speed, and then leans about its axis `heading` until vertical."""

    radius: float = 1.5
    load: float = 1.8  # in g; if negative, it runs clockwise
    heading: float = 0.0
    lean: float = np.pi / 2

    def __call__(self, t: np.ndarray) -> np.ndarray:
        speed = np.sqrt(abs(self.load) * GRAVITY * self.radius)
        angle = np.sign(self.load) * speed / self.radius * eased(t, SPEED_UP_S)
        part = np.clip((t - LEAN_FROM_S) / (LEAN_S * speed), 0, 1)
        lean = self.lean * part**3 * (10 - 15 * part + 6 * part**2)
        along, across = np.sin(angle), -np.cos(angle)
        level = np.exp(1j * self.heading) * (along + 1j * (across * np.cos(lean) + 1))
        return self.radius * np.stack([level.real, level.imag, across * np.sin(lean)], axis=-1)


def within(mission: Mission, airframe: Airframe) -> Mission:
    """A loop slows to what the craft's thrust allows, but no further than 1.8 g."""
    if not isinstance(path := mission.path, Loop):
        return mission
    most = max(USABLE_THRUST * airframe.most_load - ON_TOP, LOOP_LOADS[0])
    return replace(mission, path=replace(path, load=float(np.clip(path.load, -most, most))))


def loop(rng: np.random.Generator) -> Loop:
    radius, load = rng.uniform(*LOOP_RADII_M), rng.uniform(*LOOP_LOADS)
    return Loop(radius, load * rng.choice([-1, 1]), rng.uniform(-np.pi, np.pi))


def straight_lines(corners: np.ndarray, legs_s: np.ndarray) -> Path:
    """Round and round a closed polygon. Corners fall on samples, so that none is cut."""
    times = SPACING_S * np.cumsum([0, *np.round(legs_s / SPACING_S)])
    return lambda t: np.stack([np.interp(t % times[-1], times, x) for x in corners.T], axis=-1)


def eased(t: np.ndarray, ease_s: float = EASE_S) -> np.ndarray:
    """A clock whose rate rises from 0 to 1 in `ease_s`, along a quintic smooth step."""
    x = np.minimum(t / ease_s, 1)
    return ease_s * x**4 * (2.5 - 3 * x + x * x) + np.maximum(t - ease_s, 0)
