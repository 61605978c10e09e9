"""Our batched env as a Stable-Baselines3 `VecEnv`, which sbx takes too."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from stable_baselines3.common.vec_env import VecEnv

from quad_mj.common import QuadError


class Sb3VecEnv(VecEnv):
    """All crafts step in one call, with no process or Python loop for each."""

    def __init__(self, env: VectorEnv) -> None:
        if env.metadata.get("autoreset_mode") != AutoresetMode.SAME_STEP:
            raise QuadError("Stable-Baselines3 needs a vector env with same-step autoreset")
        self.env = env
        self.next_seed: int | None = None
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)

    def seed(self, seed: int | None = None) -> list[int | None]:
        self.next_seed = seed
        return [seed] * self.num_envs

    def reset(self) -> np.ndarray:
        seed, self.next_seed = self.next_seed, None
        return self.env.reset(seed=seed)[0]

    def step_async(self, actions: np.ndarray) -> None:
        self.actions = actions

    def step_wait(self) -> tuple[Any, Any, Any, list[dict[str, Any]]]:
        observation, reward, terminated, truncated, info = self.env.step(self.actions)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for n in np.flatnonzero(ended := terminated | truncated):
            infos[n]["terminal_observation"] = info["final_obs"][n]
            infos[n]["TimeLimit.truncated"] = not terminated[n]
        return observation, reward.astype(np.float32), ended, infos

    def close(self) -> None:
        self.env.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        count = self.num_envs if indices is None else np.size(indices)
        return [getattr(self.env, attr_name)] * count

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise NotImplementedError("the crafts are one batch: set the attribute on `.env`")

    def env_method(self, method_name: str, *args: Any, **kwargs: Any) -> list[Any]:
        raise NotImplementedError("the crafts are one batch: call the method on `.env`")

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self.get_attr("num_envs", indices)]
