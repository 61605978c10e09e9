"""What the rate task is told to do: the benchmark's pulses, and the commands that it trains on."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from quad_mj.sim import Airframe
from quad_mj.tasks.rate import scaling

PULSE_MS = (512, 2560, 4608)  # on, off, end
KNOTS = 26


@dataclass(frozen=True)
class Commands:
    """For each craft, setpoints and a collective throttle, linear between knots."""

    times_ms: np.ndarray  # (n, knots), rising; the last values hold after the last
    setpoint: np.ndarray  # (n, knots, 3), in rad/s
    collective: np.ndarray | float  # (n, knots), or what broadcasts to it
    duration_ms: int

    def __getitem__(self, crafts: Any) -> "Commands":
        collective = np.broadcast_to(self.collective, self.times_ms.shape)[crafts]
        return Commands(self.times_ms[crafts], self.setpoint[crafts], collective, self.duration_ms)

    def repeated(self, copies: int) -> "Commands":
        return self[np.tile(np.arange(len(self.times_ms)), copies)]


def draw_setpoints(
    rng: np.random.Generator, count: int, airframe: Airframe, std_deg_s: float = 100
) -> np.ndarray:
    """(count, 3), in rad/s. Small ones move away from zero, to keep their ±10% band above noise."""
    rates, least = rng.normal(0, std_deg_s, (count, 3)), 0.2 * std_deg_s
    rates += np.where(np.abs(rates) < least, np.copysign(least, rates), 0)
    return np.radians(rates) * scaling.setpoint_scale(airframe)


def pulse_timing(airframe: Airframe) -> tuple[int, int, int]:
    on, off, end = (round(ms * scaling.time_scale(airframe)) for ms in PULSE_MS)
    return on, off, end


def pulses(
    setpoints: np.ndarray, timing: tuple[int, int, int], collective: np.ndarray | float
) -> Commands:
    """Each setpoint, from rest and back to rest. `timing` is on, off and end, in ms."""
    on, off, end = timing
    times = np.tile([on - 1.0, on, off - 1, off], (len(setpoints), 1))
    return Commands(times, setpoints[:, None] * np.array([[0], [1], [1], [0]]), collective, end)


def draw_pulse(rng: np.random.Generator, count: int, airframe: Airframe, std: float) -> Commands:
    """The rate study's episode: one long pulse."""
    setpoints = draw_setpoints(rng, count, airframe, std)
    return pulses(setpoints, pulse_timing(airframe), airframe.hover_throttle)


def draw_steps(rng: np.random.Generator, count: int, airframe: Airframe, std: float) -> Commands:
    """Short pulses, one after another, so that most samples hold something to learn."""
    pace, steps = 100 * scaling.rise_scale(airframe), KNOTS // 2
    ends = np.cumsum(np.ceil(pace * rng.uniform(0.4, 1.2, (count, steps))), axis=1)
    ends -= np.floor(ends[:, :1] * rng.uniform(0, 1.3, (count, 1)))  # some start within a step
    levels = np.zeros((count, steps + 1, 3))
    drawn = draw_setpoints(rng, levels[:, 1::2].size // 3, airframe, std)
    levels[:, 1::2] = drawn.reshape(count, -1, 3)
    times = np.stack([ends - 1, ends], axis=2).reshape(count, KNOTS)
    return Commands(times, _held(levels), airframe.hover_throttle, round(9 * pace))


def draw_pilot(rng: np.random.Generator, count: int, airframe: Airframe, std: float) -> Commands:
    """Steps and sweeps of the sticks, from gentle to 8 deviations, at any throttle."""
    pace, moves = 100 * scaling.rise_scale(airframe), KNOTS // 2
    is_step = rng.random((count, moves)) < 0.75
    spans = np.ceil(pace * rng.uniform(0.4, 3, (count, moves, 2)))
    spans[..., 1] = np.where(is_step, 1, spans[..., 1])
    times = np.cumsum(spans.reshape(count, KNOTS), axis=1)

    size = std * rng.choice([0.2, 1, 3], (count, 1, 1), p=[0.25, 0.65, 0.1])
    rates = (size * rng.standard_normal((count, moves + 1, 3))).clip(-8 * std, 8 * std)
    rates *= rng.random((count, moves + 1, 1)) < 0.6
    rates[:, 0] = 0
    throttle = rng.normal(airframe.hover_throttle, 0.25, (count, 1))
    throttle = (throttle + rng.normal(0, 0.07, (count, moves + 1))).clip(0, 1)
    setpoint = np.radians(rates) * scaling.setpoint_scale(airframe)
    return Commands(times, _held(setpoint), _held(throttle), round(20 * pace))


def _held(levels: np.ndarray) -> np.ndarray:
    """A knot at each end of every move from one level to the next."""
    return np.repeat(levels, 2, axis=1)[:, 1:-1]


DRAWS = {"pulse": draw_pulse, "steps": draw_steps, "pilot": draw_pilot}
