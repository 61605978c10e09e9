"""Geometric tracking control on SE(3), with feed-forward from differential flatness.

Lee, Leok and McClamroch, "Geometric tracking control of a quadrotor UAV on SE(3)", CDC 2010. The
feed-forward is that of Mellinger and Kumar (ICRA 2011). Tilt comes before yaw, as in Brescianini
and D'Andrea (2020), and the rotors' lag is led, as in Faessler, Falanga and Scaramuzza (2017).
"""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from quad_mj.control import Inputs, Shapes
from quad_mj.control.allocation import tilt_first
from quad_mj.control.classical.cascade import INPUTS, MAX_TILT, MIN_LIFT
from quad_mj.control.classical.tunable import Tunable, pace_of
from quad_mj.control.disturbances import UP, carried_forward
from quad_mj.control.observer import RotorModel
from quad_mj.sim import GRAVITY, Airframe, dynamics
from quad_mj.sim.arrays import body_z, clamp, cross, dot, euler_angles, joined, norm, to_body, wrap

MOST_INTEGRAND, MOST_INTEGRAL = 2.0, 6.0  # m/s²: a jump of the reference must not wind it up
MOST_FEEDFORWARD = 0.3  # of the angular acceleration that the rotors can give
WIDEST_TILT = np.radians(80)
TIMES_S = np.linspace(0, 0.6, 9)  # now, and the preview
GENTLE = 10.0  # rad/s: the bandwidth for a dead stop. Far below it the point is unstable
SMOOTHED = ("ref_pos", "ref_vel", "ref_acc", "ref_jerk")


