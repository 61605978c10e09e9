"""What an end-to-end policy sees of its craft and of the path ahead, in the body frame."""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np

from quad_mj.control import Inputs, Part, Shapes
from quad_mj.control.disturbances import TILTING, UP, AdaptiveDisturbances, carried_forward
from quad_mj.control.observer import RotorModel
from quad_mj.sim import GRAVITY
from quad_mj.sim.arrays import clamp, columns, cross, dot, joined, transform, wrap

INPUTS = ("pos", "vel", "quat", "gyro", "accel", "ref_pos", "ref_vel", "ref_acc", "ref_yaw")
VECTORS = 5  # that `body_vectors` gives before its previews
LEAK_S = 1.0  # of the position error's integral
FILTERS = SimpleNamespace(linear_filter=17, angular_filter=17, lift_filter=2, agility_filter=10)
# What brings each feature to about ±1.
POSITION, VELOCITY, SPEED, THRUST, AHEAD, INTEGRAL, FORCE = 12.0, 2.5, 0.15, 0.3, 1.0, 15.0, 0.3
YAW, GYRO, ROTORS, TORQUE, FACTOR = 2.0, np.array([0.4, 0.4, 1.0]), 1.5, 4.0, 2.0
# The most that an action of 1 asks for: thrust in m/s², then roll, pitch and yaw in rad/s².
ACCELERATIONS = np.array([16.0, 120, 120, 15])
LEAST_TRIM = 0.1
MOST_SPEED_CHANGE = 0.5  # of a rotor, for an action of 1
RECENT_S, KEPT_S = 0.2, 20.0  # over which `Lateness` compares turns, and keeps what they told
GUESS_WEIGHT = 2.0  # in (rad/s)², summed over ticks


@dataclass
class Lateness(Part):
    """How late the state estimate is, by least squares about a first guess.

    An attitude that is τ late has turned by τ Δω less than the gyro has, so changes of rate tell τ.
    """

    state_shapes: ClassVar[Shapes] = {
        "last_quat": (4,),
        **dict.fromkeys(("last_gyro", "shortfall", "rate_change"), (3,)),
        **dict.fromkeys(("evidence", "excitation"), (1,)),
    }

    dt: float
    guess_s: float = 0.0

    @property
    def seconds(self) -> np.ndarray:
        found = self.guess_s + self.correction(self.guess_s - self.airframe.gyro_filter)
        return clamp(found, 0.0, 3 * self.guess_s)

    def correction(self, guess_s: Any) -> np.ndarray:
        """(n, 1): what to add to a guess of how much later than the gyro the attitude is."""
        state = self.state
        return (state.evidence - guess_s * state.excitation) / (state.excitation + GUESS_WEIGHT)

    def update(self, inputs: Inputs) -> None:
        state, quat, gyro = self.state, inputs.quat, inputs.gyro
        last, recent, kept = state.last_quat, 1 - self.dt / RECENT_S, 1 - self.dt / KEPT_S
        side = columns(dot(last, quat))  # ±1, since −q is q's attitude too, and 0 at the start
        turned = last[:, :1] * quat[:, 1:] - quat[:, :1] * last[:, 1:]
        turned = 2 * side * (turned - cross(last[:, 1:], quat[:, 1:]))
        sensed = side**2 * self.dt * (gyro + state.last_gyro) / 2
        state.shortfall = recent * state.shortfall + sensed - turned
        state.rate_change = change = recent * state.rate_change + side**2 * (gyro - state.last_gyro)
        state.evidence = kept * state.evidence + columns(dot(state.shortfall, change))
        state.excitation = kept * state.excitation + columns(dot(change, change))
        state.last_quat, state.last_gyro = quat, gyro


