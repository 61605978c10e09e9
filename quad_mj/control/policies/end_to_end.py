"""Free flight with nothing between the policy and the motors."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from quad_mj.control import Inputs
from quad_mj.control.policies.features import by_rotor, mirrored, own
from quad_mj.control.policies.learned import Architecture
from quad_mj.control.policies.path_features import PathFeatures
from quad_mj.sim import dynamics
from quad_mj.sim.arrays import joined


@dataclass
class EndToEnd(Architecture):
    """State and preview in, rotor speeds about a trim out.

    If `mirrored`, each rotor sees the flight from its own corner, and one network serves all four.
    """

    task: ClassVar[str] = "track"
    dt: ClassVar[float] = 0.01

    path: PathFeatures
    mirrored: bool = True
    rotor_lag_s: float = 0.04  # a slower rotor is overdriven, to answer as quickly while it can

    def __post_init__(self) -> None:
        frame, path = self.airframe, self.path
        self.overdrive = max(frame.motor_lag / self.rotor_lag_s, 1.0)
        roll, pitch, yaw = frame.mixer_signs.T
        along = np.column_stack([pitch, -roll, np.ones(4)])  # where more thrust takes the craft
        vectors = np.tile(along, path.vector_count)
        turns = np.tile(frame.mixer_signs, path.turn_count)
        self.signs = np.column_stack([vectors, turns, yaw, np.ones((4, path.size_count))])

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.path.inputs

    @property
    def preview_s(self) -> tuple[float, ...]:
        return tuple(self.path.preview_s)

    @property
    def features(self) -> int:
        return self.parts * self.path.shared_count + 4

    @property
    def parts(self) -> int:
        return 4 if self.mirrored else 1

    def update(self, inputs: Inputs) -> None:
        self.path.update(inputs)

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
