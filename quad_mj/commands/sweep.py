"""Hydra's multirun: check every point first, let each job fail alone, and end in a report."""

import itertools
import logging
import math
import os
import shlex
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import hydra
import joblib
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import IntervalSweep, Override
from omegaconf import DictConfig, OmegaConf

from quad_mj.commands import stopping, terminal
from quad_mj.commands.main import tune_process
from quad_mj.common import Interrupted, QuadError, files
from quad_mj.runs import config
from quad_mj.runs.run import Run

MAX_POINTS = 10_000
STOP_FLAG = ".stop"  # a file in the sweep's folder, which all its processes watch


def run(overrides: list[str]) -> None:
    plan = Plan(overrides)
    folder = files.output_folder(plan.folder, "sweep")
    print(f"Sweep folder: {folder}", flush=True)
    for point in plan.points if plan.is_grid else ():
        (path := folder / point.subfolder).mkdir(parents=True)
        Run(path).create(point.config, point.mjcf, ["train", *point.overrides])

    parent = os.getpid() if plan.is_local else None
    job = Job(folder.resolve(), plan.threads, parent, plan.is_submitit)
    placed = [*overrides, *plan.overrides, f"hydra.sweep.dir={config.quoted(str(folder))}"]
    placed = config.for_their_problem(placed)
    logging.getLogger("optuna.storages._in_memory").disabled = True  # it announces each study
    with (
        _reported(folder, plan.is_local),
        hydra.initialize_config_dir(str(files.CONF), version_base="1.3", job_name="train"),
        warnings.catch_warnings(action="ignore"),
    ):
        application: Any = GlobalHydra.instance().hydra
        application.multirun("config", job, [*placed, "hydra.mode=MULTIRUN"])


