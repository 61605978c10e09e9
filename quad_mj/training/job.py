"""Take a run from its config to its result: make its folder, train or tune, evaluate, draw."""

import contextlib
import time
from collections.abc import Iterator, Mapping
from functools import partial
from os import PathLike
from typing import Any

import filelock
from omegaconf import DictConfig

from quad_mj.common import Interrupted, QuadError, files
from quad_mj.control.classical.pid import GainScheduling
from quad_mj.runs import config
from quad_mj.runs.run import Run
from quad_mj.runs.settings import titled
from quad_mj.saved import storage
from quad_mj.tasks import Benchmark, Flight, Log, Task
from quad_mj.tasks.env import QuadVectorEnv
from quad_mj.training.baselines import Baselines, given
from quad_mj.training.monitor import Monitor, Row


def train(
    *overrides: str,
    out: str | PathLike[str] | None = None,
    config_dir: str | PathLike[str] | None = None,
    **keys: Any,
) -> Run:
    """Train as `quad-mj train` does, and return the finished run.

    Settings are the command's own words, or keywords such as `agent="sac", reward={"passive": 1}`.
    """
    words = [*config.with_paths_quoted(overrides), *config.overrides_of(keys)]
    run = new_run(config.compose([*words, *config.search_path(config_dir)]), out)
    finish(run)
    return run


def new_run(composed: DictConfig, out: str | PathLike[str] | None = None) -> Run:
    """A folder that is ready to train, made only once every setting is known to be right."""
    if composed.hydra.sweep.dir:
        raise QuadError("hydra.sweep.dir is for sweeps: add -m, or use hydra.run.dir")
    settings = config.to_settings(composed, threads=files.usable_cores())
    mjcf, label = settings.preflight(), f"{settings.task.name}_{settings.agent.name}"
    folder = files.output_folder(out or config.resolved(composed, "hydra.run.dir"), label)
    run = Run(folder, trust_code=True)  # the user has just named whatever code it holds
    run.create(settings.completed(), mjcf, ["train", *composed.hydra.overrides.task])
    return run


def finish(run: Run, monitor: Monitor | None = None) -> None:
    """Do what is left of the run. A failure is written into its result, and raised."""
    run.check_trusted()
    monitor = monitor or Monitor(run)
    try:
        with (
            filelock.FileLock(run.path / files.LOCK, blocking=False),
            contextlib.closing(monitor),
        ):
            if run.result["status"] != "done":
                _finish_or_record_failure(run, monitor)
    except filelock.Timeout as error:
        raise QuadError(f"{run.path} is being trained by another process") from error
    except OSError as error:
        raise QuadError(f"cannot write in {run.path}: {error.strerror}") from error


def baselines_of(run: Run, monitor: Monitor) -> Baselines:
    """The run's own. Tuning one shows its progress, and stops when the monitor is asked to."""

    @contextlib.contextmanager
    def progress(label: str) -> Iterator[Log]:
        with monitor.aside(label) as show:

            def log(row: Row, done: float) -> None:
                show(row, done)
                monitor.raise_if_stopping()

            yield log

    return Baselines(run.settings.task, run.conditions, run.path, progress)


def make_env(run: Run, monitor: Monitor) -> QuadVectorEnv:
    settings, conditions = run.settings, run.conditions
    start = partial(baselines_of(run, monitor).controller, settings.agent.start_gains)
    frontend = settings.frontend(settings.agent.action, conditions.airframe, start)
    envs = settings.agent.envs
    return QuadVectorEnv(settings.task, conditions, frontend, settings.reward, envs)


def _finish_or_record_failure(run: Run, monitor: Monitor) -> None:
    try:
        monitor.raise_if_stopping()
        _write_status(run, "running")
        _finish(run, monitor)
    except Interrupted:
        raise
    except Exception as error:
        cause = str(error) if isinstance(error, QuadError) else f"{type(error).__name__}: {error}"
        with contextlib.suppress(QuadError):  # a full disk must not hide the first error
            _write_status(run, "failed", error=cause)
        raise


def _write_status(run: Run, status: str, **more: Any) -> None:
    last = run.result
    run.write_result(status, last.get("env_steps", 0), last.get("train_seconds", 0), **more)


def _finish(run: Run, monitor: Monitor) -> None:
    task, conditions, benchmark = run.settings.task, run.conditions, run.settings.task.benchmark()
    controller, outcome = (_learn if run.settings.learns else _make_baseline)(run, monitor)
    storage.save(controller, run.controller_file)
    outcome["metrics"] = benchmark.measure(controller, conditions)
    outcome["validation_cost"] = task.validation_cost(controller, conditions)
    flights = {run.settings.agent.name: benchmark.record(controller, conditions)}
    write_results(run, task, benchmark, controller, flights, **outcome)


def _learn(run: Run, monitor: Monitor) -> tuple[Any, dict[str, Any]]:
    from quad_mj.training.learning import Training  # torch is slow to import

    task, conditions = run.settings.task, run.conditions
    cost = partial(task.validation_cost, conditions=conditions)
    training = Training(run, make_env(run, monitor), cost)
    controller, record = training.finish(monitor), training.record
    outcome: dict[str, Any] = {"env_steps": training.steps, "train_seconds": record.seconds}
    if isinstance(controller.architecture, GainScheduling):
        outcome["start_metrics"] = task.benchmark().measure(controller.architecture.pid, conditions)
    return controller, outcome | {"compiled": training.learner.compiled}


def _make_baseline(run: Run, monitor: Monitor) -> tuple[Any, dict[str, Any]]:
    settings, started = run.settings, time.monotonic()
    curve: list[Row] = []

    def log(row: Row, done: float) -> None:
        if not curve:
            monitor.catch_up([])
        curve.append(row)
        monitor.log(row, done)
        monitor.raise_if_stopping()

    arguments = settings.task, run.conditions, settings.steps, settings.seed, log
    controller = settings.agent.controller(*arguments)
    run.write_curve(curve)
    steps = int(curve[-1]["steps"]) if curve else 0
    return controller, {"env_steps": steps, "train_seconds": time.monotonic() - started}


def write_results(
    run: Run,
    task: Task,
    benchmark: Benchmark,
    controller: Any,
    flights: Mapping[str, Flight],
    **result: Any,
) -> None:
    """The first flight is the controller's own. The result comes last, as it says `done`."""
    from quad_mj.analysis import figures, style  # matplotlib is slow to import

    label, flight = next(iter(flights.items()))
    run.write_flight(flight)
    drawn = benchmark.figures(flights, run.conditions.airframe)
    if "gains" in flight:
        span = benchmark.close_up(flight)
        drawn["gains"] = figures.gains(controller.architecture.pid, flight, span)
    if curve := run.curve:
        drawn["learning_curve"] = figures.learning_curves({label: [curve]}, task.error_unit)
    which, title = benchmark.recorded_as(run.conditions), titled(benchmark, run.config)
    for name, figure in drawn.items():
        is_one_of_many = which and name != "learning_curve"
        style.caption(figure, title + f": {which}" * bool(is_one_of_many))
        style.save(figure, run.path / "figures" / name)
    result |= {"task": task.name, "error_unit": task.error_unit, "given": given(controller)}
    run.write_result("done", **result, headings=dict(benchmark.headings), benchmark=benchmark.title)
