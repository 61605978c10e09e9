"""The loop that SAC and DDPG share: collect from every env, then learn from the replay buffer."""

import copy
from abc import abstractmethod

import numpy as np
import torch
from gymnasium.vector import VectorEnv
from torch import Tensor

from quad_mj.agents.learner import Learner
from quad_mj.agents.networks import Adam, Mlp
from quad_mj.agents.replay import Replay
from quad_mj.settings import OffPolicy


class OffPolicyLearner(Learner):
    squash = True
    critics: int
    actor_heads: int

    def __init__(
        self, env: VectorEnv, settings: OffPolicy, budget: int, seed: int, device: str
    ) -> None:
        super().__init__(env, budget, seed, device)
        self.settings = settings
        self.actor = self._make_actor(settings.actor, settings.actor_bias, self.actor_heads)
        sizes = [self.features + self.actions, *settings.critic, 1]
        self.critic = Mlp(sizes, self.rng, device, members=self.critics, output_gain=0.1)
        self.target_critic = copy.deepcopy(self.critic)
        self.actor_optimizer = Adam(self.actor.parameters, self.actor.gradient)
        self.critic_optimizer = Adam(self.critic.parameters, self.critic.gradient)
        capacity = min(settings.buffer, budget + env.num_envs)
        self.replay = Replay(
            capacity, env.num_envs, self.features, self.actions, settings.n_step, settings.gamma
        )
        self.counters |= {"updates": 0, "owed": 0.0, "value_loss": 0.0}

    def iterate(self) -> None:
        with torch.inference_mode():
            self._collect()
            if self.steps >= self.settings.warmup and len(self.replay):
                due, self.counters["owed"] = divmod(
                    self.counters["owed"] + self.settings.updates, 1
                )
                for _ in range(int(due)):
                    self.update(*self.replay.sample(self.settings.batch, self.rng, self.device))
                    self.counters["updates"] += 1

    @abstractmethod
    def explore(self, observation: Tensor) -> np.ndarray:
        """Actions to collect with."""

    @abstractmethod
    def update(self, inputs: Tensor, following: Tensor, reward: Tensor, discount: Tensor) -> None:
        """One gradient step on a sample of the buffer."""

    def statistics(self) -> dict[str, float]:
        return {"value_loss": self.counters["value_loss"]}

    def state(self) -> dict[str, object]:
        return super().state() | {
            "actor": self.actor_optimizer.state(),
            "critic": self.critic_optimizer.state(),
            "target_critic": self.target_critic.parameters,
            "replay": self.replay.state(with_rows=self.steps < self.budget),
        }

    def _collect(self) -> None:
        observation, action = self.observation, self.explore(self._tensor(self.observation))
        self.observation, reward, terminated, truncated, info = self.env.step(action)
        following = self.observation
        if (done := terminated | truncated).any():
            following = following.copy()
            following[done] = np.stack(info["final_obs"][done])
            self._episodes_ended(done)
        self.replay.add(observation, action, reward, following, terminated, truncated)
        self.counters["steps"] += len(reward)

    def _episodes_ended(self, done: np.ndarray) -> None:
        """For exploration with a memory."""

    @property
    def _pace(self) -> float:
        """What is left of the learning rates."""
        return max(1 - self.steps / self.budget, 0.02) if self.settings.anneal else 1.0

    @property
    def _actor_may_learn(self) -> bool:
        return bool(self.counters["updates"] >= self.settings.critic_warmup)

    @property
    def has_learned(self) -> bool:
        return bool(self.counters["updates"] > self.settings.critic_warmup)

    def _fit_critic(self, inputs: Tensor, target: Tensor) -> None:
        miss = self.critic(inputs).sub_(target)
        self.counters["value_loss"] = float(miss.norm()) ** 2 / miss.numel()
        self.critic.backward(miss.mul_(2 / len(inputs)))
        self.critic_optimizer.step(self.settings.critic_lr * self._pace)
        self.target_critic.parameters.lerp_(self.critic.parameters, self.settings.tau)