def resume(folder: Path, runs: list[Run]) -> None:
    missing, threads = [], 1
    for each in runs:
        with suppress(QuadError):  # the report names those that cannot be read
            if each.result["status"] != "done":
                threads = max(threads, each.config["threads"] or 1)
                missing.append(each)
    for each in missing:
        each.check_trusted()
    print(f"{len(missing)} of {len(runs)} runs to finish in {folder}", flush=True)
    job = Job(folder.resolve(), threads, os.getpid())
    workers = max(1, min(files.usable_cores() // threads, len(missing)))
    follow = partial(stopping.exit_with, parent=os.getpid())
    with _reported(folder, is_local=True):
        calls = (joblib.delayed(job.finish)(each, str(each.path)) for each in missing)
        joblib.Parallel(workers, batch_size=1, initializer=follow)(calls)


class Point:
    def __init__(self, words: Sequence[str], composed: DictConfig, number: int, threads: int):
        settings = config.to_settings(composed, threads)
        self.overrides, self.mjcf, self.config = words, settings.preflight(), settings.completed()
        OmegaConf.update(composed, "hydra.job.num", number)
        self.subfolder = name = config.resolved(composed, "hydra.sweep.subdir")
        if not name or Path(name).is_absolute() or ".." in Path(name).parts:
            raise QuadError(f"hydra.sweep.subdir={name} must name a folder inside the sweep's")


class Plan:
    """A sweep's points, each composed and checked. Those of a search are the ends of its ranges."""

    def __init__(self, overrides: list[str]) -> None:
        parsed = _parse(overrides)
        swept = [each for each in parsed if each.is_sweep_override()]
        if any(each.is_hydra_override() for each in swept):
            raise QuadError("Hydra's own keys cannot be swept")
        fixed = [each for each in parsed if not each.is_sweep_override()]
        base = config.compose([_choices(each)[0] for each in fixed + swept])
        if base.hydra.run.dir:
            raise QuadError("hydra.run.dir is for a single run: with -m, use hydra.sweep.dir")
        sweeper, launcher = base.hydra.sweeper, base.hydra.launcher._target_
        self.is_grid = sweeper._target_.endswith("BasicSweeper")
        self.is_local, self.is_submitit = "Slurm" not in launcher, "submitit" in launcher

        # As Hydra orders them: the sweeper's own parameters, then the command line's.
        own = _parse([f"{key}={value}" for key, value in (sweeper.params or {}).items()])
        axes = list({each.get_key_element(): _choices(each) for each in own + parsed}.values())
        if self.is_grid and any(each.is_interval_sweep() for each in own + parsed):
            raise QuadError("interval(…) needs a search: add hydra/sweeper=optuna")
        if (count := math.prod(map(len, axes))) > MAX_POINTS:
            raise QuadError(f"a sweep of {count:,} points is over the limit of {MAX_POINTS:,}")

        composed = [(words, config.compose(words)) for words in itertools.product(*axes)]
        jobs = count if self.is_grid else sweeper.n_jobs
        self.threads, self.overrides = _share_cores(base, jobs, composed)
        self.folder = config.resolved(base, "hydra.sweep.dir")
        self.points = [Point(*each, number, self.threads) for number, each in enumerate(composed)]
        if self.is_grid and len({point.subfolder for point in self.points}) < len(self.points):
            raise QuadError("hydra.sweep.subdir gives two jobs the same folder")


def _parse(overrides: list[str]) -> list[Override]:
    with config.one_line_errors(overrides):
        return OverridesParser.create(config.loader()).parse_overrides(overrides)


def _choices(override: Override) -> list[str]:
    key, value = override.get_key_element(), override.value()
    if isinstance(value, IntervalSweep):
        return [f"{key}={value.start}", f"{key}={value.end}"]
    if override.is_sweep_override():
        choices = itertools.islice(override.sweep_string_iterator(), MAX_POINTS + 1)
        if words := [f"{key}={choice}" for choice in choices]:
            return words
        raise QuadError(f"{override.input_line} gives no values")
    return [override.input_line or ""]


def _share_cores(base: DictConfig, jobs: int, composed: list[Any]) -> tuple[int, list[str]]:
    """Each job's threads, and the overrides that keep the launcher within the cores."""
    launcher, cores = base.hydra.launcher, files.usable_cores()
    if "Joblib" in launcher._target_:
        named = [each.threads for _, each in composed if isinstance(each.threads, int)]
        fitting = max(1, cores // max([1, *named]))
        workers = min(launcher.n_jobs if launcher.n_jobs > 0 else fitting, jobs)
        more = [f"hydra.launcher.n_jobs={workers}", "hydra.launcher.batch_size=1"]
        # From a worker's start, so that it holds for one that never gets a job.
        follow = "_target_: quad_mj.commands.stopping.exit_with, _partial_: true"
        more.append(f"+hydra.launcher.initializer={{{follow}, parent: {os.getpid()}}}")
        return max(1, cores // workers), more
    if "submitit" in launcher._target_:
        return launcher.cpus_per_task or 1, []
    return cores, []


@dataclass(frozen=True)
class Job:
    sweep: Path
    threads: int
    parent: int | None  # the id of the sweep's own process; a job on a cluster does without it
    is_submitit: bool = False

    def __call__(self, composed: DictConfig) -> float:
        """Returns the validation cost, which a search minimises."""
        job = HydraConfig.get()
        run = Run(Path(job.runtime.output_dir), trust_code=True)  # the user has just named it all
        if not (run.path / "config.yaml").exists():  # a search makes up its points as it goes
            settings = config.to_settings(composed, threads=self.threads)
            mjcf = settings.preflight()
            run.create(settings.completed(), mjcf, ["train", *job.overrides.task])
        return self.finish(run, f"#{job.job.num} {' '.join(job.overrides.task)}")

    def finish(self, run: Run, label: str) -> float:
        tune_process()
        # On one machine, the jobs stop together. On a cluster, each answers to the scheduler.
        stop = stopping.StopRequest(self.sweep / STOP_FLAG if self.parent else None)
        if self.parent and os.getpid() != self.parent:
            stopping.exit_with(parent=self.parent)
            stop.listen()
        with suppress(Interrupted):
            if self.is_submitit:
                stopping.until_requeued(partial(_finish, run, label), stop)
            else:
                _finish(run, label, stop)
        return float(run.result.get("validation_cost", math.inf))


def _finish(run: Run, label: str, stop: Callable[[], bool]) -> None:
    from quad_mj.training import job
    from quad_mj.training.monitor import Monitor

    try:
        progress = partial(terminal.progress, unit=run.settings.task.error_unit, is_alone=False)
        with progress(label) as show:
            job.finish(run, Monitor(run, show, stop, lambda work: progress(f"{label}: {work}")))
    except Interrupted:
        raise
    except Exception as error:  # it is in the run's result, and the other jobs go on
        print(f"{label}: failed: {error}", flush=True)
    else:
        print(f"{label}: done", flush=True)


@contextmanager
def _reported(folder: Path, is_local: bool) -> Iterator[None]:
    """Run jobs within this. Unless they are stopped, the report is written."""
    broken = None
    with stopping.resumable(folder, folder / STOP_FLAG) if is_local else nullcontext() as stop:
        try:
            yield
        except (Exception, KeyboardInterrupt) as error:  # a killed worker, or a launcher's refusal
            broken = error
        if stop and stop():  # then a launcher's complaint about its workers is no news
            raise Interrupted
    if isinstance(broken, KeyboardInterrupt):  # locally, Ctrl-C is a request to stop
        command = f"quad-mj report {shlex.quote(str(folder))}"
        raise Interrupted(f"The submitted jobs go on. When they have ended: {command}")
    from quad_mj.commands import report

    problems = report.run([folder]) if any(Run.under(folder)) else {}
    if broken is not None:
        raise QuadError(f"the launcher stopped: {' '.join(str(broken).split())}") from broken
    if problems:
        raise QuadError(f"{len(problems)} of the sweep's runs gave no result; see above")
