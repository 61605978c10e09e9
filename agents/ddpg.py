"""Deep deterministic policy gradient, with target networks and Ornstein-Uhlenbeck noise."""

import copy
import math

import numpy as np
import torch
from gymnasium.vector import VectorEnv
from torch import Tensor

from quad_mj.agents.networks import Mlp
from quad_mj.agents.off_policy import OffPolicyLearner
from quad_mj.settings import Ddpg


class DdpgLearner(OffPolicyLearner):
    critics, actor_heads = 1, 1
    settings: Ddpg

    def __init__(self, env: VectorEnv, settings: Ddpg, budget: int, seed: int, device: str) -> None:
        super().__init__(env, settings, budget, seed, device)
        self.target_actor = copy.deepcopy(self.actor)
        self.noise = np.zeros((env.num_envs, self.actions), np.float32)

    def explore(self, observation: Tensor) -> np.ndarray:
        # Scaled so that `settings.noise` is the deviation that the process settles at.
        keep = 1 - self.settings.noise_theta
        kick = self.settings.noise * math.sqrt(1 - keep**2)
        self.noise[:] = keep * self.noise + kick * self.rng.standard_normal(self.noise.shape)
        action = self._unsquashed(self.actor, observation).tanh_().numpy(force=True)
        return (action + self.noise).clip(-1, 1)

    def update(self, inputs: Tensor, following: Tensor, reward: Tensor, discount: Tensor) -> None:
        next_action = self._unsquashed(self.target_actor, following).tanh_()
        value = self.target_critic(torch.cat([following, next_action], 1))[0]
        self._fit_critic(inputs, torch.addcmul(reward, discount, value))
        if not self._actor_may_learn:
            return

        # The gradient of mean(action_decay × |u|² / 2 − Q), through a = tanh(u).
        observation = inputs[:, : self.features]
        unsquashed = self._unsquashed(self.actor, observation)
        action = unsquashed.tanh()
        q = self.critic(torch.cat([observation, action], 1))
        ascent = self.critic.input_gradient(q.fill_(1), self.actions)
        gradient = ascent.mul_(action.square_().sub_(1))
        gradient.add_(unsquashed, alpha=self.settings.action_decay).div_(len(inputs))
        self.actor.backward(gradient.view(1, len(inputs) * self.parts, -1))
        self.actor_optimizer.step(self.settings.actor_lr * self._pace)
        self.target_actor.parameters.lerp_(self.actor.parameters, self.settings.tau)

    def state(self) -> dict[str, object]:
        return super().state() | {"target_actor": self.target_actor.parameters, "noise": self.noise}

    def _episodes_ended(self, done: np.ndarray) -> None:
        self.noise[done] = 0

    def _unsquashed(self, actor: Mlp, observation: Tensor) -> Tensor:
        return actor(self._by_part(observation)).view(-1, self.actions)
