"""A trained network, in NumPy, so that flying it needs no learner."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Policy:
    """A ReLU network that maps each part of an observation to that part of the action."""

    weights: list[np.ndarray]  # (inputs, outputs) for each layer
    biases: list[np.ndarray]  # empty for a network without them
    squash: bool  # ends in tanh

    def __call__(self, observation: np.ndarray) -> np.ndarray:
        x = observation.reshape(-1, len(self.weights[0]))
        for layer, weight in enumerate(self.weights):
            x = (np.maximum(x, 0, out=x) if layer else x) @ weight
            if self.biases:
                x += self.biases[layer]
        return (np.tanh(x) if self.squash else x).reshape(len(observation), -1)

    def to_dict(self) -> dict[str, Any]:
        def shortest(array: np.ndarray) -> Any:  # float32's own digits, which read back exactly
            return array.astype(str).astype(float).tolist()

        return {
            "weights": [shortest(weight) for weight in self.weights],
            "biases": [shortest(bias) for bias in self.biases],
            "squash": self.squash,
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Policy":
        weights, biases = (
            [np.array(layer, np.float32) for layer in saved[key]] for key in ("weights", "biases")
        )
        if not all(np.isfinite(layer).all() for layer in weights + biases):
            raise ValueError("the network's weights are not all finite")
        return cls(weights, biases, bool(saved["squash"]))
