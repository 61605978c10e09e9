"""Hydra's multirun: check every point first, let each job fail alone, and end in a report."""

import contextlib
import logging
import os
import shlex
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import hydra
import joblib
from hydra.core.global_hydra import GlobalHydra

from quad_mj.commands import stopping, sweep_plan
from quad_mj.commands.sweep_job import Job
from quad_mj.common import files, folders
from quad_mj.common.errors import Interrupted, QuadError
from quad_mj.runs import config, provenance
from quad_mj.runs.run import Run


def run(overrides: list[str]) -> None:
    plan = sweep_plan.make(overrides)
    folder = folders.output_folder(plan.folder, "sweep")
    print(f"Sweep folder: {folder}", flush=True)
    for point in plan.points if plan.is_grid else ():
        new = Run(folder / point.subfolder)
        new.path.mkdir(parents=True)
        new.create(point.config, point.mjcf, provenance.of_training(point.overrides))

    parent = os.getpid() if plan.is_local else None
    job = Job(folder.resolve(), plan.threads, parent, plan.is_submitit)
    placed = [*overrides, *plan.overrides, f"hydra.sweep.dir={config.quoted(str(folder))}"]
    with _reported(folder), (_stoppable if plan.is_local else _detachable)(folder):
        _multirun(job, placed)


def resume(folder: Path, runs: list[Run]) -> None:
    missing, threads = [], 1
    for each in runs:
        with contextlib.suppress(QuadError):  # the report names those that cannot be read
            if each.result["status"] != "done":
                threads = max(threads, each.config["threads"] or 1)
                missing.append(each)
    for each in missing:
        each.check_trusted()
    print(f"{len(missing)} of {len(runs)} runs to finish in {folder}", flush=True)
    job = Job(folder.resolve(), threads, os.getpid())
    workers = max(1, min(files.usable_cores() // threads, len(missing)))
    follow = partial(stopping.exit_with, parent=os.getpid())
    with _reported(folder), _stoppable(folder):
        calls = (joblib.delayed(job.finish)(each, str(each.path)) for each in missing)
        joblib.Parallel(workers, batch_size=1, initializer=follow)(calls)


def _multirun(job: Job, overrides: list[str]) -> None:
    logging.getLogger("optuna.storages._in_memory").disabled = True  # it announces each study
    with (
        hydra.initialize_config_dir(str(files.CONF), version_base="1.3", job_name="train"),
        warnings.catch_warnings(action="ignore"),
    ):
        application: Any = GlobalHydra.instance().hydra
        application.multirun("config", job, [*overrides, "hydra.mode=MULTIRUN"])


@contextlib.contextmanager
def _stoppable(folder: Path) -> Iterator[None]:
    with stopping.resumable(folder, stopping.flag_of(folder)) as stop:
        try:
            yield
        finally:
            if stop():  # then a launcher's complaint about its workers is no news
                raise Interrupted


@contextlib.contextmanager
def _detachable(folder: Path) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt as stop:
        command = f"quad-mj report {shlex.quote(str(folder))}"
        raise Interrupted(f"The submitted jobs go on. When they have ended: {command}") from stop


@contextlib.contextmanager
def _reported(folder: Path) -> Iterator[None]:
    """Run jobs within this. Unless they are stopped, the report is written."""
    broken = None
    try:
        yield
    except Interrupted:
        raise
    except Exception as error:  # a worker was killed, or the launcher refused
        broken = error
    from quad_mj.commands import report

    problems = report.run([folder]) if any(Run.under(folder)) else {}
    if broken is not None:
        raise QuadError(f"the launcher stopped: {' '.join(str(broken).split())}") from broken
    if problems:
        raise QuadError(f"{len(problems)} of the sweep's runs gave no result; see above")
