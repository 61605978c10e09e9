"""What an evaluation flies: a task's benchmark, and the conditions after the user's changes."""

from collections.abc import Mapping
from os import PathLike
from typing import Any, NamedTuple

from quad_mj.common import components, files
from quad_mj.common.errors import QuadError
from quad_mj.runs import config
from quad_mj.runs.checks import airframe_mjcf
from quad_mj.runs.run import Run
from quad_mj.runs.settings import Settings
from quad_mj.sim.conditions import Conditions
from quad_mj.tasks.task import Benchmark, Task

CONFIG_KEYS = ("task", "airframe", "world", "imu", "threads")  # others are the benchmark's own


class Scenario(NamedTuple):
    task: Task
    benchmark: Benchmark
    settings: Settings
    conditions: Conditions


def of(
    controller: Any, changes: Mapping[str, Any], config_dir: str | PathLike[str] | None
) -> Scenario:
    """A `Run` starts from its own settings, and any other controller from its task's defaults."""
    run = controller if isinstance(controller, Run) else None
    search = config.search_path(config_dir)
    own = {key: x for key, x in changes.items() if key.partition(".")[0] in CONFIG_KEYS}
    options = {key: x for key, x in changes.items() if key not in own}
    if run:
        trained = run.settings.config
    else:
        name = own["task"] if isinstance(own.get("task"), str) else _task_of(controller)
        trained = config.default(*search, f"task={config.quoted(name)}")
    trained = trained | {"threads": files.usable_cores()}

    task = Settings(config.changed(trained, own, search)).task
    if (name := task.task_for(options)) != task.name:
        own = {"task": name} | own
        task = Settings(config.changed(trained, own, search)).task
    benchmark = task.benchmark(**options)

    settings = Settings(config.changed(benchmark.default_config(trained), own, search))
    is_named = any(key.startswith("airframe") for key in own)
    saved = benchmark.mjcf or (run.mjcf if run else None)
    mjcf = saved if saved and not is_named else airframe_mjcf(settings.airframe)
    conditions = Conditions(mjcf, settings.imu, settings.world, settings.threads or 1)
    return Scenario(task, benchmark, settings, conditions)


def _task_of(controller: Any) -> str:
    name = components.name_of(controller)
    if not isinstance(task := getattr(components.resolve(controller), "task", None), str):
        raise QuadError(f'{name} is no controller: it needs an attribute such as task = "rate"')
    return task
