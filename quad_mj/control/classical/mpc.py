"""Nonlinear model predictive control, down to the rotors, with their lag and their limits.

After Sun, Romero, Foehn, Kaufmann and Scaramuzza, "A comparative study of nonlinear MPC and
differential-flatness-based control for quadrotor agile flight", IEEE T-RO 2022. They put INDI under
their MPC. Here its estimates enter the model, as disturbances that last over the horizon.
"""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np

from quad_mj.control import Inputs, Shapes
from quad_mj.control.classical.real_time_iteration import Outcome, RealTimeIteration, runge_kutta
from quad_mj.control.classical.tunable import Tunable, pace_of
from quad_mj.control.disturbances import UP, AdaptiveDisturbances, carried_forward
from quad_mj.control.policies.path_features import Lateness
from quad_mj.sim import GRAVITY, Airframe, dynamics
from quad_mj.sim.arrays import body_z, clamp, dot, euler_angles, joined, norm, to_world, wrap

NODES_S = (0.0, 0.02, 0.04, 0.07, 0.11, 0.16, 0.22, 0.29, 0.36, 0.44, 0.52, 0.6)
STAGES = len(NODES_S) - 1
SOFT_TILT, TILT_WEIGHT = np.radians(60), 3.0
SIZES = (3, 3, 4, 3, 4)  # of the state: position, velocity, attitude, body rates and rotor speeds
TRUST = np.repeat([np.inf, np.inf, 0.15, 4.0, np.inf], SIZES)  # only turning is far from linear