@dataclass
class PathFeatures(Part):
    """Errors and observers only: nothing here suggests an attitude or a thrust to fly."""

    dt: float
    preview_s: Any
    integral: bool = True
    disturbances: bool = True  # what the nominal airframe does not explain, as MPC estimates it
    senses_rotors: bool = True  # or else their speeds come from a model
    lateness_s: float = 0.0  # of the state estimate, on average
    any_attitude: bool = False  # upside down the yaw error fades, and the error of tilt does not
    adapts_lateness: bool = False  # a `lateness_s` above 0 is then only the first guess

    def __post_init__(self) -> None:
        frame, self.preview_s = self.airframe, tuple(self.preview_s)
        self.rotors, self.found = RotorModel(frame, self.dt), AdaptiveDisturbances(frame, self.dt)
        adapts = self.adapts_lateness and self.lateness_s
        self.lateness = Lateness(frame, self.dt, self.lateness_s) if adapts else None
        self.inputs = INPUTS + ("rotor_speed",) * self.senses_rotors
        self.inputs += ("ref_ahead",) * bool(self.preview_s)
        self.vector_count = VECTORS + len(self.preview_s) + self.integral + self.disturbances
        self.turn_count = 2 + self.disturbances
        self.size_count = 2 + 3 * self.disturbances
        self.shared_count = 3 * (self.vector_count + self.turn_count) + 1 + self.size_count
        # Actions and rotor speeds count in what they do to the craft, so one recipe suits all.
        wrench = np.vstack([frame.wrench[0] / frame.mass, frame.inverse_inertia @ frame.wrench[1:]])
        effect = 2 * frame.hover_speed * wrench  # the accelerations from each rotor's speed
        most = np.minimum(ACCELERATIONS, MOST_SPEED_CHANGE * np.abs(effect).sum(axis=1))
        shares = most / np.abs(effect).sum(axis=1)
        self.effect_of_action, self.most_turn = shares[:, None] * effect, most[1:]
        self.speed_for_effect = np.linalg.inv(effect)
        self.action_per_speed = np.linalg.solve(self.effect_of_action, effect)

    def shapes(self) -> Shapes:
        return {"integral": (3,)}

    def speed(self, inputs: Inputs) -> np.ndarray:
        """(n, 4): of the rotors."""
        return inputs.rotor_speed if self.senses_rotors else self.rotors.speed

    @property
    def trim(self) -> np.ndarray:
        """(n, 4): the rotor speeds that would hold a hover, by the estimates."""
        frame, found = self.airframe, self.found
        turn = -found.state.angular / found.agility * TILTING  # yaw is too weak to answer at once
        wrench = joined(frame.mass * GRAVITY / found.lift, transform(frame.inertia, turn))
        return np.sqrt(np.maximum(transform(frame.mixer, wrench), LEAST_TRIM**2))

    def speed_for(self, action: np.ndarray) -> np.ndarray:
        """(n, 4): an action has the same effect whatever the estimates say of mass and inertia."""
        root = np.sqrt(self.found.lift)
        gain = joined(root, self.found.agility / root)
        effect = transform(self.effect_of_action, action) / gain
        return self.trim + transform(self.speed_for_effect, effect)

    def update(self, inputs: Inputs) -> None:
        if self.lateness:
            self.lateness.update(inputs)
        inputs, state = self._present(inputs), self.state
        if self.integral:
            error = inputs.ref_pos - inputs.pos
            state.integral = state.integral + self.dt * (error - state.integral / LEAK_S)
        if self.disturbances:
            self.found.update(Inputs(**vars(inputs) | {"rotor_speed": self.speed(inputs)}), FILTERS)

    def predict(self, throttle: np.ndarray) -> None:
        if not self.senses_rotors:
            self.rotors.predict(throttle)

    def _present(self, inputs: Inputs) -> Inputs:
        seconds = self.lateness.seconds if self.lateness else self.lateness_s
        return carried_forward(inputs, inputs.accel, seconds) if self.lateness_s else inputs

    def observe(self, inputs: Inputs) -> tuple[np.ndarray, np.ndarray]:
        """What all rotors share, and each one's own speed. All are zero in a hover on the path.

        The shared are `vector_count` vectors, `turn_count` turns, the yaw error, and `size_count`
        sizes: of the errors of position and velocity, and of the rotors' effect on lift and tilt.
        """
        inputs, found = self._present(inputs), self.found.state
        rotors = ROTORS * self.action_per_speed @ (self.speed(inputs) - self.trim).T
        turns = [
            (GYRO * inputs.gyro).T,
            self.airframe.mixer_signs.T @ rotors / 2,
            *[(TORQUE / self.most_turn * found.angular).T] * self.disturbances,
        ]
        more = [INTEGRAL * self.state.integral] * self.integral
        more += [FORCE * (found.linear + GRAVITY * UP * found.extra_lift)] * self.disturbances
        vectors, size = squashed(body_vectors(inputs, self.preview_s, more, self.any_attitude))
        yaw = np.arcsinh(YAW * yaw_error(inputs, self.any_attitude))
        shared = [vectors.reshape(3 * self.vector_count, -1), *turns, yaw[None], size[:2]]
        factors = [FACTOR * found.extra_lift.T, FACTOR * found.extra_agility.T[:2]]
        return np.concatenate(shared + factors * self.disturbances).T, rotors.T


