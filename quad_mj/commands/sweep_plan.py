"""A sweep's points, each composed and checked before the first job starts."""

import itertools
import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import IntervalSweep, Override
from omegaconf import DictConfig, OmegaConf

from quad_mj.common import files
from quad_mj.common.checking import Config
from quad_mj.common.errors import QuadError
from quad_mj.runs import config
from quad_mj.runs.checks import preflight

MAX_POINTS = 10_000


@dataclass(frozen=True)
class Point:
    overrides: list[str]
    config: Config
    mjcf: str
    subfolder: str


@dataclass(frozen=True)
class Plan:
    points: list[Point]  # of a search: the ends of each range
    is_grid: bool
    is_local: bool
    is_submitit: bool
    folder: str
    threads: int  # for a job that names none
    overrides: list[str]  # for Hydra, beside the user's


def make(overrides: list[str]) -> Plan:
    parsed = _parse(overrides)
    fixed = [each.input_line or "" for each in parsed if not each.is_sweep_override()]
    if any(each.is_hydra_override() and each.is_sweep_override() for each in parsed):
        raise QuadError("Hydra's own keys cannot be swept")
    base = config.compose(
        fixed + [_choices(each)[0] for each in parsed if each.is_sweep_override()]
    )
    if base.hydra.run.dir:
        raise QuadError("hydra.run.dir is for a single run: with -m, use hydra.sweep.dir")

    # As Hydra orders them: the sweeper's own parameters, then the command line's.
    own = _parse([f"{key}={value}" for key, value in (base.hydra.sweeper.params or {}).items()])
    axes = list({each.get_key_element(): _choices(each) for each in own + parsed}.values())
    is_grid = base.hydra.sweeper._target_.endswith("BasicSweeper")
    if is_grid and any(each.is_interval_sweep() for each in own + parsed):
        raise QuadError("interval(…) needs a search: add hydra/sweeper=optuna")
    if (count := math.prod(map(len, axes))) > MAX_POINTS:
        raise QuadError(f"a sweep of {count:,} points is over the limit of {MAX_POINTS:,}")

    composed = [(list(words), config.compose(words)) for words in itertools.product(*axes)]
    threads, more = _share_cores(base, count if is_grid else base.hydra.sweeper.n_jobs, composed)
    points = [_point(words, each, n, threads) for n, (words, each) in enumerate(composed)]
    if is_grid and len({point.subfolder for point in points}) < len(points):
        raise QuadError("hydra.sweep.subdir gives two jobs the same folder")
    launcher, folder = base.hydra.launcher._target_, config.resolved(base, "hydra.sweep.dir")
    is_local, is_submitit = "Slurm" not in launcher, "submitit" in launcher
    return Plan(points, is_grid, is_local, is_submitit, folder, threads, more)


def _point(overrides: list[str], composed: DictConfig, number: int, threads: int) -> Point:
    settings = config.to_settings(composed, threads=threads)
    mjcf = preflight(settings)
    return Point(overrides, settings.completed(), mjcf, _subfolder(composed, number))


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
        fitting = max(1, cores // max(1, *named, 1))
        workers = min(launcher.n_jobs if launcher.n_jobs > 0 else fitting, jobs)
        more = [f"hydra.launcher.n_jobs={workers}", "hydra.launcher.batch_size=1"]
        return max(1, cores // workers), [*more, _workers_exit_with_us()]
    if "submitit" in launcher._target_:
        return launcher.cpus_per_task or 1, []
    return cores, []


def _workers_exit_with_us() -> str:
    """From a worker's start, so that it holds for one that never gets a job."""
    call = f"_target_: quad_mj.commands.stopping.exit_with, _partial_: true, parent: {os.getpid()}"
    return f"+hydra.launcher.initializer={{{call}}}"


def _subfolder(composed: DictConfig, number: int) -> str:
    OmegaConf.update(composed, "hydra.job.num", number)
    name = config.resolved(composed, "hydra.sweep.subdir")
    if not name or Path(name).is_absolute() or ".." in Path(name).parts:
        raise QuadError(f"hydra.sweep.subdir={name} must name a folder inside the sweep's")
    return name
