"""Fly controllers on a task's benchmark, under conditions that may differ from their own."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from quad_mj.analysis.tables import Table
from quad_mj.common import QuadError, components, files
from quad_mj.common.checking import Config
from quad_mj.control import Part, installing
from quad_mj.control.checked import Checked, UserController
from quad_mj.runs import config
from quad_mj.runs.run import Run
from quad_mj.runs.settings import Settings, described, titled
from quad_mj.saved.storage import SHIPPED
from quad_mj.sim import Conditions, World, check_same_layout
from quad_mj.tasks import Flight, Metrics
from quad_mj.training import job
from quad_mj.training.baselines import Baselines, Progress, given, silent

CONFIG_KEYS = ("task", "airframe", "world", "imu", "threads")  # others are the benchmark's own


class Evaluation:
    """Controllers on one benchmark. All is checked at once, but flown only when asked for.

    A controller is a run folder, a shipped name, a name like `my_lab:Mine`, a class or an object.
    One of `beside` may also be the name of one of the benchmark's baselines.
    """

    def __init__(
        self,
        controller: Any,
        changes: Mapping[str, Any],
        beside: Sequence[Any] = (),
        trust_code: bool = False,
        config_dir: str | PathLike[str] | None = None,
    ) -> None:
        self.trust_code = trust_code
        self.run = self._run_of(controller)
        changes = {**controller.changes, **changes} if isinstance(controller, Checked) else changes
        self._set_scene(controller, changes, config.search_path(config_dir))
        self.controllers: dict[str, Any] = {}
        self._given: dict[str, str] = {}
        for each in (controller, *beside):
            if self.controllers and each in self.benchmark.baselines and not Path(each).exists():
                self._add_baseline(each, self._baselines(each))
            else:
                self._add(each, None if self.controllers else changes.get("lateness_s"))
        self.label = next(iter(self.controllers))
        self._metrics: dict[str, Metrics] = {}
        self._flights: dict[str, Flight] = {}
        self._shipped: dict[str, Metrics] = {}
        self.left_out: list[str] = []

    def add_baselines(self, folder: Path | None = None, progress: Progress = silent) -> None:
        """A slow one is shown by its shipped figures, if those apply here, and else is left out."""
        is_usual = self.benchmark.title == self.task.benchmark().title
        for name in (name for name in self.benchmark.baselines if name not in self.controllers):
            baselines = self._baselines(name, folder, progress)
            is_as_made = is_usual and baselines.conditions == self.conditions
            if name not in self.benchmark.slow_baselines:
                self._add_baseline(name, baselines)
            elif is_as_made and (metrics := baselines.metrics(name)):
                self._shipped[name], self._given[name] = metrics, baselines.given(name)
            else:
                self.left_out.append(name)

    @property
    def metrics(self) -> Metrics:
        return self._measured(self.label)

    @property
    def beside(self) -> dict[str, Metrics]:
        """The other controllers' metrics, by label."""
        flown = (label for label in self.controllers if label != self.label)
        return self._shipped | {label: self._measured(label) for label in flown}

    @property
    def flight(self) -> Flight:
        """Every signal of one flight, with time as the first axis. `notes` say which it is."""
        return self._recorded(self.label)

    @property
    def notes(self) -> list[str]:
        which = self.benchmark.recorded_as(self.conditions)
        flights = f"The metrics cover the whole benchmark. The recorded flight is {which}."
        warnings = self.benchmark.warnings(self.conditions.airframe)
        return [*warnings, *self.benchmark.notes, *[flights] * bool(which)]

    def __repr__(self) -> str:
        return " ".join([f"{self.label}: {self.title}.", *self.notes])

    @property
    def flights(self) -> dict[str, Flight]:
        return {label: self._recorded(label) for label in self.controllers}

    @cached_property
    def title(self) -> str:
        return titled(self.benchmark, self.settings.config)

    def table(self) -> Table:
        rows = {self.label: self.metrics} | self.beside
        rows |= self.benchmark.reference_rows(self.label, self.conditions)
        table = Table.of_metrics(self.title, self.benchmark.headings, rows)
        return table.with_column("given", self._given)

    def save(self, folder: Path, command: Sequence[str]) -> None:
        """The folder opens like a run's, for `report` and `view`."""
        run, table = Run(folder, self.trust_code), self.table()
        flown: Config = self.settings.config | {"agent": self._agent()}
        flown |= {group: {} for group in components.TERMS}
        run.create(flown, self.conditions.mjcf, command)
        conditions = {key: flown[key] for key in CONFIG_KEYS} | {"task": self.task.name}
        beside = self.beside
        if self.benchmark.is_one_flight:  # then its reference flew the very same flight
            beside |= self.benchmark.reference_rows(self.label, self.conditions)
        result = {"metrics": self.metrics, "beside": beside, "conditions": conditions}
        controller, result["given_beside"] = self.controllers[self.label], self._given
        job.write_results(run, self.task, self.benchmark, controller, self.flights, **result)
        table.save(folder / "table", titled=True)

    def _set_scene(self, controller: Any, changes: Mapping[str, Any], search: list[str]) -> None:
        """A run starts from its own settings, and any other controller from its task's defaults."""
        if self.run:
            trained = self.run.settings.config
        else:
            name = changes["task"] if isinstance(changes.get("task"), str) else _task_of(controller)
            trained = config.default(*search, f"task={config.quoted(name)}")
        trained = trained | {"threads": files.usable_cores()}

        task = Settings(config.changed(trained, _of_config(changes), search)).task
        usual = task.usual_changes(changes)
        trained, changes = config.changed(trained, _of_config(usual), search), {**usual, **changes}
        options = {key: x for key, x in changes.items() if key not in _of_config(changes)}
        options.pop("lateness_s", None)  # it is the controller's
        own = {key: x for key, x in _of_config(changes).items() if x != usual.get(key)}
        self.task = Settings(config.changed(trained, own, search)).task
        self.benchmark = self.task.benchmark(**options)

        flown = config.changed(self.benchmark.default_config(trained), own, search)
        self.settings = settings = Settings(flown)
        is_named = any(key.startswith("airframe") for key in own)
        saved = self.benchmark.mjcf or (self.run.mjcf if self.run else None)
        mjcf = saved if saved and not is_named else settings.airframe.read()
        self.conditions = Conditions(mjcf, settings.imu, settings.world, settings.threads or 1)

    def _agent(self) -> Config:
        """With the run's own settings, so that a report pools only runs that differ in seed."""
        if not self.run:
            return {"name": self.label}
        trained = self.run.config
        return trained["agent"] | {"name": self.label, "trained_on": described(trained)}

    def _baselines(
        self, name: str, folder: Path | None = None, progress: Progress = silent
    ) -> Baselines:
        """They know what the controller knows: its own airframe, and the world it was made for."""
        made_for, robust = self.conditions, World(**files.read_preset("world", "robust"))
        if not self.run and self.task.relevant(made_for.world) != self.task.relevant(robust):
            usual = Settings(config.default())  # a user's controller is told only its airframe
            made_for = replace(made_for, imu=usual.imu, world=usual.world)
        elif self.run and not (self.benchmark.remakes_baselines or self._is_for_any_craft):
            made_for = replace(self.run.conditions, threads=self.conditions.threads)
            is_own_task = self.run.config["task"]["name"] == self.task.name
            if is_own_task and self.run.baseline_file(name).exists():
                folder = self.run.path
        return Baselines(self.task, made_for, folder, progress)

    @property
    def _is_for_any_craft(self) -> bool:
        return bool(self.run and getattr(self.run.settings.task, "any_craft", False))

    def _add_baseline(self, name: str, baselines: Baselines) -> None:
        _, controller = self.benchmark.adapted(name, self._installed(baselines.controller(name)))
        self._keep(name, controller)

    def _run_of(self, source: Any) -> Run | None:
        if isinstance(source, Run):
            return source
        if isinstance(source, Checked) and source.run:
            return source.run  # type: ignore[no-any-return]
        is_code = components.is_code_name(source) and not Path(source).exists()
        is_run = isinstance(source, str | PathLike) and not is_code
        return Run.find(source, self.trust_code) if is_run else None

    def _add(self, source: Any, lateness_s: Any) -> None:
        if run := self._run_of(source):
            controller = run.controller()
            if isinstance(source, Checked) and lateness_s is None:
                lateness_s = source.changes.get("lateness_s")
            own_name = (
                run.path.name if run.path.is_relative_to(SHIPPED) else run.config["agent"]["name"]
            )
            label = str(source) if self.controllers and isinstance(source, str) else own_name
        elif isinstance(source, Part):
            controller, label = source, type(source).__name__
        else:
            controller = UserController(self.conditions.airframe, source)
            label = controller.name.removeprefix("__main__:")
        self.task.check_flies(label, controller)
        controller = installing.told(controller, lateness_s)
        label += f" told {float(lateness_s):g} s" if lateness_s is not None else ""
        label, controller = self.benchmark.adapted(label, self._installed(controller))
        check_same_layout(label, controller.airframe, self.conditions.airframe)
        self._keep(label, controller)

    def _installed(self, controller: Any) -> Any:
        return installing.installed(controller, self.conditions.airframe)

    def _keep(self, label: str, controller: Any) -> None:
        if label in self.controllers:
            label = f"{label} ({len(self.controllers) + 1})"
        self.controllers[label], self._given[label] = controller, given(controller)

    def _measured(self, label: str) -> Metrics:
        if label not in self._metrics:
            self._metrics[label] = self.benchmark.measure(self.controllers[label], self.conditions)
        return self._metrics[label]

    def _recorded(self, label: str) -> Flight:
        if label not in self._flights:
            self._flights[label] = self.benchmark.record(self.controllers[label], self.conditions)
        return self._flights[label]


def evaluate(
    controller: Any,
    *,
    beside: Sequence[Any] = (),
    baselines: bool = False,
    trust_code: bool = False,
    config_dir: str | PathLike[str] | None = None,
    **changes: Any,
) -> Evaluation:
    """Fly a controller on its task's benchmark, for its `metrics` and its `flight`.

    `controller` is a run folder, a shipped name, a name like `my_lab:Mine`, a class or an object.
    `changes` are the keys of `quad-mj eval`, as in `world="robust"` or `world={"lag": 0.3}`.
    """
    evaluation = Evaluation(controller, changes, beside, trust_code, config_dir)
    if baselines:
        evaluation.add_baselines()
    return evaluation


def _of_config(changes: Mapping[str, Any]) -> dict[str, Any]:
    return {key: x for key, x in changes.items() if key.partition(".")[0] in CONFIG_KEYS}


def _task_of(controller: Any) -> str:
    name = components.name_of(controller)
    if not isinstance(task := getattr(components.resolve(controller), "task", None), str):
        raise QuadError(f'{name} is no controller: it needs an attribute such as task = "rate"')
    return task
