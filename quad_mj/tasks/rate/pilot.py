"""A made-up pilot, whose sticks and throttle have the sizes and the pace of real freestyle flying.

The figures follow two public Betaflight logs. No setpoint of theirs is used.
"""

from dataclasses import replace

import numpy as np
from scipy.signal import lfilter

from quad_mj.sim import Airframe
from quad_mj.sim.dynamics import effectiveness
from quad_mj.tasks.rate.commands import Commands

FLIGHT_MS = 2048
TILT_CORNERS_HZ, YAW_CORNERS_HZ, THROTTLE_CORNERS_HZ = (0.25, 1.5, 12), (0.15, 0.8, 8), (0.5, 2, 6)
RATES_DEG_S = (8, 80)  # the range of an axis's usual rate, from one flight to the next
THROTTLE_SPREAD = 0.45  # of its logarithm, about hover
IDLE = 0.055
FLIP_EVERY, PUNCH_EVERY = 4, 8  # flights
FLIP_DEG_S, FLIP_AXES, FLIP_SHARES = (400, 1050), (0.5, 0.35, 0.15), (1, 1, 0.4)
STEPS_SHARE, STEPS_DEG_S = 0.08, (150, 900)
PACKET_MS, JITTER_MS, SMOOTHING = 4, 0.5, 0.42  # a radio of 250 Hz, and a PT3 at 60 Hz
FADE_IN_MS = 200
ROUGH_AIR = 0.002  # in throttle, about as in a five-inch's log


def draw(rng: np.random.Generator, count: int, airframe: Airframe) -> Commands:
    """Flights that start at rest in a hover. Setpoints are whole deg/s, as in a log."""
    time = np.arange(float(FLIGHT_MS))
    fade_in, turn = _ramp(time, 0, FADE_IN_MS), np.arange(count) + rng.integers(PUNCH_EVERY)
    gentlest, wildest = np.log(RATES_DEG_S)
    sizes = np.exp(rng.uniform(gentlest, wildest, (count, 3, 1)))
    sticks = _wander(rng, (count, 2), TILT_CORNERS_HZ), _wander(rng, (count, 1), YAW_CORNERS_HZ)
    rates = sizes * np.sinh(np.hstack(sticks)) * fade_in
    wander = _wander(rng, (count,), THROTTLE_CORNERS_HZ) * fade_in
    throttle = airframe.hover_throttle * np.exp(THROTTLE_SPREAD * wander)

    for flight in np.flatnonzero(turn % FLIP_EVERY == 0):
        axis, peak = rng.choice(3, p=FLIP_AXES), rng.uniform(*FLIP_DEG_S)
        start, rise, fall, expo, push = rng.uniform(
            (300, 120, 80, 1.5, 0.8), (800, 300, 200, 4, 1.6)
        )
        end = start + rise + 270_000 / peak
        stick = (push * _ramp(time, start, rise)).clip(max=1)  # most hit the end stop at speed
        stick *= 1 - _ramp(time, end, fall)
        flip = rng.choice((-1, 1)) * FLIP_SHARES[axis] * peak
        rates[flight, axis] += (stick / stick.max()) ** expo * (flip - rates[flight, axis])
        if rng.random() < 0.7:  # most flips are flown with the throttle shut
            throttle[flight] *= 1 - _ramp(time, start - 100, 120) + _ramp(time, end, 250)
    for flight in np.flatnonzero(turn % PUNCH_EVERY == 1):
        start, rise, held, fall = rng.uniform((200, 100, 100, 60), (700, 300, 600, 200))
        punch = _ramp(time, start, rise) - _ramp(time, start + rise + held, fall)
        throttle[flight] += punch * (min(rng.uniform(0.6, 1.1), 1) - throttle[flight])

    received = _by_radio(rng, rates.clip(-FLIP_DEG_S[1], FLIP_DEG_S[1]))
    setpoint = np.radians(received.round()).swapaxes(1, 2)
    return Commands(np.tile(time, (count, 1)), setpoint, throttle.clip(IDLE, 1), FLIGHT_MS)


def with_steps(rng: np.random.Generator, flights: Commands) -> Commands:
    """Some flights get what no pilot's thumbs do: steps on any axes at once, at any throttle."""
    setpoint, throttle = flights.setpoint.copy(), np.array(flights.collective)
    for flight in np.flatnonzero(rng.random(len(setpoint)) < STEPS_SHARE):
        start, end = rng.integers((200, 900), (500, 1400))
        size = np.radians(rng.choice(STEPS_DEG_S))
        setpoint[flight, start:end] = size * rng.uniform(-1, 1, 3) * (rng.random(3) < 0.7)
        throttle[flight, 100:] = rng.uniform(IDLE, 1)
    return replace(flights, setpoint=setpoint, collective=throttle)


def with_rough_air(airframe: Airframe) -> Airframe:
    """Its own, or else the usual: without any, nothing would ask a controller to resist the air."""
    if airframe.rough_air.any():
        return airframe
    return replace(airframe, rough_air=ROUGH_AIR * np.add(*effectiveness(airframe)))


def _wander(
    rng: np.random.Generator, shape: tuple[int, ...], corners_hz: tuple[float, ...]
) -> np.ndarray:
    """(*shape, time): white noise through a lag at each corner. Its deviation is 1."""
    hertz = np.fft.rfftfreq(FLIGHT_MS, 0.001)
    response = (1 / (1 + 1j * hertz[:, None] / corners_hz)).prod(axis=1)
    response /= np.linalg.norm(np.fft.irfft(response))
    return np.fft.irfft(response * np.fft.rfft(rng.standard_normal((*shape, FLIGHT_MS))))


def _by_radio(rng: np.random.Generator, rates: np.ndarray) -> np.ndarray:
    """Read at slightly uneven times, held for a packet, and smoothed as the firmware does it."""
    sampled, slope = rates[..., ::PACKET_MS], np.gradient(rates, axis=-1)[..., ::PACKET_MS]
    held = (sampled + slope * rng.normal(0, JITTER_MS, slope.shape)).repeat(PACKET_MS, axis=-1)
    for _ in range(3):
        held = lfilter([SMOOTHING], [1, SMOOTHING - 1], held)
    return held


def _ramp(time: np.ndarray, start: float, length: float) -> np.ndarray:
    """Smoothly from 0 to 1."""
    share = ((time - start) / length).clip(0, 1)
    return share * share * (3 - 2 * share)
