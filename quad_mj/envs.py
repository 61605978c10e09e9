"""What `gymnasium.make` and `make_vec` call."""

from os import PathLike
from typing import Any

from gymnasium.vector import AutoresetMode

from quad_mj.common import QuadError, components, files
from quad_mj.runs import config
from quad_mj.runs.run import Run
from quad_mj.runs.settings import Settings
from quad_mj.sim import Conditions
from quad_mj.tasks.env import QuadEnv, QuadVectorEnv

CONFIG_KEYS = ("reward", *components.TERMS, "airframe", "world", "imu", "threads")


def make_vector_env(
    task: str,
    num_envs: int = 1,
    *,
    action: str = "motors",
    render_mode: str | None = None,
    autoreset_mode: str | AutoresetMode = AutoresetMode.SAME_STEP,
    config_dir: str | PathLike[str] | None = None,
    **keys: Any,
) -> QuadVectorEnv:
    """A key that is not a group of the config is one of the task's own."""
    if autoreset_mode not in (*AutoresetMode, *(modes := [mode.value for mode in AutoresetMode])):
        raise QuadError(f"autoreset_mode={autoreset_mode}: it must be one of {', '.join(modes)}")
    search = config.search_path(config_dir)
    given = {key: value for key, value in keys.items() if value is not None}
    changes = {(key if key in CONFIG_KEYS else f"task.{key}"): x for key, x in given.items()}
    settings = Settings(config.changed(config.default(*search, f"task={task}"), changes, search))
    threads = settings.threads or files.usable_cores()
    conditions = Conditions(settings.airframe.read(), settings.imu, settings.world, threads)
    tuned_pid = f"{settings.task.family}/pid_tuned"
    airframe = conditions.airframe
    frontend = settings.frontend(action, airframe, lambda: Run.find(tuned_pid).controller())
    arguments = settings.task, conditions, frontend, settings.reward, num_envs, render_mode
    return QuadVectorEnv(*arguments, AutoresetMode(autoreset_mode), _renderer)


def make_env(task: str, **options: Any) -> QuadEnv:
    return QuadEnv(make_vector_env(task, 1, **options, autoreset_mode=AutoresetMode.DISABLED))


def _renderer(*arguments: Any) -> Any:
    from quad_mj.viewer.screens import EnvRenderer  # OpenGL stays optional

    return EnvRenderer(*arguments)