def yaw_error(inputs: Inputs, any_attitude: bool) -> np.ndarray:
    """That of the twist, which no tilt changes."""
    w, _, _, z = inputs.quat.T
    error = wrap(inputs.ref_yaw - 2 * np.arctan2(z, w))
    return error * (w * w + z * z) if any_attitude else error


def squashed(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(k, 3, n) vectors that keep their directions and grow like logarithms, and their sizes."""
    length = np.sqrt((vectors * vectors).sum(axis=1) + 1e-18)
    size = np.arcsinh(length)
    return vectors * (size / length)[:, None], size


def body_vectors(
    inputs: Inputs, preview_s: Any, more_w: list[np.ndarray], any_attitude: bool
) -> np.ndarray:
    """(k, 3, n): the errors, the needed force, up, the velocity, the previews and any more."""
    vectors_w = [
        POSITION * (inputs.ref_pos - inputs.pos),
        VELOCITY * (inputs.ref_vel - inputs.vel),
        THRUST * (inputs.ref_acc + GRAVITY * UP),
        UP + 0 * inputs.vel,
        SPEED * inputs.vel,
    ]
    for index, time in enumerate(preview_s):  # how far the path will leave its present parabola
        parabola = inputs.ref_pos + time * inputs.ref_vel + time**2 / 2 * inputs.ref_acc
        vectors_w.append(AHEAD / time**1.5 * (inputs.ref_ahead[:, index] - parabola))
    vectors = _to_body(inputs.quat, np.stack([vector.T for vector in vectors_w + more_w]))
    if any_attitude:
        vectors = np.concatenate([vectors[:2], _unfolded(vectors[2])[None], vectors[3:]])
    at_hover = np.zeros((len(vectors), 3, 1))
    at_hover[2:4, 2, 0] = THRUST * GRAVITY, 1
    return vectors - at_hover


def _unfolded(vector_b: np.ndarray) -> np.ndarray:
    """(3, n). Its x and y go as 2 sin(θ/2) of its angle from z: sin θ would fade upside down."""
    x, y, z = vector_b
    half_cosine = np.sqrt((1 + z / np.sqrt(x * x + y * y + z * z + 1e-6)) / 2 + 1e-3)
    return np.stack([x / half_cosine, y / half_cosine, z])


def _to_body(quat: np.ndarray, vectors_w: np.ndarray) -> np.ndarray:
    """(k, 3, n): many vectors of each craft, for which a matrix is quicker than the quaternion."""
    w, x, y, z = quat.T
    axes = (
        columns(0.5 - y * y - z * z, x * y + w * z, x * z - w * y),
        columns(x * y - w * z, 0.5 - x * x - z * z, y * z + w * x),
        columns(x * z + w * y, y * z - w * x, 0.5 - x * x - y * y),
    )
    return np.stack([(2 * axis.T * vectors_w).sum(axis=1) for axis in axes], axis=1)
