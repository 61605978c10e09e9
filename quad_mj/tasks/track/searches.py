"""What the tuner searches for the geometric controller, INDI and MPC, on any airframe."""

import numpy as np

from quad_mj.control.geometric import Geometric
from quad_mj.control.indi import Indi
from quad_mj.control.tunable import Tunable
from quad_mj.sim.conditions import Conditions
from quad_mj.tasks.task import Search, Task

REACH = 30  # times the first guess, up or down


def geometric(task: Task, conditions: Conditions) -> Search:
    return search(Geometric, conditions)


def indi(task: Task, conditions: Conditions) -> Search:
    return search(Indi, conditions)


def mpc(task: Task, conditions: Conditions) -> Search:
    from quad_mj.control.mpc import Mpc  # CasADi is slow to import

    return search(Mpc, conditions)


def search(kind: type[Tunable], conditions: Conditions) -> Search:
    """Over every gain but those whose first guess is zero, which stay so."""
    airframe = conditions.airframe
    guess = kind.first_guess(airframe, conditions.world.estimate_delay_s / 2)
    free = {name: value for name, value in guess.items() if value}
    start = np.array(list(free.values()))

    def controller(values: np.ndarray) -> Tunable:
        return kind(airframe, guess | dict(zip(free, values.T.tolist(), strict=True)))

    return Search(controller, start, start / REACH, start * REACH)
