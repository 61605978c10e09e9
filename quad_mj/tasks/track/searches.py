"""What the tuner searches for the geometric controller, INDI and MPC, on any airframe."""

import numpy as np

from quad_mj.control.geometric import Geometric
from quad_mj.control.indi import Indi
from quad_mj.control.tunable import Tunable
from quad_mj.sim.conditions import Conditions
from quad_mj.tasks.task import Search, Task

REACH = 30  # times the first guess, up or down
LEADS = ("thrust_lead", "tilt_lead", "yaw_lead")


def geometric(task: Task, conditions: Conditions) -> Search:
    return search(Geometric, task, conditions)


def indi(task: Task, conditions: Conditions) -> Search:
    return search(Indi, task, conditions)


def mpc(task: Task, conditions: Conditions) -> Search:
    from quad_mj.control.mpc import Mpc  # CasADi is slow to import

    return search(Mpc, task, conditions)


def search(kind: type[Tunable], task: Task, conditions: Conditions) -> Search:
    """Over every gain but those whose first guess is zero, which stay so."""
    airframe = conditions.airframe
    guess = kind.first_guess(airframe, conditions.world.estimate_delay_s / 2)
    # The spiral's cost ignores chatter, so a tuner would raise the leads for a slight gain.
    held = LEADS if task.family == "spiral" else ()
    free = {name: value for name, value in guess.items() if value and name not in held}
    start = np.array(list(free.values()))

    def controller(values: np.ndarray) -> Tunable:
        return kind(airframe, guess | dict(zip(free, values.T.tolist(), strict=True)))

    return Search(controller, start, start / REACH, start * REACH)
