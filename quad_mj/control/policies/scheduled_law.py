"""A linear rate controller on a bank of filters, whose gains a policy sets in flight."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from quad_mj.control import Inputs, Shapes
from quad_mj.control.allocation import air_mode
from quad_mj.control.filters import FilterBank, Slope
from quad_mj.control.ground import GroundDetector
from quad_mj.control.observer import RotorModel
from quad_mj.control.policies.learned import Architecture
from quad_mj.sim import dynamics
from quad_mj.sim.arrays import clamp, joined

IDLE = 0.055  # the lowest command, as in Betaflight: a slower motor may stall
MOST_DEMAND, MOST_INTEGRAL = 0.5, 0.25  # of the motors' range
STEEPEST = np.radians(40_000)  # a steeper setpoint is a step, and is not fed forward in full
FILTERING_S = 0.004  # about what any controller adds to the loop's delay
BANDS, QUICKEST_S, SLOWEST_LAGS = 5, 0.0012, 4
TERMS = 3 * BANDS + 4  # of one axis
# What brings the policy's features to about 1: in rad/s, rad/s² and rad/s.
USUAL_ERROR, USUAL_SLOPE, USUAL_RATE = 0.3, 30.0, 5.0


@dataclass
class ScheduledLaw(Architecture):
    """Each axis asks for an angular acceleration, which is a weighted sum of terms.

    They are the bands of three signals (the error, the setpoint's slope, and the acceleration that
    the past commands give on the nominal airframe), the slow remainders of the first two, Euler's
    coupling and a bounded integral. An action of zero leaves the weights of a gentle PID.
    """

    task: ClassVar[str] = "rate"
    dt: ClassVar[float] = 0.001
    inputs: ClassVar[tuple[str, ...]] = ("gyro", "setpoint", "collective")
    features: ClassVar[int] = 15
    actions: ClassVar[int] = 3 * TERMS
    state_shapes: ClassVar[Shapes] = {"integral": (3,)}

    def __post_init__(self) -> None:
        frame, dt = self.airframe, self.dt
        self.loop_delay = frame.latency + FILTERING_S
        self.integral_s = SLOWEST_LAGS * frame.motor_lag
        times = np.geomspace(QUICKEST_S, self.integral_s, BANDS)
        self.band_scale = np.maximum(frame.motor_lag / times, 1)  # makes it a slope, over one lag
        self.errors, self.slopes, self.driven = (FilterBank(frame, dt, 3, times) for _ in range(3))
        self.ground, self.rotors = GroundDetector(frame, dt), RotorModel(frame, dt)
        self.setpoint_slope = Slope(frame, dt, 3)
        self.by_speed, self.by_reaction = dynamics.effectiveness(frame)
        self.start = self._gentle_pid()

    def update(self, inputs: Inputs) -> None:
        self.ground.update(inputs.gyro, inputs.setpoint, inputs.collective)
        driven = dynamics.rotor_angular_acceleration(self.airframe, self.rotors.speed)
        self.errors.update((inputs.setpoint - inputs.gyro) / self.loop_delay)
        self.slopes.update(clamp(self.setpoint_slope(inputs.setpoint), -STEEPEST, STEEPEST))
        self.driven.update(driven * (1 + self.by_reaction / self.by_speed))
        for bank in (self.errors, self.slopes, self.driven):
            bank.forget_slowest(self.ground.grounded)

    def observe(self, inputs: Inputs) -> np.ndarray:
        """Sizes only, so that the controller treats left and right alike. All are within ±2."""
        frame, speed = self.airframe, self.rotors.speed
        error = _squashed(self.errors.stages[2] * (self.loop_delay / USUAL_ERROR))
        slope = _squashed(self.slopes.stages[2] / USUAL_SLOPE)
        throttle = _squashed(inputs.collective[:, None] / frame.hover_throttle - 1)
        speeds = joined(speed.mean(axis=1)[:, None], speed.min(axis=1)[:, None])
        return 2 * joined(
            *(abs(error), abs(slope), error * slope, _squashed(abs(inputs.gyro) / USUAL_RATE)),
            *(throttle, _squashed(speeds / frame.hover_speed - 1)),
        )

    def throttle(self, inputs: Inputs) -> np.ndarray:
        state, speed = self.state, self.rotors.speed
        coupling = dynamics.gyroscopic_acceleration(self.airframe, inputs.gyro, speed)
        terms = joined(
            *(*self.errors.bands(self.band_scale), self.errors.stages[-1]),
            *(*self.slopes.bands(self.band_scale), self.slopes.stages[-1]),
            *(*self.driven.bands(self.band_scale), -coupling, self.errors.stages[0]),
        )
        weighted = ((self.start + state.action) * terms).T.reshape(TERMS, 3, -1)
        pace = np.maximum(speed.mean(axis=1)[:, None] / self.airframe.hover_speed, 0.5)
        effect = pace * self.by_speed + self.by_reaction
        # An imbalance of the rotors needs a correction that grows with their speed.
        demand = weighted[:-1].sum(axis=0).T / effect + pace * state.integral
        collective = (inputs.collective - IDLE) / (1 - IDLE)
        demand = clamp(demand, -MOST_DEMAND, MOST_DEMAND)
        mixed, saturated = air_mode(self.airframe, collective, demand)

        change = np.where(saturated[:, None], 0.0, weighted[-1].T / (effect * pace))
        integral = state.integral + self.dt / self.integral_s * change
        integral = clamp(integral, -MOST_INTEGRAL, MOST_INTEGRAL)
        state.integral = np.where(self.ground.grounded, 0.0, integral)
        throttle = self.ground.limit(IDLE + (1 - IDLE) * mixed, inputs.collective)
        self.rotors.predict(throttle)
        return throttle

    def _gentle_pid(self) -> np.ndarray:
        """Its D cancels the motors' lag, where their reaction does not already."""
        whole = np.append(1 / self.band_scale, 1)[:, None] * np.ones(3)  # the bands add up again
        lagging = self.by_speed / (self.by_speed + self.by_reaction)
        lead = np.eye(BANDS + 1)[2][:, None] * lagging**2
        proportional = 0.25
        rest = np.array([0.0] * BANDS + [1, proportional])[:, None] * np.ones(3)
        return np.vstack([proportional * (whole + lead), whole + lead, rest]).ravel()


def _squashed(x: np.ndarray) -> np.ndarray:
    return x / (1 + abs(x))
