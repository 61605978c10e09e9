"""The search for a linear law on the default observation of the rate task."""

from dataclasses import replace
from typing import Any

import numpy as np

from quad_mj.control.linear import Linear
from quad_mj.errors import QuadError
from quad_mj.sim.conditions import Conditions, World
from quad_mj.tasks.rate.task import RateTask
from quad_mj.tasks.task import Search, Task

# On the roll, pitch and yaw error, on their slopes, on the impulse and on the speed over trim.
FIRST_GUESS = np.array([3.0, 3.0, 2.0, 5.0, 5.0, 3.0, 0.7, 1.0])
GENTLE_GUESS = np.array([0.5, 0.5, 0.3, 0.8, 0.8, 0.4, 0.25, 0.7])  # for a model that is not exact


def search(task: Task, conditions: Conditions) -> Search:
    """Over the sizes of eight weights, each of which opposes its feature."""
    if not isinstance(task, RateTask):
        raise QuadError(f"linear is a rate controller: it cannot fly task={task.name}")
    airframe, default = conditions.airframe, task.model_copy(update={"observation": "default"})
    is_perfect = conditions.world == World() and airframe.is_ideal

    def controller(sizes: np.ndarray) -> Any:
        architecture = replace(default.architecture("motors", airframe, lambda: None), hold=1)
        # A pilot's last two features vanish near hover, where the cost is taken.
        weights = np.zeros((*sizes.shape[:-1], architecture.features // architecture.parts))
        weights[..., : len(FIRST_GUESS)] = -sizes
        return Linear(airframe, architecture, weights)

    return Search(controller, FIRST_GUESS if is_perfect else GENTLE_GUESS)