@dataclass
class FlatnessControl(Tunable):
    """The steps that the geometric controller and INDI share."""

    dt: ClassVar[float] = 0.002
    state_shapes: ClassVar[Shapes] = {"ref_turn": (3,), "started": (1,)}

    @classmethod
    def first_guess(cls, airframe: Airframe, lateness_s: float = 0.0) -> dict[str, float]:
        pace, (tilting, _, yawing) = pace_of(airframe, lateness_s), airframe.authority
        yaw_pace = min(pace, 4 * yawing**0.5)
        return {
            "position": 0.33 * pace,  # each loop's gain is in 1/s
            "velocity": 0.7 * pace,
            "height": 0.4 * pace,
            "climb": 0.9 * pace,
            "tilt": 1.2 * pace,
            "tilt_rate": 3.5 * pace,
            "yaw": 0.5 * yaw_pace,
            "yaw_rate": 1.5 * yaw_pace,
            "thrust_lead": 4 * pace * airframe.motor_lag,  # 1 leaves the rotors to their lag
            "tilt_lead": 6 * pace * airframe.motor_lag,
            "yaw_lead": 1.0 if airframe.rotor_inertia.any() else 3 * pace * airframe.motor_lag,
            "braking": 3.0,  # m/s²
            "jerk": 4 * pace,  # m/s³
            "tilt_braking": min(0.4 * tilting, 0.2 * pace**2),  # rad/s²
            "yaw_braking": 0.3 * min(yawing, pace**2 / 2),
            "lateness_s": lateness_s,
            "anticipation": 0.25 / pace,  # in s, of the thrust that the reference needs
            "drag": 0.0,  # of the rotors at hover, in 1/s
        }

    def needed_thrust(self, now: Inputs, more: Any = 0.0) -> np.ndarray:
        """(n, 3): the reference's specific thrust and `more`, within the limit on tilt."""
        axis, thrust_w = self.tilt_axis(now.ref_acc), more + now.ref_acc + GRAVITY * UP
        along = dot(thrust_w, axis)[:, None]
        across, along = thrust_w - along * axis, np.maximum(along, MIN_LIFT)
        most = along * np.tan(min(MAX_TILT * self.max_tilt_deg / 90, WIDEST_TILT))
        return along * axis + across * most / np.maximum(norm(across)[:, None], most)

    def along_body(self, now: Inputs, thrust_w: np.ndarray) -> np.ndarray:
        return dot(thrust_w + self.k.anticipation * now.ref_jerk, body_z(now.quat))[:, None]

    def feedback(self, now: Inputs) -> np.ndarray:
        """(n, 3): the acceleration that closes the errors of position and velocity."""
        k, position, velocity = self.k, now.ref_pos - now.pos, now.ref_vel - now.vel
        lacking = closing(position[:, :2], k.position, k.braking) + velocity[:, :2]
        level = closing(lacking, k.velocity, k.jerk)
        upward = k.climb * (closing(position[:, 2:], k.height, k.braking) + velocity[:, 2:])
        return joined(level, upward)

    def angular_acceleration(self, now: Inputs, thrust_w: np.ndarray) -> np.ndarray:
        """(n, 3): what turns the body's z onto `thrust_w`, and its nose to the wanted yaw."""
        k, (ref_rate, ref_acceleration) = self.k, self._feedforward(now)
        wanted = to_body(now.quat, thrust_w) / norm(thrust_w)[:, None]
        tilt = cross(UP[None], wanted)[:, :2]
        if self.max_tilt_deg > 90:  # 2 sin(θ/2), which unlike sin θ does not fade upside down
            tilt = tilt / np.sqrt(np.maximum((1 + wanted[:, 2:]) / 2, 1e-9))
        roll, _, heading = euler_angles(now.quat).T[..., None]
        yaw = wrap(now.ref_yaw[:, None] - heading)
        tilt_rate = closing(tilt, k.tilt, k.tilt_braking) + ref_rate - now.gyro[:, :2]
        heading_rate = now.gyro[:, 1:2] * np.sin(roll) + now.gyro[:, 2:] * np.cos(roll)
        heed = self.heed_of_yaw(now.quat, now.ref_acc)
        yaw_rate = closing(yaw, k.yaw, k.yaw_braking) - heading_rate
        yaw_rate = heed * (yaw_rate + now.gyro[:, 2:]) - now.gyro[:, 2:]
        return joined(k.tilt_rate * tilt_rate + ref_acceleration, k.yaw_rate * yaw_rate)

    def throttle(self, thrust: np.ndarray, turn: np.ndarray, speed: np.ndarray) -> np.ndarray:
        """For a specific thrust and an angular acceleration, from rotors that are at `speed`."""
        frame = self.airframe
        wanted = joined(frame.mass * thrust, turn @ frame.inertia.T)
        present = (speed * speed) @ frame.wrench.T
        lead = joined(self.k.thrust_lead, self.k.tilt_lead, self.k.tilt_lead, self.k.yaw_lead)
        led = present + lead * (wanted - present)
        target = tilt_first(frame, led[:, 0], led[:, 1:])
        return clamp(dynamics.throttle_for(frame, target), 0.0, 1.0)

    def _feedforward(self, now: Inputs) -> tuple[np.ndarray, np.ndarray]:
        """(n, 2) each: the roll and pitch rates that the reference needs, and their slopes."""
        state, most = self.state, MOST_FEEDFORWARD * self.airframe.authority[:2].min()
        thrust_w = self.needed_thrust(now)
        turn_w = cross(thrust_w, now.ref_jerk) / dot(thrust_w, thrust_w)[:, None]
        slope_w = state.started * clamp((turn_w - state.ref_turn) / self.dt, -most, most)
        state.ref_turn = np.where(state.started > 0, state.ref_turn + self.dt * slope_w, turn_w)
        state.started = np.maximum(state.started, 1.0)
        return to_body(now.quat, state.ref_turn)[:, :2], to_body(now.quat, slope_w)[:, :2]


