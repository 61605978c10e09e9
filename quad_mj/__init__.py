"""Learn quadrotor flight controllers in MuJoCo. Importing this registers the Gymnasium envs."""

from os import PathLike
from typing import TYPE_CHECKING

import gymnasium

from quad_mj.errors import QuadError

if TYPE_CHECKING:
    from quad_mj.control.controller import Controller

__all__ = ["QuadError", "load_controller"]

for _task in ("rate", "spiral"):
    gymnasium.register(
        f"Quad{_task.title()}-v0",
        entry_point="quad_mj.tasks.make:make_env",
        vector_entry_point="quad_mj.tasks.make:make_vector_env",
        kwargs={"task": _task},
    )


def load_controller(name: str | PathLike[str]) -> "Controller":
    """The controller in a run folder, or a shipped one such as `rate/ppo_penalty`."""
    from quad_mj.control.controller import Controller  # numba is slow to import
    from quad_mj.runs import Run

    return Controller.load(Run.find(name).finished_controller)
