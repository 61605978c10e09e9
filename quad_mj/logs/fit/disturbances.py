"""What troubled the real controller: gyro noise behind its filters, and rough air.

A simulated one is to be troubled as much. The real ones come in bursts, and the simulator's are
steady. They are matched by their mean size, not their variance, since chatter and tracking error
are mean sizes too.
"""

import numpy as np
from scipy import signal

from quad_mj.control.betaflight.tune import dynamic_cutoff, number_of, numbers_of
from quad_mj.logs.fit.airborne import Flight
from quad_mj.logs.fit.motion import DT, block_means, low_passed, slope, smoothed
from quad_mj.sim.airframe.fit_record import Excerpts
from quad_mj.sim.world import ROUGH_AIR_TIME_S

AIR_BELOW_HZ = 25  # what a fit leaves above this is mostly gyro noise
NOISE_ABOVE_HZ = 60  # where a D term passes most of it on to the motors
MOVE_S = 0.2  # for which a move of the stick leaves an error
# How Betaflight's default tune turns torque into error on a five-inch: most at 12 Hz, since the I
# term takes the slow part and inertia the quick.
_INTO_ERROR = signal.butter(1, (7, 20), "bandpass", fs=1 / DT, output="sos")
_FREQUENCIES = np.arange(0.05, 0.5 / DT, 0.1)
DEFAULT_EXPO = 5  # from 4.3, though a header names it only from 4.5
# Each type as first-order stages, whose cutoffs are these multiples of the filter's own: PT1, a
# biquad (by its delay), PT2 and PT3.
_STAGES = {0: [1.0], 1: [np.sqrt(2)] * 2, 2: [1.5538] * 2, 3: [1.9615] * 3}
MOST_EXCERPTS = 32
TRIM_S = 0.25  # the mean torque of so long before a stretch is what the I term had cancelled


def gyro_noise(flight: Flight, vibration: np.ndarray, cutoffs: np.ndarray) -> float:
    """In rad/s at hover: white noise which, after those filters, is as large as the log's.

    `vibration` is the rotors' speed at each step, relative to hover.
    """
    log, motion, flying = flight.log, flight.motion, flight.flying
    assert log.gyro is not None
    rows = slice(*np.searchsorted(log.time, motion.time[[0, -1]]))
    time, gyro = log.time[rows], log.gyro[rows, :2]  # yaw has no D term
    rate = 1 / np.median(np.diff(time))
    high_pass = signal.butter(4, NOISE_ABOVE_HZ, "highpass", fs=rate, output="sos")
    power = (signal.sosfilt(high_pass, gyro, axis=0) ** 2).mean(axis=1)
    # The log rounds the gyro, and the controller never saw that noise.
    resolution = np.diff(np.unique(gyro)).min()
    rounding = resolution**2 / 12 * (1 - 2 * NOISE_ABOVE_HZ / rate)
    in_flight = power[np.interp(time, motion.time, flying) == 1]
    deviation = np.sqrt(np.maximum(block_means(in_flight, round(0.1 * rate)) - rounding, 0)).mean()
    step_back = np.exp(-2j * np.pi * _FREQUENCIES * DT)[:, None]  # the stages run once a step
    gain = np.abs(1 / (1 + (1 - step_back) / (2 * np.pi * cutoffs * DT))).prod(axis=1)
    passed = gain**2 * (_FREQUENCIES > NOISE_ABOVE_HZ)
    return float(deviation / np.sqrt(passed.mean()) / vibration[flying].mean())


def rough_air(unexplained: np.ndarray, setpoint: np.ndarray, flying: np.ndarray) -> np.ndarray:
    """(3,), in rad/s²: rough air that would cause as much error as what the model leaves."""
    left = np.abs(_as_error(unexplained * flying[:, None]))[flying]
    # The model errs most in a quick move, where the move's own error hides that of the air.
    moves = np.abs(slope(low_passed(setpoint, AIR_BELOW_HZ))) if setpoint.size else 0 * unexplained
    weights = 1 / np.hypot(left.mean(axis=0), smoothed(moves, MOVE_S)[flying])
    impulse = signal.unit_impulse(2 * len(_FREQUENCIES), "mid")
    passed = np.abs(np.fft.rfft(_as_error(impulse))[1:]) ** 2
    spectrum = 1 / (1 + (2 * np.pi * _FREQUENCIES * ROUGH_AIR_TIME_S) ** 2)
    size = np.average(left, axis=0, weights=weights)
    return size * np.sqrt(np.pi / 2 / np.average(passed, weights=spectrum))


def _as_error(torque: np.ndarray) -> np.ndarray:
    return signal.sosfilt(_INTO_ERROR, low_passed(torque, AIR_BELOW_HZ), axis=0)


def filter_cutoffs(header: dict[str, str], throttle: float) -> np.ndarray:
    """In Hz, of each first-order stage of the gyro's filters. A log with no header has none."""
    hertz = [float(number_of(header, f"gyro_lpf{n}_static_hz")) for n in "12"]
    if (dynamic := numbers_of(header, "gyro_lpf1_dyn_hz")) and dynamic[0]:
        usual = DEFAULT_EXPO if "gyro_lpf1_dyn_hz" in header else 0
        expo = number_of(header, "gyro_lpf1_dyn_expo", usual)
        hertz[0] = dynamic_cutoff(dynamic[0], dynamic[-1], expo, throttle)
    stages = [_STAGES.get(number_of(header, f"gyro_lpf{n}_type"), [1]) for n in "12"]
    return np.array([hz * x for hz, each in zip(hertz, stages, strict=True) if hz for x in each])


def excerpts(
    setpoint: np.ndarray, collective: np.ndarray, unexplained: np.ndarray, flying: np.ndarray
) -> Excerpts | None:
    """Stretches for a tuner to replay, spread evenly, from signals with a row for each step.

    What a fit leaves unexplained is of four kinds. Torque from the air and from a bent frame is
    what a tuner should meet again. So is the model's error in answering the sticks, since other
    gains answer the same sticks with much the same commands. Gyro noise, and the model's error in
    answering it, are not: they are quick, so a low-pass filter removes them.
    """
    every, trim = round(Excerpts.dt / DT), round(TRIM_S / DT)
    length = every * Excerpts.STEPS
    edges = np.flatnonzero(np.diff(flying, prepend=False, append=False)).reshape(-1, 2)
    starts = [n for first, end in edges for n in range(first + trim, end - length + 1, length)]
    if not starts or not setpoint.size:
        return None
    count = min(len(starts), MOST_EXCERPTS)
    chosen = np.take(starts, np.linspace(0, len(starts) - 1, count).astype(int))
    rows = chosen[:, None] + np.arange(0, length, every)
    air = low_passed(unexplained * flying[:, None], AIR_BELOW_HZ)
    trimmed = air[chosen[:, None] - np.arange(trim)].mean(axis=1, keepdims=True)
    return Excerpts(setpoint[rows], collective[rows], air[rows] - trimmed)
