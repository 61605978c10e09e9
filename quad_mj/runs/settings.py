"""A run's settings. The task and the agent check their own, beside their code."""

from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

from pydantic import Field

from quad_mj.common import QuadError, components
from quad_mj.common.checking import Config, Count, Section, Size, checked
from quad_mj.common.files import CONF, read_preset
from quad_mj.sim import Airframe, Conditions, Imu, World

if TYPE_CHECKING:
    from quad_mj.control.policies.learned import Frontend
    from quad_mj.tasks import Benchmark, Reward, Task


class AirframeFile(Section):
    name: str
    mjcf: str | None

    def read(self) -> str:
        """The MJCF of the file, if there is one, or else of the shipped airframe."""
        file = None if self.mjcf is None else Path(self.mjcf).expanduser()
        if file and not file.is_file():
            raise QuadError(f"airframe.mjcf: there is no file {file}")
        from quad_mj.sim.airframe import mjcf  # MuJoCo and numba are slow to import

        return mjcf.load(file) if file else mjcf.shipped(self.name)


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
        from quad_mj.tasks import Task  # MuJoCo and numba are slow to import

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
        from quad_mj.tasks import Reward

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

    def preflight(self) -> str:
        """Find all that is wrong before any work is done, and return the airframe's MJCF."""
        mjcf, task = self.airframe.read(), self.task
        conditions = Conditions(mjcf, self.imu, self.world)
        reward, agent = self.reward, self.agent  # building them checks them
        if "betaflight" in (agent.name, *task.benchmark().baselines):
            from quad_mj.control.betaflight.tune import check_modelled  # they import MuJoCo
            from quad_mj.sim.airframe.fit_record import header_of

            check_modelled(header_of(mjcf))
        if self.device == "cuda":
            import torch

            if not torch.cuda.is_available():
                raise QuadError(
                    f"device=cuda: PyTorch {torch.__version__} finds no GPU; use device=cpu"
                )
        if not self.learns:
            agent.check(task, conditions)
            return mjcf
        if self.steps is None:
            raise QuadError("steps is missing: a learner needs steps=N")
        agent.check(self.steps)
        if agent.needs_model and not task.has_model:
            task.model(None, conditions)  # which says what to type
        if reward.critic_terms and not agent.has_critic:
            raise QuadError(f"critic_terms: agent={agent.name} has no critic; use PPO, SAC or DDPG")
        self.frontend(agent.action, conditions.airframe, lambda: _any_pid(task, conditions))
        return mjcf


def _any_pid(task: "Task", conditions: Conditions) -> object:
    """Stands in for the one to start from, which may have to be tuned first."""
    from quad_mj.tasks import PidTask

    search = PidTask.of(task).pid_search(conditions)
    return search.controller(search.first_guess)


def relevant_world(config: Config) -> World:
    """The world as far as it can touch the task. No outside code is imported to ask."""
    world, target = World(**config["world"]), config["task"].get("_target_")
    if world == World() or not target or components.outside_code({"_target_": target}):
        return world
    return cast("Task", components.resolve(target)).relevant(world)


def titled(benchmark: "Benchmark", config: Config) -> str:
    """Says what was flown."""
    return benchmark.title + f" on {described(config)}" * (not benchmark.has_own_conditions)


def described(config: Config) -> str:
    """The airframe or its file, and whatever differs from the perfect world and the stock IMU."""
    world = relevant_world(config)
    presets = {relevant_world(config | {"world": x}): name for name, x in _worlds().items()}
    named = [f"world={presets[world]}"] if world in presets and world != World() else []
    changes = [
        f"{group}.{key}={list(value) if isinstance(value, tuple) else value}"
        for group, own, usual in (
            ("world", world, world if named else World()),
            ("imu", Imu(**config["imu"]), Imu(**read_preset("imu", "study"))),
        )
        for key, value in own
        if value != getattr(usual, key)
    ]
    return ", ".join([config["airframe"]["mjcf"] or config["airframe"]["name"], *named, *changes])


@cache
def _worlds() -> dict[str, Config]:
    """Our presets. One may start from another, which it lists first in its `defaults`."""
    own = {path.stem: read_preset("world", path.stem) for path in CONF.glob("world/*.yaml")}
    return {name: own[x.pop("defaults", [name])[0]] | x for name, x in own.items()}
