"""A replay buffer of n-step transitions, filled from many envs at once."""

from typing import Any, NamedTuple

import numpy as np
from torch import Tensor


class Batch(NamedTuple):
    """Transitions of up to n steps. The target of one is reward + discount × Q(following)."""

    observation: Tensor
    action: Tensor
    following: Tensor
    reward: Tensor
    discount: Tensor


class Replay:
    """Each row is observation, action, next observation, return and the next value's discount."""

    def __init__(
        self, capacity: int, envs: int, features: int, actions: int, n_step: int, gamma: float
    ) -> None:
        self.features, self.gamma = features, gamma
        self._inputs = features + actions
        width = self._inputs + features + 2
        self.rows = np.zeros((capacity, width), np.float32)
        # The last `n_step` transitions of each env, still gathering rewards while `open`.
        self.pending = np.zeros((n_step, envs, width), np.float32)
        self.open = np.zeros((n_step, envs), bool)
        self.steps = self.added = 0

    def __len__(self) -> int:
        return min(self.added, len(self.rows))

    def add(
        self,
        observation: np.ndarray,
        action: np.ndarray,
        reward: np.ndarray,
        following: np.ndarray,
        terminated: np.ndarray,
        truncated: np.ndarray,
    ) -> None:
        """One step of every env. `following` is the episode's own next state, not a reset's."""
        pending, steps, n_step = self.pending, self.steps, len(self.pending)
        newest = pending[steps % n_step]
        newest[:, : self.features], newest[:, self.features : self._inputs] = observation, action
        newest[:, -2:] = 0, 1
        self.open[steps % n_step] = True
        np.copyto(pending[..., self._inputs : -2], following, where=self.open[..., None])
        pending[..., -2] += self.open * pending[..., -1] * reward
        pending[..., -1] *= np.where(self.open, self.gamma * ~terminated, 1)
        self.open &= ~(terminated | truncated)

        self.steps += 1
        if steps + 1 >= n_step:
            places = (self.added + np.arange(len(reward))) % len(self.rows)
            self.rows[places] = pending[(steps + 1) % n_step]
            self.added += len(reward)

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return self.rows.take(rng.integers(len(self), size=count), 0)

    def batch(self, rows: Tensor) -> Batch:
        widths = [self.features, self._inputs - self.features, self.features, 1, 1]
        return Batch(*rows.split(widths, dim=1))

    def state_dict(self, with_rows: bool = True) -> dict[str, Any]:
        arrays = {"rows": self.rows[: len(self) * with_rows], "pending": self.pending}
        return arrays | {"open": self.open, "steps": self.steps, "added": self.added}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.rows[: len(state["rows"])] = state["rows"]
        self.pending[:], self.open[:] = state["pending"], state["open"]
        self.steps, self.added = state["steps"], state["added"]
