"""PPO on rl-games, with an adaptive KL penalty or with rl-games' own clipped loss."""

import copy
import math
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import torch
from gymnasium.vector import VectorEnv
from torch import Tensor

from quad_mj.agents.gaussian import Gaussian, Gradient
from quad_mj.agents.learner import Learner
from quad_mj.agents.networks import Adam, Mlp, Sgd
from quad_mj.agents.rl_games_base import QuietA2CAgent
from quad_mj.settings import Ppo

ACTOR_NEEDS = ["obs", "actions", "mu", "old_logp_actions", "advantages"]
CRITIC_NEEDS = ["obs", "returns"]
KL_BAND = 1.5  # β stays put while the KL is within this factor of its target
SMALL_OBSERVATION = 0.1
BETA_RANGE = (1e-3, 1e3)


def adapted_beta(beta: float, kl: float, target: float, factor: float) -> float:
    """A stronger penalty after a step that was too long, a weaker one after one too short."""
    if kl > target * KL_BAND:
        beta /= factor
    elif kl < target / KL_BAND:
        beta *= factor
    return min(max(beta, BETA_RANGE[0]), BETA_RANGE[1])


class PpoLearner(Learner, QuietA2CAgent):
    """Replaces rl-games' rollout and gradient step, whose KL and time-outs are not fit for use."""

    squash = False
    device = "cpu"  # rl-games makes this a read-only property

    def __init__(
        self, env: VectorEnv, settings: Ppo, budget: int, seed: int, device: str, threads: int = 1
    ) -> None:
        Learner.__init__(self, env, budget, seed, device)
        QuietA2CAgent.__init__(self, env, settings, budget, device)
        self.settings = settings
        self.helper = ThreadPoolExecutor(1) if threads > 1 else None
        outputs = self.actions // self.parts
        self.actor = self._make_actor(settings.actor, settings.actor_bias, extra=outputs)
        self.actor.extra.fill_(math.log(settings.initial_std))
        self.critic = Mlp([self.features, *settings.critic, 1], self.rng, device)
        optimizer = Adam if settings.optimizer == "adam" else Sgd
        self.optimizers = [optimizer(n.parameters, n.gradient) for n in (self.actor, self.critic)]
        self.counters |= {"beta": settings.beta, "kl": 0.0, "value_loss": 0.0}

    def iterate(self) -> None:
        self.train_epoch()

    def train_epoch(self) -> None:
        settings, counters = self.settings, self.counters
        self.last_lr, _ = self.scheduler.update(settings.lr, 0, 0, self.steps, 0)
        self.old_std = self.actor.extra.repeat(self.parts).exp()
        self.prepare_dataset(self.play_steps())
        samples = self.dataset.values_dict
        orders = [self.rng.permutation(self.batch_size) for _ in range(settings.epochs)]
        # The two networks share nothing, so each can have a core. The result is the same.
        fit_critic = partial(self._passes, self.fit_critic, samples, CRITIC_NEEDS, orders)
        critic = self.helper.submit(fit_critic).result if self.helper else fit_critic
        counters["kl"] = self._passes(self.calc_gradients, samples, ACTOR_NEEDS, orders)
        counters["value_loss"] = critic()
        counters["beta"] = adapted_beta(
            counters["beta"], counters["kl"], settings.kl_target, settings.beta_factor
        )
        counters["steps"] += self.batch_size

    def play_steps(self) -> dict[str, Tensor]:
        """One rollout. A time-out is worth its reward plus the value of the state it ended in."""
        shape = (self.horizon_length, self.num_actors)
        observations = np.empty((shape[0] + 1, shape[1], self.features), np.float32)
        rewards, dones = np.empty((*shape, 1), np.float32), np.zeros((shape[0] + 1, shape[1]), bool)
        noise, means = self._normal(*shape, self.actions) * self.old_std, []
        for t in range(shape[0]):
            observations[t] = self.observation
            means.append(self._mean(self._tensor(observations[t])))
            action = (means[t] + noise[t]).numpy(force=True)
            self.observation, rewards[t, :, 0], ended, timed_out, info = self.env.step(action)
            dones[t + 1] = ended | timed_out
            if "final_obs" in info and (cut := timed_out & ~ended).any():
                final = self._tensor(np.stack(info["final_obs"][cut]))
                rewards[t, cut] += self.gamma * self._value(final).numpy(force=True)
        observations[-1] = self.observation

        states, over = self._tensor(observations), self._tensor(dones)
        values = torch.cat([self._value(part) for part in states.flatten(0, 1).split(2048)])
        values = values.view(-1, shape[1], 1)
        advantages = self.discount_values(
            over[-1], values[-1], over[:-1], values[:-1], self._tensor(rewards)
        )
        mean = torch.cat(means)
        actions = mean + noise.flatten(0, 1)
        return {
            "obses": states[:-1].flatten(0, 1),
            "values": values[:-1].flatten(0, 1),
            "returns": (advantages + values[:-1]).flatten(0, 1),
            "neglogpacs": Gaussian(mean, self.old_std.log()).neg_log_prob(actions),
            "actions": actions,
            "mus": mean,
            "sigmas": self.old_std,
            "dones": over,
        }

    def calc_gradients(self, batch: dict[str, Tensor]) -> float:
        """One step of the actor on a minibatch. Returns its KL from the rollout's policy."""
        policy = Gaussian(self._mean(batch["obs"]), torch.cat([self.actor.extra] * self.parts))
        (by_mean, by_log_std), kl = self.loss_gradient(batch, policy)
        self.actor.backward(by_mean.view(1, -1, len(self.actor.extra)))
        torch.sum(by_log_std.view(self.parts, -1), 0, out=self.actor.extra_gradient)
        self._step(self.optimizers[0])
        return kl

    def loss_gradient(self, batch: dict[str, Tensor], policy: Gaussian) -> tuple[Gradient, float]:
        """Of β KL − ratio × advantage or of the clipped loss, with the gain penalty; and the KL."""
        old, new = batch["old_logp_actions"], policy.neg_log_prob(batch["actions"])
        kl, kl_gradient = policy.kl_from(batch["mu"], self.old_std)
        if self.settings.loss == "clip":
            new.requires_grad_()
            loss = self.actor_loss_func(old, new, batch["advantages"], True, self.e_clip).sum()
            beta, (slope,) = 0.0, torch.autograd.grad(loss, new)
        else:
            beta, slope = self.counters["beta"], (old - new).exp_().mul_(batch["advantages"])
        gradient = policy.neg_log_prob_gradient(batch["actions"], slope / len(old))
        for total, part in zip(gradient, kl_gradient, strict=True):
            total.add_(part, alpha=beta)
        if weight := self.settings.gain_penalty:
            # On |mean|² / size: exploration hides the limit cycles of a high gain from the reward.
            size = batch["obs"].square().sum(1, keepdim=True).add_(SMALL_OBSERVATION**2)
            gradient.by_mean.addcdiv_(policy.mean, size, value=2 * weight / len(old))
        return gradient, kl

    def fit_critic(self, batch: dict[str, Tensor]) -> float:
        miss = self.critic(batch["obs"]).sub_(batch["returns"])
        self.critic.backward(miss * (2 / miss.numel()))
        self._step(self.optimizers[1])
        return miss.square().mean().item()

    def statistics(self) -> dict[str, float]:
        logged = {name: value for name, value in self.counters.items() if name != "steps"}
        return logged | {"std": self.actor.extra.exp().mean().item()}

    def state(self) -> dict[str, object]:
        actor, critic = (optimizer.state() for optimizer in self.optimizers)
        scale = dict(self.value_mean_std.state_dict())
        return super().state() | {"actor": actor, "critic": critic, "value_scale": scale}

    def _passes(
        self, step: Any, samples: dict[str, Tensor], needs: list[str], orders: list[np.ndarray]
    ) -> float:
        """`step` on every minibatch of every epoch. Returns the last epoch's mean result."""
        dataset = copy.copy(self.dataset)
        for order in (torch.as_tensor(order, device=self.device) for order in orders):
            dataset.update_values_dict(
                {name: samples[name].index_select(0, order) for name in needs}
            )
            results = [step(dataset[index]) for index in range(len(dataset))]
        return float(np.mean(results))

    def _step(self, optimizer: Sgd) -> None:
        if (norm := float(optimizer.gradient.norm())) > self.grad_norm:
            optimizer.gradient *= self.grad_norm / norm
        optimizer.step(self.last_lr)

    def _mean(self, observation: Tensor) -> Tensor:
        return self.actor(self._by_part(observation)).view(-1, self.actions)

    def _value(self, observation: Tensor) -> Tensor:
        self.value_mean_std.eval()
        return self.value_mean_std(self.critic(observation)[0], denorm=True)
