"""What PPO, SAC and DDPG share: a few settings, their state, and a compiled update."""

from abc import abstractmethod
from typing import Annotated, Any, Literal

import torch
from gymnasium.vector import VectorEnv
from pydantic import Field, model_validator
from torch import Tensor, nn

from quad_mj.agents.compiling import Update
from quad_mj.agents.learner import Learner
from quad_mj.agents.networks import NetworkSettings

WORTH_COMPILING = 10_000  # updates


class ActorCritic(NetworkSettings):
    gamma: Annotated[float, Field(gt=0, lt=1)]
    anneal: bool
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

    def compiles(self, steps: int) -> bool:
        if self.compile == "auto":
            return self.actor_updates(steps) >= WORTH_COMPILING
        return self.compile == "true"


class ActorCriticLearner(Learner, nn.Module):
    """A module, so that the networks, optimisers and buffers set on it are saved and compiled."""

    def __init__(
        self, settings: ActorCritic, env: VectorEnv, budget: int, seed: int, device: str
    ) -> None:
        nn.Module.__init__(self)
        Learner.__init__(self, env, seed, device)
        self.budget = budget
        self.pace = self.scalar(1.0)  # what is left of the learning rates
        self.run_update = Update(self.update, self, settings.compiles(budget))

    @abstractmethod
    def update(self, *batch: Tensor) -> Any:
        """One gradient step of every network."""

    @property
    def compiled(self) -> bool:
        return self.run_update.compiled

    def scalar(self, value: float) -> Tensor:
        """A number that changes between updates. A Python float would be compiled in."""
        return nn.Buffer(torch.tensor(value, device=self.device))

    def state_dict(self) -> dict[str, Any]:  # type: ignore[override]
        own = {"tensors": nn.Module.state_dict(self), "compiled": self.compiled}
        return Learner.state_dict(self) | own

    def load_state_dict(self, state: dict[str, Any]) -> None:  # type: ignore[override]
        Learner.load_state_dict(self, state)
        nn.Module.load_state_dict(self, state["tensors"])
        self.run_update.compiled = state["compiled"]
