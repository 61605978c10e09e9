"""How the tasks' sizes, times and gains follow from the airframe."""

from functools import cache

import numpy as np

from quad_mj.sim import mjcf
from quad_mj.sim.airframe import Airframe

STOCK_AIRFRAME = {"rate": "racer", "spiral": "cruiser"}


@cache
def _stock(task: str) -> Airframe:
    return mjcf.describe(mjcf.shipped(STOCK_AIRFRAME[task]))


def agility(airframe: Airframe) -> np.ndarray:
    """(3,): the rate that each axis can gain in one motor lag, over the racer's."""
    racer = _stock("rate")
    return airframe.authority * airframe.motor_lag / (racer.authority * racer.motor_lag)


def setpoint_scale(airframe: Airframe) -> np.ndarray:
    return agility(airframe).clip(0.2, 2)


def stretch(airframe: Airframe, task: str = "rate") -> float:
    """How much longer everything takes than on the task's stock airframe."""
    return max(airframe.motor_lag / _stock(task).motor_lag, 1.0)


def overload(airframe: Airframe) -> np.ndarray:
    """(3,): above 1 for an axis so weak that its scaled setpoints still ask more of it."""
    return np.maximum(setpoint_scale(airframe) / agility(airframe), 1)


def slowness(airframe: Airframe) -> float:
    """How much longer than on the racer a step takes on the slowest axis.

    While the rotors spin up, the rate grows with the square of time; hence the root.
    """
    return stretch(airframe) * float(np.sqrt(overload(airframe).max()))


def trial_stretch(airframe: Airframe) -> float:
    """How much longer than on the racer a scored flight is, so that every axis settles."""
    return max(stretch(airframe), 5 * airframe.motor_lag * float(overload(airframe).max()))


def cascade_gain_scale(airframe: Airframe) -> np.ndarray:
    """(15,): what turns the cruiser's gains into ones that place the same poles, over `stretch`."""
    pace = 1 / stretch(airframe, "spiral")
    inertia = np.diag(airframe.inertia) / np.diag(_stock("spiral").inertia)
    inner = np.outer(inertia, [pace**2, pace]).ravel()
    return np.concatenate([[pace**2, pace**3, pace] * 3, inner])


def rate_gain_scale(airframe: Airframe) -> np.ndarray:
    """(9,): rate gains that place both poles at about one over the motor lag."""
    acceleration = 4 * airframe.hover_throttle * np.degrees(airframe.authority) / 1000  # per unit
    return np.outer(1 / acceleration, airframe.motor_lag ** np.array([-1, -2, 0])).ravel()
