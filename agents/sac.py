"""Soft actor-critic, with twin critics and a learned temperature (Haarnoja et al., 2018)."""

import math
from typing import Any

import numpy as np
import torch
from gymnasium.vector import VectorEnv
from torch import Tensor, nn

from quad_mj.agents.learner import Learner
from quad_mj.agents.off_policy import OffPolicy, OffPolicyLearner
from quad_mj.agents.optimizers import Adam
from quad_mj.agents.replay import Batch
from quad_mj.common.checking import Positive

LOG_STD_RANGE = (-6.0, 1.0)
EDGE = 1e-6  # keeps the log of tanh's slope finite


class Sac(OffPolicy):
    """The settings and the losses."""

    temperature: Positive
    target_entropy: float
    initial_std: Positive

    def actor_loss(
        self, batch: Batch, action: Tensor, log_prob: Tensor, value: Tensor, temperature: Tensor
    ) -> Tensor:
        """`action` is drawn anew for `batch.observation`, and `value` is the lower twin's of it."""
        return (temperature * log_prob - value).mean()

    def learner(self, env: VectorEnv, steps: int, seed: int, device: str, threads: int) -> Learner:
        return SacLearner(self, env, steps, seed, device, threads)


class SquashedGaussianActor(nn.Module):
    """tanh of a Gaussian. For each part the network gives the means, then the log deviations."""

    def __init__(
        self, network: nn.Module, parts: int, width: int, outputs: int, std: float
    ) -> None:
        super().__init__()
        self.network, self.width, self.outputs, self.offset = network, width, outputs, math.log(std)
        self.features = parts * width  # any more are the critic's

    def forward(self, part: Tensor) -> Tensor:
        """The deterministic policy."""
        return self.network(part)[:, : self.outputs].tanh()

    def gaussian(self, observation: Tensor) -> tuple[Tensor, Tensor]:
        parts = observation[:, : self.features].reshape(-1, self.width)
        mean, log_std = self.network(parts).chunk(2, 1)
        log_std = (log_std + self.offset).clamp(*LOG_STD_RANGE)
        return mean.reshape(observation.shape[0], -1), log_std.reshape(observation.shape[0], -1)

    def sample(self, observation: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        """An action, from standard normal noise, and the log of its density, as (rows, 1)."""
        mean, log_std = self.gaussian(observation)
        action = (mean + log_std.exp() * noise).tanh()
        log_gaussian = -0.5 * (noise.square() + math.log(2 * math.pi)) - log_std
        return action, (log_gaussian - (1 + EDGE - action.square()).log()).sum(1, keepdim=True)


class Temperature(nn.Module):
    def __init__(self, start: float) -> None:
        super().__init__()
        self.log = nn.Parameter(torch.tensor([math.log(start)]))

    def forward(self) -> Tensor:
        return self.log.detach().exp()


class SacLearner(OffPolicyLearner):
    critics = 2
    settings: Sac

    def __init__(self, settings: Sac, *arguments: Any) -> None:
        super().__init__(settings, *arguments)
        outputs, device = self.actions // self.parts, self.device
        network = settings.build_actor(self.width, 2 * outputs).to(device)
        self.actor = SquashedGaussianActor(
            network, self.parts, self.width, outputs, settings.initial_std
        )
        self.temperature = Temperature(settings.temperature).to(device)
        self.actor_optimizer, self.temperature_optimizer = Adam(self.actor), Adam(self.temperature)
        self.known.actor = self.lagging(self.actor, self.actor_optimizer)
        self.known.temperature = self.lagging(self.temperature, self.temperature_optimizer)

    def explore(self, observation: np.ndarray) -> np.ndarray:
        with torch.inference_mode():
            mean, log_std = self.actor.gaussian(self.tensor(observation))
            return mean.addcmul(log_std.exp(), torch.randn_like(mean)).tanh().numpy(force=True)

    def draw(self, count: int) -> tuple[Tensor, ...]:
        """With the rows comes noise for the critic's update, and for the actor's."""
        noise = torch.randn(count, 2, self.settings.batch, self.actions, device=self.device)
        return *super().draw(count), *noise.unbind(1)

    def update_critic(self, rows: Tensor, noise: Tensor, _: Tensor) -> None:
        batch = self.replay.batch(rows)
        with torch.no_grad():
            action, log_prob = self.known.actor.sample(batch.following, noise)
            value = torch.minimum(*self.target_critic.network(batch.following, action))
            target = batch.reward + batch.discount * (value - self.known.temperature() * log_prob)
        self.fit_critic(batch.observation, batch.action, target)

    def update_actor(self, rows: Tensor, _: Tensor, noise: Tensor) -> None:
        settings, batch, lr = self.settings, self.replay.batch(rows), self.settings.actor_lr
        action, log_prob = self.actor.sample(batch.observation, noise)
        value = torch.minimum(*self.known.critic(batch.observation, action))
        loss = settings.actor_loss(batch, action, log_prob, value, self.temperature())
        self.actor_optimizer.descend(loss, lr * self.pace)

        excess_entropy = -log_prob.detach().mean() - settings.target_entropy * self.actions
        self.temperature_optimizer.descend(self.temperature.log * excess_entropy, lr * self.pace)

    def policy(self) -> nn.Module:
        return self.actor

    def statistics(self) -> dict[str, float]:
        return super().statistics() | {"temperature": self.temperature().item()}
