"""How the rate task's setpoints, times and gains follow from the airframe."""

import numpy as np

from quad_mj.sim import Airframe
from quad_mj.sim.airframe import mjcf

STOCK_AIRFRAME = "racer"


def agility(airframe: Airframe) -> np.ndarray:
    """(3,): the rate that each axis can gain in one motor lag, over the racer's."""
    racer = mjcf.describe(mjcf.shipped(STOCK_AIRFRAME))
    return airframe.peak_authority * airframe.motor_lag / (racer.authority * racer.motor_lag)


def setpoint_scale(airframe: Airframe) -> np.ndarray:
    return agility(airframe).clip(0.2, 2)


def time_scale(airframe: Airframe) -> float:
    """How much longer everything takes than on the racer."""
    return max(airframe.motor_lag / mjcf.describe(mjcf.shipped(STOCK_AIRFRAME)).motor_lag, 1.0)


def overload(airframe: Airframe) -> np.ndarray:
    """(3,): above 1 for an axis so weak that its scaled setpoints still ask more of it."""
    return np.maximum(setpoint_scale(airframe) / agility(airframe), 1)


def rise_scale(airframe: Airframe) -> float:
    """How much longer than on the racer the weakest axis takes to reach a setpoint.

    While the rotors spin up, the rate grows with the square of time; hence the root.
    """
    return time_scale(airframe) * float(np.sqrt(overload(airframe).max()))


def settling_scale(airframe: Airframe) -> float:
    """How much longer than on the racer a scored flight must be for every axis to settle."""
    return max(time_scale(airframe), 5 * airframe.motor_lag * float(overload(airframe).max()))


def gain_scale(airframe: Airframe) -> np.ndarray:
    """(9,): PID gains that place both poles at about one over the motor lag.

    A late gyro bears less of them, and an axis that the rotors' reaction turns bears little D.
    """
    acceleration = 4 * airframe.hover_speed * np.degrees(airframe.peak_authority) / 1000  # per unit
    gains = np.outer(1 / acceleration, airframe.motor_lag ** np.array([-1, -2, 0]))
    gains[:, 2] *= (airframe.authority / airframe.peak_authority) ** 2
    pace = 1 / (1 + 20 * airframe.latency / airframe.motor_lag)
    return (gains * pace ** np.array([1.5, 0, 1])).ravel()
