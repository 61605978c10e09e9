"""What every learner offers."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium.vector import AutoresetMode, VectorEnv
from torch import Tensor

from quad_mj.agents.networks import Mlp


class Actor(NamedTuple):
    """The deterministic policy, as plain arrays."""

    weights: list[np.ndarray]
    biases: list[np.ndarray]
    squash: bool


class Learner(ABC):
    """Learns on a vector env with same-step autoreset, flat observations and actions in [−1, 1].

    If `env.metadata["parts"]` is k, observations and actions consist of k alike parts, and the
    actor is one network applied to each.
    """

    actor: Mlp
    squash: bool

    def __init__(self, env: VectorEnv, budget: int, seed: int, device: str) -> None:
        if env.metadata.get("autoreset_mode") != AutoresetMode.SAME_STEP:
            raise ValueError("learners need a vector env with same-step autoreset")
        self.env, self.budget, self.device = env, budget, device
        self.rng = np.random.default_rng(seed)
        self.parts = int(env.metadata.get("parts", 1))
        self.features = int(np.prod(env.single_observation_space.shape or ()))
        self.actions = int(np.prod(env.single_action_space.shape or ()))
        self.observation: np.ndarray = env.reset(seed=seed)[0]
        self.counters: dict[str, Any] = {"steps": 0}

    @property
    def steps(self) -> int:
        return int(self.counters["steps"])

    @property
    def has_learned(self) -> bool:
        """Whether the actor has had a gradient step."""
        return self.steps > 0

    @abstractmethod
    def iterate(self) -> None:
        """Collect a little and learn from it. Between two calls, `state` holds everything."""

    @abstractmethod
    def statistics(self) -> dict[str, float]:
        """Losses and the like, from the last iteration."""

    def policy(self) -> Actor:
        return Actor(*self.actor.layers(self.actions // self.parts), self.squash)

    def state(self) -> dict[str, object]:
        """All that changes while learning, as live objects that a checkpoint can be copied into."""
        return {"rng": self.rng, "observation": self.observation, "counters": self.counters}

    def _make_actor(self, hidden: list[int], bias: bool, heads: int = 1, extra: int = 0) -> Mlp:
        sizes = [self.features // self.parts, *hidden, heads * self.actions // self.parts]
        return Mlp(sizes, self.rng, self.device, bias=bias, output_gain=0.01, extra=extra)

    def _by_part(self, observation: Tensor) -> Tensor:
        return observation.reshape(-1, self.features // self.parts)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, dtype=torch.float32, device=self.device)

    def _normal(self, *shape: int) -> Tensor:
        return self._tensor(self.rng.standard_normal(shape, np.float32))
