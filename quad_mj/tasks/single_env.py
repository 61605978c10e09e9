"""The single Gymnasium env: the batch with one member."""

from typing import Any, ClassVar

import gymnasium
import numpy as np

from quad_mj.tasks.env import RENDER_MODES, QuadVectorEnv


class QuadEnv(gymnasium.Env):
    metadata: ClassVar[dict[str, Any]] = {"render_modes": RENDER_MODES}  # type: ignore[misc]

    def __init__(self, batch: QuadVectorEnv) -> None:
        """`batch` has one craft, and its autoreset is disabled."""
        self.batch, self.render_mode, self.controller = batch, batch.render_mode, batch.controller
        self.observation_space = batch.single_observation_space
        self.action_space = batch.single_action_space
        self.metadata = self.metadata | {"render_fps": batch.metadata["render_fps"]}  # type: ignore[misc]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self.batch.np_random = self.np_random
        return self.batch.reset()[0][0], {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.batch.step([action])
        signals = {name: values.item() for name, values in info.items()}
        return observation[0], reward.item(), terminated.item(), truncated.item(), signals

    def render(self) -> Any:
        frames = self.batch.render()
        return frames and frames[0]

    def close(self) -> None:
        self.batch.close()
