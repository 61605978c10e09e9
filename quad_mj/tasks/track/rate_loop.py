"""`task.inner`: the rate controller under a policy with `agent.action=rates`."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from quad_mj.common import QuadError, components
from quad_mj.common.checking import Section, checked
from quad_mj.control import Part
from quad_mj.control.checked import UserController
from quad_mj.control.classical.pid import RatePid
from quad_mj.control.policies.learned import LearnedController
from quad_mj.saved import storage
from quad_mj.saved.storage import Folder
from quad_mj.sim import Airframe
from quad_mj.tasks.rate import pids

DEFAULT = "rate/pid_tuned_robust"
MOST_KP = 4.4  # a quarter of the throttle for 1 rad/s


class Saved(Section):
    """A run's controller as a config holds it, so that it needs that run no more."""

    name: str
    controller: str


def held(given: Any) -> Any:
    """The value of `task.inner`, with a run's controller in place of its name."""
    if isinstance(given, dict):
        return checked(Saved, given, "task.inner").model_dump()
    is_code = components.is_code_name(given) and not Path(given).exists()
    if is_code or not isinstance(given, str | PathLike):
        return given
    return {"name": str(given), "controller": storage.to_text(Folder.find(given).controller())}


def controller(given: Any, airframe: Airframe) -> Any:
    """A PID is carried over to `airframe`. Any other saved controller must be made for it."""
    inner: Any
    is_default = not given
    if isinstance(given := held(given or DEFAULT), dict):
        name = given["name"]
        inner = storage.load(Path("task.inner"), text=given["controller"])
    else:
        name, inner = components.name_of(given), UserController(airframe, given).inner
        if not isinstance(inner, Part):
            raise QuadError(
                f"task.inner={name} must be a quad_mj.control.part.Part, with all that changes in "
                "its `state`, so that each craft's can restart with its episode"
            )
    if inner.task != "rate":
        raise QuadError(f"task.inner={name} is no rate controller")
    if isinstance(inner, RatePid):
        pid = pids.carried_over(inner, airframe)
        gains = pid.gains.reshape(3, 3)  # Kp, Ki and Kd for each axis
        # Gains tuned for steps keep a slow craft's mixer saturated while a policy explores.
        softened = gains * np.minimum(MOST_KP / gains[:, :1], 1) ** np.array([1, 2, 1])
        return replace(pid, gains=softened.ravel()) if is_default else pid
    if replace(inner.airframe, name=airframe.name).to_dict() != airframe.to_dict():
        raise QuadError(
            f"task.inner={name} was made for another airframe, {inner.airframe.name}: "
            "fly that one, or train a rate controller for this one"
        )
    return inner.clocked() if isinstance(inner, LearnedController) else inner
