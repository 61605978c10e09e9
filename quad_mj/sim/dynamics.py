"""The equations of motion that observers, MPC and fitting share. A test holds them to MuJoCo.

Arrays have one row for each craft. A rotor speed is a fraction of the maximum. Nothing here
branches on data, so that the exporter can trace it.
"""

import numpy as np

from quad_mj.sim.airframe import GRAVITY, Airframe
from quad_mj.sim.arrays import body_z, columns, cross, dot, joined, transform


def voltage(airframe: Airframe, throttle: np.ndarray) -> np.ndarray:
    """(n, 1): the battery's voltage under these throttles, as a fraction of that at rest."""
    return 1 / (1 + airframe.battery_resistance * _mean_square(throttle))


def steady_speed(airframe: Airframe, throttle: np.ndarray) -> np.ndarray:
    """(n, 4): where the rotors settle under throttles in [0, 1]."""
    drive = throttle * voltage(airframe, throttle) if airframe.battery_sag else throttle
    return drive if airframe.speed_curve == 1 else drive**airframe.speed_curve


def throttle_for(airframe: Airframe, speed: np.ndarray) -> np.ndarray:
    """(n, 4): the inverse of `steady_speed`. It is above 1 for speeds that are out of reach."""
    curve = airframe.speed_curve
    drive = speed if curve == 1 else np.maximum(speed, 0) ** (1 / curve)
    return drive / airframe.voltage_under(_mean_square(drive)) if airframe.battery_sag else drive


def lagged(airframe: Airframe, speed: np.ndarray, target: np.ndarray, dt: float) -> np.ndarray:
    """(n, 4): the rotor speeds after `dt` on their way to `target`."""
    share = 1 - np.exp(-dt / airframe.lag)
    if (airframe.lag_ratio != 1).any():
        share = np.where(target > speed, share, 1 - np.exp(-dt / airframe.lag_down))
    return speed + share * (target - speed)


def next_speed(
    airframe: Airframe, speed: np.ndarray, throttle: np.ndarray, dt: float
) -> np.ndarray:
    """(n, 4): the rotor speeds after `dt`, under the throttles sent `airframe.delay` ago."""
    return lagged(airframe, speed, steady_speed(airframe, throttle), dt)


def rotor_angular_acceleration(airframe: Airframe, speed: np.ndarray) -> np.ndarray:
    """(n, 3): what the thrust and drag of steady rotors do to the body rates, in rad/s²."""
    return transform(airframe.inverse_inertia @ airframe.wrench[1:], speed * speed)


def rotor_reaction(airframe: Airframe, speed_slope: np.ndarray) -> np.ndarray:
    """(n, 3): what rotors that gain this much speed a second do to the body rates, in rad/s²."""
    return transform(-airframe.inverse_inertia @ airframe.rotor_momentum, speed_slope)


def effectiveness(airframe: Airframe) -> tuple[np.ndarray, np.ndarray]:
    """Each axis's rad/s² for a unit of its throttle mix, at hover: from the rotors' new speeds once
    they have them, and from their reaction as they start to change."""
    speed, mix = airframe.hover_speed, airframe.mixer_signs.T
    change = mix * airframe.speed_curve * speed / airframe.hover_throttle
    steady = transform(airframe.inverse_inertia @ airframe.wrench[1:], 2 * speed * change)
    return np.diag(steady), np.diag(rotor_reaction(airframe, change / airframe.motor_lag))


def gyroscopic_acceleration(
    airframe: Airframe, rate: np.ndarray, speed: np.ndarray | None = None
) -> np.ndarray:
    """(n, 3): Euler's coupling, −J⁻¹ ω × (J ω + h). Without `speed`, the rotors' h is left out."""
    momentum = transform(airframe.inertia, rate)
    if speed is not None and airframe.rotor_inertia.any():
        momentum = momentum + transform(airframe.rotor_momentum, speed)
    return transform(airframe.inverse_inertia, cross(momentum, rate))


def filtered_gyro(airframe: Airframe, last: np.ndarray, raw: np.ndarray, dt: float) -> np.ndarray:
    """(n, 3): the reading after the firmware's filters, from the last such reading."""
    return last + dt / (dt + airframe.gyro_filter) * (raw - last)


def linear_acceleration(airframe: Airframe, quat: np.ndarray, speed: np.ndarray) -> np.ndarray:
    """(n, 3), in the world frame."""
    specific_thrust = transform(airframe.wrench[:1] / airframe.mass, speed * speed)
    return specific_thrust * body_z(quat) - np.array([0, 0, GRAVITY])


def quat_derivative(quat: np.ndarray, rate: np.ndarray) -> np.ndarray:
    """(n, 4), under these body rates."""
    scalar, vector = quat[:, :1], quat[:, 1:]
    return 0.5 * joined(columns(-dot(vector, rate)), scalar * rate + cross(vector, rate))


def _mean_square(values: np.ndarray) -> np.ndarray:
    return (values * values).mean(axis=-1)[..., None]
