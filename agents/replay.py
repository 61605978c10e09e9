"""A replay buffer of n-step transitions, filled from many envs at once."""

import numpy as np
import torch
from torch import Tensor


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
        self.counters = {"steps": 0, "rows": 0}

    def __len__(self) -> int:
        return min(self.counters["rows"], len(self.rows))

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
        pending, steps, n_step = self.pending, self.counters["steps"], len(self.pending)
        newest = pending[steps % n_step]
        newest[:, : self.features], newest[:, self.features : self._inputs] = observation, action
        newest[:, -2:] = 0, 1
        self.open[steps % n_step] = True
        np.copyto(pending[..., self._inputs : -2], following, where=self.open[..., None])
        pending[..., -2] += self.open * pending[..., -1] * reward
        pending[..., -1] *= np.where(self.open, self.gamma * ~terminated, 1)
        self.open &= ~(terminated | truncated)

        self.counters["steps"] += 1
        if steps + 1 >= n_step:
            places = (self.counters["rows"] + np.arange(len(reward))) % len(self.rows)
            self.rows[places] = pending[(steps + 1) % n_step]
            self.counters["rows"] += len(reward)

    def sample(self, count: int, rng: np.random.Generator, device: str) -> tuple[Tensor, ...]:
        """Observation and action side by side, the next observation, the return, the discount."""
        rows = torch.as_tensor(
            self.rows.take(rng.integers(len(self), size=count), 0), device=device
        )
        return rows.split([self._inputs, self.features, 1, 1], dim=1)

    def state(self, with_rows: bool) -> dict[str, object]:
        rows = self.rows[: len(self) * with_rows]
        return {"rows": rows, "pending": self.pending, "open": self.open, "counters": self.counters}
