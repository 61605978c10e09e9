"""Soft actor-critic, with twin critics and a learned temperature."""

import math

import numpy as np
import torch
from gymnasium.vector import VectorEnv
from torch import Tensor

from quad_mj.agents.networks import Adam
from quad_mj.agents.off_policy import OffPolicyLearner
from quad_mj.settings import Sac

LOG_STD_RANGE = (-6.0, 1.0)
EDGE = 1e-6  # keeps the log of tanh's slope finite


class SacLearner(OffPolicyLearner):
    critics, actor_heads = 2, 2
    settings: Sac

    def __init__(self, env: VectorEnv, settings: Sac, budget: int, seed: int, device: str) -> None:
        super().__init__(env, settings, budget, seed, device)
        self.log_temperature = torch.full((1,), math.log(settings.temperature))
        self.temperature_optimizer = Adam(self.log_temperature, torch.zeros(1))

    def explore(self, observation: Tensor) -> np.ndarray:
        mean, log_std = self._gaussian(observation)
        return mean.addcmul(log_std.exp(), self._normal(*mean.shape)).tanh_().numpy(force=True)

    def update(self, inputs: Tensor, following: Tensor, reward: Tensor, discount: Tensor) -> None:
        # One pass of the actor serves both the present and the next observations.
        n, temperature = len(inputs), math.exp(self.log_temperature)
        states = torch.cat([inputs[:, : self.features], following])
        mean, log_std = self._gaussian(states)
        noise = self._normal(*mean.shape)
        spread = log_std.exp().mul_(noise)
        action = (mean + spread).tanh_()
        slope = (1 + EDGE) - action * action
        log_prob = slope.log().add_(log_std).addcmul_(noise, noise, value=0.5).sum(1, keepdim=True)
        log_prob.add_(self.actions * math.log(2 * math.pi) / 2).neg_()
        choices = torch.cat([states, action], 1)

        value = self.target_critic(choices[n:]).amin(0).sub_(log_prob[n:], alpha=temperature)
        self._fit_critic(inputs, torch.addcmul(reward, discount, value))
        if not self._actor_may_learn:
            return

        # The gradient of mean(temperature × log π − min Q), through a = tanh(mean + spread).
        q = self.critic(choices[:n])
        lower = (q[0] <= q[1]).float()
        ascent = self.critic.input_gradient(torch.stack([lower, 1 - lower]), self.actions)
        at_mean = ascent.mul_(slope[:n]).neg_().add_(action[:n], alpha=2 * temperature)
        at_log_std = (at_mean * spread[:n]).sub_(temperature)
        at_log_std *= (log_std[:n] > LOG_STD_RANGE[0]) & (log_std[:n] < LOG_STD_RANGE[1])
        rows = n * self.parts
        gradient = torch.cat([at_mean.view(rows, -1), at_log_std.view(rows, -1)], 1).div_(n)
        self.actor.backward(gradient[None], rows)
        self.actor_optimizer.step(self.settings.actor_lr * self._pace)

        entropy = -log_prob[:n].mean().item()
        self.temperature_optimizer.gradient[0] = (
            entropy - self.settings.target_entropy * self.actions
        )
        self.temperature_optimizer.step(self.settings.actor_lr * self._pace)

    def statistics(self) -> dict[str, float]:
        return super().statistics() | {"temperature": math.exp(self.log_temperature)}

    def state(self) -> dict[str, object]:
        return super().state() | {"temperature": self.temperature_optimizer.state()}

    def _gaussian(self, observation: Tensor) -> tuple[Tensor, Tensor]:
        heads = self.actor(self._by_part(observation))[0].chunk(2, 1)
        mean, log_std = (head.reshape(-1, self.actions) for head in heads)
        return mean, (log_std + math.log(self.settings.initial_std)).clamp_(*LOG_STD_RANGE)
