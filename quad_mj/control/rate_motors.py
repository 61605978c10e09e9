"""Rate control with a network on the motors."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numba.extending import register_jitable

from quad_mj.control.law import Law, Sensors, axes, clamp, compress
from quad_mj.kernel import kernel

# Columns of the memory.
RATE, DISTURBANCE, SLOW_DISTURBANCE, LAST_SETPOINT, SWEEP, SPEED, STARTED = 0, 3, 6, 9, 12, 15, 19
COLLECTIVE_RANGE = (0.15, 0.95)  # leaves the rotors room to steer, within 3% of thrust to 0.9
SWEEP_TIME_S = 0.004  # smooths the slope of a pilot's setpoint


@dataclass
class RateMotors(Law):
    """Each rotor sees the errors from its own side, and moves its throttle about a trim.

    An observer runs the nominal airframe on the law's own outputs and corrects it with the gyro.
    That gives rotor speeds, a quiet rate, and the unmodelled torque, which the trim cancels.
    Every feature is zero at rest on the setpoint, so a network without biases holds the trim.
    """

    task: ClassVar[str] = "rate"
    dt: ClassVar[float] = 0.001
    actions: ClassVar[int] = 4
    memory_names: ClassVar[tuple[str, ...]] = (
        *axes("rate"),
        *axes("disturbance"),
        *axes("slow_disturbance"),
        *axes("last_setpoint"),
        *axes("sweep"),
        *axes("speed_above_hover", range(1, 5)),
        "started",
    )

    observer_hz: float
    delay_s: float
    sensitivity: Any  # (3,): below 1 for a weak axis, whose errors would swamp the others'
    pilot: bool  # follows a collective throttle, and feeds the setpoint's slope forward

    def __post_init__(self) -> None:
        frame, pole = self.airframe, np.exp(-2 * np.pi * self.observer_hz * self.dt)
        moments = np.diag(frame.inertia)
        # One row a rotor; one row an axis. Packed, because each argument slows a kernel's call.
        self._rotors = np.column_stack(
            [
                frame.mixer_signs,
                frame.mixer[:, 1:] @ frame.inertia,  # squared throttle per rad/s²
                np.linalg.solve(frame.inertia, frame.wrench[1:]).T,  # rad/s² per squared throttle
                frame.mixer[:, 0] * frame.full_thrust,  # share of the collective
                1 - np.exp(-self.dt / frame.lag),
            ]
        )
        coupling = (np.roll(moments, -1) - np.roll(moments, -2)) / moments
        self._axes = np.column_stack([1 / frame.authority, coupling, self.sensitivity])
        gains = 1 - pole**2, (1 - pole) ** 2 / self.dt  # a double pole
        self._scalars = np.array([frame.hover_throttle, 1 / frame.motor_lag, *gains, self.delay_s])

    @property
    def features(self) -> int:
        return 4 * (10 if self.pilot else 8)

    @property
    def parts(self) -> int:
        return 4

    @property
    def follows_collective(self) -> bool:
        return self.pilot

    def observe(self, sensors: Sensors) -> np.ndarray:
        observation = self._blank_observation()
        _observe(*self._arguments(sensors, observation))
        return observation

    def throttle(self, sensors: Sensors) -> np.ndarray:
        throttle = np.empty_like(self.command)
        _throttle(*self._arguments(sensors, self.command, self.dt, throttle))
        return throttle

    def _arguments(self, sensors: Sensors, *more: Any) -> tuple[Any, ...]:
        readings = sensors["gyro"], sensors["setpoint"], sensors["collective"]
        return *readings, self.memory, self._rotors, self._axes, self._scalars, self.pilot, *more


SIGN, EFFORT, EFFECT, SHARE, RESPONSE = 0, 3, 6, 9, 10  # columns of `rotors`
PER_AUTHORITY, COUPLING, SENSITIVITY = range(3)  # columns of `body`
HOVER, PER_LAG, RATE_GAIN, DISTURBANCE_GAIN, DELAY = range(5)  # entries of `scalars`


@register_jitable(forceinline=True, error_model="numpy")
def _dot(rotors: Any, rotor: int, column: int, vector: Any) -> Any:
    x, y, z = vector
    return rotors[rotor, column] * x + rotors[rotor, column + 1] * y + rotors[rotor, column + 2] * z


@register_jitable(forceinline=True, error_model="numpy")
def _estimate(gyro: Any, memory: Any, n: int, rotors: Any, body: Any, scalars: Any, a: int) -> Any:
    """About axis `a`: the gyro's news, the rate, and the error's slope without and with rotors."""
    others = memory[n, RATE + (a + 1) % 3] * memory[n, RATE + (a + 2) % 3]
    known, driven = body[a, COUPLING] * others - memory[n, SWEEP + a], 0.0
    for i in range(4):
        driven = driven + rotors[i, EFFECT + a] * np.square(scalars[HOVER] + memory[n, SPEED + i])
    # Only a lasting disturbance is trimmed: a quick one may be an error of the model.
    drift = known + memory[n, SLOW_DISTURBANCE + a]
    # The estimate runs ahead of the gyro by the time that a throttle takes to arrive.
    news = gyro[n, a] + scalars[DELAY] * (drift + driven) - memory[n, RATE + a]
    rate = memory[n, RATE + a] + (1.0 - memory[n, STARTED] * (1.0 - scalars[RATE_GAIN])) * news
    return news, rate, drift, known + memory[n, DISTURBANCE + a] + driven


@register_jitable(forceinline=True, error_model="numpy")
def _trims(rotors: Any, collective: Any, drift: Any) -> Any:
    """The throttles that give the collective and cancel the drift; the torque comes first."""
    a, b = _dot(rotors, 0, EFFORT, drift), _dot(rotors, 1, EFFORT, drift)
    c, d = _dot(rotors, 2, EFFORT, drift), _dot(rotors, 3, EFFORT, drift)
    floor = np.maximum(np.maximum(a, b), np.maximum(c, d)) + COLLECTIVE_RANGE[0] ** 2
    ceiling = np.minimum(np.minimum(a, b), np.minimum(c, d)) + COLLECTIVE_RANGE[1] ** 2
    thrust = clamp(collective * collective, floor, ceiling)
    return (
        np.sqrt(clamp(thrust * rotors[0, SHARE] - a, 0.0, 1.0)),
        np.sqrt(clamp(thrust * rotors[1, SHARE] - b, 0.0, 1.0)),
        np.sqrt(clamp(thrust * rotors[2, SHARE] - c, 0.0, 1.0)),
        np.sqrt(clamp(thrust * rotors[3, SHARE] - d, 0.0, 1.0)),
    )


@register_jitable(forceinline=True, error_model="numpy")
def _grip(collective: Any, scalars: Any) -> Any:
    """The thrust that a change of speed buys, over that at hover. Scaling by it evens the gain."""
    return np.maximum(collective / scalars[HOVER], 0.5)


@kernel
def _observe(
    gyro: np.ndarray,
    setpoint: np.ndarray,
    collective: np.ndarray,
    memory: np.ndarray,
    rotors: np.ndarray,
    body: np.ndarray,
    scalars: np.ndarray,
    pilot: bool,
    out: np.ndarray,
) -> None:
    width = out.shape[1] // 4
    for n in range(len(gyro)):
        _, p, drift_p, p_dot = _estimate(gyro, memory, n, rotors, body, scalars, 0)
        _, q, drift_q, q_dot = _estimate(gyro, memory, n, rotors, body, scalars, 1)
        _, r, drift_r, r_dot = _estimate(gyro, memory, n, rotors, body, scalars, 2)
        error = (
            body[0, SENSITIVITY] * (p - setpoint[n, 0]),
            body[1, SENSITIVITY] * (q - setpoint[n, 1]),
            body[2, SENSITIVITY] * (r - setpoint[n, 2]),
        )
        acceleration = p_dot, q_dot, r_dot
        wanted = collective[n] if pilot else scalars[HOVER]
        trims = _trims(rotors, wanted, (drift_p, drift_q, drift_r))
        grip = _grip(wanted, scalars) if pilot else 1.0
        # Errors count in what the rotors can do in one motor lag, which suits any airframe.
        for a in range(3):
            size = compress(50.0 * error[a] * body[a, PER_AUTHORITY] * scalars[PER_LAG])
            pace = 4.0 * acceleration[a] * body[a, PER_AUTHORITY]
            for i in range(4):
                out[n, i * width + a] = rotors[i, SIGN + a] * size
                out[n, i * width + 3 + a] = rotors[i, SIGN + a] * pace
        for i in range(4):
            surplus = compress(100.0 * scalars[PER_LAG] * _dot(rotors, i, EFFORT, error))
            overspeed = 6.0 * grip * (scalars[HOVER] + memory[n, SPEED + i] - trims[i])
            out[n, i * width + 6], out[n, i * width + 7] = surplus, overspeed
            if pilot:
                out[n, i * width + 8] = surplus * 2.0 * (trims[i] - 0.5)
                out[n, i * width + 9] = overspeed * 2.0 * (trims[i] - 0.5)


@kernel
def _throttle(
    gyro: np.ndarray,
    setpoint: np.ndarray,
    collective: np.ndarray,
    memory: np.ndarray,
    rotors: np.ndarray,
    body: np.ndarray,
    scalars: np.ndarray,
    pilot: bool,
    action: np.ndarray,
    dt: float,
    out: np.ndarray,
) -> None:
    for n in range(len(gyro)):
        news_p, p, drift_p, p_dot = _estimate(gyro, memory, n, rotors, body, scalars, 0)
        news_q, q, drift_q, q_dot = _estimate(gyro, memory, n, rotors, body, scalars, 1)
        news_r, r, drift_r, r_dot = _estimate(gyro, memory, n, rotors, body, scalars, 2)
        news, rate, acceleration = (news_p, news_q, news_r), (p, q, r), (p_dot, q_dot, r_dot)
        wanted = collective[n] if pilot else scalars[HOVER]
        trims = _trims(rotors, wanted, (drift_p, drift_q, drift_r))
        grip = _grip(wanted, scalars) if pilot else 1.0
        for i in range(4):
            # At hover, ±1 reaches both ends of the throttle.
            reach = np.maximum(scalars[HOVER], 1.0 - scalars[HOVER]) / grip
            out[n, i] = trims[i] + action[n, i] * reach
            gap = clamp(out[n, i], 0.0, 1.0) - scalars[HOVER] - memory[n, SPEED + i]
            memory[n, SPEED + i] += rotors[i, RESPONSE] * gap
        for a in range(3):
            memory[n, DISTURBANCE + a] += scalars[DISTURBANCE_GAIN] * memory[n, STARTED] * news[a]
            gap = memory[n, DISTURBANCE + a] - memory[n, SLOW_DISTURBANCE + a]
            memory[n, SLOW_DISTURBANCE + a] += 0.5 * dt * scalars[PER_LAG] * gap
            memory[n, RATE + a] = rate[a] + dt * (acceleration[a] + memory[n, SWEEP + a])
            if pilot:
                slope = memory[n, STARTED] * (setpoint[n, a] - memory[n, LAST_SETPOINT + a]) / dt
                # What is too steep for the craft to follow is a step, and no sweep.
                steepness = np.square(np.square(5.0 * slope * body[a, PER_AUTHORITY]))
                gap = slope / (1.0 + steepness) - memory[n, SWEEP + a]
                memory[n, SWEEP + a] += dt / SWEEP_TIME_S * gap
                memory[n, LAST_SETPOINT + a] = setpoint[n, a]
        memory[n, STARTED] = 1.0
