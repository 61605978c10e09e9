"""Stable-Baselines3."""

from typing import Any

import stable_baselines3
import torch

from benchmarks.contestants import Recipe, Report, relu_network
from benchmarks.contestants.baselines_api import train_with


def train(algorithm: str, recipe: Recipe, seed: int, threads: int, report: Report) -> None:
    torch.set_num_threads(recipe.get("torch_threads", threads))
    train_with(stable_baselines3, torch.nn.ReLU, _layers, algorithm, recipe, seed, threads, report)


def _layers(model: Any) -> Any:
    linear = [*model.policy.mlp_extractor.policy_net[::2], model.policy.action_net]
    weights = [layer.weight.numpy(force=True).T for layer in linear]
    return relu_network(weights, [layer.bias.numpy(force=True) for layer in linear])
