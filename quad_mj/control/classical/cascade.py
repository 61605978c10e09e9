"""The cascade PID of the spiral study: alone, with a policy's gains, or over a rate controller."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, cast

import numpy as np

from quad_mj.control import Controller, Inputs, Part, Shapes
from quad_mj.control.allocation import yaw_last
from quad_mj.control.classical.pid import GainScheduling, Pid, by_term, gain_names
from quad_mj.control.policies.features import by_axis, compress
from quad_mj.sim import GRAVITY
from quad_mj.sim.arrays import body_z, clamp, columns, dot, euler_angles, joined, norm, wrap
from quad_mj.sim.dynamics import throttle_for

INPUTS = ("pos", "vel", "quat", "gyro", "ref_pos", "ref_vel", "ref_acc", "ref_yaw")
MIN_LIFT = 2.0  # m/s²
MAX_TILT = np.radians(55)
TARGET_RATE_SMOOTHING_S = 0.02
# The square-root curve from an attitude error to a body rate, for roll, pitch and the weaker yaw.
ATTITUDE_GAIN, ATTITUDE_KNEE = np.array([6.0, 6, 3]), np.array([1.5, 1.5, 3])
MAX_TARGET_RATE = 1.5  # rad/s: a jump of the target has no rate to follow
POSITION_GAINS = gain_names("x y z", "kp ki kd")
ATTITUDE_GAINS = gain_names("roll pitch yaw", "kp kd")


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
        thrust = dot(columns(ax, ay, az), body_z(inputs.quat))
        is_limited = np.logical_or(level > most, az <= MIN_LIFT)
        turning = euler, inputs.gyro, target, self.state.target_rate
        return Errors(position, velocity, target - euler, *turning, thrust, is_limited)

    def advance(self, errors: Errors) -> None:
        state, smoothing = self.state, self.dt / (self.dt + TARGET_RATE_SMOOTHING_S)
        rate = state.started * (errors.target - state.target)[:, :2] / self.dt
        state.target_rate = state.target_rate + smoothing * (rate - state.target_rate)
        state.target, state.started = errors.target, np.maximum(state.started, 1.0)
        step = np.where(errors.is_limited, 0.0, self.dt)  # anti-windup
        state.integral = state.integral + step[:, None] * errors.position

    def signals(self) -> dict[str, np.ndarray]:
        return {"attitude_target": self.state.target}


def by_loop(gains: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The position loop's gains, and the attitude loop's."""
    return gains[..., : len(POSITION_GAINS)], gains[..., len(POSITION_GAINS) :]


@dataclass
class Cascade(Pid):
    """A position PID gives thrust and an attitude target; an attitude PD gives torque."""

    task: ClassVar[str] = "track"
    dt: ClassVar[float] = 0.002
    inputs: ClassVar[tuple[str, ...]] = INPUTS
    gain_names: ClassVar[tuple[str, ...]] = POSITION_GAINS + ATTITUDE_GAINS
    gain_units: ClassVar[tuple[str, ...]] = (
        *("1/s²", "1/s³", "1/s") * 3,
        *("N m/rad", "N m s/rad") * 3,
    )

    feedforward: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self.position_loop = PositionLoop(self.airframe, self.dt, self.feedforward)

    def control(self, inputs: Inputs, gains: np.ndarray) -> np.ndarray:
        position_gains, attitude_gains = by_loop(gains)
        errors = self.position_loop.errors(inputs, position_gains)
        self.position_loop.advance(errors)
        kp, kd = by_term(attitude_gains, 2)
        torque = kp * errors.attitude - kd * inputs.gyro
        speed = yaw_last(self.airframe, self.airframe.mass * errors.thrust, torque)
        return throttle_for(self.airframe, speed)


@dataclass
class CascadeScheduling(GainScheduling):
    """Gains should not depend on direction, so each axis is seen with its error positive."""

    task: ClassVar[str] = Cascade.task
    dt: ClassVar[float] = Cascade.dt

    published: bool = False  # the spiral study's observation instead
    knees: np.ndarray | None = None  # 15 sizes: with them, its values are seen as asinh(x / knee)

    @property
    def features(self) -> int:
        return 15 if self.published else 25

    def errors(self, inputs: Inputs) -> Errors:
        return cast(Cascade, self.pid).position_loop.errors(inputs, by_loop(self.gains)[0])

    def observe(self, inputs: Inputs) -> np.ndarray:
        errors = self.errors(inputs)
        if self.published:
            values = errors.published()
            return values if self.knees is None else np.arcsinh(values / np.asarray(self.knees))
        speed = np.log1p(5 * np.abs(errors.velocity))
        side, gyro = np.sign(errors.attitude), errors.gyro
        position = by_axis(
            np.log1p(20 * np.abs(errors.position)),
            speed,
            np.sign(errors.position * errors.velocity) * speed,
        )
        attitude = by_axis(
            10 * np.abs(errors.attitude),
            2 * np.abs(gyro),
            2 * side * gyro,
            2 * side * errors.rate,
            gyro * errors.rate / (gyro * gyro + 0.01),  # how far the turn lags the target's
        )
        return joined(position, compress(attitude), 2 * norm(errors.euler[:, :2])[:, None])


class CascadeOverRates:
    """The attitude PD, Kd (Kp/Kd × error − rate), keeps its first half: it commands those rates."""

    task, preview_s = Cascade.task, ()

    def __init__(self, cascade: Cascade, inner: Controller) -> None:
        self.airframe, self.inner, self.dt = cascade.airframe, inner, inner.dt
        self.inputs = tuple({*cascade.inputs, *inner.inputs} - {"setpoint", "collective"})
        self.position_loop = PositionLoop(self.airframe, self.dt, cascade.feedforward)
        self.position_gains, attitude_gains = by_loop(cascade.gains[None])
        self.attitude_gain = np.divide(*by_term(attitude_gains, 2))

    def reset(self, count: int) -> None:
        self.position_loop.reset(count)
        self.inner.reset(count)

    def __call__(self, **inputs: Any) -> np.ndarray:
        errors = self.position_loop.errors(Inputs(**inputs), self.position_gains)
        self.position_loop.advance(errors)
        roll_rate, pitch_rate, yaw_rate = (self.attitude_gain * errors.attitude).T
        roll, pitch, _ = errors.euler.T
        sin, cos, turn = np.sin(roll), np.cos(roll), yaw_rate * np.cos(pitch)
        inputs["setpoint"] = columns(
            roll_rate - yaw_rate * np.sin(pitch),
            pitch_rate * cos + turn * sin,
            turn * cos - pitch_rate * sin,
        )
        frame = self.airframe
        speed = np.sqrt(clamp(errors.thrust * frame.mass / frame.full_thrust, 0.0, 1.0))
        inputs["collective"] = throttle_for(frame, speed[:, None] * np.ones(4))[:, 0]
        return self.inner(**{name: inputs[name] for name in self.inner.inputs})

    def signals(self) -> dict[str, np.ndarray]:
        return self.position_loop.signals()
