"""Backpropagation through time: gradients of the reward, through a model of the env.

As in Wiedemann and others, "Training efficient controllers via analytic policy gradient", 2023,
with short windows that go on from each other. A Lagrange multiplier holds the chatter to a budget.
"""

import math
from functools import partial
from typing import Annotated, Any, ClassVar

import numpy as np
import torch
from gymnasium.vector import VectorEnv
from pydantic import Field
from torch import Tensor, nn

from quad_mj.agents.learner import Learner, check_updates
from quad_mj.agents.memory import recall
from quad_mj.agents.networks import ActorSettings
from quad_mj.agents.optimizers import Adam
from quad_mj.common.checking import Positive

FIRST_MULTIPLIER, MULTIPLIERS = 0.1, (0.02, 10.0)  # even chatter within its budget is not free
MULTIPLIER_RATE = 0.05
SMOOTHING = 0.02  # of the reward's running size, which makes the loss free of units
OUTLIER = 10.0  # times the median craft's gradient: no craft's may be larger
TINY = 1e-300


class Bptt(ActorSettings):
    needs_model: ClassVar[bool] = True
    trains_memory: ClassVar[bool] = True

    lr: Positive
    horizon: Annotated[int, Field(ge=1, le=256)]

    def check(self, steps: int) -> None:
        check_updates(steps // (self.envs * self.horizon), steps, "lower agent.envs")

    def learner(self, env: VectorEnv, steps: int, seed: int, device: str, threads: int) -> Learner:
        return BpttLearner(self, env, steps, seed)


class ModelStep(torch.autograd.Function):
    """The model keeps its state and scores. `scores` is here only to bring their gradient back."""

    @staticmethod
    def forward(context: Any, model: Any, step: int, scores: Tensor, action: Tensor) -> Any:
        context.step_back, context.actions = partial(model.step_back, step), action.shape[1]
        return scores.clone(), _tensor(model.step(step, action.detach().numpy()))

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> Any:
        by_scores, by_observation = gradients
        limit_outliers(gradient := context.step_back(by_observation.numpy(), by_scores.numpy()))
        return None, None, by_scores, _tensor(gradient[:, -context.actions :])


def _tensor(array: np.ndarray) -> Tensor:
    return torch.from_numpy(array.astype(np.float32, order="C"))


def limit_outliers(gradient: np.ndarray) -> None:
    """It has a row for each craft. One craft in a chaotic tumble must not decide an update."""
    sizes = np.sqrt(np.einsum("ij,ij->i", gradient, gradient))
    ordered = np.sort(sizes)
    first, end = ordered.searchsorted((TINY, np.inf))
    limit = OUTLIER * ordered[(first + end) // 2] if first < end else 0.0
    if not ordered[-1] <= limit:
        for craft in np.flatnonzero(~(sizes <= limit)):
            size = sizes[craft]
            gradient[craft] = gradient[craft] * (limit / size) if size < np.inf else 0


class Descent(nn.Module):
    """Improves any torch policy on a differentiable env, one window at a time."""

    def __init__(self, policy: nn.Module, model: Any, horizon: int, parts: int = 1) -> None:
        super().__init__()
        torch.set_num_threads(1)  # more would only wait, by spinning, on steps this small
        self.policy, self.model, self.horizon, self.parts = policy, model, horizon, parts
        self.optimizer = Adam(policy, max_grad_norm=1.0)
        self.multiplier = nn.Buffer(torch.tensor(FIRST_MULTIPLIER))
        self.reward_size = nn.Buffer(torch.zeros(()))
        self.memory = nn.Buffer(torch.zeros(model.count, parts * getattr(policy, "units", 0)))

    def update(self, lr: float) -> dict[str, float]:
        reward, chatter_share, error = self._fly()
        with torch.no_grad():
            self.reward_size.lerp_(
                reward.abs(), max(SMOOTHING, 1 / (1 + self.optimizer.steps.item()))
            )
            self.multiplier.mul_(torch.exp(MULTIPLIER_RATE * (chatter_share - 1).clamp(max=1)))
            self.multiplier.clamp_(*MULTIPLIERS)
        loss = -reward / self.reward_size.clamp(min=1e-12) + self.multiplier * chatter_share
        self.optimizer.descend(loss, torch.tensor(lr))
        return {
            "model_error": error.item(),
            "load": chatter_share.item(),
            "multiplier": float(self.multiplier),
        }

    def _fly(self) -> Tensor:
        """A window's mean reward, chatter over its budget, and error."""
        observation, restarted = map(_tensor, self.model.open_window(self.horizon))
        memory, scores = self.memory * (1 - restarted[:, None]), torch.zeros(3)
        for step in range(self.horizon):
            action, memory = recall(self.policy, observation, memory, self.parts)
            scores, observation = ModelStep.apply(self.model, step, scores, action)
        self.memory.copy_(memory.detach())
        return scores + _tensor(self.model.close_window())


class BpttLearner(Learner):
    """It flies the task's model, and never the env."""

    def __init__(self, settings: Bptt, env: Any, budget: int, seed: int) -> None:
        super().__init__(env, seed)
        self.settings, self.budget = settings, budget
        self.flown = env.task.differentiable(env.conditions, env.frontend, env.reward, env.num_envs)
        self.flown.reset(seed)
        actor = settings.build_actor(self.width, self.actions // self.parts)
        self.descent = Descent(actor, self.flown, settings.horizon, self.parts)
        self.latest: dict[str, float] = {}

    def iterate(self) -> None:
        self.latest = self.descent.update(self.settings.lr * annealed(self.steps / self.budget))
        self.steps += self.env.num_envs * self.settings.horizon

    def policy(self) -> nn.Module:
        return self.descent.policy

    def statistics(self) -> dict[str, float]:
        return self.latest

    def state_dict(self) -> dict[str, Any]:
        own = {"descent": self.descent.state_dict(), "model": self.flown.state_dict()}
        return super().state_dict() | own

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        self.descent.load_state_dict(state["descent"])
        self.flown.load_state_dict(state["model"])


class Constant(nn.Module):
    """A policy that is only its positive numbers, such as a PID's gains. Zeros stay zero."""

    def __init__(self, start: np.ndarray, lowest: np.ndarray, highest: np.ndarray) -> None:
        super().__init__()
        self.is_used = torch.tensor(start > 0)
        own, self.lowest, self.highest = (
            torch.tensor(np.where(start > 0, x, 1), dtype=torch.float32).log()
            for x in (start, lowest, highest)
        )
        self.logarithms = nn.Parameter(own)

    def forward(self, observation: Tensor) -> Tensor:
        return (self.is_used * self.logarithms.exp()).expand(len(observation), -1)

    @torch.no_grad()
    def bound(self, at_least: dict[int, int]) -> None:
        """Bring each within its range, and each of `at_least` up to the one that it maps to."""
        self.logarithms.clamp_(self.lowest, self.highest)
        for higher, lower in at_least.items():
            self.logarithms[higher].clamp_(min=self.logarithms[lower])

    def values(self) -> np.ndarray:
        return self(torch.zeros(1))[0].detach().numpy().astype(float)


def annealed(done: float) -> float:
    """A share of the learning rate: a short rise, and then half a cosine."""
    return min(1.0, 0.02 + 25 * done) * (1 + math.cos(math.pi * done)) / 2
