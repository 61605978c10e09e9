"""Our env and our networks, in the forms that rl-games' hooks take."""

import math
from typing import Any

import numpy as np
import torch
from gymnasium.vector import VectorEnv
from rl_games.algos_torch.network_builder import NetworkBuilder
from rl_games.common.ivecenv import IVecEnv
from torch import Tensor, nn

from quad_mj.agents.memory import by_part

INPUT_LIMIT = 5.0  # deviations, where rl-games clamps a normalised input


class Env(IVecEnv):
    """It is already reset, and its state is saved beside the learner's."""

    def __init__(self, env: VectorEnv) -> None:
        self.env = env

    def step(self, actions: np.ndarray) -> tuple[Any, Any, Any, dict[str, Any]]:
        observation, reward, terminated, truncated, _ = self.env.step(actions)
        time_outs = (truncated & ~terminated).astype(np.float32)
        return observation, reward, terminated | truncated, {"time_outs": time_outs}

    def get_env_info(self) -> dict[str, Any]:
        observations, actions = self.env.single_observation_space, self.env.single_action_space
        return {"observation_space": observations, "action_space": actions}


class Network(NetworkBuilder.BaseNetwork):
    """rl-games' own networks cannot apply one actor to each part, nor leave out its biases."""

    def __init__(
        self,
        actor: nn.Module,
        critic: nn.Module,
        parts: int,
        features: int,
        outputs: int,
        std: float,
    ) -> None:
        super().__init__()
        self.actor, self.critic, self.parts, self.features = actor, critic, parts, features
        self.log_std = nn.Parameter(torch.full((outputs,), math.log(std)))

    def forward(self, inputs: dict[str, Any]) -> tuple[Tensor, Tensor, Tensor, None]:
        mean = by_part(self.actor, inputs["obs"][:, : self.features], self.parts)
        log_std = self.log_std.repeat(self.parts).expand_as(mean)
        return mean, log_std, self.critic(inputs["obs"]), None


class Builder(NetworkBuilder):
    def __init__(self, network: Network) -> None:
        self.network = network

    def build(self, name: str, **_: Any) -> Network:
        return self.network


class Normalised(nn.Module):
    """The mean action for a whole observation, behind rl-games' running normalisation."""

    def __init__(self, network: Network, running: Any) -> None:
        super().__init__()
        self.actor, self.parts = network.actor, network.parts
        self.mean = running.running_mean[: network.features].float()
        self.std = (running.running_var[: network.features].float() + running.epsilon).sqrt()

    def forward(self, observation: Tensor) -> Tensor:
        scaled = ((observation - self.mean) / self.std).clamp(-INPUT_LIMIT, INPUT_LIMIT)
        return torch.cat([self.actor(part) for part in scaled.chunk(self.parts, 1)], 1)
