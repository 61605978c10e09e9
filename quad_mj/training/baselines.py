"""The controllers that do not learn, which a result is shown beside or starts from."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock
import numpy as np

from quad_mj.common import QuadError, cache, components
from quad_mj.control import Part, all_parts
from quad_mj.control.classical.geometric import GeometricPreview
from quad_mj.control.disturbances import Disturbances
from quad_mj.control.observer import RotorModel
from quad_mj.runs import config
from quad_mj.runs.run import Run
from quad_mj.runs.settings import Settings
from quad_mj.saved import storage
from quad_mj.saved.storage import SHIPPED
from quad_mj.sim import Conditions, World
from quad_mj.tasks import Baseline, Log, Metrics, Search, Task

Progress = Callable[[str], AbstractContextManager[Log]]  # from a label


def silent(label: str) -> AbstractContextManager[Log]:
    return nullcontext(lambda row, done: None)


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
        world = "perfect" if self.task.relevant(self.conditions.world) == World() else "robust"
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
        shipped = self.shipped(name)
        if shipped and type(self.task).benchmark is type(shipped.settings.task).benchmark:
            return shipped.metrics
        if name in (benchmark := self.task.benchmark()).slow_baselines:
            return None
        return benchmark.measure(self.controller(name), self.conditions)

    def given(self, name: str) -> str:
        shipped = self.shipped(name)
        return shipped.result.get("given", "") if shipped else given(self.controller(name))

    def shipped(self, name: str) -> Run | None:
        """The shipped run of this agent, if it was made for these very conditions."""
        own = self.conditions.mjcf, self.conditions.imu, self.task.relevant(self.conditions.world)
        for run in map(Run, sorted(SHIPPED.glob(f"{self.task.family}/{name}*"))):
            if run.config["agent"]["name"] != name:
                continue
            theirs = run.settings
            is_alike = (run.mjcf, theirs.imu, self.task.relevant(theirs.world)) == own
            if is_alike and self._tunes_as(theirs):
                return run
        return None

    def _tunes_as(self, shipped: Settings) -> bool:
        """A task that is left as it is gets the first guess that suits the baseline's world."""
        if _tuned_on(self.task) != _tuned_on(shipped.task):
            return False
        own = self._first_guess(shipped.agent, self.task)
        if own == self._first_guess(shipped.agent, shipped.task):
            return True
        usual = Settings(config.default(f"task={shipped.task.name}")).task  # slow to compose
        return own == self._first_guess(shipped.agent, usual)

    def _first_guess(self, agent: Baseline, task: Task) -> str:
        """It holds any settings that a baseline shares with a policy, such as an observer's."""
        return storage.to_text(agent.first_guess(task, self.conditions))

    def _tuned_once(self, recipe: Settings) -> Any:
        own, agent = self.conditions, recipe.agent
        task = _tuned_on(self.task), self._first_guess(agent, self.task), self._users_part(agent)
        key = cache.key(recipe.config, task, own.mjcf, own.imu, own.world)
        path = cache.folder("baselines") / f"{key}.json"
        with filelock.FileLock(path.with_suffix(".lock")):  # a sweep's other jobs wait for it
            with suppress(QuadError):  # it is missing or damaged
                return storage.load(path, trust_code=True)
            storage.save(self._made(recipe), path)
        return storage.load(path, trust_code=True)

    def _users_part(self, agent: Baseline) -> object:
        """Of the code that tuning runs. A trial flight also sees the data that the code reads."""
        names = [x for x in _tuned_on(self.task).values() if isinstance(x, str) and ":" in x]
        if not (theirs := [name for name in names if not name.startswith("quad_mj.")]):
            return None
        guess = agent.first_guess(self.task, self.conditions)
        return self.task.validation_cost(guess, self.conditions), cache.users_code(theirs)

    def _made(self, recipe: Settings) -> Any:
        with self.progress(f"tuning {recipe.agent.name}") as log:
            arguments = self.task, self.conditions, recipe.steps, recipe.seed, log
            return recipe.agent.controller(*arguments)


def _tuned_on(task: Task) -> dict[str, Any]:
    """The task's class and settings, less those that only learners and benchmarks meet.

    A user's class that overrides nothing else counts as the class that it builds on. Any other
    may read every setting.
    """
    kind = type(task)
    while issubclass(base := kind.__bases__[0], Task) and _tunes_like(kind, base):
        kind = base
    untuned = kind.untuned if kind.__module__.startswith("quad_mj.") else {"name"}
    values = {name: getattr(task, name) for name in kind.model_fields if name not in untuned}
    values["_target_"] = kind
    return {name: components.name_of(x) if callable(x) else x for name, x in values.items()}


def _tunes_like(kind: type[Task], base: type[Task]) -> bool:
    if kind.__module__.startswith("quad_mj.") or len(kind.__bases__) > 1:
        return False
    overridden = {name for name in vars(kind) if hasattr(base, name) and name[:2] != "__"}
    return overridden - {"_abc_impl", "model_config"} <= base.untuned  # which every model gets


def preview_search(task: Task, conditions: Conditions) -> Search:
    """Of the smoothing alone. Loops that are tuned with it grow too stiff for a standing start."""
    tuned, frame = Baselines(task, conditions).controller("geometric"), conditions.airframe
    guess = {k: x for k, x in GeometricPreview.first_guess(frame).items() if k not in tuned.gains}

    def controller(values: np.ndarray) -> GeometricPreview:
        smoothing = dict(zip(guess, values.T.tolist(), strict=True))
        return GeometricPreview(frame, tuned.gains | smoothing, tuned.max_tilt_deg)

    start = np.array([*guess.values()])  # brisker suits most corners, but fails on the sharpest
    return Search(controller, start, start / 2, start)


def left_out(name: str) -> str:
    return f"{name} is left out, since it takes minutes to fly: give quad-mj eval --beside {name}"


def given(controller: Any) -> str:
    """What a controller for free flight has, beyond its state and the present reference."""
    parts = all_parts(controller) if isinstance(controller, Part) else []
    has = {
        "preview": "ref_ahead" in controller.inputs,
        "rotor speeds": "rotor_speed" in controller.inputs,
        "model": any(isinstance(part, RotorModel | Disturbances) for part in parts),
    }
    return (", ".join(filter(has.get, has)) or "none") * ("pos" in controller.inputs)


def shipped_runs(run: Run) -> dict[str, Run]:
    """The shipped baselines that apply to this run's conditions. No outside code is imported."""
    if (task := run.known_task) is None:
        return {}
    own = Settings(run.config)
    baselines = Baselines(task, Conditions(run.mjcf, own.imu, own.world))
    found = {name: baselines.shipped(name) for name in task.benchmark().baselines}
    return {name: shipped for name, shipped in found.items() if shipped}
