"""Gyro noise and rough air that trouble a simulated controller as much as the real ones did.

The real ones come in bursts, and the simulator's are steady. They are matched by their mean size,
not their variance, since chatter and tracking error are mean sizes too.
"""

import numpy as np
from scipy import signal

from quad_mj.logs.fit import gyro_filters
from quad_mj.logs.fit.airborne import Flight
from quad_mj.logs.fit.motion import DT, block_means, low_passed, slope, smoothed
from quad_mj.sim.turbulence import ROUGH_AIR_TIME_S

AIR_BELOW_HZ = 25  # what a fit leaves above this is mostly gyro noise
NOISE_ABOVE_HZ = 60  # where a D term passes most of it on to the motors
MOVE_S = 0.2  # for which a move of the stick leaves an error
# How Betaflight's default tune turns torque into error on a five-inch: most at 12 Hz, since the I
# term takes the slow part and inertia the quick.
_INTO_ERROR = signal.butter(1, (7, 20), "bandpass", fs=1 / DT, output="sos")
_FREQUENCIES = np.arange(0.05, 0.5 / DT, 0.1)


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
    passed = gyro_filters.power_gain(cutoffs, _FREQUENCIES) * (_FREQUENCIES > NOISE_ABOVE_HZ)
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
