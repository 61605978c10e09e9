"""Free flight by a policy that sees a path's features, and commands the motors or the rates."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from quad_mj.control import Inputs
from quad_mj.control.policies.features import by_rotor, mirrored, own
from quad_mj.control.policies.learned import Architecture
from quad_mj.control.policies.path_features import PathFeatures
from quad_mj.sim import dynamics
from quad_mj.sim.arrays import clamp, joined

MOST_RATES = np.array([6.0, 6, 2])  # rad/s, for an action of 1
REACH_S = 0.05  # and no more than the craft gains in this time, or exploring saturates the mixer
COMMANDS = ("setpoint", "collective")


@dataclass
class PathPolicy(Architecture):
    """It observes the features that all rotors share, and then each rotor's own."""

    task: ClassVar[str] = "track"

    path: PathFeatures

    def __post_init__(self) -> None:
        self.inputs, self.preview_s = self.path.inputs, tuple(self.path.preview_s)  # type: ignore[misc]
        self.features = self.parts * self.path.shared_count + 4  # type: ignore[misc]

    def update(self, inputs: Inputs) -> None:
        self.path.update(inputs)

    def observe(self, inputs: Inputs) -> np.ndarray:
        return joined(*self.path.observe(inputs))


@dataclass
class EndToEnd(PathPolicy):
    """State and preview in, rotor speeds about a trim out.

    If `mirrored`, each rotor sees the flight from its own corner, and one network serves all four.
    """

    dt: ClassVar[float] = 0.01

    mirrored: bool = True
    rotor_lag_s: float = 0.04  # a slower rotor is overdriven, to answer as quickly while it can

    def __post_init__(self) -> None:
        self.parts = 4 if self.mirrored else 1  # type: ignore[misc]
        super().__post_init__()
        frame, path = self.airframe, self.path
        self.overdrive = max(frame.motor_lag / self.rotor_lag_s, 1.0)
        roll, pitch, yaw = frame.mixer_signs.T
        along = np.column_stack([pitch, -roll, np.ones(4)])  # where more thrust takes the craft
        vectors = np.tile(along, path.vector_count)
        turns = np.tile(frame.mixer_signs, path.turn_count)
        self.signs = np.column_stack([vectors, turns, yaw, np.ones((4, path.size_count))])

    def observe(self, inputs: Inputs) -> np.ndarray:
        shared, rotors = self.path.observe(inputs)
        if self.mirrored:
            return by_rotor(mirrored(self.signs, shared), own(rotors))
        return joined(shared, rotors)

    def throttle(self, inputs: Inputs) -> np.ndarray:
        speed = self.path.speed(inputs)
        wanted = self.path.speed_for(self.state.action)
        throttle = dynamics.throttle_for(self.airframe, speed + self.overdrive * (wanted - speed))
        self.path.predict(throttle)
        return throttle


@dataclass
class PolicyOverRates(PathPolicy):
    """As most real craft fly: the action is the thrust about hover, then the rates for `inner`."""

    inner: Any  # a rate controller

    def __post_init__(self) -> None:
        super().__post_init__()
        sensed = (name for name in self.inner.inputs if name not in COMMANDS)
        self.inputs = tuple(dict.fromkeys([*self.path.inputs, *sensed]))  # type: ignore[misc]
        self.dt = float(self.inner.dt)  # type: ignore[misc]
        self.most_rates = np.minimum(MOST_RATES, REACH_S * self.airframe.authority)

    def throttle(self, inputs: Inputs) -> np.ndarray:
        frame, action = self.airframe, clamp(self.state.action, -1.0, 1.0)
        speed = self.path.speed_for(action[:, :1] * np.ones(4)).mean(axis=1)[:, None] * np.ones(4)
        collective = clamp(dynamics.throttle_for(frame, speed)[:, 0], 0.0, 1.0)
        setpoint = self.most_rates * action[:, 1:]
        given = vars(inputs) | {"setpoint": setpoint, "collective": collective}
        throttle = self.inner(**{name: given[name] for name in self.inner.inputs})
        if "collective" not in self.inner.inputs:  # it holds hover, so the thrust is added here
            throttle = throttle + (collective - frame.hover_throttle)[:, None]
        self.path.predict(throttle)
        return throttle

    def signals(self) -> dict[str, np.ndarray]:
        """The inner controller's would be taken for the policy's."""
        return {"action": self.state.action}
