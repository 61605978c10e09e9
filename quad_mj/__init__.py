"""Learn quadrotor flight controllers in MuJoCo. Importing this registers the Gymnasium envs."""

import importlib
from os import PathLike
from typing import TYPE_CHECKING, Any

import gymnasium

from quad_mj.common.errors import QuadError

if TYPE_CHECKING:
    from quad_mj.control.checked import Checked

# Each is imported when it is first used, since MuJoCo, numba and torch are slow to import.
_MODULES = {
    "evaluate": "evaluation.evaluation",
    "train": "training.job",
    "Run": "runs.run",
    "Task": "tasks.task",
    "Benchmark": "tasks.task",
    "Costs": "tasks.task",
    "EpisodeBenchmark": "tasks.task",
    "to_body": "sim.arrays",
    "Search": "tasks.task",
    "RateTask": "tasks.rate.task",
    "Commands": "tasks.rate.commands",
    "SpiralTask": "tasks.track.spiral",
    "TrackTask": "tasks.track.task",
    "Mission": "tasks.track.missions",
    "TrackFleet": "tasks.track.fleet",
    "RateFleet": "tasks.rate.fleet",
    "fly": "tasks.fleet",
    "Crafts": "sim.crafts",
    "Learner": "agents.learner",
    "LearnerSettings": "agents.learner",
}
__all__ = ["QuadError", "load_controller"]

for _task in ("rate", "spiral", "track"):
    gymnasium.register(
        f"Quad{_task.title()}-v0",
        entry_point="quad_mj.envs:make_env",
        vector_entry_point="quad_mj.envs:make_vector_env",
        kwargs={"task": _task},
    )


def load_controller(
    name: str | PathLike[str],
    trust_code: bool = False,
    lateness_s: float | None = None,
    airframe: str | PathLike[str] | None = None,
) -> "Checked":
    """The controller in a run folder, or a shipped one such as `rate/ppo_penalty`.

    `lateness_s` tells one for free flight how late its state estimate is. `airframe`, a stock name
    or an MJCF file, maps a generalist's motors to that craft's. Any other must be that craft's own.
    """
    from quad_mj.control import checked, installing
    from quad_mj.runs.run import Run

    found = Run.find(name, trust_code)
    controller = installing.told(found.controller(), lateness_s)
    if airframe is not None:
        from quad_mj.runs.config import airframe_named  # Hydra is slow to import

        controller = installing.made_for(str(name), controller, airframe_named(airframe))
    changes = {"lateness_s": lateness_s, "airframe": airframe}
    return checked.Checked(controller, found, {k: x for k, x in changes.items() if x is not None})


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'quad_mj' has no attribute '{name}'")
    return getattr(importlib.import_module(f"quad_mj.{_MODULES[name]}"), name)
