"""What PPO, SAC and DDPG share: a few settings, their state, and a compiled update."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Annotated, Any, Literal

import torch
from pydantic import Field, model_validator
from torch import Tensor, nn

from quad_mj.agents.learner import Learner
from quad_mj.agents.networks import NetworkSettings
from quad_mj.agents.updates import Update, Updates
from quad_mj.common.checking import Positive

WORTH_COMPILING = 8000  # updates
EARLY = 1000  # updates before `auto` compiles, so that a first policy need not wait for it


class ActorCritic(NetworkSettings):
    gamma: Annotated[float, Field(gt=0, lt=1)]
    anneal: bool
    huber: Positive | None = None
    compile: Literal["auto", "true", "false"] = "auto"

    @model_validator(mode="before")
    @classmethod
    def _spell_out_compile(cls, values: Any) -> Any:
        if isinstance(values, dict) and isinstance(values.get("compile"), bool):
            return values | {"compile": str(values["compile"]).lower()}
        return values

    @abstractmethod
    def actor_updates(self, steps: int) -> int:
        """How many gradient steps the actor gets in a run of `steps` env steps."""

    def critic_loss(self, value: Tensor, target: Tensor) -> Tensor:
        """Of one critic, or of each twin."""
        if self.huber:  # a few crashes would drown all else in a squared error
            return nn.functional.huber_loss(value, target, delta=self.huber)
        return nn.functional.mse_loss(value, target)

    def compiles(self, steps: int) -> bool:
        if self.compile == "auto":
            return self.actor_updates(steps) >= WORTH_COMPILING
        return self.compile == "true"


class ActorCriticLearner(Learner, nn.Module):
    """A module, so that the networks, optimisers and buffers set on it are saved and compiled."""

    settings: ActorCritic
    update_critic: Update  # one gradient step, on a batch of tensors
    update_actor: Update  # on the same batch

    def __init__(self, settings: Any, *arguments: Any, side_by_side: bool) -> None:
        """`side_by_side`: the actor's update and the critic's may run at the same time."""
        env, budget, seed, device, threads = arguments
        nn.Module.__init__(self)
        Learner.__init__(self, env, seed, device)
        self.settings, self.budget = settings, budget
        self.pace = self.scalar(1.0)  # what is left of the learning rates
        self.value_loss = self.scalar(0.0)
        torch.set_num_threads(each := settings.torch_threads(threads))
        self._updates = Updates(self, settings.compiles(budget), side_by_side, threads // each)

    def learn_from(self, batches: Sequence[Sequence[Tensor]]) -> None:
        """Both gradient steps, on each batch."""
        early = self.settings.compile == "auto" and self.settings.actor_updates(self.steps) < EARLY
        self._updates(batches, early)

    @property
    def compiled(self) -> bool:
        return self._updates.compiles

    def scalar(self, value: float) -> Tensor:
        """A number that changes between updates. A Python float would be compiled in."""
        return nn.Buffer(torch.tensor(value, device=self.device))

    def state_dict(self) -> dict[str, Any]:  # type: ignore[override]
        own = {"tensors": nn.Module.state_dict(self), "compiled": self.compiled}
        return Learner.state_dict(self) | own

    def load_state_dict(self, state: dict[str, Any]) -> None:  # type: ignore[override]
        Learner.load_state_dict(self, state)
        nn.Module.load_state_dict(self, state["tensors"])
        self._updates.compiles = state["compiled"]
