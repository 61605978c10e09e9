"""The search for a linear law on the default observation of the rate task."""

from dataclasses import replace
from typing import Any

import numpy as np

from quad_mj.common import QuadError
from quad_mj.control.policies.learned import Linear
from quad_mj.sim import Airframe, Conditions, World
from quad_mj.tasks import Search, Task
from quad_mj.tasks.rate.task import RateTask

# On the roll, pitch and yaw error, on their slopes, on the impulse and on the speed over trim.
FIRST_GUESS = np.array([3.0, 3.0, 2.0, 5.0, 5.0, 3.0, 0.7, 1.0])
GENTLE_GUESS = np.array([0.5, 0.5, 0.3, 0.8, 0.8, 0.4, 0.25, 0.7])  # for a model that is not exact
ON_YAW = np.array([0, 0, 1, 0, 0, 1, 1, 0], bool)


def search(task: Task, conditions: Conditions) -> Search:
    """Over the sizes of eight weights, each of which opposes its feature."""
    if not isinstance(task, RateTask):
        raise QuadError(f"linear is a rate controller: it cannot fly task={task.name}")
    airframe, default = conditions.airframe, task.model_copy(update={"observation": "default"})

    def controller(sizes: np.ndarray) -> Any:
        # Ours, and not a subclass's, since the guesses are for our features.
        ours = RateTask.architecture(default, "motors", airframe, lambda: None)
        architecture = replace(ours, hold=1)
        # A pilot's last two features vanish near hover, where the cost is taken.
        weights = np.zeros((*sizes.shape[:-1], architecture.features // architecture.parts))
        weights[..., : len(FIRST_GUESS)] = -sizes
        return Linear(airframe, architecture, weights)

    return Search(controller, first_guess(airframe, task.relevant(conditions.world) == World()))


def first_guess(airframe: Airframe, is_perfect_world: bool) -> np.ndarray:
    if airframe.is_ideal:
        return FIRST_GUESS if is_perfect_world else GENTLE_GUESS
    # A rotor that speeds up kicks the yaw harder than its drag does, unknown to the observer.
    drag = 2 * airframe.hover_speed * np.abs(airframe.wrench[3]).sum()
    kick = np.abs(airframe.rotor_momentum[2] / airframe.lag).sum()
    gentle = GENTLE_GUESS * np.where(ON_YAW, drag / (drag + 2 * kick), 1)
    return gentle if is_perfect_world else gentle / 4
