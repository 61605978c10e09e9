"""The cascade's outer loop: from a position error to a thrust and an attitude target."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from quad_mj.control.classical.pid import by_term
from quad_mj.control.inputs import Inputs
from quad_mj.control.part import Part, Shapes
from quad_mj.control.policies.features import compress
from quad_mj.sim.airframe.nominal import GRAVITY
from quad_mj.sim.arrays import body_z, clamp, columns, dot, euler_angles, joined, wrap

INPUTS = ("pos", "vel", "quat", "gyro", "ref_pos", "ref_vel", "ref_acc", "ref_yaw")
MIN_LIFT = 2.0  # m/s²
MAX_TILT = np.radians(55)
TARGET_RATE_SMOOTHING_S = 0.02
# The square-root curve from an attitude error to a body rate, for roll, pitch and the weaker yaw.
ATTITUDE_GAIN, ATTITUDE_KNEE = np.array([6.0, 6, 3]), np.array([1.5, 1.5, 3])
MAX_TARGET_RATE = 1.5  # rad/s: a jump of the target has no rate to follow


@dataclass
class Errors:
    """One sample's errors, each reference − craft. Angles are ZYX Euler angles."""

    position: np.ndarray
    velocity: np.ndarray
    attitude: np.ndarray
    euler: np.ndarray  # the craft's own attitude
    gyro: np.ndarray
    target: np.ndarray  # roll, pitch and yaw
    target_rate: np.ndarray  # of roll and pitch
    thrust: np.ndarray  # the wanted acceleration along the body's z, in m/s²
    is_limited: np.ndarray

    @cached_property
    def target_body_rate(self) -> np.ndarray:
        (roll_rate, pitch_rate), (roll, _, _) = self.target_rate.T, self.euler.T
        return columns(roll_rate, pitch_rate * np.cos(roll), -pitch_rate * np.sin(roll))

    @cached_property
    def rate(self) -> np.ndarray:
        return self.target_body_rate - self.gyro

    @cached_property
    def suggested_rate(self) -> np.ndarray:
        """The error from a body rate that would follow the target, and stop on it in time."""
        closing = ATTITUDE_GAIN / ATTITUDE_KNEE * compress(ATTITUDE_KNEE * self.attitude)
        return clamp(self.target_body_rate, -MAX_TARGET_RATE, MAX_TARGET_RATE) + closing - self.gyro

    def published(self) -> np.ndarray:
        """(n, 15): the spiral study's observation."""
        return joined(self.position, self.velocity, self.attitude, self.rate, self.gyro)


@dataclass
class PositionLoop(Part):
    """A PID on the position error gives an acceleration, and its direction a roll and a pitch."""

    state_shapes: ClassVar[Shapes] = {
        "integral": (3,),
        "target": (3,),
        "target_rate": (2,),
        "started": (1,),
    }

    dt: float
    feedforward: bool = True

    def errors(self, inputs: Inputs, gains: np.ndarray) -> Errors:
        """`gains` are Kp, Ki and Kd for x, then for y and z. It leaves the state alone."""
        kp, ki, kd = by_term(gains, 3)
        position, velocity = inputs.ref_pos - inputs.pos, inputs.ref_vel - inputs.vel
        wanted = kp * position + ki * self.state.integral + kd * velocity
        ax, ay, az = (wanted + inputs.ref_acc if self.feedforward else wanted).T
        az = np.maximum(az + GRAVITY, MIN_LIFT)
        level, most = np.sqrt(ax * ax + ay * ay), az * np.tan(MAX_TILT)
        share = most / np.maximum(level, most)
        ax, ay = share * ax, share * ay

        euler = euler_angles(inputs.quat)
        _, _, yaw = euler.T
        cos, sin = np.cos(yaw), np.sin(yaw)
        forward, left = ax * cos + ay * sin, ay * cos - ax * sin
        roll = np.arctan2(-left, np.sqrt(forward * forward + az * az))
        target = columns(roll, np.arctan2(forward, az), yaw + wrap(inputs.ref_yaw - yaw))
        return Errors(
            position,
            velocity,
            target - euler,
            euler,
            inputs.gyro,
            target,
            self.state.target_rate,
            thrust=dot(columns(ax, ay, az), body_z(inputs.quat)),
            is_limited=np.logical_or(level > most, az <= MIN_LIFT),
        )

    def advance(self, errors: Errors) -> None:
        state, smoothing = self.state, self.dt / (self.dt + TARGET_RATE_SMOOTHING_S)
        rate = state.started * (errors.target - state.target)[:, :2] / self.dt
        state.target_rate = state.target_rate + smoothing * (rate - state.target_rate)
        state.target, state.started = errors.target, np.maximum(state.started, 1.0)
        step = np.where(errors.is_limited, 0.0, self.dt)  # anti-windup
        state.integral = state.integral + step[:, None] * errors.position

    def signals(self) -> dict[str, np.ndarray]:
        return {"attitude_target": self.state.target}
