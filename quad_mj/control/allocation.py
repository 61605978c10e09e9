"""Control allocation: from a wanted thrust and torque to the four rotors, within their limits."""

import numpy as np

from quad_mj.sim import Airframe
from quad_mj.sim.arrays import clamp, transform

COLLECTIVE_RANGE = (0.15, 0.95)  # leaves the rotors room to steer, within 3% of thrust to 0.9


def air_mode(
    airframe: Airframe, collective: np.ndarray, demand: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Throttles for an (n, 3) demand in throttle, and whether the demand had to be scaled down.

    As in Betaflight: the differences are scaled to fit, and then the collective moves to make room.
    """
    mix = transform(airframe.mixer_signs, demand)
    low, high = mix.min(axis=1), mix.max(axis=1)
    scale = 1 / np.maximum(high - low, 1.0)
    base = clamp(collective, -low * scale, 1 - high * scale)
    return clamp(base[:, None] + scale[:, None] * mix, 0.0, 1.0), high - low > 1


def torque_first(airframe: Airframe, speed: np.ndarray | float, torque: np.ndarray) -> np.ndarray:
    """Rotor speeds for this torque, and as near as may be to the thrust of four at `speed`."""
    mix = transform(airframe.mixer[:, 1:], torque)
    low, high = np.square(COLLECTIVE_RANGE)
    thrust = clamp(speed * speed, low - mix.min(axis=1), high - mix.max(axis=1))
    shares = airframe.mixer[:, :1] * airframe.full_thrust
    return np.sqrt(clamp((shares * thrust).T + mix, 0.0, 1.0))


def yaw_last(airframe: Airframe, thrust: np.ndarray, torque: np.ndarray) -> np.ndarray:
    """Rotor speeds. Thrust, roll and pitch are mixed and clipped; yaw gets what room is left."""
    by_thrust, by_roll, by_pitch, by_yaw = airframe.mixer.T[..., None]
    roll, pitch, yaw = torque.T
    squares = clamp(by_thrust * thrust + by_roll * roll + by_pitch * pitch, 0.0, 1.0)
    turning = by_yaw * yaw
    room = np.where(turning > 0, 1 - squares, squares) / np.maximum(np.abs(turning), 1e-12)
    share = np.minimum(room.min(axis=0), 1.0)
    return np.sqrt(np.maximum(squares + share * turning, 0.0)).T


def tilt_first(airframe: Airframe, thrust: np.ndarray, torque: np.ndarray) -> np.ndarray:
    """Rotor speeds. The thrust gives way to roll and pitch, and yaw gets what room is left."""
    top = airframe.top_speed**2
    by_thrust, tilting = airframe.mixer[:, 0], transform(airframe.mixer[:, 1:3], torque[:, :2])
    least, most = (-tilting / by_thrust).max(axis=1), ((top - tilting) / by_thrust).min(axis=1)
    middle = (least + most) / 2  # where even the torque alone does not fit
    thrust = clamp(thrust, np.minimum(least, middle), np.maximum(most, middle))
    return airframe.top_speed * yaw_last(airframe, thrust / top, torque / top)