@dataclass
class Geometric(FlatnessControl):
    """An integral carries the wind and a payload. It needs no accelerometer and no rotor speeds."""

    inputs: ClassVar[tuple[str, ...]] = (*INPUTS, "ref_jerk")
    state_shapes: ClassVar[Shapes] = {**FlatnessControl.state_shapes, "integral": (3,)}

    def __post_init__(self) -> None:
        super().__post_init__()
        self.rotors = RotorModel(self.airframe, self.dt)

    @classmethod
    def first_guess(cls, airframe: Airframe, lateness_s: float = 0.0) -> dict[str, float]:
        return super().first_guess(airframe, lateness_s) | {"wind": 0.2, "payload": 2.0}

    def control(self, inputs: Inputs) -> np.ndarray:
        frame, speed, integral = self.airframe, self.rotors.speed, self.state.integral
        wind, heavier = integral * (1 - UP), 1 + integral[:, 2:] / GRAVITY
        lift = dynamics.specific_thrust(frame, speed) / heavier
        now = carried_forward(inputs, lift * UP, self.k.lateness_s)
        now, feedback = self.against_drag(now, speed), self.feedback(now)
        thrust_w = self.needed_thrust(now, feedback + wind)
        thrust = heavier * self.along_body(now, thrust_w)
        coupling = dynamics.gyroscopic_acceleration(frame, now.gyro, speed)
        throttle = self.throttle(thrust, self.angular_acceleration(now, thrust_w) - coupling, speed)
        self.rotors.predict(throttle)
        upward = dot(feedback, self.tilt_axis(now.ref_acc))[:, None]
        self._integrate(joined(feedback[:, :2], upward))
        return throttle

    def _integrate(self, feedback: np.ndarray) -> None:
        gain = joined(self.k.wind, self.k.wind, self.k.payload)
        step = gain * self.dt * clamp(feedback, -MOST_INTEGRAND, MOST_INTEGRAND)
        self.state.integral = clamp(self.state.integral + step, -MOST_INTEGRAL, MOST_INTEGRAL)


def closing(error: np.ndarray, gain: np.ndarray, braking: np.ndarray) -> np.ndarray:
    """The speed at which to close an error: gain × error, but far out one that `braking` stops."""
    return gain * error / np.sqrt(1 + gain**2 / (2 * braking) * norm(error)[:, None])


@dataclass
class GeometricPreview(Geometric):
    """It follows a point that is steered by its snap, from the misses that the preview shows.

    That is optimal preview control (Tomizuka, 1975). Unlike an average, it shrinks no loop.
    """

    inputs: ClassVar[tuple[str, ...]] = (*Geometric.inputs, "ref_ahead")
    preview_s: ClassVar[tuple[float, ...]] = tuple(TIMES_S[1:].tolist())
    state_shapes: ClassVar[Shapes] = {**Geometric.state_shapes, **dict.fromkeys(SMOOTHED, (3,))}

    def __post_init__(self) -> None:
        super().__post_init__()
        self.k.gentle, self.k.brisk = map(snap_by_miss, (GENTLE, self.k.bandwidth[..., None]))

    @classmethod
    def first_guess(cls, airframe: Airframe, lateness_s: float = 0.0) -> dict[str, float]:
        pace = pace_of(airframe, 0.0)
        smoothing = {"bandwidth": max(1.1 * pace, GENTLE), "more_snap": 5e-4 * pace**5}
        return super().first_guess(airframe, lateness_s) | smoothing

    def control(self, inputs: Inputs) -> np.ndarray:
        k, state, given = self.k, self.state, vars(inputs)
        now = [np.where(state.started > 0, getattr(state, x), given[x]) for x in SMOOTHED]
        misses = inputs.ref_ahead - taylor([x[:, None] for x in now], TIMES_S[1:, None])
        gentle, brisk = ((x[..., None] * misses).sum(axis=1) for x in (k.gentle, k.brisk))
        excess = np.maximum(norm(brisk - gentle)[:, None] / k.more_snap, 1.0)
        snap = gentle + (brisk - gentle) / excess
        for order, name in enumerate(SMOOTHED):
            setattr(state, name, taylor([*now[order:], snap], self.dt))
        return super().control(Inputs(**given | dict(zip(SMOOTHED, now, strict=True))))


def taylor(derivatives: list[np.ndarray], after_s: Any) -> Any:
    return sum(x * (after_s**order / math.factorial(order)) for order, x in enumerate(derivatives))


def snap_by_miss(bandwidth: Any) -> np.ndarray:
    """(n, times): the first row of the least-squares plan for small misses, snaps and jerks."""
    since = np.maximum(TIMES_S[1:, None] - TIMES_S, 0)
    moves, jerks = -np.diff(since**4 / 24), -np.diff(since)  # at each time, by each snap
    effort = np.eye(len(moves)) / bandwidth**8 + 6 * jerks.T @ jerks / bandwidth**6
    return np.atleast_2d(np.linalg.solve(moves.T @ moves + effort, moves.T)[..., 0, :])
