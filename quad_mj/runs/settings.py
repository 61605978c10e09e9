"""A run's settings. The task and the agent check their own, beside their code."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

from pydantic import Field

from quad_mj.common import components
from quad_mj.common.checking import Config, Count, Section, Size, checked
from quad_mj.common.errors import QuadError
from quad_mj.common.files import read_preset
from quad_mj.sim.airframe.nominal import Airframe
from quad_mj.sim.conditions import Imu, World

if TYPE_CHECKING:
    from quad_mj.control.policies.learned import Frontend
    from quad_mj.tasks.step import Reward
    from quad_mj.tasks.task import Task


class AirframeFile(Section):
    name: str
    mjcf: str | None


class Named(Section, extra="allow"):
    name: str


class Layout(Section):
    """What can be checked without importing the code that a config names."""

    task: Named
    agent: Named
    reward: dict[str, Size]
    reward_terms: dict[str, Any] = Field(default_factory=dict)
    observation_terms: dict[str, Any] = Field(default_factory=dict)
    critic_terms: dict[str, Any] = Field(default_factory=dict)
    terminations: dict[str, Any] = Field(default_factory=dict)
    trajectory: Any = Field(None, exclude=True)  # a task that takes one has its own copy
    airframe: AirframeFile
    imu: Imu
    world: World
    seed: Annotated[int, Field(ge=0, lt=2**32)]
    steps: Count | None
    threads: Annotated[int, Field(ge=1, le=1024)] | None
    device: Literal["cpu", "cuda"]
    checkpoint_seconds: Size


class Settings:
    """The task, the agent and the reward are built when they are first asked for."""

    def __init__(self, config: Config) -> None:
        self._layout = layout = checked(Layout, config)
        self.airframe, self.imu, self.world = layout.airframe, layout.imu, layout.world
        self.seed, self.threads, self.device = layout.seed, layout.threads, layout.device
        self.steps: Any = layout.steps
        self.checkpoint_seconds = layout.checkpoint_seconds

    @cached_property
    def config(self) -> Config:
        return self._layout.model_dump(mode="json")

    @cached_property
    def task(self) -> "Task":
        from quad_mj.tasks.task import Task  # MuJoCo and numba are slow to import

        if not isinstance(task := components.build(dict(self._layout.task), "task"), Task):
            raise QuadError(f"task: {components.name_of(task)} is not a quad_mj.Task")
        return task

    @cached_property
    def agent(self) -> Any:
        """A learner's settings, or a baseline."""
        agent = components.build(self._layout.agent.model_dump(), "agent")
        if not hasattr(agent, "learner") and not hasattr(agent, "controller"):
            raise QuadError(f"agent: {components.name_of(agent)} is no learner and no baseline")
        return agent

    @cached_property
    def reward(self) -> "Reward":
        from quad_mj.tasks.step import Reward

        own = self._layout
        added = own.reward_terms, own.terminations, own.critic_terms
        return Reward(own.reward, self.task.reward_terms, *added)

    def frontend(self, action: str, airframe: Airframe, baseline: Callable[[], Any]) -> "Frontend":
        """What a policy sees and does. `baseline()` gives the PID whose gains it may start from."""
        return self.task.frontend(action, airframe, baseline, self._layout.observation_terms)

    @property
    def learns(self) -> bool:
        return hasattr(self.agent, "learner")

    def completed(self) -> Config:
        """The config with every default of the task and the agent written out, to be saved."""
        built = {"task": self.task, "agent": self.agent}
        return self.config | {
            key: self.config[key] | part.model_dump(mode="json") for key, part in built.items()
        }


def relevant_world(config: Config) -> World:
    """The world as far as it can touch the task. No outside code is imported to ask."""
    world, target = World(**config["world"]), config["task"].get("_target_")
    if world == World() or not target or components.outside_code({"_target_": target}):
        return world
    return cast("Task", components.resolve(target)).relevant(world)


def described(config: Config) -> str:
    """The airframe or its file, and whatever differs from the perfect world and the stock IMU."""
    world = relevant_world(config)
    is_robust = world == relevant_world(config | {"world": read_preset("world", "robust")})
    changes = [
        f"{group}.{key}={list(value) if isinstance(value, tuple) else value}"
        for group, own, usual in (
            ("world", world, world if is_robust else World()),
            ("imu", Imu(**config["imu"]), Imu(**read_preset("imu", "study"))),
        )
        for key, value in own
        if value != getattr(usual, key)
    ]
    airframe = config["airframe"]["mjcf"] or config["airframe"]["name"]
    return ", ".join([airframe, *["world=robust"] * is_robust, *changes])
