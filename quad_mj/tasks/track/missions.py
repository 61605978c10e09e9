"""What a craft in free flight is told to fly: a path, a start and the disturbances on the way."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from quad_mj.sim import GRAVITY, Airframe, Crafts

Path = Callable[[np.ndarray], np.ndarray]  # times (k,) in s -> positions (k, 3) in m
Vector = tuple[float, float, float]

UNSEEN_SEED = 3
WINDOW_S = 5.0
NO_FLOOR = -1e6
THROW_S, THROW_M_S, THROW_RAD_S = 4.0, 1.5, 4.0  # its length, and the most on each axis
STUDY_YAW = float(np.radians(30))


@dataclass(frozen=True)
class Spiral:
    """A climbing spiral. The defaults are the spiral study's."""

    growth: float = 0.5  # m/s of radius
    pace: float = 1.0  # rad/s, counter-clockwise
    climb: float = 0.1  # m/s
    heading: float = 0.0

    def __call__(self, t: np.ndarray) -> np.ndarray:
        angle, radius = self.heading + self.pace * t, self.growth * t
        return np.stack([radius * np.cos(angle), radius * np.sin(angle), self.climb * t], axis=-1)


HOVER = Spiral(growth=0, climb=0)


@dataclass(frozen=True)
class Mission:
    """Follow `path` until it stops dead at `stop_s`, then hover there until `end_s`.

    From `start_s` = 0 the craft starts at rest, level and at yaw 0; from a later time it starts
    moving with the path. `offset`, `velocity` and `attitude` (roll, pitch, yaw) add to either.
    """

    path: Path = Spiral()
    stop_s: float = 20.0
    end_s: float = 30.0
    yaw: float = STUDY_YAW
    start_s: float = 0.0
    offset: Vector = (0, 0, 0)
    attitude: Vector = (0, 0, 0)
    mass_factor: float = 1.0
    push: Vector = (0, 0, 0)  # in the world frame, as a fraction of the nominal weight
    push_s: tuple[float, float] = (0, 0)
    angle_limit: float = np.inf  # roll or pitch beyond it ends the episode, as a crash does
    velocity: Vector = (0, 0, 0)
    rate: Vector = (0, 0, 0)
    rotor_speed: tuple[float, ...] | None = None  # four fractions; by default what the path needs
    airframe: Airframe | None = None  # the craft that flies, if it is not the run's own
    change: Callable[[Crafts], object] | None = None  # edits the craft's numbers at `change_s`
    change_s: float = 0.0
    floor: float = NO_FLOOR  # the height of a ground that holds a craft as it comes down on it


BENCHMARK = Mission()
DISTURBED = Mission(mass_factor=1.3, push=(3 / (1.41 * GRAVITY), 0, 0), push_s=(5, 7))


def draw_flight(rng: np.random.Generator) -> Mission:
    """A whole flight from the distribution that learners and the tuned PID are fitted on."""
    growth, pace = rng.uniform(0.35, 0.65), rng.uniform(0.8, 1.2)
    direction, heading, yaw, push_heading = rng.uniform(-np.pi, np.pi, 4)
    path = Spiral(growth, np.copysign(pace, direction), rng.uniform(-0.1, 0.3), heading)
    # It stops before 11 m/s or 11 m/s², beyond which no stop within 10 m is safe.
    stop_s = min(rng.uniform(15, 22), 11 / (growth * max(pace, pace**2)))
    roll, pitch, yaw_error = np.radians([20, 20, 45]) * rng.uniform(-1, 1, 3)
    loaded, pushed = rng.random(2) < 1 / 3
    push, push_start = pushed * rng.uniform(0, 0.3), rng.uniform(0, stop_s)
    return Mission(
        path,
        stop_s,
        yaw=yaw,
        offset=tuple(rng.normal(0, 0.03, 3)),
        attitude=(roll, pitch, yaw + yaw_error),
        mass_factor=1 + loaded * rng.uniform(-0.2, 0.35),
        push=(push * np.cos(push_heading), push * np.sin(push_heading), 0),
        push_s=(push_start, push_start + 2),
    )


def draw_window(rng: np.random.Generator) -> Mission:
    """Five seconds of a drawn flight: its start, its stop, or a stretch between.

    Stops are rare in whole flights, and they are where controllers lose control.
    """
    flight, kind = draw_flight(rng), rng.random()
    if kind < 0.25:
        return replace(flight, end_s=WINDOW_S)
    start_s = flight.stop_s if kind < 0.55 else rng.uniform(1, flight.stop_s - WINDOW_S)
    nudge = np.array([0, 0, flight.yaw]) + rng.normal(0, 0.02, 3)
    return replace(flight, start_s=start_s, end_s=start_s + WINDOW_S, attitude=tuple(nudge))


def draw_throw(rng: np.random.Generator) -> Mission:
    """Back to a hover, from an attitude that is drawn evenly from all there are."""
    roll, yaw = rng.uniform(-np.pi, np.pi, 2)
    attitude = roll, np.arcsin(rng.uniform(-1, 1)), yaw
    vel, rate = (tuple(rng.uniform(-most, most, 3)) for most in (THROW_M_S, THROW_RAD_S))
    return Mission(HOVER, 0, THROW_S, yaw=0, attitude=attitude, velocity=vel, rate=rate)


def draw_recovery(rng: np.random.Generator, tilt_deg: float = 25) -> Mission:
    """The spiral study's training case: from a random safe attitude to (0°, 0°, 30°)."""
    attitude = tuple(np.radians([tilt_deg, tilt_deg, 30]) * rng.uniform(-1, 1, 3))
    return Mission(HOVER, WINDOW_S, WINDOW_S, attitude=attitude, angle_limit=np.radians(30))


def draw_disturbed_recovery(rng: np.random.Generator) -> Mission:
    """From smaller tilts, and half of the time against a steady force, so that all gains matter."""
    push = (rng.random() < 0.5) * rng.uniform(-0.05, 0.05, 3)
    return replace(draw_recovery(rng, tilt_deg=12), push=tuple(push), push_s=(0, WINDOW_S))


DRAWS = {
    "spirals": draw_window,
    "recovery": draw_recovery,
    "disturbed_recovery": draw_disturbed_recovery,
}
