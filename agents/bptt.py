"""Backpropagation through time: gradients of the reward, through a model of the env.

As in Wiedemann and others, "Training efficient controllers via analytic policy gradient", 2023,
with short windows that go on from each other. A Lagrange multiplier holds the chatter to a budget.
"""

import math
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
import torch
from gymnasium.vector import VectorEnv
from pydantic import Field
from torch import Tensor, nn

from quad_mj.agents.learner import Learner, check_updates
from quad_mj.agents.networks import ActorSettings
from quad_mj.agents.optimizers import Adam
from quad_mj.agents.soap import Soap
from quad_mj.agents.unrolled import Unrolled
from quad_mj.common.checking import Positive
from quad_mj.common.kernel import kernel_with_nan

FIRST_MULTIPLIER, MULTIPLIERS = 0.1, (0.02, 10.0)  # even chatter within its budget is not free
MULTIPLIER_RATE = 0.05
SMOOTHING = 0.02  # of the reward's running size, which makes the loss free of units
OUTLIER = 10.0  # times the median craft's gradient: no craft's may be larger
ALIGN_EVERY = 10  # updates, for SOAP


class Bptt(ActorSettings):
    needs_model: ClassVar[bool] = True
    trains_memory: ClassVar[bool] = True

    lr: Positive
    horizon: Annotated[int, Field(ge=1, le=256)]
    optimizer: Literal["adam", "soap"] = "adam"
    start_from: str | None = None  # a run, or a shipped controller

    def check(self, steps: int) -> None:
        check_updates(steps // (self.envs * self.horizon), steps, "lower agent.envs")

    def learner(self, env: VectorEnv, steps: int, seed: int, device: str, threads: int) -> Learner:
        return BpttLearner(self, env, steps, seed)


@kernel_with_nan
def limit_outliers(by_state: np.ndarray, by_memory: np.ndarray) -> None:
    """Each has a column for each craft. One craft in a chaotic tumble must not decide an update."""
    squares = np.zeros(by_state.shape[1], by_state.dtype)
    for gradient in (by_state, by_memory):
        for row in range(len(gradient)):
            for craft in range(len(squares)):
                squares[craft] += gradient[row, craft] ** 2
    usual = squares[(squares > 0) & (squares < np.inf)]
    limit = OUTLIER**2 * np.median(usual) if len(usual) else 0.0
    for craft, square in enumerate(squares):
        if not square <= limit:
            share = math.sqrt(limit / square)
            for gradient in (by_state, by_memory):
                for row in range(len(gradient)):
                    gradient[row, craft] = share * gradient[row, craft] if share > 0 else 0


class Descent(nn.Module):
    """Improves any torch policy on a differentiable env, one window at a time."""

    def __init__(
        self, policy: nn.Module, model: Any, horizon: int, parts: int = 1, optimizer: type = Adam
    ) -> None:
        super().__init__()
        torch.set_num_threads(1)  # more would only wait, by spinning, on steps this small
        self.policy, self.model, self.horizon = policy, model, horizon
        self.optimizer = optimizer(policy, max_grad_norm=1.0)  # which moves the weights, so first
        self.unrolled = Unrolled(policy, model, horizon, parts)
        self.multiplier = nn.Buffer(torch.tensor(FIRST_MULTIPLIER))
        self.reward_size = nn.Buffer(torch.zeros(()))
        self.memory = nn.Buffer(torch.zeros(model.count, parts * getattr(policy, "units", 0)))

    def update(self, lr: float) -> dict[str, float]:
        reward, load, error = self._fly()
        self.reward_size.lerp_(reward.abs(), max(SMOOTHING, 1 / (1 + self.optimizer.steps.item())))
        self.multiplier.mul_(torch.exp(MULTIPLIER_RATE * (load - 1).clamp(max=1)))
        self.multiplier.clamp_(*MULTIPLIERS)
        # The loss is −reward / reward_size + multiplier × load.
        self._sweep_back(np.array([-1 / max(self.reward_size.item(), 1e-12), self.multiplier, 0]))
        tensors, by_tensors = self.unrolled.gradients()
        self.optimizer.descend(tensors, torch.tensor(lr), by_tensors)
        if isinstance(self.optimizer, Soap) and self.optimizer.steps % ALIGN_EVERY == 1:
            self.optimizer.align()
        found = {"model_error": error, "load": load, "multiplier": self.multiplier}
        return {name: x.item() for name, x in found.items()}

    def _fly(self) -> Tensor:
        """A window's mean reward, load and error. The load is the chatter over its budget."""
        observation, restarted = self.model.open_window(self.horizon)
        self.unrolled.start(np.where(restarted[:, None], 0, self.memory))
        for step in range(self.horizon):
            observation = self.model.step(step, self.unrolled.act(step, observation))
        self.memory.copy_(torch.from_numpy(self.unrolled.memories[-1]).flatten(1))
        return torch.from_numpy(self.model.close_window()).float()

    def _sweep_back(self, by_scores: np.ndarray) -> None:
        """The chain rule, from the last step to the first. `by_x` is the loss's gradient by x."""
        by_observation = np.zeros((self.model.count, 1, self.model.features))
        by_memory = self.unrolled.by_memory.T.reshape(-1, self.model.count)  # a view
        for step in reversed(range(self.horizon)):
            by_state_and_action = self.model.step_back(step, by_observation, by_scores)
            limit_outliers(by_state_and_action.T, by_memory)
            by_action = by_state_and_action[:, -self.model.actions :]
            by_observation = self.unrolled.act_back(step, by_action)


class BpttLearner(Learner):
    """It flies the task's model, and never the env."""

    def __init__(self, settings: Bptt, env: Any, budget: int, seed: int) -> None:
        super().__init__(env, seed)
        self.settings, self.budget = settings, budget
        self.flown = env.task.differentiable(env.conditions, env.frontend, env.reward, env.num_envs)
        self.flown.reset(seed)
        actor = settings.build_actor(self.width, self.actions // self.parts)
        optimizer = {"adam": Adam, "soap": Soap}[settings.optimizer]
        self.descent = Descent(actor, self.flown, settings.horizon, self.parts, optimizer)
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
