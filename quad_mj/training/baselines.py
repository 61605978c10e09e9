"""The controllers that do not learn, which a result is shown beside or starts from."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock

from quad_mj import cache, config
from quad_mj.control import storage
from quad_mj.runs import SHIPPED, Run
from quad_mj.settings import Settings
from quad_mj.sim.conditions import Conditions, World
from quad_mj.tasks.baseline import Log
from quad_mj.tasks.task import Metrics, Task

Progress = Callable[[str], AbstractContextManager[Log]]  # from a label


@contextmanager
def silent(label: str) -> Iterator[Log]:
    yield lambda row, done: None


@dataclass(frozen=True)
class Baselines:
    """A task's baselines, made for these conditions."""

    task: Task
    conditions: Conditions
    folder: Path | None = None  # keeps those that are tuned, so that they never change
    progress: Progress = silent

    def controller(self, name: str) -> Any:
        """A tuned one is the shipped one if that fits, or else is tuned now in the same way."""
        kept = self.folder and Run(self.folder).baseline_file(name)
        if kept and kept.exists():
            return storage.load(kept)
        world = "perfect" if self.task.felt(self.conditions.world) == World() else "robust"
        words = f"task={self.task.family}", f"agent={name}", f"world={world}"
        recipe = Settings(config.default(*words))
        if not recipe.agent.is_tuned:
            return self._made(recipe)
        shipped = self.shipped(name)
        controller = shipped.controller() if shipped else self._tuned_once(recipe)
        if kept:
            storage.save(controller, kept)
        return controller

    def metrics(self, name: str) -> Metrics | None:
        """None for a slow one that would have to fly."""
        if (shipped := self.shipped(name)) and self.measures_as(shipped):
            return shipped.metrics
        if name in (benchmark := self.task.benchmark()).slow_baselines:
            return None
        return benchmark.measure(self.controller(name), self.conditions)

    def shipped(self, name: str) -> Run | None:
        """The shipped run of this agent, if it was made for these very conditions."""
        own = self.conditions.mjcf, self.conditions.imu, self.task.felt(self.conditions.world)
        for run in map(Run, sorted(SHIPPED.glob(f"{self.task.family}/{name}*"))):
            if run.config["agent"]["name"] != name:
                continue
            theirs = run.settings
            is_alike = (run.mjcf, theirs.imu, self.task.felt(theirs.world)) == own
            if is_alike and theirs.task.baseline_key() == self.task.baseline_key():
                return run
        return None

    def measures_as(self, shipped: Run) -> bool:
        return type(self.task).benchmark is type(shipped.settings.task).benchmark

    def _tuned_once(self, recipe: Settings) -> Any:
        if not type(self.task).__module__.startswith("quad_mj."):  # an edit to it would go unseen
            return self._made(recipe)
        own = self.conditions
        key = cache.key(recipe.config, self.task.baseline_key(), own.mjcf, own.imu, own.world)
        path = cache.folder("baselines") / f"{key}.json"
        with filelock.FileLock(path.with_suffix(".lock")):  # a sweep's other jobs wait for it
            if not path.exists():
                storage.save(self._made(recipe), path)
        return storage.load(path)

    def _made(self, recipe: Settings) -> Any:
        with self.progress(f"tuning {recipe.agent.name}") as log:
            arguments = self.task, self.conditions, recipe.steps, recipe.seed, log
            return recipe.agent.controller(*arguments)


def left_out(name: str) -> str:
    return f"{name} is left out, since it takes minutes to fly: give quad-mj eval --beside {name}"


def shipped_metrics(run: Run) -> dict[str, Metrics]:
    """Of the shipped baselines that apply to this run's conditions. No outside code is imported."""
    if (task := run.known_task) is None:
        return {}
    own = Settings(run.config)
    baselines = Baselines(task, Conditions(run.mjcf, own.imu, own.world))
    found = {name: baselines.shipped(name) for name in task.benchmark().baselines}
    return {name: shipped.metrics for name, shipped in found.items() if shipped}
