"""What training asks of a learner and of its settings. Subclass both to add your own."""

from abc import ABC, abstractmethod
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
import torch
from gymnasium.vector import AutoresetMode, VectorEnv
from pydantic import Field
from torch import Tensor, nn

from quad_mj.common import QuadError
from quad_mj.common.checking import MAX_ENVS, Section

MAX_ROWS = 10_000_000  # of a rollout or a replay buffer
MIN_UPDATES = 8


class Learner(ABC):
    """Learns on a vector env with same-step autoreset, flat observations and actions in [−1, 1].

    If `env.metadata["parts"]` is k, an observation and an action consist of k alike parts, and the
    policy is one network applied to each. The last `env.metadata["privileged"]` values of an
    observation are for a critic alone.
    """

    def __init__(self, env: VectorEnv, seed: int, device: str = "cpu") -> None:
        if env.metadata.get("autoreset_mode") != AutoresetMode.SAME_STEP:
            raise QuadError("learners need a vector env with same-step autoreset")
        torch.manual_seed(seed)
        self.env, self.device, self.rng = env, device, np.random.default_rng(seed)
        self.parts = int(env.metadata.get("parts", 1))
        self.critic_features = int(np.prod(env.single_observation_space.shape or ()))
        self.features = self.critic_features - int(env.metadata.get("privileged", 0))
        self.actions = int(np.prod(env.single_action_space.shape or ()))
        self.width = self.features // self.parts  # of the policy's input
        self.observation: np.ndarray = env.reset(seed=seed)[0]
        self.steps = 0  # of all envs together
        self.flown: Any = env  # what it learns in, whose rewards the learning curve shows

    @abstractmethod
    def iterate(self) -> None:
        """Step the env a little, add that to `steps`, and learn from it."""

    @abstractmethod
    def policy(self) -> nn.Module:
        """The deterministic policy, from (rows, width) to (rows, actions / parts)."""

    def statistics(self) -> dict[str, float]:
        """Losses and the like, for the learning curve."""
        return {}

    def state_dict(self) -> dict[str, Any]:
        """All that changes while learning: tensors, arrays and plain values, in dicts and lists."""
        rng = self.rng.bit_generator.state
        return {"steps": self.steps, "observation": self.observation, "rng": rng}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.steps, self.observation = state["steps"], state["observation"]
        self.rng.bit_generator.state = state["rng"]

    @property
    def has_learned(self) -> bool:
        """False during a warm-up, when the policy is not worth validating."""
        return self.steps > 0

    @property
    def compiled(self) -> bool:
        """Whether the updates run as compiled code. The run records it."""
        return False

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, dtype=torch.float32, device=self.device)


class LearnerSettings(Section):
    """The `agent` section of a learner's config."""

    needs_model: ClassVar[bool] = False
    has_critic: ClassVar[bool] = False

    name: str
    action: str = "motors"
    start_gains: Literal["pid_tuned", "pid", "paper_pid"] = "pid_tuned"
    envs: Annotated[int, Field(ge=1, le=MAX_ENVS)]
    validations: Annotated[int, Field(ge=0, le=1000)] = 0

    def check(self, steps: int) -> None:
        """Raise a QuadError if a run of `steps` env steps could not train the policy."""

    @abstractmethod
    def learner(self, env: VectorEnv, steps: int, seed: int, device: str, threads: int) -> Learner:
        """A fresh learner, which will be trained for `steps` env steps."""


def check_updates(updates: int, steps: int, remedy: str, needed: int = MIN_UPDATES) -> None:
    """Refuse a run that would report an all but untrained actor as its result."""
    if updates < needed:
        raise QuadError(
            f"in steps={steps} the actor would get {updates} updates, and it needs at least "
            f"{needed}: raise steps, or {remedy}"
        )
