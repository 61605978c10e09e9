"""What Stable-Baselines3 and sbx share: their constructors."""

import math
from collections.abc import Callable
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback

from benchmarks.contestants import Recipe, Report, make_env
from quad_mj.agents.stable_baselines import Sb3VecEnv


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
    env: Any = Sb3VecEnv(make_env(recipe, threads))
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
