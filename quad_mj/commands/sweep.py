"""Hydra's multirun: check every point first, let each job fail alone, and end in a report."""

import contextlib
import logging
import math
import os
import sys
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

import hydra
import joblib
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from omegaconf import DictConfig

from quad_mj import files, folders
from quad_mj.commands import config, provenance, stopping, sweep_plan, terminal
from quad_mj.commands.main import tune_process
from quad_mj.errors import Interrupted, QuadError
from quad_mj.runs import Run


@dataclass(frozen=True)
class Job:
    """What a launcher runs, here or in another process."""

    sweep: Path
    threads: int
    parent: int  # the id of the process that started the sweep
    is_local: bool = True

    def __call__(self, composed: DictConfig) -> float:
        """Returns the validation cost, which a search minimises."""
        job = HydraConfig.get()
        run = Run(Path(job.runtime.output_dir))
        if not (run.path / "config.yaml").exists():  # a search makes up its points as it goes
            settings = config.to_settings(composed, threads=self.threads)
            run.create(
                settings, config.preflight(settings), provenance.of_training(job.overrides.task)
            )
        return self.finish(run, f"#{job.job.num} {' '.join(job.overrides.task)}")

    def finish(self, run: Run, label: str) -> float:
        tune_process()
        from quad_mj.training import job
        from quad_mj.training.monitor import Monitor

        stop = stopping.StopRequest(stopping.flag_of(self.sweep))
        if os.getpid() != self.parent:
            # On a cluster, one job's time limit must not stop the others.
            stop.flag = stop.flag if self.is_local else None
            stop.listen()
        try:
            job.finish(run, Monitor(run, terminal.lines(label, run.settings.task.name), stop))
        except Interrupted:
            return math.inf
        except Exception as error:  # it is in the run's result, and the other jobs go on
            print(f"{label}: failed: {error}", flush=True)
            return math.inf
        print(f"{label}: done", flush=True)
        return float(run.result["validation_cost"])


def run(overrides: list[str]) -> None:
    plan = sweep_plan.make(overrides)
    folder = folders.output_folder(plan.folder, "sweep")
    print(f"Sweep folder: {folder}", flush=True)
    for point in plan.points if plan.is_grid else ():
        new = Run(folder / point.subfolder)
        new.path.mkdir(parents=True)
        new.create(point.settings, point.mjcf, provenance.of_training(point.overrides))

    job = Job(folder.resolve(), plan.threads, os.getpid(), plan.is_local)
    placed = [*overrides, *plan.overrides, f"hydra.sweep.dir={config.quoted(str(folder))}"]
    app = hydra.main(str(files.CONF), "config", version_base="1.3")(lambda composed: job(composed))
    with (
        _reported(folder),
        mock.patch.object(sys, "argv", ["quad-mj", "--multirun", *placed]),
        mock.patch.dict(os.environ, HYDRA_FULL_ERROR="1"),  # raise, do not print
        warnings.catch_warnings(action="ignore"),
    ):
        logging.getLogger("optuna.storages._in_memory").disabled = True  # it announces each study
        app()


def resume(folder: Path, runs: list[Run]) -> None:
    missing, threads = [], 1
    for each in runs:
        with contextlib.suppress(QuadError):  # the report names those that cannot be read
            if each.result["status"] != "done":
                threads = max(threads, each.settings.threads or 1)
                missing.append(each)
    print(f"{len(missing)} of {len(runs)} runs to finish in {folder}", flush=True)
    job = Job(folder.resolve(), threads, os.getpid())
    workers = max(1, min(files.usable_cores() // threads, len(missing)))
    with _reported(folder):
        calls = (joblib.delayed(job.finish)(each, str(each.path)) for each in missing)
        joblib.Parallel(workers, batch_size=1)(calls)


@contextlib.contextmanager
def _reported(folder: Path) -> Iterator[None]:
    """Run jobs within this. Whatever becomes of them, the report is written."""
    broken: Any = None
    with stopping.resumable(folder, stopping.flag_of(folder)) as stop:
        try:
            yield
        except Exception as error:  # a worker was killed, or the launcher refused
            broken = error.__cause__ if isinstance(error, HydraException) else None
            broken = broken or error
        if stop():
            raise Interrupted
    from quad_mj.commands import report

    problems = report.run([folder]) if any(Run.under(folder)) else {}
    if broken is not None:
        raise QuadError(f"the launcher stopped: {' '.join(str(broken).split())}") from broken
    if problems:
        raise QuadError(f"{len(problems)} of the sweep's runs gave no result; see above")
