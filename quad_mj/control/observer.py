"""Observers: the nominal airframe, run on a controller's own outputs."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from quad_mj.control.part import Part, Shapes
from quad_mj.sim import dynamics
from quad_mj.sim.arrays import clamp

MOST_DISTURBANCE = 0.3  # of the angular acceleration that the rotors can give
TUMBLE = (-100.0, 100.0)  # rad/s: beyond, the coupling would make the estimate blow up


@dataclass
class RotorModel(Part):
    """Rotor speeds without a sensor. It starts at hover."""

    state_shapes: ClassVar[Shapes] = {"above_hover": (4,)}

    dt: float

    @property
    def speed(self) -> np.ndarray:
        return self.airframe.hover_speed + self.state.above_hover

    def predict(self, throttle: np.ndarray) -> None:
        speed = dynamics.next_speed(self.airframe, self.speed, clamp(throttle, 0.0, 1.0), self.dt)
        self.state.above_hover = speed - self.airframe.hover_speed


@dataclass
class RateObserver(Part):
    """A Luenberger observer of the body rates and of the angular acceleration that the model lacks.

    Call `correct` with each gyro sample, and then `predict` with the throttles that answer it. The
    estimate runs ahead of the gyro by the time that a throttle takes to arrive: the airframe's
    latency, and `delay_s` more.
    """

    state_shapes: ClassVar[Shapes] = {
        "rate": (3,),
        "acceleration": (3,),
        "drift": (3,),  # the lasting part of the acceleration that the rotors do not cause
        "disturbance": (3,),
        "slow_disturbance": (3,),  # a quick one may be an error of the model
        "started": (1,),
    }

    dt: float
    bandwidth_hz: float
    delay_s: float = 0.0

    def __post_init__(self) -> None:
        self.rotors = RotorModel(self.airframe, self.dt)
        pole = np.exp(-2 * np.pi * self.bandwidth_hz * self.dt)  # a double one
        self.rate_gain, self.disturbance_gain = 1 - pole**2, (1 - pole) ** 2 / self.dt
        frame = self.airframe
        self.lead_s, self.has_reaction = self.delay_s + frame.latency, frame.rotor_inertia.any()
        # To answer a torque sooner than this, the rotors' reaction would overdo it.
        by_speed, by_reaction = dynamics.effectiveness(frame)
        self.smoothing = self.dt / (frame.motor_lag * (2 + by_reaction / by_speed))
        # On such an axis a quick disturbance is mostly an error in the model of that reaction.
        least_s = frame.motor_lag * by_reaction / (by_speed + by_reaction)
        self.disturbance_gain /= np.maximum(self.disturbance_gain * least_s / self.rate_gain, 1)

    def shapes(self) -> Shapes:
        """`unseen` is the rate from the rotors' reaction that the gyro has yet to show."""
        return {**self.state_shapes, **({"unseen": (3,)} if self.has_reaction else {})}

    def correct(self, gyro: np.ndarray) -> None:
        state = self.state
        coupling = dynamics.gyroscopic_acceleration(self.airframe, clamp(state.rate, *TUMBLE))
        driven = dynamics.rotor_angular_acceleration(self.airframe, self.rotors.speed)
        state.drift = coupling + state.slow_disturbance
        state.acceleration = coupling + driven + state.disturbance

        innovation = gyro + self.lead_s * (state.drift + driven) - state.rate
        if self.has_reaction:
            innovation = innovation + state.unseen
        state.rate = state.rate + (1 - state.started * (1 - self.rate_gain)) * innovation
        state.disturbance = state.disturbance + self.disturbance_gain * state.started * innovation
        lag = state.disturbance - state.slow_disturbance
        state.slow_disturbance = state.slow_disturbance + self.smoothing * lag
        state.started = np.maximum(state.started, 1.0)

    def predict(self, throttle: np.ndarray) -> None:
        state, before = self.state, self.rotors.speed
        self.rotors.predict(throttle)
        state.rate = state.rate + self.dt * state.acceleration
        if self.has_reaction:
            gained = dynamics.rotor_reaction(self.airframe, self.rotors.speed - before)
            state.rate = state.rate + gained
            state.unseen = (state.unseen + gained) * (self.lead_s / (self.lead_s + self.dt))

    def prevent_windup(self, grounded: np.ndarray) -> None:
        """The ground's torque looks like a disturbance that grows with every answer to it."""
        state, most = self.state, MOST_DISTURBANCE * self.airframe.authority
        state.disturbance = np.where(grounded, 0.0, state.disturbance)
        state.slow_disturbance = np.where(grounded, 0.0, clamp(state.slow_disturbance, -most, most))
