"""Free flight as most real craft fly it: a policy commands thrust and body rates."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from quad_mj.control import Inputs
from quad_mj.control.policies.learned import Architecture
from quad_mj.control.policies.path_features import PathFeatures
from quad_mj.sim.arrays import clamp, joined
from quad_mj.sim.dynamics import throttle_for

MOST_RATES = np.array([6.0, 6, 2])  # rad/s, for an action of 1
REACH_S = 0.05  # and no more than the craft gains in this time, or exploring saturates the mixer
COMMANDS = ("setpoint", "collective")


@dataclass
class PolicyOverRates(Architecture):
    """The action is the thrust about hover, then the roll, pitch and yaw rates, for `inner`."""

    task: ClassVar[str] = "track"

    path: PathFeatures
    inner: Any  # a rate controller

    def __post_init__(self) -> None:
        self.most_rates = np.minimum(MOST_RATES, REACH_S * self.airframe.authority)

    @property
    def dt(self) -> float:  # type: ignore[override]
        return float(self.inner.dt)

    @property
    def inputs(self) -> tuple[str, ...]:
        sensed = (name for name in self.inner.inputs if name not in COMMANDS)
        return tuple(dict.fromkeys([*self.path.inputs, *sensed]))

    @property
    def preview_s(self) -> tuple[float, ...]:
        return tuple(self.path.preview_s)

    @property
    def features(self) -> int:
        return self.path.shared_count + 4

    def update(self, inputs: Inputs) -> None:
        self.path.update(inputs)

    def observe(self, inputs: Inputs) -> np.ndarray:
        return joined(*self.path.observe(inputs))

    def throttle(self, inputs: Inputs) -> np.ndarray:
        frame, action = self.airframe, clamp(self.state.action, -1.0, 1.0)
        speed = self.path.speed_for(action[:, :1] * np.ones(4)).mean(axis=1)[:, None] * np.ones(4)
        collective = clamp(throttle_for(frame, speed)[:, 0], 0.0, 1.0)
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
