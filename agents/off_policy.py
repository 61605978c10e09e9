"""The loop that SAC and DDPG share: collect from every env, then learn from the replay buffer."""

import math
from abc import abstractmethod
from types import SimpleNamespace
from typing import Annotated, Any, Self

import numpy as np
import torch
from pydantic import Field, model_validator
from torch import Tensor, nn

from quad_mj.agents.actor_critic import ActorCritic, ActorCriticLearner
from quad_mj.agents.learner import MAX_ROWS, check_updates
from quad_mj.agents.optimizers import Adam, Sgd, Target
from quad_mj.agents.replay import Replay
from quad_mj.common.checking import Positive

CRITIC_GAIN = 0.1
LAST_PACE = 0.02  # of the learning rates, where annealing ends
MIN_UPDATES, MOST_AT_ONCE = 50, 16
MIN_SHARE = 0.1  # of the run, in which the actor must be learning


class OffPolicy(ActorCritic):
    actor_lr: Positive
    critic_lr: Positive
    tau: Annotated[float, Field(gt=0, le=1)]
    buffer: Annotated[int, Field(ge=1, le=MAX_ROWS)]
    batch: Annotated[int, Field(ge=1, le=65_536)]
    updates: Annotated[float, Field(gt=0, le=1000)]
    n_step: Annotated[int, Field(ge=1, le=100)]
    warmup: Annotated[int, Field(ge=0)]
    critic_warmup: Annotated[int, Field(ge=0)]
    reward_knee: Positive | None = None
    reward_scale: Positive = 1.0
    crash_absorbs: bool = False
    lag: Annotated[int, Field(ge=0, le=100)] = 0

    def stored_reward(self, reward: np.ndarray, terminated: np.ndarray) -> np.ndarray:
        """What the critic learns from."""
        if self.reward_knee:
            reward = np.arcsinh(reward / self.reward_knee)
        if self.crash_absorbs:  # or a crash would be a way to escape a reward that is all costs
            reward = np.where(terminated, reward / (1 - self.gamma), reward)
        return self.reward_scale * reward

    def updates_due(self, steps: int) -> int:
        """How many updates there have been once `steps` env steps are collected."""
        idle = max(math.ceil(self.warmup / self.envs), self.n_step) - 1
        return int(max(math.ceil(steps / self.envs) - idle, 0) * self.updates)

    def actor_updates(self, steps: int) -> int:
        return max(self.updates_due(steps) - self.critic_warmup, 0)

    def check(self, steps: int) -> None:
        needed = max(MIN_UPDATES, int(MIN_SHARE * self.updates * steps / self.envs))
        keys = [key for key in ("envs", "warmup", "critic_warmup") if getattr(self, key) > 1]
        lower = "".join(f"lower agent.{key}={getattr(self, key)}, or " for key in keys)
        check_updates(self.actor_updates(steps), steps, f"{lower}raise agent.updates", needed)

    @model_validator(mode="after")
    def _buffer_holds_a_step(self) -> Self:
        if self.buffer < self.envs:
            raise ValueError(f"buffer {self.buffer} must hold one step of all {self.envs} envs")
        return self


class Critics(nn.ModuleList):
    """Q(observation, action), as (rows, 1), by each of one or two networks."""

    def forward(self, observation: Tensor, action: Tensor) -> list[Tensor]:
        inputs = torch.cat([observation, action], 1)
        return [network(inputs) for network in self]


class OffPolicyLearner(ActorCriticLearner):
    critics: int  # how many
    settings: OffPolicy

    def __init__(self, settings: OffPolicy, *arguments: Any) -> None:
        super().__init__(settings, *arguments, side_by_side=settings.lag > 0)
        inputs, envs = self.critic_features + self.actions, self.env.num_envs
        networks = (settings.build_critic(inputs, CRITIC_GAIN) for _ in range(self.critics))
        self.critic = Critics(networks).to(self.device)
        self.critic_optimizer, self.target_critic = Adam(self.critic), Target(self.critic)
        self.copies, self._renewed = nn.ModuleList(), list[tuple[Tensor, Tensor]]()
        self.known = SimpleNamespace(critic=self.lagging(self.critic, self.critic_optimizer))
        capacity = min(settings.buffer, self.budget + envs)
        self.replay = Replay(
            capacity, envs, self.critic_features, self.actions, settings.n_step, settings.gamma
        )
        self.updates = 0

    @abstractmethod
    def explore(self, observation: np.ndarray) -> np.ndarray:
        """Actions to collect with."""

    def lagging(self, network: nn.Module, weights: Sgd | Target) -> nn.Module:
        """A network as the other side's update knows it: itself, or up to `lag` updates old."""
        if not self.settings.lag:
            return network
        self.copies.append(copy := Target(network))
        self._renewed.append((copy.vector, weights.vector))
        return copy.network

    def draw(self, count: int) -> tuple[Tensor, ...]:
        """What `count` updates take, each tensor with them as its first axis."""
        rows = self.replay.sample(count * self.settings.batch, self.rng)
        return (self.tensor(rows.reshape(count, self.settings.batch, -1)),)

    def iterate(self) -> None:
        settings = self.settings
        self.collect()
        if settings.anneal:
            self.pace.fill_(max(1 - self.steps / self.budget, LAST_PACE))
        while due := settings.updates_due(self.steps) - self.updates:
            is_warm = self.updates >= settings.critic_warmup
            count = min(due, settings.lag or MOST_AT_ONCE) if is_warm else 1
            batches = list(zip(*self.draw(count), strict=True))
            if is_warm:
                self.learn_from(batches)
            else:
                self.update_critic(*batches[0])
            for copy, original in self._renewed:
                copy.copy_(original)
            self.updates += count

    def collect(self) -> np.ndarray:
        """One step of every env, into the buffer. Returns which episodes it ended."""
        observation, action = self.observation, self.explore(self.observation)
        following, reward, terminated, truncated, info = self.env.step(action)
        self.observation, ended = following, terminated | truncated
        if "final_obs" in info and ended.any():
            following = following.copy()
            following[ended] = np.stack(info["final_obs"][ended])
        reward = self.settings.stored_reward(reward, terminated)
        self.replay.add(observation, action, reward, following, terminated, truncated)
        self.steps += len(reward)
        return ended

    def fit_critic(self, observation: Tensor, action: Tensor, target: Tensor) -> None:
        settings = self.settings
        losses = [settings.critic_loss(value, target) for value in self.critic(observation, action)]
        loss = sum(losses[1:], losses[0])
        self.critic_optimizer.descend(loss, settings.critic_lr * self.pace)
        self.target_critic.follow(self.critic_optimizer, settings.tau)
        self.value_loss.copy_(loss.detach() / len(losses))

    @property
    def has_learned(self) -> bool:
        return self.updates > self.settings.critic_warmup

    def statistics(self) -> dict[str, float]:
        return {"value_loss": self.value_loss.item()}

    def state_dict(self) -> dict[str, Any]:  # type: ignore[override]
        replay = self.replay.state_dict(with_rows=self.steps < self.budget)
        return super().state_dict() | {"updates": self.updates, "replay": replay}

    def load_state_dict(self, state: dict[str, Any]) -> None:  # type: ignore[override]
        super().load_state_dict(state)
        self.updates = state["updates"]
        self.replay.load_state_dict(state["replay"])
