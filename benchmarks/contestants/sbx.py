"""sbx: Stable-Baselines3's algorithms in JAX."""

from typing import Any

import jax
import numpy as np
import sbx

from benchmarks.contestants import Recipe, Report, relu_network
from benchmarks.contestants.baselines_api import train_with


def train(algorithm: str, recipe: Recipe, seed: int, threads: int, report: Report) -> None:
    train_with(sbx, jax.nn.relu, _layers, algorithm, recipe, seed, threads, report)


def _layers(model: Any) -> Any:
    parameters = model.policy.actor_state.params["params"]
    dense = [parameters[name] for name in sorted(parameters) if name.startswith("Dense")]
    return relu_network(*([np.array(layer[key]) for layer in dense] for key in ("kernel", "bias")))
