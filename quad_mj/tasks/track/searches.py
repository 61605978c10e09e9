"""What the tuner searches for the geometric controller, INDI and MPC, on any airframe."""

from collections.abc import Collection

import numpy as np

from quad_mj.control.classical.geometric import Geometric
from quad_mj.control.classical.indi import Indi
from quad_mj.control.classical.tunable import Tunable
from quad_mj.sim.conditions import Conditions
from quad_mj.tasks.task import Search, Task

REACH = 30  # times the first guess, up or down
LEADS = ("thrust_lead", "tilt_lead", "yaw_lead")
ESTIMATION = ("lateness_s", "linear_filter", "angular_filter", "lift_filter", "agility_filter")


def geometric(task: Task, conditions: Conditions) -> Search:
    return search(Geometric, conditions, _held_leads(task))


def indi(task: Task, conditions: Conditions) -> Search:
    return search(Indi, conditions, _held_leads(task))


def mpc(task: Task, conditions: Conditions) -> Search:
    """Its flights are dear, so they are all spent on the weights."""
    from quad_mj.control.classical.mpc import Mpc  # CasADi is slow to import

    return search(Mpc, conditions, held=ESTIMATION)


def search(kind: type[Tunable], conditions: Conditions, held: Collection[str] = ()) -> Search:
    """The gains that are `held`, or whose first guess is zero, stay at their first guess."""
    airframe = conditions.airframe
    guess = kind.first_guess(airframe, conditions.world.estimate_delay_s / 2)
    free = {name: value for name, value in guess.items() if value and name not in held}
    start = np.array(list(free.values()))

    def controller(values: np.ndarray) -> Tunable:
        return kind(airframe, guess | dict(zip(free, values.T.tolist(), strict=True)))

    return Search(controller, start, start / REACH, start * REACH)


def _held_leads(task: Task) -> Collection[str]:
    """The spiral's cost ignores chatter, so a tuner would raise the leads for a slight gain."""
    return LEADS if task.family == "spiral" else ()
