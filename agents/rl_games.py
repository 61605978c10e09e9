"""The settings of rl-games' own PPO."""

import math
from typing import Annotated, Literal, Self

import torch
from gymnasium.vector import VectorEnv
from pydantic import Field, model_validator

from quad_mj.agents.learner import MAX_ROWS, Learner, check_updates
from quad_mj.agents.networks import NetworkSettings
from quad_mj.common.checking import Count, Fraction, Positive, Section, Size


class Config(Section):
    """Passed to rl-games under these names. It ignores a key that it does not know; we do not."""

    horizon_length: Count
    minibatch_size: Annotated[int, Field(ge=2)]
    mini_epochs: Count
    gamma: Annotated[float, Field(gt=0, lt=1)]
    tau: Fraction
    learning_rate: Positive
    lr_schedule: Literal["linear", "adaptive"] | None
    schedule_type: Literal["legacy", "standard"]
    kl_threshold: Positive
    weight_decay: Size
    e_clip: Positive
    use_smooth_clamp: bool
    clip_value: bool
    critic_coef: Positive
    entropy_coef: Size
    bounds_loss_coef: Size
    bound_loss_type: Literal["bound", "regularisation"]
    truncate_grads: bool
    grad_norm: Positive
    normalize_input: bool
    normalize_value: bool
    normalize_advantage: bool
    value_bootstrap: bool
    clip_actions: bool


class RlGames(NetworkSettings):
    initial_std: Positive
    config: Config

    def epochs(self, steps: int) -> int:
        return math.ceil(steps / (self.envs * self.config.horizon_length))

    def check(self, steps: int) -> None:
        rows = self.epochs(steps) * self.envs * self.config.horizon_length
        updates = rows // self.config.minibatch_size * self.config.mini_epochs
        check_updates(updates, steps, "lower agent.config.minibatch_size")

    def learner(self, env: VectorEnv, steps: int, seed: int, device: str, threads: int) -> Learner:
        from quad_mj.agents.rl_games_learner import RlGamesLearner  # takes two seconds

        torch.set_num_threads(self.torch_threads(threads))
        return RlGamesLearner(self, env, steps, seed, device)

    @model_validator(mode="after")
    def _rollout_fits(self) -> Self:
        rollout, minibatch = self.envs * self.config.horizon_length, self.config.minibatch_size
        if rollout > MAX_ROWS:
            raise ValueError(f"envs × horizon_length is {rollout}, over the limit of {MAX_ROWS}")
        if rollout % minibatch:
            raise ValueError(
                f"minibatch_size {minibatch} must divide envs × horizon_length, {rollout}"
            )
        return self
