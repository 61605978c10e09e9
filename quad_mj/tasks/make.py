"""What `gymnasium.make` and `make_vec` call: envs from the defaults in `conf/`, without Hydra."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from quad_mj import load_controller
from quad_mj.checking import checked
from quad_mj.errors import QuadError
from quad_mj.files import CONF, read_preset, read_yaml, usable_cores
from quad_mj.settings import Imu, RateTask, SpiralTask, Task, World
from quad_mj.sim import mjcf
from quad_mj.sim.simulator import Conditions
from quad_mj.tasks import laws
from quad_mj.tasks.env import QuadEnv, QuadVectorEnv
from quad_mj.tasks.missions import Mission
from quad_mj.tasks.scaling import STOCK_AIRFRAME

Choice = str | dict[str, Any]


def make_conditions(
    airframe: str | os.PathLike[str] = "racer",
    world: Choice = "perfect",
    imu: Choice = "study",
    threads: int | None = None,
) -> Conditions:
    """`airframe` is a shipped name or an MJCF file. A dict changes values of the default preset."""
    is_file = isinstance(airframe, os.PathLike) or airframe.lower().endswith(".xml")
    return Conditions(
        mjcf.load(Path(airframe)) if is_file else mjcf.shipped(str(airframe)),
        checked(Imu, _chosen("imu", imu, "study"), "imu"),
        checked(World, _chosen("world", world, "perfect"), "world"),
        threads or usable_cores(),
    )


def make_task(name: str, **changes: Any) -> Task:
    defaults = read_yaml(CONF / "task" / f"{name}.yaml")["task"]
    if name == "rate":
        return checked(RateTask, defaults | changes, "task")
    return checked(SpiralTask, defaults | changes, "task")


def make_vector_env(
    task: str,
    num_envs: int = 1,
    *,
    action: str = "motors",
    reward: Choice = "tuned",
    airframe: str | os.PathLike[str] | None = None,
    world: Choice = "perfect",
    imu: Choice = "study",
    threads: int | None = None,
    draw_mission: Callable[[np.random.Generator], Mission] | None = None,
    render_mode: str | None = None,
    **task_changes: Any,
) -> QuadVectorEnv:
    settings = make_task(task, **task_changes)
    if draw_mission and task != "spiral":
        raise QuadError("draw_mission is for QuadSpiral-v0")
    conditions = make_conditions(airframe or STOCK_AIRFRAME[task], world, imu, threads)
    if action == "motors":
        law = laws.motor_law(settings, conditions.airframe)
    elif action == "gains":
        tuned = load_controller(f"{task}/pid_tuned").law
        law = laws.carried_over(settings, conditions.airframe, tuned)
    else:
        raise QuadError(f"action={action}: it must be motors or gains")
    weights = _chosen("weights", reward, "tuned", prefix=f"{task}_")
    env = QuadVectorEnv(settings, conditions, law, weights, num_envs, render_mode)
    if draw_mission is not None:
        env.episodes.draw = draw_mission
    return env


def make_env(task: str, **options: Any) -> QuadEnv:
    return QuadEnv(make_vector_env(task, 1, **options))


def _chosen(group: str, choice: Choice, default: str, prefix: str = "") -> dict[str, Any]:
    if isinstance(choice, str):
        return read_preset(group, choice, prefix)
    return read_preset(group, default, prefix) | choice
