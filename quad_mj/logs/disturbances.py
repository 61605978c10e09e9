"""Gyro noise and rough air that trouble a simulated controller as much as the real ones did.

The real ones come in bursts, and the simulator's are steady. They are matched by their mean size,
not their variance, since chatter and tracking error are mean sizes too.
"""

import numpy as np
from scipy import signal

from quad_mj.logs import gyro_filters
from quad_mj.logs.flight_log import FlightLog
from quad_mj.logs.motion import DT, Motion, band_passed, block_means
from quad_mj.sim.turbulence import ROUGH_AIR_TIME_S

NOISE_ABOVE_HZ = 60  # where a D term passes most of it on to the motors
ROUGH_AIR_BAND_HZ = (2, 15)  # what a rate loop rejects least
_FREQUENCIES = np.arange(0.05, 0.5 / DT, 0.1)


def gyro_noise(
    log: FlightLog, motion: Motion, flying: np.ndarray, vibration: np.ndarray, cutoffs: np.ndarray
) -> float:
    """In rad/s at hover: white noise which, after those filters, is as large as the log's.

    `vibration` is the rotors' speed at each step, relative to hover.
    """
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


def rough_air(unexplained: np.ndarray, flying: np.ndarray) -> np.ndarray:
    """(3,), in rad/s²: the deviation of rough air that is as large as what the model leaves."""
    left = band_passed(unexplained * flying[:, None], ROUGH_AIR_BAND_HZ)[flying]
    impulse = signal.unit_impulse(2 * len(_FREQUENCIES), "mid")
    passed = np.abs(np.fft.rfft(band_passed(impulse, ROUGH_AIR_BAND_HZ))[1:]) ** 2
    spectrum = 1 / (1 + (2 * np.pi * _FREQUENCIES * ROUGH_AIR_TIME_S) ** 2)
    return (
        np.sqrt(np.pi / 2)
        * np.abs(left).mean(axis=0)
        / np.sqrt(np.average(passed, weights=spectrum))
    )
