"""rl-games' continuous PPO agent, set up to run on our networks without side effects."""

import contextlib
import io
import tempfile
from typing import Any
from unittest import mock

import torch
from gymnasium.vector import VectorEnv

from quad_mj.settings import Ppo

# One of its example networks calls torch.compile on import, which takes over a second.
with mock.patch("torch.compile", lambda function: function):
    from rl_games.algos_torch import a2c_continuous, model_builder
    from rl_games.algos_torch.running_mean_std import RunningMeanStd
    from rl_games.common import a2c_common
    from rl_games.common.algo_observer import AlgoObserver


class _ValueScale(torch.nn.Module):
    """Stands where rl-games keeps its model. Of that, its dataset code uses the value scale."""

    def __init__(self, _network: object) -> None:
        super().__init__()
        self.value_mean_std = RunningMeanStd((1,))

    def build(self, _config: object) -> "_ValueScale":
        return self

    def is_rnn(self) -> bool:
        return False


model_builder.register_model("quad_mj", _ValueScale)


class QuietA2CAgent(a2c_continuous.A2CAgent):
    """Gives advantages, return scaling, minibatches, the clipped loss and the rate schedule."""

    def __init__(self, env: VectorEnv, settings: Ppo, budget: int, device: str) -> None:
        spaces = {
            "observation_space": env.single_observation_space,
            "action_space": env.single_action_space,
        }
        config: dict[str, Any] = {
            "name": "ppo",
            "env_name": "",
            "env_info": spaces,
            "device": device,
            "num_actors": env.num_envs,
            "horizon_length": settings.horizon,
            "seq_length": 1,
            "minibatch_size": settings.minibatch,
            "mini_epochs": settings.epochs,
            "gamma": settings.gamma,
            "tau": settings.gae_lambda,
            "e_clip": settings.clip,
            "learning_rate": settings.lr,
            "grad_norm": settings.max_grad_norm,
            "lr_schedule": "linear" if settings.anneal else None,
            "max_frames": budget,
            "normalize_advantage": True,
            "normalize_value": True,
            "normalize_input": False,
            "clip_value": False,
            "critic_coef": 1,
            "entropy_coef": 0,
            "reward_shaper": None,
            "features": {"observer": AlgoObserver()},
        }
        params = {"model": {"name": "quad_mj"}, "network": {"name": "actor_critic"}}
        # It prints, makes folders, opens a TensorBoard file and builds an Adam that we do not use.
        with (
            contextlib.redirect_stdout(io.StringIO()),
            tempfile.TemporaryDirectory() as config["train_dir"],
            mock.patch.object(a2c_common, "SummaryWriter"),
            mock.patch.object(a2c_continuous, "optim"),
            mock.patch.object(model_builder, "NetworkBuilder"),
        ):
            super().__init__("ppo", params | {"config": config})
