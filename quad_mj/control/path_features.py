"""What an end-to-end policy sees of its craft and of the path ahead, in the body frame."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from quad_mj.control.inputs import Inputs
from quad_mj.control.observer import RotorModel
from quad_mj.control.part import Part, Shapes
from quad_mj.sim import dynamics
from quad_mj.sim.airframe import GRAVITY
from quad_mj.sim.arrays import columns, wrap

INPUTS = ("pos", "vel", "quat", "gyro", "ref_pos", "ref_vel", "ref_acc", "ref_yaw")
UP = np.array([0.0, 0, 1])
LEAK_S = 1.0  # of the position error's integral
FORCE_SMOOTHING_S, TORQUE_SMOOTHING_S = 0.2, 0.15
# What brings each feature to about ±1.
POSITION, VELOCITY, SPEED, THRUST, AHEAD, INTEGRAL, FORCE = 12.0, 2.5, 0.15, 0.3, 1.0, 15.0, 0.3
YAW, GYRO, ROTORS, TORQUE = 2.0, np.array([0.4, 0.4, 1.0]), 1.5, 4.0
SIZES = 2  # the errors of position and velocity are also given as lengths, which helps a critic
# The most that an action of 1 asks for: thrust in m/s², then roll, pitch and yaw in rad/s².
ACCELERATIONS = np.array([16.0, 120, 120, 15])
MOST_SPEED_CHANGE = 0.5  # of a rotor, for an action of 1


@dataclass
class PathFeatures(Part):
    """Errors and observers only: nothing here suggests an attitude or a thrust to fly."""

    dt: float
    preview_s: Any
    integral: bool = True
    disturbances: bool = True  # the force and the torque that the nominal airframe does not explain

    def __post_init__(self) -> None:
        frame, self.preview_s = self.airframe, tuple(self.preview_s)
        self.rotors = RotorModel(frame, self.dt)
        self.inputs = INPUTS + ("ref_ahead",) * bool(self.preview_s)
        self.vector_count = 5 + len(self.preview_s) + self.integral + self.disturbances
        self.turn_count = 2 + self.disturbances
        self.shared_count = 3 * (self.vector_count + self.turn_count) + 1 + SIZES
        # Actions and rotor speeds count in what they do to the craft, so one recipe suits all.
        wrench = np.vstack([frame.wrench[0] / frame.mass, frame.inverse_inertia @ frame.wrench[1:]])
        effect = 2 * frame.hover_speed * wrench  # the accelerations from each rotor's speed
        most = np.minimum(ACCELERATIONS, MOST_SPEED_CHANGE * np.abs(effect).sum(axis=1))
        shares = most / np.abs(effect).sum(axis=1)
        self.speed_per_action = np.linalg.solve(effect, shares[:, None] * effect)
        self.action_per_speed, self.most_turn = np.linalg.inv(self.speed_per_action), most[1:]

    def shapes(self) -> Shapes:
        names = ("integral", "force", "torque", "next_vel", "next_gyro")
        return {**dict.fromkeys(names, (3,)), "started": (1,)}

    def advance(self, inputs: Inputs, throttle: np.ndarray) -> None:
        """Take in this sample, and predict the next one under these throttles."""
        frame, state, dt, before = self.airframe, self.state, self.dt, self.rotors.speed
        self.rotors.predict(throttle)
        if self.integral:
            error = inputs.ref_pos - inputs.pos
            state.integral = state.integral + dt * (error - state.integral / LEAK_S)
        if self.disturbances:
            slip = state.started * (inputs.vel - state.next_vel)
            state.force = state.force + (slip - dt * state.force) / FORCE_SMOOTHING_S
            slip = state.started * (inputs.gyro - state.next_gyro)
            state.torque = state.torque + (slip - dt * state.torque) / TORQUE_SMOOTHING_S
            speed = (before + self.rotors.speed) / 2
            turning = dynamics.rotor_angular_acceleration(frame, speed)
            state.next_gyro = inputs.gyro + dt * turning
            state.next_vel = inputs.vel + dt * dynamics.linear_acceleration(
                frame, inputs.quat, speed
            )
            state.started = np.maximum(state.started, 1.0)

    def observe(self, inputs: Inputs) -> tuple[np.ndarray, np.ndarray]:
        """What all rotors share, and each one's own speed. All are zero in a hover on the path.

        The shared are `vector_count` vectors, `turn_count` turns, the yaw error and `SIZES` sizes.
        """
        rotors = ROTORS * (self.action_per_speed @ self.rotors.state.above_hover.T)
        turns = [
            (GYRO * inputs.gyro).T,
            self.airframe.mixer_signs.T @ rotors / 2,
            *[(TORQUE / self.most_turn * self.state.torque).T] * self.disturbances,
        ]
        w, _, _, z = inputs.quat.T
        yaw_error = wrap(inputs.ref_yaw - 2 * np.arctan2(z, w))  # the twist, which no tilt changes
        vectors = self._vectors(inputs)
        length = np.sqrt((vectors * vectors).sum(axis=1) + 1e-18)
        size = np.arcsinh(length)  # each keeps its direction, and grows like a logarithm
        vectors = (vectors * (size / length)[:, None]).reshape(3 * self.vector_count, -1)
        shared = [vectors, *turns, np.arcsinh(YAW * yaw_error)[None], size[:SIZES]]
        return np.concatenate(shared).T, rotors.T

    def _vectors(self, inputs: Inputs) -> np.ndarray:
        """(vector_count, 3, n), in the body frame."""
        vectors_w = [
            POSITION * (inputs.ref_pos - inputs.pos),
            VELOCITY * (inputs.ref_vel - inputs.vel),
            THRUST * (inputs.ref_acc + GRAVITY * UP),
            UP + 0 * inputs.vel,
            SPEED * inputs.vel,
            *(self._ahead(inputs, index) for index in range(len(self.preview_s))),
            *[INTEGRAL * self.state.integral] * self.integral,
            *[FORCE * self.state.force] * self.disturbances,
        ]
        at_hover = np.zeros((self.vector_count, 3, 1))
        at_hover[2:4, 2, 0] = THRUST * GRAVITY, 1
        return _to_body(inputs.quat, np.stack([vector.T for vector in vectors_w])) - at_hover

    def _ahead(self, inputs: Inputs, index: int) -> np.ndarray:
        """How far the path will leave the parabola that it is now on."""
        time = self.preview_s[index]
        parabola = inputs.ref_pos + time * inputs.ref_vel + time**2 / 2 * inputs.ref_acc
        return AHEAD / time**1.5 * (inputs.ref_ahead[:, index] - parabola)


def _to_body(quat: np.ndarray, vectors_w: np.ndarray) -> np.ndarray:
    """(k, 3, n): many vectors of each craft, for which a matrix is quicker than the quaternion."""
    w, x, y, z = quat.T
    axes = (
        columns(0.5 - y * y - z * z, x * y + w * z, x * z - w * y),
        columns(x * y - w * z, 0.5 - x * x - z * z, y * z + w * x),
        columns(x * z + w * y, y * z - w * x, 0.5 - x * x - y * y),
    )
    return np.stack([(2 * axis.T * vectors_w).sum(axis=1) for axis in axes], axis=1)
