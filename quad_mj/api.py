"""The Python API. `quad_mj` offers each of these under its own name."""

from collections.abc import Sequence
from os import PathLike
from typing import Any

from omegaconf import DictConfig

from quad_mj.common import files, folders
from quad_mj.common.errors import QuadError
from quad_mj.evaluation.evaluation import Evaluation
from quad_mj.runs import config
from quad_mj.runs.run import Run
from quad_mj.training import job

Folder = str | PathLike[str] | None


def evaluate(
    controller: Any,
    *,
    beside: Sequence[Any] = (),
    baselines: bool = False,
    trust_code: bool = False,
    config_dir: Folder = None,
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


def train(*overrides: str, out: Folder = None, config_dir: Folder = None, **keys: Any) -> Run:
    """Train as `quad-mj train` does, and return the finished run.

    Settings are the command's own words, or keywords such as `agent="sac", reward={"passive": 1}`.
    """
    words = [*config.with_paths_quoted(overrides), *config.overrides_of(keys)]
    run = new_run(config.compose([*words, *config.search_path(config_dir)]), out)
    job.finish(run)
    return run


def new_run(composed: DictConfig, out: Folder = None) -> Run:
    """A folder that is ready to train, made only once every setting is known to be right."""
    if composed.hydra.sweep.dir:
        raise QuadError("hydra.sweep.dir is for sweeps: add -m, or use hydra.run.dir")
    settings = config.to_settings(composed, threads=files.usable_cores())
    mjcf, label = settings.preflight(), f"{settings.task.name}_{settings.agent.name}"
    folder = folders.output_folder(out or config.resolved(composed, "hydra.run.dir"), label)
    run = Run(folder, trust_code=True)  # the user has just named whatever code it holds
    run.create(settings.completed(), mjcf, ["train", *composed.hydra.overrides.task])
    return run
