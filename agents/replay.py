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
        pending, n_step, discount = self.pending, len(self.pending), self.gamma * ~terminated
        newest, self.steps = self.steps % n_step, self.steps + 1
        columns = [observation, action, following, reward[:, None], discount[:, None]]
        if n_step > 1:
            np.copyto(pending[..., self._inputs : -2], following, where=self.open[..., None])
            pending[..., -2] += self.open * pending[..., -1] * reward
            pending[..., -1] *= np.where(self.open, discount, 1)
            self.open[newest] = True
            self.open &= ~(terminated | truncated)
        np.concatenate(columns, axis=1, out=pending[newest])
        if self.steps >= n_step:
            places = np.arange(self.added, self.added + len(reward)) % len(self.rows)
            self.rows[places] = pending[self.steps % n_step]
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
