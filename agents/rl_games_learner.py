"""rl-games' own PPO, whole and unpatched. We only call it epoch by epoch, and save its state."""

import contextlib
import io
import math
import tempfile
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from gymnasium.vector import VectorEnv
from rl_games.algos_torch import a2c_continuous, model_builder
from rl_games.algos_torch.network_builder import NetworkBuilder
from rl_games.common.algo_observer import AlgoObserver
from rl_games.common.ivecenv import IVecEnv
from rl_games.common.tr_helpers import DefaultRewardsShaper
from torch import Tensor, nn

from quad_mj.agents.learner import Learner
from quad_mj.agents.memory import by_part

INPUT_LIMIT = 5.0  # deviations, where rl-games clamps a normalised input


class Env(IVecEnv):
    """It is already reset, and its state is saved beside the learner's."""

    def __init__(self, env: VectorEnv) -> None:
        self.env = env

    def step(self, actions: np.ndarray) -> tuple[Any, Any, Any, dict[str, Any]]:
        observation, reward, terminated, truncated, _ = self.env.step(actions)
        time_outs = (truncated & ~terminated).astype(np.float32)
        return observation, reward, terminated | truncated, {"time_outs": time_outs}


class Network(NetworkBuilder.BaseNetwork):
    """rl-games' own networks cannot apply one actor to each part, nor leave out its biases."""

    def __init__(self, settings: Any, learner: Learner) -> None:
        super().__init__()
        self.parts, self.features = learner.parts, learner.features
        outputs = learner.actions // learner.parts
        self.actor = settings.build_actor(learner.width, outputs)
        self.critic = settings.build_critic(learner.critic_features, gain=1.0)
        self.log_std = nn.Parameter(torch.full((outputs,), math.log(settings.initial_std)))

    def forward(self, inputs: dict[str, Any]) -> tuple[Tensor, Tensor, Tensor, None]:
        mean = by_part(self.actor, inputs["obs"][:, : self.features], self.parts)
        log_std = self.log_std.repeat(self.parts).expand_as(mean)
        return mean, log_std, self.critic(inputs["obs"]), None


class Normalised(nn.Module):
    """The mean action for a whole observation, behind rl-games' running normalisation."""

    def __init__(self, network: Network, running: Any) -> None:
        super().__init__()
        self.actor, self.parts = network.actor, network.parts
        self.mean = running.running_mean[: network.features].float()
        self.std = (running.running_var[: network.features].float() + running.epsilon).sqrt()

    def forward(self, observation: Tensor) -> Tensor:
        scaled = ((observation - self.mean) / self.std).clamp(-INPUT_LIMIT, INPUT_LIMIT)
        return torch.cat([self.actor(part) for part in scaled.chunk(self.parts, 1)], 1)


class RlGamesLearner(Learner):
    def __init__(self, settings: Any, env: VectorEnv, budget: int, seed: int, device: str) -> None:
        super().__init__(env, seed, device)
        self.network = Network(settings, self)
        self.agent = _agent(settings, env, self.network, settings.epochs(budget), device)
        self.agent.obs = self.agent.obs_to_tensors(self.observation)
        self.losses = {"kl": 0.0, "value_loss": 0.0}
        if settings.config.normalize_input:  # each part then has a scale of its own
            self.width = self.features

    def iterate(self) -> None:
        agent = self.agent
        agent.update_epoch()
        with torch.jit.optimized_execution(False):  # or results could change once it warms up
            *_, value_losses, _, _, kls, _, _ = agent.train_epoch()
        self.losses = {"kl": kls[-1].item(), "value_loss": value_losses[-1].item()}
        self.steps = agent.frame = agent.frame + agent.curr_frames
        self.observation = agent.obs["obs"].numpy(force=True)

    def policy(self) -> nn.Module:
        if self.agent.normalize_input:
            return Normalised(self.network, self.agent.model.running_mean_std)
        return self.network.actor

    def statistics(self) -> dict[str, float]:
        std = self.network.log_std.exp().mean().item()
        return self.losses | {"lr": self.agent.last_lr, "std": std}

    def state_dict(self) -> dict[str, Any]:
        own = {"dones": self.agent.dones, "lr": self.agent.last_lr}
        return super().state_dict() | own | {"rl_games": self.agent.get_full_state_weights()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        agent = self.agent
        agent.set_full_state_weights(state["rl_games"])
        agent.obs, agent.last_lr = agent.obs_to_tensors(self.observation), state["lr"]
        agent.dones = state["dones"].to(self.device)


def _agent(settings: Any, env: VectorEnv, network: Network, epochs: int, device: str) -> Any:
    builder = SimpleNamespace(load=lambda params: None, build=lambda name, **options: network)
    model_builder.register_network("quad_mj", lambda: builder)
    spaces = {x: getattr(env, f"single_{x}") for x in ("observation_space", "action_space")}
    config = settings.config.model_dump() | {
        "name": settings.name,
        "full_experiment_name": "run",
        "env_name": "quad_mj",
        "env_info": spaces,
        "vec_env": Env(env),
        "num_actors": settings.envs,
        "max_epochs": epochs,
        "device": device,
        "seq_length": 1,
        "reward_shaper": DefaultRewardsShaper(),
        "features": {"observer": AlgoObserver()},
    }
    params = {"model": {"name": "continuous_a2c_logstd"}, "network": {"name": "quad_mj"}}
    # It prints, and opens a TensorBoard log that only its own outer loop writes to.
    with contextlib.redirect_stdout(io.StringIO()), tempfile.TemporaryDirectory() as folder:
        agent = a2c_continuous.A2CAgent("run", params | {"config": config | {"train_dir": folder}})
        agent.writer.close()
    agent.init_tensors()
    return agent
