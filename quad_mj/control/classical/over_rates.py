"""Both studies joined: a rate controller flies under the cascade's position loop."""

from typing import Any

import numpy as np

from quad_mj.control.classical.cascade import Cascade, by_loop
from quad_mj.control.classical.pid import by_term
from quad_mj.control.classical.position_loop import PositionLoop
from quad_mj.control.inputs import Controller, Inputs
from quad_mj.sim.arrays import clamp, columns
from quad_mj.sim.dynamics import throttle_for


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
