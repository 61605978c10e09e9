"""The cascade's outer stages: from a position error to a thrust and an attitude target."""

import math
from typing import Any

import numpy as np
from numba.extending import register_jitable

from quad_mj.control.law import Sensors, axes, clamp, compress
from quad_mj.kernel import kernel
from quad_mj.sim.airframe import GRAVITY

MIN_LIFT = 2.0  # m/s²
MAX_TILT = math.radians(55)
TARGET_RATE_TIME_S = 0.02

INTEGRAL, TARGET, TARGET_RATE, STARTED, END = 0, 3, 5, 7, 8  # columns of the memory
MEMORY = (
    *axes("integral", "xyz"),
    *axes("target", ("roll", "pitch")),
    *axes("target_rate", ("roll", "pitch")),
    "started",
)
# Columns of the errors. The first 15 are the spiral study's observation.
POSITION, VELOCITY, ATTITUDE, RATE_ERROR, RATE, EULER, THRUST = range(0, 19, 3)
ERRORS = (
    *axes("position_error_m", "xyz"),
    *axes("velocity_error_m_s", "xyz"),
    *axes("attitude_error_rad"),
    *axes("rate_error_rad_s"),
    *axes("rate_rad_s"),
    *axes("attitude_rad"),
    "wanted_thrust_m_s2",
)


def guide(
    sensors: Sensors, gains: np.ndarray, feedforward: bool, memory: np.ndarray, dt: float = 0.0
) -> np.ndarray:
    """One row of `ERRORS` for each craft. An error is reference − craft; angles are ZYX Euler.

    `gains` starts with Kp, Ki, Kd for x, y and z. With a `dt`, the memory advances by it.
    """
    errors = np.empty((len(memory), len(ERRORS)))
    _guide(
        sensors["pos"],
        sensors["vel"],
        sensors["quat"],
        sensors["gyro"],
        sensors["ref_pos"],
        sensors["ref_vel"],
        sensors["ref_acc"],
        sensors["ref_yaw"],
        gains,
        feedforward,
        memory,
        dt,
        errors,
    )
    return errors


@register_jitable
def wrap(angle: Any) -> Any:
    """The same angle in [−π, π)."""
    return angle - 2 * np.pi * np.floor(angle / (2 * np.pi) + 0.5)


@register_jitable
def rate_shortfall(errors: np.ndarray, n: int, axis: int) -> float:
    """How far a body rate is below one that would follow the target and stop on it in time."""
    pace, knee = (6.0, 1.5) if axis < 2 else (3.0, 3.0)  # yaw is weak
    rate = errors[n, RATE + axis]
    following = clamp(
        errors[n, RATE_ERROR + axis] + rate, -1.5, 1.5
    )  # a jump has no rate to follow
    return following + pace / knee * compress(knee * errors[n, ATTITUDE + axis]) - rate


@register_jitable(error_model="numpy")
def _angle(y: float, x: float) -> float:
    """atan2 in single precision, as on a flight controller. In double it takes twice as long."""
    angle = math.atan(np.float32(y / (abs(x) + 1e-30)))
    return angle if x >= 0 else math.copysign(math.pi, y) - angle


@kernel
def _guide(
    pos: np.ndarray,
    vel: np.ndarray,
    quat: np.ndarray,
    gyro: np.ndarray,
    ref_pos: np.ndarray,
    ref_vel: np.ndarray,
    ref_acc: np.ndarray,
    ref_yaw: np.ndarray,
    gains: np.ndarray,
    feedforward: bool,
    memory: np.ndarray,
    dt: float,
    out: np.ndarray,
) -> None:
    wanted = np.empty(3)
    for n in range(len(pos)):
        for a in range(3):
            out[n, POSITION + a] = ref_pos[n, a] - pos[n, a]
            out[n, VELOCITY + a] = ref_vel[n, a] - vel[n, a]
            out[n, RATE + a] = gyro[n, a]
            wanted[a] = (
                gains[n, 3 * a] * out[n, POSITION + a]
                + gains[n, 3 * a + 1] * memory[n, INTEGRAL + a]
                + gains[n, 3 * a + 2] * out[n, VELOCITY + a]
                + feedforward * ref_acc[n, a]
            )
        az = max(wanted[2] + GRAVITY, MIN_LIFT)
        fit = min(az * math.tan(MAX_TILT) / math.sqrt(wanted[0] ** 2 + wanted[1] ** 2), 1.0)
        ax, ay = fit * wanted[0], fit * wanted[1]

        w, x, y, z = quat[n, 0], quat[n, 1], quat[n, 2], quat[n, 3]
        up_x, up_y, up_z = 2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)
        nose_x, nose_y, side = 1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (y * z + w * x)
        level = max(math.sqrt(nose_x**2 + nose_y**2), 1e-12)
        roll, yaw = _angle(side, up_z), _angle(nose_y, nose_x)
        pitch = _angle(2 * (w * y - x * z), level)

        forward, left = (ax * nose_x + ay * nose_y) / level, (ay * nose_x - ax * nose_y) / level
        target = _angle(-left, math.sqrt(forward**2 + az**2)), _angle(forward, az)
        out[n, ATTITUDE], out[n, ATTITUDE + 1] = target[0] - roll, target[1] - pitch
        out[n, ATTITUDE + 2] = wrap(ref_yaw[n] - yaw)
        out[n, EULER], out[n, EULER + 1], out[n, EULER + 2] = roll, pitch, yaw
        out[n, THRUST] = ax * up_x + ay * up_y + az * up_z

        # The target's Euler rates, turned into body rates.
        roll_rate, pitch_rate = memory[n, TARGET_RATE], memory[n, TARGET_RATE + 1]
        out[n, RATE_ERROR] = roll_rate - gyro[n, 0]
        out[n, RATE_ERROR + 1] = pitch_rate * up_z / level - gyro[n, 1]
        out[n, RATE_ERROR + 2] = -pitch_rate * side / level - gyro[n, 2]

        if dt > 0:
            for a in range(2):
                rate = memory[n, STARTED] * (target[a] - memory[n, TARGET + a]) / dt
                rate -= memory[n, TARGET_RATE + a]
                memory[n, TARGET_RATE + a] += dt / (dt + TARGET_RATE_TIME_S) * rate
                memory[n, TARGET + a] = target[a]
            memory[n, STARTED] = 1.0
            if fit == 1 and az > MIN_LIFT:  # anti-windup
                for a in range(3):
                    memory[n, INTEGRAL + a] += out[n, POSITION + a] * dt
