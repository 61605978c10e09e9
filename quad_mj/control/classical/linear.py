"""A linear law on a learned controller's own observation: what is left without the network.

Rajeswaran, Lowrey, Todorov and Kakade, "Towards Generalization and Simplicity in Continuous
Control", NeurIPS 2017.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from quad_mj.control.inputs import Inputs
from quad_mj.control.part import Part
from quad_mj.control.policies.learned import Architecture
from quad_mj.sim.arrays import clamp, columns, dot


@dataclass
class Linear(Part):
    """At every tick, each action is the same weighted sum of its own part of the observation."""

    architecture: Architecture
    weights: np.ndarray  # a tuner gives each craft a row of its own

    def __post_init__(self) -> None:
        architecture, self.weights = self.architecture, np.array(self.weights, float, order="F")
        self.task, self.dt = architecture.task, architecture.dt
        self.inputs, self.preview_s = architecture.inputs, architecture.preview_s
        if self.weights.shape[-1:] != (architecture.features / architecture.actions,):
            raise ValueError("its weights do not fit its architecture")
        if not np.isfinite(self.weights).all():
            raise ValueError("its weights must be numbers")

    def tuned(self) -> list[tuple[dict[str, Any], str]]:
        return [(vars(self), "weights")]

    def __call__(self, **given: Any) -> np.ndarray:
        architecture, inputs = self.architecture, Inputs(**given)
        architecture.update(inputs)
        parts = np.split(architecture.observe(inputs), architecture.actions, axis=1)
        action = columns(*(dot(part, self.weights) for part in parts))
        architecture.decide(clamp(action, -1.0, 1.0))
        return clamp(architecture.throttle(inputs), 0.0, 1.0)
