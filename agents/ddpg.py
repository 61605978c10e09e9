"""Deep deterministic policy gradient (Lillicrap et al., 2016), with Ornstein-Uhlenbeck noise."""

import math
from typing import Annotated, Any

import numpy as np
import torch
from gymnasium.vector import VectorEnv
from pydantic import Field
from torch import Tensor, nn

from quad_mj.agents.learner import Learner
from quad_mj.agents.memory import by_part
from quad_mj.agents.off_policy import OffPolicy, OffPolicyLearner
from quad_mj.agents.optimizers import Adam, Target
from quad_mj.agents.replay import Batch
from quad_mj.common.checking import Size


class Ddpg(OffPolicy):
    """The settings and the losses."""

    noise: Size
    noise_theta: Annotated[float, Field(gt=0, le=1)]
    action_decay: Size
    variance_penalty: Size = 0.0
    policy_tau: Annotated[float, Field(gt=0, le=1)] | None = None

    def actor_loss(self, batch: Batch, unsquashed: Tensor, value: Tensor) -> Tensor:
        """The action for `batch.observation` is tanh(`unsquashed`), and `value` is its Q."""
        loss = self.action_decay * unsquashed.square().sum(1).mean() / 2 - value.mean()
        if self.variance_penalty:  # the critic's errors cancel in what all states share
            loss = loss + self.variance_penalty * unsquashed.var(0, correction=0).sum() / 2
        return loss

    def learner(self, env: VectorEnv, steps: int, seed: int, device: str, threads: int) -> Learner:
        return DdpgLearner(self, env, steps, seed, device, threads)


class DdpgLearner(OffPolicyLearner):
    critics = 1
    settings: Ddpg

    def __init__(self, settings: Ddpg, *arguments: Any) -> None:
        super().__init__(settings, *arguments)
        self.actor = settings.build_actor(self.width, self.actions // self.parts).to(self.device)
        self.actor_optimizer, self.target_actor = Adam(self.actor), Target(self.actor)
        self.known.target_actor = self.lagging(self.target_actor.network, self.target_actor)
        self.averaged_actor = Target(self.actor) if settings.policy_tau else None
        self.noise = np.zeros((self.env.num_envs, self.actions), np.float32)

    def unsquashed(self, actor: nn.Module, observation: Tensor) -> Tensor:
        return by_part(actor, observation[:, : self.features], self.parts)

    def explore(self, observation: np.ndarray) -> np.ndarray:
        # Scaled so that `settings.noise` is the deviation that the process settles at.
        keep = 1 - self.settings.noise_theta
        kick = self.settings.noise * math.sqrt(1 - keep**2)
        self.noise[:] = keep * self.noise + kick * self.rng.standard_normal(self.noise.shape)
        with torch.inference_mode():
            action = self.unsquashed(self.actor, self.tensor(observation)).tanh()
        return (action.numpy(force=True) + self.noise).clip(-1, 1)

    def collect(self) -> np.ndarray:
        ended = super().collect()
        self.noise[ended] = 0
        return ended

    def update_critic(self, rows: Tensor) -> None:
        batch = self.replay.batch(rows)
        with torch.no_grad():
            action = self.unsquashed(self.known.target_actor, batch.following).tanh()
            (value,) = self.target_critic.network(batch.following, action)
        self.fit_critic(batch.observation, batch.action, batch.reward + batch.discount * value)

    def update_actor(self, rows: Tensor) -> None:
        settings, batch = self.settings, self.replay.batch(rows)
        unsquashed = self.unsquashed(self.actor, batch.observation)
        (value,) = self.known.critic(batch.observation, unsquashed.tanh())
        loss = settings.actor_loss(batch, unsquashed, value)
        self.actor_optimizer.descend(loss, settings.actor_lr * self.pace)
        self.target_actor.follow(self.actor_optimizer, settings.tau)
        if self.averaged_actor and settings.policy_tau:
            self.averaged_actor.follow(self.actor_optimizer, settings.policy_tau)

    def policy(self) -> nn.Module:
        actor = self.averaged_actor.network if self.averaged_actor else self.actor
        return nn.Sequential(actor, nn.Tanh())

    def state_dict(self) -> dict[str, Any]:  # type: ignore[override]
        return super().state_dict() | {"noise": self.noise}

    def load_state_dict(self, state: dict[str, Any]) -> None:  # type: ignore[override]
        super().load_state_dict(state)
        self.noise[:] = state["noise"]
