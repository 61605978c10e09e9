"""What the tuner searches for the geometric controller, INDI and MPC, on any airframe."""

from functools import partial
from typing import Any

import numpy as np

from quad_mj.control.classical.geometric import Geometric
from quad_mj.control.classical.indi import Indi
from quad_mj.control.classical.tunable import Tunable
from quad_mj.sim import Conditions
from quad_mj.tasks import Search, Task

REACH = 30  # times the first guess, up or down


def search(
    kind: type[Tunable], task: Task, conditions: Conditions, held: tuple[str, ...] = (), **more: Any
) -> Search:
    """Gains whose names end as those `held`, or whose first guess is zero, stay at that guess."""
    airframe, world = conditions.airframe, conditions.world
    guess = kind.first_guess(airframe, world.estimate_delay_s / 2)
    guess["drag"] = 4 * airframe.rotor_drag * airframe.hover_speed / airframe.mass
    guess["drag"] += world.rotor_drag_1_s / 2
    if task.family == "spiral":  # its cost ignores chatter, so they would rise for a slight gain
        held += ("_lead",)
    more["max_tilt_deg"] = getattr(task.benchmark(), "max_tilt_deg", kind.max_tilt_deg)
    free = {name: value for name, value in guess.items() if value and not name.endswith(held)}
    start = np.array(list(free.values()))

    def controller(values: np.ndarray) -> Tunable:
        return kind(airframe, guess | dict(zip(free, values.T.tolist(), strict=True)), **more)

    return Search(controller, start, start / REACH, start * REACH)


geometric, indi = partial(search, Geometric), partial(search, Indi)


def mpc(task: Task, conditions: Conditions) -> Search:
    """Its flights are dear, so they are all spent on the weights."""
    from quad_mj.control.classical.mpc import Mpc  # CasADi is slow to import

    held, adapts = ("lateness_s", "drag", "_filter"), getattr(task, "adapts_lateness", False)
    return search(Mpc, task, conditions, held, multiple_shooting=True, adapts_lateness=adapts)
