"""The equations of motion that observers, MPC and fitting share. A test holds them to MuJoCo.

Arrays have one row for each craft. A rotor speed is a fraction of the maximum. Nothing here
branches on data, so that the exporter can trace it.
"""

import numpy as np

from quad_mj.sim.airframe import GRAVITY, Airframe
from quad_mj.sim.arrays import body_z, columns, cross, dot, joined, transform


def steady_speed(airframe: Airframe, throttle: np.ndarray) -> np.ndarray:
    """(n, 4): where the rotors settle under throttles in [0, 1]."""
    return throttle


def throttle_for(airframe: Airframe, speed: np.ndarray) -> np.ndarray:
    """(n, 4): the inverse of `steady_speed`."""
    return speed


def next_speed(
    airframe: Airframe, speed: np.ndarray, throttle: np.ndarray, dt: float
) -> np.ndarray:
    """(n, 4): the rotor speeds after `dt` under these throttles."""
    return speed + (1 - np.exp(-dt / airframe.lag)) * (steady_speed(airframe, throttle) - speed)


def rotor_angular_acceleration(airframe: Airframe, speed: np.ndarray) -> np.ndarray:
    """(n, 3): what the thrust and drag of steady rotors do to the body rates, in rad/s²."""
    return transform(airframe.inverse_inertia @ airframe.wrench[1:], speed * speed)


def gyroscopic_acceleration(airframe: Airframe, rate: np.ndarray) -> np.ndarray:
    """(n, 3): Euler's coupling, −J⁻¹ (ω × J ω)."""
    return transform(airframe.inverse_inertia, cross(transform(airframe.inertia, rate), rate))


def linear_acceleration(airframe: Airframe, quat: np.ndarray, speed: np.ndarray) -> np.ndarray:
    """(n, 3), in the world frame."""
    specific_thrust = transform(airframe.wrench[:1] / airframe.mass, speed * speed)
    return specific_thrust * body_z(quat) - np.array([0, 0, GRAVITY])


def quat_derivative(quat: np.ndarray, rate: np.ndarray) -> np.ndarray:
    """(n, 4), under these body rates."""
    scalar, vector = quat[:, :1], quat[:, 1:]
    return 0.5 * joined(columns(-dot(vector, rate)), scalar * rate + cross(vector, rate))
