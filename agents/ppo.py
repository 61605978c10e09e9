"""Proximal policy optimisation (Schulman et al., 2017), with a KL penalty or the clipped loss."""

import math
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
import torch
from gymnasium.vector import VectorEnv
from pydantic import Field, model_validator
from torch import Tensor, nn
from torch.distributions import Normal, kl_divergence

from quad_mj.agents.actor_critic import ActorCritic, ActorCriticLearner
from quad_mj.agents.learner import MAX_ROWS, Learner, check_updates
from quad_mj.agents.memory import by_part, recall
from quad_mj.agents.optimizers import Adam, Sgd
from quad_mj.agents.returns import ReturnKnee, ReturnScale, compressed, generalised_advantages
from quad_mj.agents.soap import Soap
from quad_mj.agents.updates import quick_products
from quad_mj.common.checking import Count, Fraction, Positive, Size

KL_BAND = 1.5  # β stays put while the KL is within this factor of its target
BETA_RANGE = (1e-3, 1e3)
SMALL_OBSERVATION = 0.1
LARGE_MINIBATCH = 1024  # a smaller one is mostly Python's time, which threads cannot share


class Batch(NamedTuple):
    """Rows of a rollout. `mean`, `std` and `log_prob` are those of the policy that flew it."""

    observation: Tensor
    action: Tensor
    mean: Tensor
    std: Tensor
    log_prob: Tensor
    advantage: Tensor
    scaled_return: Tensor
    memory: Tensor  # the actor's, before the step; with no columns if it has none
    goes_on: Tensor  # 0 at the first step of an episode, and else 1


class Ppo(ActorCritic):
    """The settings and the losses."""

    trains_memory: ClassVar[bool] = True

    loss: Literal["penalty", "clip"]
    optimizer: Literal["adam", "sgd", "soap"]
    lr: Positive
    horizon: Count
    minibatch: Annotated[int, Field(ge=2)]
    epochs: Count
    gae_lambda: Fraction
    initial_std: Positive
    max_grad_norm: Positive
    kl_target: Positive
    beta: Positive
    beta_factor: Annotated[float, Field(gt=0, lt=1)]
    clip: Positive
    gain_penalty: Size
    critic_lr: Positive | None = None
    final_std: Positive | None = None
    return_knee: Positive | None = None
    compress_advantages: bool = False
    critic_by_part: bool = False

    def actor_loss(self, policy: Normal, batch: Batch, kl: Tensor, beta: Tensor) -> Tensor:
        """Equation 8 of the paper, or 7. `kl` is the batch's mean KL(old‖new)."""
        ratio = (policy.log_prob(batch.action).sum(1) - batch.log_prob).exp()
        if self.loss == "penalty":
            loss = beta * kl - (ratio * batch.advantage).mean()
        else:
            clipped = ratio.clamp(1 - self.clip, 1 + self.clip)
            loss = -torch.minimum(ratio * batch.advantage, clipped * batch.advantage).mean()
        if self.gain_penalty:  # exploration hides the limit cycles of a high gain from the reward
            size = batch.observation.square().sum(1) + SMALL_OBSERVATION**2
            loss = loss + self.gain_penalty * (policy.mean.square().sum(1) / size).mean()
        return loss

    def adapted_beta(self, beta: float, kl: float) -> float:
        """A stronger penalty after a step that was too long, a weaker one after one too short."""
        if kl > self.kl_target * KL_BAND:
            beta /= self.beta_factor
        elif kl < self.kl_target / KL_BAND:
            beta *= self.beta_factor
        return min(max(beta, BETA_RANGE[0]), BETA_RANGE[1])

    @property
    def rollout(self) -> int:
        return self.envs * self.horizon

    def compiles(self, steps: int) -> bool:
        """A memory's update is unrolled over the horizon, which takes too long to compile."""
        return super().compiles(steps) and (self.compile == "true" or not self.memory)

    def actor_updates(self, steps: int) -> int:
        return math.ceil(steps / self.rollout) * self.epochs * self.rollout // self.minibatch

    def check(self, steps: int) -> None:
        check_updates(self.actor_updates(steps), steps, "lower agent.minibatch")

    def learner(self, env: VectorEnv, steps: int, seed: int, device: str, threads: int) -> Learner:
        return PpoLearner(self, env, steps, seed, device, threads)

    @model_validator(mode="after")
    def _rollout_fits(self) -> Self:
        if (rollout := self.rollout) > MAX_ROWS:
            raise ValueError(f"envs × horizon is {rollout}, over the limit of {MAX_ROWS}")
        if rollout % self.minibatch:
            raise ValueError(f"minibatch {self.minibatch} must divide envs × horizon, {rollout}")
        if self.memory and self.minibatch % self.horizon:
            raise ValueError(f"with memory, minibatch must be a multiple of horizon {self.horizon}")
        return self


