"""One policy for any quadrotor. It is told nothing of the craft but where its motors are."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from quad_mj.common import QuadError
from quad_mj.control import Inputs, Shapes
from quad_mj.control.disturbances import UP, carried_forward
from quad_mj.control.policies import path_features
from quad_mj.control.policies.learned import Architecture
from quad_mj.sim import GRAVITY, Airframe
from quad_mj.sim.arrays import clamp, columns, dot, joined, norm, to_body, transform

REACTIVE_INPUTS = ("pos", "vel", "quat", "gyro", "ref_pos", "ref_vel", "ref_yaw")
FARTHEST_M = 1.0  # a target beyond this is seen at this distance, which bounds the approach
LATEST_S, MOST_CORRECTION_S = 0.06, 0.012  # of the estimate, and of a stated lateness
# What brings each feature to about ±1.
GYRO, GYRO_CHANGE, ACCEL, SENT, LATENESS = 0.4, 4.0, 0.3, 4.0, 25.0
ECHO_S = np.array([[0.0], [0.012], [0.04], [0.12]])  # throttles with these lags stand for rotors
POWER_S, POWER = 0.5, 1 / 3  # the time over which a power is a mean, and its logarithm's scale
FAINT = np.array([0.05, 0.02, 0.02, 0.003, 0.01, 0.003, 0.002, 0.02])  # the units of `_powers`
# For thrust, roll, pitch and yaw, in the logits of the throttles.
DEMAND, TRIM_RATE = np.array([1.0, 0.4, 0.4, 0.6]), np.array([0.1, 0.01, 0.01, 0.01])
MOST_TRIM = np.array([2.0, 0.6, 0.6, 0.6])


@dataclass
class Generalist(Architecture):
    """An action is thrust and three torques, in no units, and then the change of their trims.

    A `reactive` one has no accelerometer and no preview, and sees only its errors from the path.
    """

    task: ClassVar[str] = "track"
    dt: ClassVar[float] = 0.01
    state_shapes: ClassVar[Shapes] = {
        **dict.fromkeys(("recent_imu", "last", "change"), (6,)),
        "trim": (4,),
        "echoes": (len(ECHO_S), 4),
        "powers": FAINT.shape,
        "started": (1,),
    }

    preview_s: Any = ()
    lateness_s: float = 0.0  # of the state estimate
    reactive: bool = False
    any_craft: bool = True  # or else it was trained for its airframe alone

    def __post_init__(self) -> None:
        if self.lateness_s > LATEST_S:
            raise QuadError(f"lateness_s={self.lateness_s}: a generalist's is at most {LATEST_S}")
        self.preview_s = tuple(self.preview_s)
        self.lateness = path_features.Lateness(self.airframe, self.dt)
        self.axes, signs = as_default_layout(self.airframe)
        self.mixer = np.column_stack([np.ones(4), signs])

    @property
    def inputs(self) -> tuple[str, ...]:
        own = REACTIVE_INPUTS if self.reactive else path_features.INPUTS
        return own + ("ref_ahead",) * bool(self.preview_s)

    @property
    def features(self) -> int:
        vectors = path_features.VECTORS + len(self.preview_s) + 3
        return 3 * vectors + 4 * (len(ECHO_S) + 1) + len(FAINT) + 2

    @property
    def actions(self) -> int:
        return 8

    def update(self, inputs: Inputs) -> None:
        """`recent_imu` trails by half the lateness, so it stands for the mean over all of it."""
        self.lateness.update(inputs)
        state, now = self.state, joined(inputs.gyro, inputs.vel - inputs.ref_vel)
        imu = joined(inputs.gyro, GRAVITY * UP + 0 * inputs.vel if self.reactive else inputs.accel)
        share = self.dt / (self.dt + state.started * np.maximum(self._lateness(inputs), 0) / 2)
        state.recent_imu = state.recent_imu + share * (imu - state.recent_imu)
        change = state.started * (now - state.last)
        powers = self._powers(inputs, change[:, :3])
        state.powers = state.powers + self.dt / POWER_S * (powers - state.powers)
        state.change, state.last = change, now
        state.started = 1 + 0 * state.started

    def observe(self, inputs: Inputs) -> np.ndarray:
        state, seen = self.state, self._seen(inputs)
        vectors = path_features.body_vectors(seen, self.preview_s, [], any_attitude=True)
        vectors, _ = path_features.squashed(self.axes @ vectors)
        if self.reactive:
            accel = to_body(seen.quat, state.change[:, 3:]) / self.dt / 2
        else:
            accel = inputs.accel - GRAVITY * UP
        sensed = GYRO * inputs.gyro, GYRO_CHANGE * state.change[:, :3], ACCEL * accel
        return joined(
            vectors.reshape(-1, vectors.shape[-1]).T,
            *(np.arcsinh(transform(self.axes, x)) for x in sensed),
            columns(np.arcsinh(path_features.YAW * path_features.yaw_error(seen, True))),
            np.arcsinh(SENT * state.echoes).reshape(len(accel), -1),
            state.trim,
            POWER * np.log1p(state.powers) - 1,
            LATENESS * self._lateness(inputs),
        )

    def decide(self, action: np.ndarray) -> None:
        super().decide(action)
        self.state.trim = clamp(self.state.trim + TRIM_RATE * action[:, 4:], -MOST_TRIM, MOST_TRIM)

    def throttle(self, inputs: Inputs) -> np.ndarray:
        state = self.state
        logit = transform(self.mixer, state.trim + DEMAND * state.action[:, :4])
        throttle = 0.5 + 0.5 * np.tanh(logit / 2)
        sent = transform(self.mixer.T, throttle - 0.5) * (0.25, 1, 1, 1)
        state.echoes = state.echoes + self.dt / (self.dt + ECHO_S) * (sent[:, None] - state.echoes)
        return throttle

    def _powers(self, inputs: Inputs, gyro_change: np.ndarray) -> np.ndarray:
        """The squares of the turning and its demand, in three bands each, and of the errors.

        Ratios of their means tell how lively the craft is, and whether its loop rings.
        """
        bend = gyro_change - self.state.change[:, :3]
        turning = (x[:, :2] for x in (inputs.gyro, gyro_change, bend))  # in roll and pitch
        sent, quick, slow, usual = self.state.echoes[:, :, 1:3].swapaxes(0, 1)
        errors = inputs.ref_pos - inputs.pos, inputs.ref_vel - inputs.vel
        signals = *turning, sent - quick, sent - usual, slow - usual, *errors
        return columns(*(dot(x, x) for x in signals)) / FAINT**2

    def _lateness(self, inputs: Inputs) -> Any:
        """As it is stated, and then fitted. In training, each craft states its own."""
        stated = getattr(inputs, "stated_lateness", self.lateness_s)
        most = LATEST_S if self.reactive else MOST_CORRECTION_S
        return stated + clamp(self.lateness.correction(stated), -most, most)

    def _seen(self, inputs: Inputs) -> Inputs:
        """The inputs at the present time, with the path moved to within `FARTHEST_M`."""
        gyro, accel = self.state.recent_imu[:, :3], self.state.recent_imu[:, 3:]
        late = Inputs(**vars(inputs) | {"gyro": gyro})
        if self.reactive:
            late.vel, late.ref_vel, late.ref_acc = late.vel - late.ref_vel, 0 * gyro, 0 * gyro
        seen = carried_forward(late, accel, self._lateness(inputs))
        error = seen.ref_pos - seen.pos
        seen.pos = seen.ref_pos - error / np.maximum(norm(error) / FARTHEST_M, 1)[:, None]
        return seen


def as_default_layout(airframe: Airframe) -> tuple[np.ndarray, np.ndarray]:
    """Axes in which the craft is an X with the default spins, and its rotors' torques' signs there.

    Other spins are those of the craft turned by 90°, and a + frame is an X turned by 45°.
    """
    places, yaw = airframe.rotor_pos[:, :2] @ [1, 1j], np.sign(airframe.wrench[3])
    diagonal = np.angle(yaw @ (places / abs(places)) ** 2) / 2  # that of the clockwise rotors
    turn = np.exp(1j * np.pi / 4 * round(diagonal / (np.pi / 4) - 1))
    roll, pitch = np.sign((places / turn).imag), -np.sign((places / turn).real)
    if len({*zip(roll, pitch, strict=True)}) < 4 or (roll * pitch != -yaw).any():
        raise QuadError(
            f"{airframe.name} is neither an X nor a + frame whose diagonals each spin one way"
        )
    axes = np.array([[turn.real, turn.imag, 0], [-turn.imag, turn.real, 0], [0, 0, 1]])
    return axes.round(12), np.column_stack([roll, pitch, yaw])
