"""The reward terms of free flight. Each maps a step to one value for each craft."""

from functools import cached_property

import numpy as np

from quad_mj.control.classical.cascade import MAX_TILT, Errors
from quad_mj.control.classical.pid import GainScheduling
from quad_mj.control.disturbances import UP
from quad_mj.sim import GRAVITY
from quad_mj.sim.arrays import body_z, clamp, dot, euler_angles, norm, wrap
from quad_mj.tasks import Step, Term
from quad_mj.tasks.track.fleet import CRASH_ERROR_M, may_turn_over

SAFE_ANGLE, STEEP_TILT = np.radians(30), np.radians(60)
CLOSE_M, PRECISE_M = 0.05, 0.02
BRISK_RAD_S, SETTLING_S = 6.0, 1.5
STILL_RAD_S = np.array([0.2, 0.2, 0.6])  # more in yaw, or a craft would rather lose its heading


class TrackStep(Step):
    @cached_property
    def euler(self) -> np.ndarray:
        return euler_angles(self.quat)

    @cached_property
    def bank(self) -> np.ndarray:
        """The larger of roll and pitch, in size."""
        return np.abs(self.euler[:, :2]).max(axis=1)

    @cached_property
    def up(self) -> np.ndarray:
        """(n, 3): the vertical or, where a craft may turn over, the force that the path needs."""
        needed = may_turn_over(self.max_tilt)[:, None] * self.ref_acc + GRAVITY * UP
        return needed / np.maximum(norm(needed), 1e-3)[:, None]

    @cached_property
    def yaw_error(self) -> np.ndarray:
        """Where a craft may turn over it is the twist's, and fades as craft or path leans."""
        (w, _, _, z), (_, _, yaw), (_, _, level) = self.quat.T, self.euler.T, self.up.T
        twist = wrap(self.ref_yaw - 2 * np.arctan2(z, w))
        faded = twist * (w * w + z * z) * np.maximum(level, 0) ** 4
        return np.where(may_turn_over(self.max_tilt), faded, wrap(self.ref_yaw - yaw))

    @cached_property
    def loop_errors(self) -> Errors:
        """From the attitude and thrust that the controller's own position loop asks for."""
        return self.architecture.errors(self.inputs)  # type: ignore[attr-defined]

    @property
    def tracking_error(self) -> np.ndarray:
        return self.distance

    @cached_property
    def crashed(self) -> np.ndarray:
        is_out = (self.bank > self.angle_limit) | (self.distance > self.distance_limit)
        return self.fleet.crashed | is_out  # type: ignore[attr-defined]


def tracking(step: TrackStep) -> np.ndarray:
    attitude = step.loop_errors.attitude
    return -(step.distance**2 + dot(attitude, attitude))


def position(step: TrackStep) -> np.ndarray:
    return -_saturating(step.distance, 0.15)


def guidance(step: TrackStep) -> np.ndarray:
    """How far the body rates and the thrust are from the suggested ones."""
    if isinstance(step.architecture, GainScheduling):  # its gains would move the suggestion
        return np.zeros(step.count)
    errors, full_lift = step.loop_errors, GRAVITY * step.airframe.thrust_to_weight
    lift = full_lift / 4 * dot(step.rotor_speed, step.rotor_speed)
    thrust_error = clamp(errors.thrust, 0, full_lift) - lift
    misses = (1 + np.abs(errors.suggested_rate)).prod(axis=1) * (1 + np.abs(thrust_error) / 3)
    _, _, upright = body_z(step.quat).T
    near_flipping = np.maximum(np.cos(MAX_TILT) - upright, 0)
    return -np.log(misses) / 3 - 3 * near_flipping


def yaw(step: TrackStep) -> np.ndarray:
    return -_saturating(np.abs(step.yaw_error), 0.1)


def yaw_overshoot(step: TrackStep) -> np.ndarray:
    return -_saturating(np.maximum(-step.yaw_error * step.yaw_direction, 0), 0.05)


def velocity(step: TrackStep) -> np.ndarray:
    return -np.square(step.ref_vel - step.vel).sum(axis=1)


def body_rate(step: TrackStep) -> np.ndarray:
    return -np.square(step.loop_errors.rate).sum(axis=1)


def smoothness(step: TrackStep) -> np.ndarray:
    return -np.square((step.rate - step.previous_rate) / step.dt).sum(axis=1)


def safety(step: TrackStep) -> np.ndarray:
    return -1.0 * (step.bank > SAFE_ANGLE)


def effort(step: TrackStep) -> np.ndarray:
    return -np.square(step.action).mean(axis=1)


def crash(step: TrackStep) -> np.ndarray:
    return -1.0 * step.crashed


def closeness(step: TrackStep) -> np.ndarray:
    """From 0 on the path to −1 at a crash's distance. Centimetres count, and so do metres."""
    return -np.log1p(step.distance / CLOSE_M) / np.log1p(CRASH_ERROR_M / CLOSE_M)


def precision(step: TrackStep) -> np.ndarray:
    """As `closeness`, but millimetres count too."""
    return -np.log1p(step.distance / PRECISE_M) / np.log1p(CRASH_ERROR_M / PRECISE_M)


def tilt(step: TrackStep) -> np.ndarray:
    return -np.maximum(np.cos(STEEP_TILT) - dot(body_z(step.quat), step.up), 0)


def overturned(step: TrackStep) -> np.ndarray:
    return -np.maximum(-dot(body_z(step.quat), step.up), 0)


def action_change(step: TrackStep) -> np.ndarray:
    change = step.action - step.previous_action
    return -dot(change, change)


def spin(step: TrackStep) -> np.ndarray:
    return -dot(step.rate, step.rate)


def tumbling(step: TrackStep) -> np.ndarray:
    return -np.square(np.maximum(norm(step.rate) - BRISK_RAD_S, 0))


def heading(step: TrackStep) -> np.ndarray:
    """As `yaw`, but a half turn still pulls."""
    return -np.log1p(np.abs(step.yaw_error) / 0.1)


def rocking(step: TrackStep) -> np.ndarray:
    """In a hover without gusts. Even a slight one shows a loop on the edge of stability."""
    is_hovering = (norm(step.ref_vel) == 0) & (step.distance < CLOSE_M)
    is_calm = (step.craft.gustiness[:, 0] == 0) & (step.tick * step.dt > SETTLING_S)
    return -np.log1p(np.square(step.rate / STILL_RAD_S).sum(axis=1)) * is_hovering * is_calm


def _saturating(error: np.ndarray, half: float) -> np.ndarray:
    """From 0 to 1, so that the metres lost at a stop do not drown the centimetres elsewhere."""
    return error / (error + half)


UNGUIDED_TERMS: dict[str, Term] = {
    term.__name__: term
    for term in (
        *(closeness, precision, position, velocity, yaw, yaw_overshoot, tilt, safety),
        *(overturned, tumbling, heading, rocking, spin, smoothness, effort, action_change, crash),
    )
}
# These three need a controller with a position loop.
TERMS = UNGUIDED_TERMS | {term.__name__: term for term in (tracking, guidance, body_rate)}