class GaussianActor(nn.Module):
    """The network gives the mean. The deviation is the same in every state."""

    def __init__(self, network: nn.Module, parts: int, log_std: Tensor, learns_std: bool) -> None:
        super().__init__()
        self.network, self.parts = network, parts
        self.log_std = nn.Parameter(log_std) if learns_std else nn.Buffer(log_std)

    def std(self) -> Tensor:
        return self.log_std.exp().repeat(self.parts)

    def forward(self, observation: Tensor) -> Normal:
        mean = by_part(self.network, observation, self.parts)
        return Normal(mean, self.std(), validate_args=False)

    def unrolled(self, batch: Batch, horizon: int) -> Normal:
        """On whole sequences, step by step, from the memory that each began with."""
        memory, means = batch.memory.chunk(horizon)[0], []
        steps = batch.observation.chunk(horizon), batch.goes_on.chunk(horizon)
        for observation, goes_on in zip(*steps, strict=True):
            mean, memory = recall(self.network, observation, goes_on * memory, self.parts)
            means.append(mean)
        return Normal(torch.cat(means), self.std(), validate_args=False)


class PpoLearner(ActorCriticLearner):
    settings: Ppo

    def __init__(self, settings: Ppo, *arguments: Any) -> None:
        super().__init__(settings, *arguments, side_by_side=settings.minibatch >= LARGE_MINIBATCH)
        outputs, device = self.actions // self.parts, self.device
        network = settings.build_actor(self.width, outputs)
        log_std = torch.full((outputs,), math.log(settings.initial_std))
        self.actor = GaussianActor(network, self.parts, log_std, not settings.final_std).to(device)
        self.critic_parts = self.parts if settings.critic_by_part else 1
        inputs = self.features // self.critic_parts + self.critic_features - self.features
        self.critic = settings.build_critic(inputs, gain=1.0).to(device)
        optimizer = {"adam": Adam, "sgd": Sgd, "soap": Soap}[settings.optimizer]
        self.actor_optimizer = optimizer(self.actor, settings.max_grad_norm)
        self.critic_optimizer = optimizer(self.critic, settings.max_grad_norm)
        knee = settings.return_knee
        self.return_scale = (ReturnKnee(knee) if knee else ReturnScale()).to(device)
        self.beta, self.kl = self.scalar(settings.beta), self.scalar(0.0)
        units = self.parts * settings.memory
        self.memory = nn.Buffer(torch.zeros(self.env.num_envs, units, device=device))

    def iterate(self) -> None:
        settings, done = self.settings, self.steps / self.budget
        if settings.anneal:
            self.pace.fill_(1 - done)
        if settings.final_std:
            first, last = math.log(settings.initial_std), math.log(settings.final_std)
            self.actor.log_std.fill_((1 - done) * first + done * last)
        with quick_products(self.device):
            rollout = self.rollout()
            for _ in range(settings.epochs):
                order = torch.as_tensor(self.shuffled(), device=self.device)
                self.kl.zero_(), self.value_loss.zero_()  # they add up to their means over a pass
                self.learn_from([(rows, *rollout) for rows in order.split(settings.minibatch)])
        for soap in (child for child in self.children() if isinstance(child, Soap)):
            soap.align()
        self.beta.fill_(settings.adapted_beta(self.beta.item(), self.kl.item()))
        self.steps += settings.rollout

    def shuffled(self) -> np.ndarray:
        """The rollout's rows. With memory, each minibatch holds whole sequences, step by step."""
        settings = self.settings
        if not settings.memory:
            return self.rng.permutation(settings.rollout)
        sequences = settings.minibatch // settings.horizon
        envs = self.rng.permutation(settings.envs).reshape(-1, 1, sequences)
        return (settings.envs * np.arange(settings.horizon)[:, None] + envs).ravel()

    def update_actor(self, rows: Tensor, *columns: Tensor) -> None:
        settings, batch = self.settings, Batch(*(x.index_select(0, rows) for x in columns))
        batch = batch._replace(observation=batch.observation[:, : self.features])
        old = Normal(batch.mean, batch.std, validate_args=False)
        if settings.memory:
            new = self.actor.unrolled(batch, settings.horizon)
        else:
            new = self.actor(batch.observation)
        kl = kl_divergence(old, new).sum(1).mean()
        loss = settings.actor_loss(new, batch, kl, self.beta)
        self.actor_optimizer.descend(loss, settings.lr * self.pace)
        self.kl.add_(kl.detach(), alpha=settings.minibatch / settings.rollout)

    def update_critic(self, rows: Tensor, *columns: Tensor) -> None:
        settings, rollout = self.settings, Batch(*columns)
        value = self.scaled_value(rollout.observation.index_select(0, rows))
        loss = settings.critic_loss(value, rollout.scaled_return.index_select(0, rows))
        self.critic_optimizer.descend(loss, (settings.critic_lr or settings.lr) * self.pace)
        self.value_loss.add_(loss.detach(), alpha=settings.minibatch / settings.rollout)

    @torch.no_grad()
    def rollout(self) -> Batch:
        """`horizon` steps of every env. A time-out is worth the value of the state it ended in."""
        settings, network, std = self.settings, self.actor.network, self.actor.std()
        shape = (settings.horizon, self.env.num_envs)
        observations = np.empty((shape[0] + 1, shape[1], self.critic_features), np.float32)
        rewards, ended = np.empty(shape, np.float32), np.empty(shape, bool)
        noise = self.rng.standard_normal((*shape, self.actions), np.float32) * std.numpy(force=True)
        means, memories = np.empty_like(noise), list[Tensor]([self.memory])
        observations[0] = self.observation
        for t in range(settings.horizon):
            seen = self.tensor(observations[t, :, : self.features])
            mean, memory = recall(network, seen, memories[t], self.parts)
            means[t] = mean.numpy(force=True)
            observations[t + 1], rewards[t], crashed, cut, info = self.env.step(means[t] + noise[t])
            ended[t] = crashed | cut
            memories.append(memory * self.tensor(~ended[t, :, None]) if settings.memory else memory)
            if "final_obs" in info and (timed_out := cut & ~crashed).any():
                final = np.stack(info["final_obs"][timed_out])
                rewards[t, timed_out] += settings.gamma * self.value(final)
        self.observation, remembered = observations[-1], torch.cat(memories[:-1])
        self.memory.copy_(memories[-1])
        goes_on = self.tensor(np.vstack([np.ones(shape[1]), ~ended[:-1]])).reshape(-1, 1)

        values = self.value(observations)
        gains = generalised_advantages(rewards, values, ended, settings.gamma, settings.gae_lambda)
        observation, action, mean, value, advantage = (
            self.tensor(array).flatten(0, 1)
            for array in (observations[:-1], means + noise, means, values[:-1], gains)
        )
        policy, returns = Normal(mean, std, validate_args=False), value + advantage
        self.return_scale.include(torch.cat([value, returns]))
        if settings.compress_advantages:
            advantage = compressed(advantage)
        advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
        log_prob, scaled = policy.log_prob(action).sum(1), self.return_scale.scaled(returns)
        flown = observation, action, mean, policy.stddev, log_prob
        return Batch(*flown, advantage, scaled, remembered, goes_on)

    def scaled_value(self, observation: Tensor) -> Tensor:
        """The mean of the critic's values of the parts. It sees all privileged values with each."""
        own = observation[:, : self.features].unflatten(1, (self.critic_parts, -1))
        privileged = observation[:, None, self.features :].expand(-1, self.critic_parts, -1)
        values = self.critic(torch.cat([own, privileged], 2).flatten(0, 1))
        return values.reshape(-1, self.critic_parts).mean(1)

    def value(self, observations: np.ndarray) -> np.ndarray:
        rows = self.tensor(observations).reshape(-1, self.critic_features)
        scaled = torch.cat([*map(self.scaled_value, rows.split(2048))])  # stays in the cache
        return self.return_scale.unscaled(scaled).numpy(force=True).reshape(observations.shape[:-1])

    def policy(self) -> nn.Module:
        return self.actor.network

    def statistics(self) -> dict[str, float]:
        logged = {name: getattr(self, name).item() for name in ("beta", "kl", "value_loss")}
        return logged | {"std": self.actor.std().mean().item()}
