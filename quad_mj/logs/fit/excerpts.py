"""Stretches of a real flight, for a tuner to replay.

What a fit leaves unexplained is of four kinds. Torque from the air and from a bent frame is what
a tuner should meet again. So is the model's error in answering the sticks, since other gains
answer the same sticks with much the same commands. Gyro noise, and the model's error in answering
it, are not: they are quick, so a low-pass filter removes them.
"""

import numpy as np

from quad_mj.logs.fit.disturbances import AIR_BELOW_HZ
from quad_mj.logs.fit.motion import DT, low_passed
from quad_mj.sim.airframe.fit_record import Excerpts

MOST = 32
TRIM_S = 0.25  # the mean torque of so long before a stretch is what the I term had cancelled


def cut(
    setpoint: np.ndarray, collective: np.ndarray, unexplained: np.ndarray, flying: np.ndarray
) -> Excerpts | None:
    """From signals with a row for each step, spread evenly over the flight."""
    every, trim = round(Excerpts.dt / DT), round(TRIM_S / DT)
    length = every * Excerpts.STEPS
    edges = np.flatnonzero(np.diff(flying, prepend=False, append=False)).reshape(-1, 2)
    starts = [n for first, end in edges for n in range(first + trim, end - length + 1, length)]
    if not starts or not setpoint.size:
        return None
    chosen = np.take(starts, np.linspace(0, len(starts) - 1, min(len(starts), MOST)).astype(int))
    rows = chosen[:, None] + np.arange(0, length, every)
    air = low_passed(unexplained * flying[:, None], AIR_BELOW_HZ)
    trimmed = air[chosen[:, None] - np.arange(trim)].mean(axis=1, keepdims=True)
    return Excerpts(setpoint[rows], collective[rows], air[rows] - trimmed)
