"""The rate task's PIDs: from given gains, to be tuned, or carried over from another airframe."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from quad_mj.common.checking import Section, Size, checked
from quad_mj.control.classical.pid import RatePid
from quad_mj.sim import Airframe, Conditions, World
from quad_mj.tasks import Search
from quad_mj.tasks.rate import scaling

FIRST_GUESS = np.tile([25, 1, 7], 3)  # times `scaling.gain_scale`
IMPERFECT_WORLD = np.tile([0.6, 10, 0.6], 3)  # drawn crafts need less gain, and more integral


class Gains(Section):
    roll: tuple[Size, Size, Size]
    pitch: tuple[Size, Size, Size]
    yaw: tuple[Size, Size, Size]
    derivative_filter_s: Size


def fixed(airframe: Airframe, values: Mapping[str, Any]) -> RatePid:
    gains = checked(Gains, values, "agent.gains")
    listed = np.array(gains.roll + gains.pitch + gains.yaw)
    return RatePid(airframe, listed, gains.derivative_filter_s)


def search(conditions: Conditions) -> Search:
    """Over the nine gains, and the derivative's filter."""
    airframe = conditions.airframe
    gains = scaling.gain_scale(airframe) * FIRST_GUESS
    if conditions.world != World():
        gains = gains * IMPERFECT_WORLD
    return Search(
        lambda values: RatePid(airframe, values[..., :-1], values[..., -1]),
        np.append(gains, RatePid.dt * scaling.time_scale(airframe)),
    )


def carried_over(pid: RatePid, airframe: Airframe) -> RatePid:
    gains = pid.gains * (scaling.gain_scale(airframe) / scaling.gain_scale(pid.airframe))
    slower = scaling.time_scale(airframe) / scaling.time_scale(pid.airframe)
    return RatePid(airframe, gains, pid.derivative_filter_s * slower)
