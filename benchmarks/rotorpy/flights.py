"""The paths that are flown in RotorPy, and the tables of their results."""

import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import quad_mj
from benchmarks.rotorpy.fleet import CRAFTS, RotorPyFleet, mjcf_of
from quad_mj.analysis.tables import Table, number
from quad_mj.tasks.track import families
from quad_mj.tasks.track.missions import Mission, draw_throw
from quad_mj.tasks.track.trajectories import FAMILIES, along

SKIPPED_S, LOST_M, SAMPLE_S = 1.0, 0.25, 0.01
THROW_SEED = 24
FLIGHTS = {"smooth": 3, "zigzag": 3, "throw": 10}
TOO_WEAK = {("crazyflie", "loop")}  # its thrust is 1.95 times its weight, and the loop needs 2.8
AGENTS = ("bptt", "mpc", "geometric_preview", "indi", "geometric")


def _throws(count: int, craft: str) -> list[Mission]:
    rng = np.random.default_rng([THROW_SEED, CRAFTS.index(craft)])
    return [draw_throw(rng) for _ in range(count)]


PATHS: dict[str, Callable[[int, str], list[Mission]]] = {
    "eight_5.5": lambda *_: [along(families.eight(5.5))],
    "eight_3.5": lambda *_: [along(families.eight(3.5))],
    "smooth": lambda count, _: FAMILIES["smooth"].flights(count)[:count],
    "zigzag": lambda count, _: FAMILIES["zigzag"].flights(count)[:count],
    "loop": lambda *_: [along(families.Loop(radius=1.5, load=1.8))],
    "throw": _throws,
}


def result(controller: Any, craft: str, path: str, rough: bool, count: int | None = None) -> str:
    """The mean distance, unless a flight strayed by 10 m, and how many ended far off."""
    if (craft, path) in TOO_WEAK:
        return "too weak"
    missions = PATHS[path](count or FLIGHTS.get(path, 1), craft)
    fleet = RotorPyFleet(craft, missions, controller, rough)
    distance = quad_mj.fly(fleet, controller, ["distance"], SAMPLE_S)["distance"]
    is_lost = fleet.crashed | (distance[-1] > LOST_M)
    lost = f"{is_lost.sum()} of {fleet.count} lost"
    if path == "throw" or fleet.crashed.any():
        return lost
    mean = number(float(distance[round(SKIPPED_S / SAMPLE_S) :].mean()))
    return f"{mean}, {lost}" if is_lost.any() else mean


def table(
    cases: Iterable[tuple[str, Any, str, bool]], paths: Sequence[str], count: int | None = None
) -> Table:
    """A case is a label, a controller, a craft and whether the flight is rough."""
    rows = [
        [label, craft + ", rough" * rough, *(result(flown, craft, x, rough, count) for x in paths)]
        for label, flown, craft, rough in cases
    ]
    return Table("In RotorPy: mean distance (m) after the first second", ["", "", *paths], rows)


def every_agent(threads: int) -> Table:
    """Each is made for the craft's sheet: in the perfect world to fly clean, else in the robust."""

    def made(agent: str, craft: str, rough: bool) -> Any:
        with tempfile.TemporaryDirectory() as folder:
            (mjcf := Path(folder, f"{craft}.xml")).write_text(mjcf_of(craft))
            experiment = "task=track" if (craft, "loop") in TOO_WEAK else "experiment=agile"
            words = experiment, f"agent={agent}", f"airframe.mjcf={mjcf}", f"threads={threads}"
            world = "robust" if rough else "perfect"
            return quad_mj.train(*words, world=world, out=Path(folder, "run")).controller()

    cases = (
        (agent, made(agent, craft, rough), craft, rough)
        for craft in CRAFTS
        for rough in (False, True)
        for agent in AGENTS
    )
    return table(cases, list(PATHS))
