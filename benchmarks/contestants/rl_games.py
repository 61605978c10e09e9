"""Stock rl-games, through its own runner."""

import math
import tempfile
from typing import Any

from rl_games.common import env_configurations, vecenv
from rl_games.common.algo_observer import AlgoObserver
from rl_games.common.ivecenv import IVecEnv
from rl_games.torch_runner import Runner

from benchmarks.contestants import Recipe, Report, make_env, relu_network


class Adapter(IVecEnv):
    def __init__(self, env: Any, seed: int) -> None:
        self.env, self.first_seed = env, seed

    def reset(self) -> Any:
        return self.env.reset(seed=self.first_seed)[0]

    def step(self, actions: Any) -> Any:
        observation, reward, crashed, truncated, _ = self.env.step(actions)
        return observation, reward, crashed | truncated, {"time_outs": truncated}

    def get_env_info(self) -> dict[str, Any]:
        env = self.env
        return {
            "observation_space": env.single_observation_space,
            "action_space": env.single_action_space,
        }


class Reporter(AlgoObserver):
    def __init__(self, report: Report) -> None:
        self.report = report

    def after_init(self, agent: Any) -> None:
        self.agent = agent

    def after_print_stats(self, *_: Any) -> None:
        self.report(self.agent.frame, self._layers)

    def _layers(self) -> Any:
        network = self.agent.model.a2c_network
        linear = [*network.actor_mlp[::2], network.mu]
        weights = [layer.weight.numpy(force=True).T for layer in linear]
        return relu_network(weights, [layer.bias.numpy(force=True) for layer in linear])


def train(algorithm: str, recipe: Recipe, seed: int, threads: int, report: Report) -> None:
    vecenv.register("QUAD", lambda *_, **__: Adapter(make_env(recipe, threads), seed))
    env_configurations.register("quad", {"vecenv_type": "QUAD"})
    space = {
        "mu_activation": "None",
        "sigma_activation": "None",
        "fixed_sigma": True,
        "mu_init": {"name": "orthogonal_initializer", "gain": 0.01},
        "sigma_init": {"name": "const_initializer", "val": math.log(recipe["initial_std"])},
    }
    # Its actor and critic have the same sizes.
    mlp = {"units": recipe["actor"], "activation": "relu", "initializer": {"name": "default"}}
    network = {"name": "actor_critic", "separate": True, "space": {"continuous": space}, "mlp": mlp}
    config = {
        "name": "quad",
        "env_name": "quad",
        "device": "cpu",
        "torch_compile": False,
        "num_actors": recipe["envs"],
        "horizon_length": recipe["horizon"],
        "ppo": True,
        "minibatch_size": recipe["minibatch"],
        "mini_epochs": recipe["epochs"],
        "gamma": recipe["gamma"],
        "tau": recipe["gae_lambda"],
        "e_clip": recipe["clip"],
        "learning_rate": recipe["lr"],
        "lr_schedule": "linear",
        "grad_norm": 1.0,
        "max_epochs": recipe["steps"] // (recipe["envs"] * recipe["horizon"]),
        "normalize_advantage": True,
        "normalize_value": True,
        "normalize_input": False,
        "truncate_grads": True,
        "clip_value": False,
        "critic_coef": 1,
        "entropy_coef": 0,
        **{
            "bounds_loss_coef": 0,
            "reward_shaper": {},
            "print_stats": False,
            "save_best_after": 10**9,
        },
    }
    model = {"algo": {"name": "a2c_continuous"}, "model": {"name": "continuous_a2c_logstd"}}
    with tempfile.TemporaryDirectory() as config["train_dir"]:
        runner = Runner(Reporter(report))
        setup = {
            "seed": seed + 1,
            "torch_threads": recipe.get("torch_threads", threads),
        }  # 0 is no seed
        runner.load({"params": model | setup | {"network": network, "config": config}})
        runner.run({"train": True})