@dataclass
class Mpc(Tunable):
    """It plans the speeds that the rotors are sent to, and improves its plan once each tick."""

    is_traceable: ClassVar[bool] = False
    dt: ClassVar[float] = 0.01
    inputs: ClassVar[tuple[str, ...]] = (
        *("pos", "vel", "quat", "gyro", "accel", "rotor_speed"),
        *("ref_yaw", "ref_ahead"),
    )
    state_shapes: ClassVar[Shapes] = {
        "plan": (STAGES, 4),  # less the hover speed, as `sent` is
        "sent": (4,),
        "nodes": (STAGES, sum(SIZES)),  # the states at which the stages are expected to start
    }

    multiple_shooting: bool = False  # a new one has it: in a tumble, one long rollout diverges
    adapts_lateness: bool = False  # as a policy does: the gain `lateness_s` is then a first guess

    def __post_init__(self) -> None:
        super().__post_init__()
        self.disturbances = AdaptiveDisturbances(self.airframe, self.dt)
        self.lateness = Lateness(self.airframe, self.dt, float(self.k.lateness_s.mean()))
        self.solver = RealTimeIteration(self.stage, TRUST * (3 if self.multiple_shooting else 1))
        self.span_s = np.diff(self.preview_s)[:, None]

    @property
    def preview_s(self) -> tuple[float, ...]:
        """The plan starts when its first command arrives."""
        horizon = NODES_S[-1]
        return tuple(np.interp(NODES_S, (0, horizon), (self.airframe.delay, horizon)).tolist())

    @classmethod
    def first_guess(cls, airframe: Airframe, lateness_s: float = 0.0) -> dict[str, float]:
        """A weight is the error of position, in m, that one unit of its residual is worth."""
        caution = 1 + lateness_s / cls.dt  # a late estimate is a noisy one too
        return {
            "velocity": 0.03,
            "final_velocity": 0.1,
            "yaw": 0.1 * caution,
            "tilt_rate": 0.003 * caution,
            "yaw_rate": 0.01,
            "effort": 0.02 * caution,
            "damping": 0.02 * caution**2,
            "knee_m": 0.05,
            "lateness_s": lateness_s,
            "drag": 0.0,  # of the rotors at hover, in 1/s
        } | AdaptiveDisturbances.first_guess(pace_of(airframe, lateness_s))

    def control(self, inputs: Inputs) -> np.ndarray:
        self.lateness.update(inputs)
        lateness_s = self.lateness.seconds if self.adapts_lateness else self.k.lateness_s
        frame, now = self.airframe, carried_forward(inputs, inputs.accel, lateness_s)
        self.disturbances.update(self.less_drag(now), self.k)
        found = self.disturbances
        lasting = {"linear": found.state.linear, "angular": found.state.angular}
        lasting |= {"lift": found.lift, "agility": found.agility, "drag": self.k.drag}
        state = joined(now.pos, now.vel, now.quat, now.gyro, now.rotor_speed)
        if frame.delay:
            on_its_way = SimpleNamespace(span_s=frame.delay, **lasting)
            state = self.flown(state, frame.hover_speed + self.state.sent, on_its_way, runge_kutta)

        plan, ends = self.solver.improved(
            self._nodes(state) if self.multiple_shooting else state,
            frame.hover_speed + self.state.plan,
            self._parameters(now, lasting),
            bounds=(0.0, frame.top_speed),
            damping=self.k.damping[:, None] * np.sqrt(self.span_s),
        )
        self.state.plan = self._a_tick_on(np.hstack([plan, plan[:, -1:]])) - frame.hover_speed
        self.state.nodes = self._a_tick_on(np.hstack([state[:, None], ends]))
        self.state.sent = plan[:, 0] - frame.hover_speed
        return clamp(dynamics.throttle_for(frame, plan[:, 0]), 0.0, 1.0)

    def stage(self, state: np.ndarray, target: np.ndarray, p: Any, integrate: Any) -> Outcome:
        """The cost of one stage. Past the knee it grows with the distance, not with its square."""
        next_state = self.flown(state, target, p, integrate)
        (start, *_, speed), (pos, _, quat, rate, _) = unpacked(state), unpacked(next_state)
        distance = norm(pos - p.ref_pos)[:, None]
        yaw_error = wrap(euler_angles(quat)[:, 2:] - p.ref_yaw)
        cos_tilt = dot(body_z(quat), self.tilt_axis(p.ref_acc))[:, None]
        costs = [
            (1 / np.sqrt(np.sqrt(1 + (distance / p.knee_m) ** 2)), pos - p.ref_pos),
            (p.velocity, (pos - start) / p.span_s - p.ref_vel),
            (p.yaw * self.heed_of_yaw(quat, p.ref_acc), yaw_error),
            (p.tilt_rate, rate[:, :2]),
            (p.yaw_rate, rate[:, 2:]),
            (p.effort, target - speed),
            (TILT_WEIGHT, np.maximum(np.cos(SOFT_TILT * self.max_tilt_deg / 90) - cos_tilt, 0.0)),
        ]
        return Outcome(next_state, [(np.sqrt(p.span_s) * weight, r) for weight, r in costs])

    def flown(self, state: np.ndarray, target: np.ndarray, p: Any, integrate: Any) -> Any:
        """The state after `p.span_s`. The rotors' lag is solved exactly."""
        frame, (*body, first_speed) = self.airframe, unpacked(state)
        last_speed = dynamics.lagged(frame, first_speed, target, p.span_s)
        pushed = p.angular + dynamics.rotor_reaction(frame, (last_speed - first_speed) / p.span_s)

        def slope(body: np.ndarray, elapsed_s: float) -> np.ndarray:
            _, vel, quat, rate, _ = unpacked(body)
            speed = dynamics.lagged(frame, first_speed, target, elapsed_s)
            thrust = dynamics.linear_acceleration(frame, quat, speed) + GRAVITY * UP
            turn = p.agility * dynamics.rotor_angular_acceleration(frame, speed) + pushed
            turn = turn + dynamics.gyroscopic_acceleration(frame, rate, speed)
            drag = p.drag * to_world(quat, self.unit_drag(quat, vel, speed))
            acceleration = p.lift * thrust - GRAVITY * UP + drag + p.linear
            return joined(vel, acceleration, dynamics.quat_derivative(quat, rate), turn)

        return joined(integrate(slope, joined(*body), p.span_s), last_speed)

    def _a_tick_on(self, at_nodes: np.ndarray) -> np.ndarray:
        return at_nodes[:, :-1] + np.diff(at_nodes, axis=1) * self.dt / self.span_s

    def _nodes(self, state: np.ndarray) -> np.ndarray:
        """Those of the last plan, unless there is none or it expected quite another attitude."""
        nodes = self.state.nodes
        is_near = dot(unpacked(nodes[:, 0])[2], unpacked(state)[2]) > 0.9
        is_kept = is_near[:, None] & (np.arange(STAGES) > 0)
        return np.where(is_kept[..., None], nodes, state[:, None])

    def _parameters(self, now: Inputs, lasting: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        constant = vars(self.k) | lasting | {"ref_yaw": now.ref_yaw[:, None]}
        parameters = {name: values[:, None] for name, values in constant.items()}
        is_final = np.arange(STAGES)[:, None] == STAGES - 1
        ref_vel = np.diff(now.ref_ahead, axis=1) / self.span_s
        middles_s = self.preview_s[1:] - self.span_s[:, 0] / 2
        return parameters | {
            "ref_acc": np.gradient(ref_vel, middles_s, axis=1),
            "span_s": self.span_s,
            "ref_pos": now.ref_ahead[:, 1:],
            "ref_vel": ref_vel,
            "velocity": np.where(is_final, parameters["final_velocity"], parameters["velocity"]),
        }


def unpacked(state: np.ndarray) -> list[np.ndarray]:
    return np.split(state, np.cumsum(SIZES[:-1]), axis=1)
