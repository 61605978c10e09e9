"""The equations of motion that observers, MPC and fitting share. A test holds them to MuJoCo.

Arrays have one row for each craft. A rotor speed is a fraction of the maximum. Nothing here
branches on data, so that the exporter can trace it. Most take one airframe for all the rows, or
`Crafts`, with numbers of their own for each.
"""

import numpy as np

from quad_mj.sim.airframe.nominal import GRAVITY, Airframe, voltage_under
from quad_mj.sim.arrays import body_z, columns, cross, dot, joined, transform
from quad_mj.sim.crafts import Crafts

Craft = Airframe | Crafts
ROTOR_PLANE = np.array([1.0, 1.0, 0.0])
LEAST_SPEED = 1e-20  # at zero, the inverse of a speed curve above 1 has no finite gradient


def voltage(craft: Craft, throttle: np.ndarray) -> np.ndarray:
    """(n, 1): the battery's voltage under these throttles, as a fraction of that at rest."""
    return 1 / (1 + craft.battery_sag / (1 - craft.battery_sag) * _mean_square(throttle))


def steady_speed(craft: Craft, throttle: np.ndarray) -> np.ndarray:
    """(n, 4): where the rotors settle under throttles in [0, 1]."""
    return (throttle * voltage(craft, throttle)) ** craft.speed_curve


def throttle_for(craft: Craft, speed: np.ndarray) -> np.ndarray:
    """(n, 4): the inverse of `steady_speed`. It is above 1 for speeds that are out of reach."""
    curve = craft.speed_curve
    drive = speed if np.all(curve == 1) else np.maximum(speed, LEAST_SPEED) ** (1 / curve)
    return drive / voltage_under(_mean_square(drive), craft.battery_sag)


def lagged(craft: Craft, speed: np.ndarray, target: np.ndarray, dt: float) -> np.ndarray:
    """(n, 4): the rotor speeds after `dt` on their way to `target`."""
    up, down = (1 - np.exp(-dt / lag) for lag in (craft.lag, craft.lag_down))
    return speed + np.where(target > speed, up, down) * (target - speed)


def next_speed(craft: Craft, speed: np.ndarray, throttle: np.ndarray, dt: float) -> np.ndarray:
    """(n, 4): the rotor speeds after `dt`, under the throttles sent `craft.delay` ago."""
    return lagged(craft, speed, steady_speed(craft, throttle), dt)


def rotor_angular_acceleration(craft: Craft, speed: np.ndarray) -> np.ndarray:
    """(n, 3): what the thrust and drag of steady rotors do to the body rates, in rad/s²."""
    return transform(craft.inverse_inertia @ craft.wrench[..., 1:, :], speed * speed)


def rotor_reaction(craft: Craft, speed_slope: np.ndarray) -> np.ndarray:
    """(n, 3): what rotors that gain this much speed a second do to the body rates, in rad/s²."""
    return transform(-craft.inverse_inertia @ craft.rotor_momentum, speed_slope)


def specific_thrust(craft: Craft, speed: np.ndarray) -> np.ndarray:
    """(n, 1): what the rotors make an accelerometer read along the body's z."""
    return transform(craft.wrench[..., :1, :], speed * speed) / craft.mass


def rotor_drag(craft: Craft, speed: np.ndarray, airspeed: np.ndarray) -> np.ndarray:
    """(n, 3), in m/s² and body axes, as `airspeed` is (Faessler, Franchi and Scaramuzza, 2018)."""
    return -craft.rotor_drag / craft.mass * speed.sum(axis=-1)[..., None] * airspeed * ROTOR_PLANE


def effectiveness(airframe: Airframe) -> tuple[np.ndarray, np.ndarray]:
    """Each axis's rad/s² for a unit of its throttle mix, at hover: from the rotors' new speeds once
    they have them, and from their reaction as they start to change."""
    speed, mix = airframe.hover_speed, airframe.mixer_signs.T
    change = mix * airframe.speed_curve * speed / airframe.hover_throttle
    steady = transform(airframe.inverse_inertia @ airframe.wrench[1:], 2 * speed * change)
    return np.diag(steady), np.diag(rotor_reaction(airframe, change / airframe.motor_lag))


def gyroscopic_acceleration(
    craft: Craft, rate: np.ndarray, speed: np.ndarray | None = None
) -> np.ndarray:
    """(n, 3): Euler's coupling, −J⁻¹ ω × (J ω + h). Without `speed`, the rotors' h is left out."""
    momentum = transform(craft.inertia, rate)
    if speed is not None:
        momentum = momentum + transform(craft.rotor_momentum, speed)
    return transform(craft.inverse_inertia, cross(momentum, rate))


def angular_acceleration(
    craft: Craft, rate: np.ndarray, speed: np.ndarray, speed_slope: np.ndarray
) -> np.ndarray:
    """(n, 3), in rad/s²: the rotors' thrust, drag and reaction, and Euler's coupling."""
    driven = rotor_angular_acceleration(craft, speed) + rotor_reaction(craft, speed_slope)
    return driven + gyroscopic_acceleration(craft, rate, speed)


def filtered_gyro(craft: Craft, last: np.ndarray, raw: np.ndarray, dt: float) -> np.ndarray:
    """(n, 3): the reading after the firmware's filters, from the last such reading."""
    return last + dt / (dt + craft.gyro_filter) * (raw - last)


def linear_acceleration(craft: Craft, quat: np.ndarray, speed: np.ndarray) -> np.ndarray:
    """(n, 3), in the world frame, without drag."""
    return specific_thrust(craft, speed) * body_z(quat) - np.array([0, 0, GRAVITY])


def quat_derivative(quat: np.ndarray, rate: np.ndarray) -> np.ndarray:
    """(n, 4), under these body rates."""
    scalar, vector = quat[:, :1], quat[:, 1:]
    return 0.5 * joined(columns(-dot(vector, rate)), scalar * rate + cross(vector, rate))


def _mean_square(values: np.ndarray) -> np.ndarray:
    return (values * values).mean(axis=-1)[..., None]
