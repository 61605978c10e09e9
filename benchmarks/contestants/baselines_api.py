"""What Stable-Baselines3 and sbx share: their env interface and their constructors."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv

from benchmarks.contestants import Recipe, Report, make_env


class Adapter(VecEnv):
    def __init__(self, env: Any, seed: int) -> None:
        self.env, self.first_seed = env, seed
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)
        self.no_news: list[dict[str, Any]] = [{} for _ in range(env.num_envs)]

    def reset(self) -> Any:
        return self.env.reset(seed=self.first_seed)[0]

    def step_async(self, actions: np.ndarray) -> None:
        self.actions = actions

    def step_wait(self) -> Any:
        observation, reward, _, truncated, info = self.env.step(self.actions)
        news = self.no_news
        if "final_obs" in info:  # the rate task's episodes end by truncation alone
            news = list(news)
            for n in np.flatnonzero(truncated):
                news[n] = {
                    "terminal_observation": info["final_obs"][n],
                    "TimeLimit.truncated": True,
                }
        return observation, reward.astype(np.float32), truncated, news

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.env, attr_name)] * self.num_envs

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False] * self.num_envs

    def close(self) -> None:
        self.env.close()

    set_attr = env_method = None  # type: ignore[assignment]


def train_with(
    library: Any,
    relu: Any,
    layers: Callable[[Any], Any],
    algorithm: str,
    recipe: Recipe,
    seed: int,
    threads: int,
    report: Report,
) -> None:
    env: Any = Adapter(make_env(recipe, threads), seed)
    if algorithm == "ppo":
        from stable_baselines3.common.vec_env import VecNormalize

        env = VecNormalize(env, norm_obs=False, gamma=recipe["gamma"])
        sizes = {"pi": recipe["actor"], "vf": recipe["critic"]}
        network = {"net_arch": sizes, "log_std_init": math.log(recipe["initial_std"])}
        options = {
            "n_steps": recipe["horizon"],
            "batch_size": recipe["minibatch"],
            "n_epochs": recipe["epochs"],
            "gae_lambda": recipe["gae_lambda"],
            "gamma": recipe["gamma"],
            "clip_range": recipe["clip"],
            "max_grad_norm": 1.0,
            "learning_rate": lambda left: recipe["lr"] * left,
        }
    else:
        network = {"net_arch": recipe["actor"]}
        options = {"batch_size": recipe["batch"], "gradient_steps": recipe["updates"]}
        options |= {"learning_starts": recipe["warmup"], "buffer_size": 100_000}
    make = getattr(library, algorithm.upper())
    model = make(
        "MlpPolicy", env, policy_kwargs=network | {"activation_fn": relu}, seed=seed, **options
    )

    class Reporter(BaseCallback):
        def _on_rollout_start(self) -> None:
            report(model.num_timesteps, lambda: layers(model))

        def _on_step(self) -> bool:
            return True

    model.learn(recipe["steps"], callback=Reporter(), log_interval=None)
