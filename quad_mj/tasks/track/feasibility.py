"""Whether a craft can fly a path, by the thrust and attitude that the path's acceleration fixes.

As in Mellinger and Kumar, "Minimum snap trajectory generation and control for quadrotors", 2011.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from quad_mj.control.disturbances import UP
from quad_mj.sim import GRAVITY, Airframe
from quad_mj.sim.arrays import norm
from quad_mj.tasks.track.families import within
from quad_mj.tasks.track.missions import Mission
from quad_mj.tasks.track.paths import SPACING_S, sampled

LASTING = 6  # samples: a corner asks too much of every craft, but for fewer than these


def excesses(mission: Mission, airframe: Airframe, max_tilt_deg: float) -> list[str]:
    """What the path asks for that the craft does not have, in still air, with when it does."""
    count = round(min(mission.stop_s, mission.end_s) / SPACING_S)
    times = SPACING_S * np.arange(max(count, LASTING + 4))
    points = sampled(within(mission, airframe).path, times)[:, :3]
    force = np.diff(points, 2, axis=0) / SPACING_S**2 + GRAVITY * UP
    axis = force / np.maximum(norm(force), 1e-9)[:, None]
    turning = norm(np.cross(axis[1:-1], np.diff(axis, 2, axis=0))) / SPACING_S**2
    thrust, agility = airframe.most_load / mission.mass_factor, airframe.authority[:2].max()
    found = []
    for needed, most, words in (
        (norm(force) / GRAVITY, thrust, "{:.1f} g of thrust, and the craft has {:.1f}"),
        (turning, agility, "{:.0f} rad/s² of roll or pitch, and the craft has {:.0f}"),
        (np.degrees(np.arccos(axis[:, 2])), max_tilt_deg, "{:.0f}° of tilt; max_tilt_deg is {:g}"),
    ):
        lasting = sliding_window_view(needed, LASTING).min(axis=1)
        if lasting[worst := lasting.argmax()] > most:
            need = words.format(lasting[worst], most)
            time = times[worst + LASTING // 2]
            found.append(f"{airframe.name} cannot fly this path: at {time:.1f} s it needs {need}.")
    return found
