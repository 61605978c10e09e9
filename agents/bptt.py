"""Backpropagation through time: gradients of the reward, through a model of the env.

As in Wiedemann and others, "Training efficient controllers via analytic policy gradient", 2023,
with short windows that go on from each other. A Lagrange multiplier holds a load to its budget.
"""

import math
from typing import Annotated, Any

import numpy as np
import torch
from gymnasium.vector import VectorEnv
from pydantic import Field
from torch import Tensor, nn

from quad_mj import live_state
from quad_mj.agents.learner import Learner, check_updates
from quad_mj.agents.networks import ActorSettings, by_part
from quad_mj.agents.optimizers import Adam
from quad_mj.checking import Positive
from quad_mj.errors import QuadError

FIRST_MULTIPLIER, MULTIPLIERS = 0.1, (0.02, 10.0)  # even a load within its budget is not free
MULTIPLIER_RATE = 0.05
SMOOTHING = 0.02  # of the reward's running size, which makes the loss free of units


class Bptt(ActorSettings):
    lr: Positive
    horizon: Annotated[int, Field(ge=1, le=256)]

    def check(self, steps: int) -> None:
        check_updates(steps // (self.envs * self.horizon), steps, "lower agent.envs")

    def learner(self, env: VectorEnv, steps: int, seed: int, device: str, threads: int) -> Learner:
        return BpttLearner(self, env, steps, seed)


class ModelStep(torch.autograd.Function):
    """The model keeps its state. `state` is here only so that gradients pass from step to step."""

    @staticmethod
    def forward(context: Any, model: Any, state: Tensor, action: Tensor) -> tuple[Tensor, ...]:
        results, context.pullback = model.step(action.detach().numpy())
        return tuple(map(torch.from_numpy, results))

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        by_state, by_action = context.pullback(*(gradient.numpy() for gradient in gradients))
        return None, torch.from_numpy(by_state), torch.from_numpy(by_action).nan_to_num(0, 0, 0)


class Descent(nn.Module):
    """Improves any torch policy on a differentiable env, one window at a time."""

    def __init__(self, policy: nn.Module, model: Any, horizon: int) -> None:
        super().__init__()
        self.policy, self.model, self.horizon = policy, model, horizon
        self.optimizer = Adam(policy, max_grad_norm=1.0)
        self.multiplier = nn.Buffer(torch.tensor(FIRST_MULTIPLIER))
        self.reward_size = nn.Buffer(torch.zeros(()))

    def update(self, lr: float) -> dict[str, float]:
        reward, load, error = self._window()
        with torch.no_grad():
            self.reward_size.lerp_(
                reward.abs(), max(SMOOTHING, 1 / (1 + self.optimizer.steps.item()))
            )
            self.multiplier.mul_(torch.exp(MULTIPLIER_RATE * (load - 1).clamp(max=1)))
            self.multiplier.clamp_(*MULTIPLIERS)
        loss = -reward / self.reward_size + self.multiplier * load
        self.optimizer.descend(loss, torch.tensor(lr))
        return {
            "model_error": error.item(),
            "load": load.item(),
            "multiplier": float(self.multiplier),
        }

    def _window(self) -> Tensor:
        """The mean reward, load and error."""
        state, observation = map(torch.from_numpy, self.model.open_window(self.horizon))
        scores = []
        for _ in range(self.horizon):
            action = self.policy(observation.float())
            state, observation, score = ModelStep.apply(self.model, state, action)
            scores.append(score)
        return torch.cat(scores).mean(dim=0).float()


class BpttLearner(Learner):
    """The env itself flies a step in each update, only so that the learning curve is MuJoCo's."""

    def __init__(self, settings: Bptt, env: Any, budget: int, seed: int) -> None:
        super().__init__(env, seed)
        if not hasattr(env.task, "differentiable"):
            raise QuadError(f"agent={settings.name} needs a model: use task=flight or task=track")
        self.settings, self.budget = settings, budget
        self.model = env.task.differentiable(
            env.conditions, env.architecture, env.reward, env.num_envs
        )
        self.model.reset(seed)
        self.actor = settings.build_actor(self.width, self.actions // self.parts)
        self.descent = Descent(ByPart(self.actor, self.parts), self.model, settings.horizon)
        self.latest: dict[str, float] = {}

    def iterate(self) -> None:
        self.latest = self.descent.update(self.settings.lr * annealed(self.steps / self.budget))
        with torch.no_grad():
            action = self.descent.policy(self.tensor(self.observation))
        self.observation, *_ = self.env.step(action.numpy())
        self.steps += self.env.num_envs * self.settings.horizon

    def policy(self) -> nn.Module:
        return self.actor

    def statistics(self) -> dict[str, float]:
        return self.latest

    def state_dict(self) -> dict[str, Any]:
        model = live_state.snapshot(self.model.live_state())
        return super().state_dict() | {"descent": self.descent.state_dict(), "model": model}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        self.descent.load_state_dict(state["descent"])
        live_state.restore(self.model.live_state, state["model"])


class ByPart(nn.Module):
    def __init__(self, network: nn.Module, parts: int) -> None:
        super().__init__()
        self.network, self.parts = network, parts

    def forward(self, observation: Tensor) -> Tensor:
        if self.parts == 1:
            return self.network(observation)
        return by_part(self.network, observation, self.parts)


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
