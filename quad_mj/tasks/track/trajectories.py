"""What `trajectory=` names: its episodes for training, and its flights for the benchmark."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path as File
from typing import Any

import numpy as np

from quad_mj.common import QuadError, components
from quad_mj.common.checking import Section, checked
from quad_mj.tasks.track import families, missions
from quad_mj.tasks.track.missions import Mission, Path
from quad_mj.tasks.track.paths import SPACING_S, sampled

MIX, AGILE = "mix", "agile"
FLIGHT_S, EPISODE_S, LONGEST_S = 10.0, 4.0, 1200.0
BENCHMARK_SEED, DRAWN_FLIGHTS, THROWS = 14, 16, 64
# What a training episode adds to its path.
OFFSET_M, TILT_RAD, TURN_RAD, MASS_FACTORS, MOST_PUSH = 0.015, 0.02, 0.6, (0.95, 1.2), 0.2
TURNED_SHARE, PUSHED_SHARE, STOP_SHARE = 0.2, 0.1, 0.5


@dataclass(frozen=True)
class Trajectory:
    name: str
    draw: Callable[[np.random.Generator], Mission]  # a whole flight, to train on a part of
    fixed: Sequence[Mission] = ()  # its benchmark flights; by default, drawn ones
    notes: tuple[str, ...] = ()
    drawn_flights: int = DRAWN_FLIGHTS
    is_agile: bool = False  # it is flown at any attitude, whatever `task.max_tilt_deg` says

    def tilt_limit_deg(self, asked: float) -> float:
        return 180.0 if self.is_agile else asked

    def flights(self, at_least: int = 1) -> list[Mission]:
        """Those of the benchmark, the first being the one to record."""
        if self.fixed:
            return [self.fixed[k % len(self.fixed)] for k in range(max(at_least, len(self.fixed)))]
        rng = np.random.default_rng([BENCHMARK_SEED, *self.name.encode()])
        return [self.draw(rng) for _ in range(max(at_least, self.drawn_flights))]

    def episode(self, rng: np.random.Generator) -> Mission:
        """A few seconds from anywhere in a drawn flight, with a disturbed start and a payload."""
        flight, (stop, turned, pushed) = self.draw(rng), rng.random(3)
        start_s = rng.uniform(-0.1, 1) * max(flight.stop_s - EPISODE_S / 2, 0)
        if flight.end_s > flight.stop_s + EPISODE_S and stop < STOP_SHARE:
            start_s = flight.stop_s - rng.uniform(0.5, 1)  # stops are where control is lost
        start_s = SPACING_S * round(max(start_s, 0) / SPACING_S)
        roll, pitch, yaw = rng.normal(0, TILT_RAD, 3)
        yaw += (turned < TURNED_SHARE) * rng.uniform(-TURN_RAD, TURN_RAD)
        push_from_s = start_s + rng.uniform(0, EPISODE_S)
        return replace(
            flight,
            start_s=start_s,
            end_s=start_s + EPISODE_S,
            offset=tuple(rng.normal(0, OFFSET_M, 3)),
            attitude=tuple(np.add(flight.attitude, (roll, pitch, flight.yaw + yaw))),
            mass_factor=rng.uniform(*MASS_FACTORS),
            push=tuple((pushed < PUSHED_SHARE) * MOST_PUSH * rng.uniform(-1, 1, 3) * (1, 1, 0)),
            push_s=(push_from_s, push_from_s + 2),
        )


def along(path: Path, seconds: float = FLIGHT_S) -> Mission:
    """The path goes on past the end of the flight, so that no preview sees a stop."""
    return Mission(path, stop_s=seconds + EPISODE_S / 2, end_s=seconds, yaw=0)


def _paces(name: str, family: Callable[[float], Path], paces: Sequence[float]) -> Trajectory:
    """Training draws any pace between the benchmark's."""

    def draw(rng: np.random.Generator) -> Mission:
        return along(family(1 / rng.uniform(1 / max(paces), 1 / min(paces))))

    return Trajectory(name, draw, [along(family(pace)) for pace in reversed(paces)])


def _spiral(rng: np.random.Generator) -> Mission:
    flight = missions.draw_flight(rng)
    return Mission(flight.path, flight.stop_s, yaw=0)


FAMILIES = {
    each.name: each
    for each in (
        _paces("eight", families.eight, families.EIGHT_PERIODS_S),
        Trajectory("smooth", lambda rng: along(families.smooth(rng))),
        Trajectory("zigzag", lambda rng: along(families.zigzag(rng))),
        _paces("star", families.star, families.STAR_SPEEDS),
        Trajectory("spiral", _spiral, [Mission(yaw=0)]),
    )
}
SHARES = {"eight": 0.12, "smooth": 0.23, "zigzag": 0.4, "star": 0.1, "spiral": 0.15}  # of the mix
AGILE_SHARES = {"loop": 0.35, "throw": 0.2, MIX: 0.45}


def _mixed(shares: dict[str, float], rng: np.random.Generator) -> Mission:
    chosen = np.searchsorted(np.cumsum([*shares.values()])[:-1], rng.random())
    return NAMED[[*shares][chosen]].draw(rng)


NAMED = {
    each.name: each
    for each in (
        Trajectory(MIX, partial(_mixed, SHARES)),
        *FAMILIES.values(),
        Trajectory(AGILE, partial(_mixed, AGILE_SHARES), is_agile=True),
        Trajectory("loop", lambda rng: along(families.loop(rng)), is_agile=True),
        Trajectory("throw", missions.draw_throw, drawn_flights=THROWS, is_agile=True),
    )
}


class Samples(Section):
    """A CSV as a config holds it, so that a run needs the file no more."""

    name: str
    samples: str


def held(given: Any) -> Any:
    """The value of `trajectory=`, with a file's samples in place of its name."""
    if isinstance(given, dict):
        return checked(Samples, given, "trajectory").model_dump()
    if callable(given) or (isinstance(given, str) and given in NAMED):
        return given
    if not isinstance(given, str | PathLike) or not (file := File(given).expanduser()).is_file():
        if components.is_code_name(given):
            return given
        raise QuadError(
            f"trajectory={given} is not a CSV file, a function such as my_lab:path, "
            f"or one of {', '.join(NAMED)}"
        )
    from quad_mj.tasks.track import waypoints  # pandas and SciPy are slow to import

    return {"name": file.name, "samples": waypoints.as_text(waypoints.read(file, LONGEST_S))}


def named(given: Any, flight_s: float | None = None) -> Trajectory:
    """`flight_s` is how long a user's own path is flown: by default 10 s, or a CSV's length."""
    if isinstance(given := held(given), dict):
        return _of_samples(given["name"], given["samples"], flight_s)
    if isinstance(given, str) and given in NAMED:
        if flight_s:
            raise QuadError(f"flight_s is for a trajectory of your own, and not for {given}")
        return NAMED[given]
    flight = along(components.resolve(given), flight_s or FLIGHT_S)
    sampled(flight.path, np.arange(0, flight.stop_s, SPACING_S))  # a fault shows before any work
    name = components.name_of(given).removeprefix("__main__:")
    return Trajectory(name, lambda _: flight, [flight])


def _of_samples(name: str, text: str, flight_s: float | None) -> Trajectory:
    from quad_mj.tasks.track import waypoints

    curve = waypoints.Curve(waypoints.from_text(text, LONGEST_S))
    flight = along(curve, flight_s or curve.seconds)
    moved = f"{name}: smoothing moves the path by up to {curve.deviation_m:.2g} m from its samples."
    return Trajectory(name, lambda _: flight, [flight], (moved,) * (curve.deviation_m > 0.01))
