"""One job of a sweep, in whichever process the launcher gives it."""

import math
import os
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from quad_mj.commands import stopping, terminal
from quad_mj.commands.main import tune_process
from quad_mj.common.errors import Interrupted
from quad_mj.runs import config, provenance
from quad_mj.runs.checks import preflight
from quad_mj.runs.run import Run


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
            mjcf = preflight(settings)
            run.create(settings.completed(), mjcf, provenance.of_training(job.overrides.task))
        return self.finish(run, f"#{job.job.num} {' '.join(job.overrides.task)}")

    def finish(self, run: Run, label: str) -> float:
        tune_process()
        stop = self._stop_request()
        try:
            if self.is_submitit:
                stopping.until_requeued(lambda stopping: _finish(run, label, stopping), stop)
            else:
                _finish(run, label, stop)
        except Interrupted:
            return math.inf
        return float(run.result.get("validation_cost", math.inf))

    def _stop_request(self) -> stopping.StopRequest:
        """On one machine, the jobs stop together. On a cluster, each answers to the scheduler."""
        if self.parent is None:
            return stopping.StopRequest()
        request = stopping.StopRequest(stopping.flag_of(self.sweep))
        if os.getpid() != self.parent:
            stopping.exit_with(parent=self.parent)
            request.listen()
        return request


def _finish(run: Run, label: str, stop: Callable[[], bool]) -> None:
    from quad_mj.training import job
    from quad_mj.training.monitor import Monitor

    def aside(work: str) -> nullcontext[terminal.Show]:
        return nullcontext(terminal.lines(f"{label}: {work}", unit))

    try:
        unit = run.settings.task.error_unit
        job.finish(run, Monitor(run, terminal.lines(label, unit), stop, aside))
    except Interrupted:
        raise
    except Exception as error:  # it is in the run's result, and the other jobs go on
        print(f"{label}: failed: {error}", flush=True)
    else:
        print(f"{label}: done", flush=True)
