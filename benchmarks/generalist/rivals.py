"""Controllers that know their craft, on the generalist's own flights in the robust world.

`python -m benchmarks.generalist.rivals` measures them anew, and updates rivals.csv.
"""

import argparse
import tempfile
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import quad_mj
from quad_mj.common import files
from quad_mj.control.classical.mpc import Mpc
from quad_mj.control.jit import quick
from quad_mj.runs.run import Run
from quad_mj.sim import Airframe, Conditions
from quad_mj.sim.airframe import mjcf, sheet
from quad_mj.tasks.track import generalist_benchmark as benchmark
from quad_mj.tasks.track.missions import Mission

KEPT = Path(__file__).with_name("rivals.csv")
WEIGHTS = (
    *("velocity", "final_velocity", "yaw", "tilt_rate", "yaw_rate"),
    *("effort", "damping", "knee_m"),
)
Gains = dict[str, float]


@cache
def robust() -> Conditions:
    return Run.find("track/mpc_robust").conditions


class EachItsOwn:
    """Flies a fleet in which each craft has a controller of its own. One with none falls."""

    task, dt = "track", 0.01

    def __init__(self, controllers: Mapping[int, Any], craft_of_row: np.ndarray) -> None:
        self.flying = [(own, np.flatnonzero(craft_of_row == k)) for k, own in controllers.items()]
        first, self.count = self.flying[0][0], len(craft_of_row)
        self.inputs, self.preview_s = first.inputs, first.preview_s

    def fleet_on(self, missions: Sequence[Mission], copies: int = 1) -> Any:
        """An MPC's preview starts at its craft's delay, so each row has times of its own."""
        fleet: Any = benchmark.fleet_on([*missions] * copies, self, robust(), len(missions))
        fleet.preview_s = np.tile(self.preview_s, (self.count, 1))
        for own, rows in self.flying:
            fleet.preview_s[rows] = own.preview_s
        return fleet

    def reset(self, count: int) -> None:
        for own, rows in self.flying:
            own.reset(len(rows))
        self.calls = [(quick(own), rows) for own, rows in self.flying]

    def __call__(self, **inputs: np.ndarray) -> np.ndarray:
        throttle = np.zeros((self.count, 4))
        for call, rows in self.calls:
            throttle[rows] = call(**{name: values[rows] for name, values in inputs.items()})
        return throttle


def on_paths(controllers: Mapping[int, Any], copies: int = 1) -> pd.DataFrame:
    """A row for each copy of each craft, by the craft's place among `benchmark.airframes()`."""
    paths, _ = benchmark.flights(crafts := benchmark.airframes())
    index = np.tile(np.arange(len(crafts)), copies)
    flying = EachItsOwn(controllers, index.repeat(len(benchmark.PATHS)))
    flown = pd.DataFrame(benchmark.on_paths(flying.fleet_on(paths, copies), flying))
    flown = flown.assign(place=index, copy=np.arange(copies).repeat(len(crafts)))
    return flown[flown.place.isin(list(controllers))]


def throws_lost(controllers: Mapping[int, Any]) -> np.ndarray:
    _, throws = benchmark.flights(crafts := benchmark.airframes())
    flying = EachItsOwn(controllers, np.arange(len(crafts)).repeat(benchmark.THROWS))
    return benchmark.throws_lost(flying.fleet_on(throws), flying)[list(controllers)]


def mpc_settings(craft: Airframe) -> dict[str, Gains]:
    """It is told the world's mean lateness and drag, as it is when it is tuned."""
    world = robust().world
    guess = Mpc.first_guess(craft, world.estimate_delay_s / 2)
    guess["drag"] = 4 * craft.rotor_drag * craft.hover_speed / craft.mass + world.rotor_drag_1_s / 2
    usual, agile = (
        guess | {name: Run.find(shipped).controller().gains[name] for name in WEIGHTS}
        for shipped in ("track/mpc_robust", "track/mpc_agile_robust")
    )
    quicker = {name: 2 * guess[name] for name in ("linear_filter", "angular_filter")}
    return {
        "robust": usual,
        "first guess": guess,
        "robust, quicker filters": usual | quicker,
        "agile, quicker filters": agile | quicker,
        "agile, damped": agile | {"damping": 0.25},
    }


def mpc(names: Sequence[str], adapts_lateness: bool) -> pd.DataFrame:
    """Each craft gets the setting that was best on these very flights, which favours the MPC."""
    crafts = benchmark.airframes()
    settings = [mpc_settings(craft) for craft in crafts]

    def made(k: int, rows: Sequence[str]) -> Mpc:
        gains = {gain: [settings[k][row][gain] for row in rows] for gain in settings[k][rows[0]]}
        return Mpc(crafts[k], gains, 180.0, multiple_shooting=True, adapts_lateness=adapts_lateness)

    rows = np.repeat(names, len(benchmark.PATHS)).tolist()
    tried = on_paths({k: made(k, rows) for k in range(len(crafts))}, len(names))
    tried["setting"] = np.array(names)[tried["copy"]]
    print(tried[tried.place < benchmark.UNSEEN.stop].groupby("setting").distance_m.median())
    best = tried.sort_values(["place", "crashes", "distance_m"]).drop_duplicates("place")
    chosen = {k: made(k, [name]) for k, name in enumerate(best.setting)}
    return best.assign(throws_lost=throws_lost(chosen))


def in_default_layout(name: str) -> str:
    """The MJCF of a stock craft, as the benchmark flies it."""
    if name != "five_inch":
        return mjcf.shipped(name)
    rotors = [sheet.Rotor(position_m=(0.08 * x, 0.08 * y), spin=s) for x, y, s in sheet.X_FRAME]
    own = sheet.read(files.ASSETS / "sheets" / "five_inch.yaml")
    return sheet.build(own.model_copy(update={"rotors": rotors}))


def specialist(name: str) -> pd.DataFrame:
    """`bptt`, trained in the robust world for this stock craft. It is not trained for throws."""
    if name == "cruiser":
        controller = Run.find("track/bptt_robust").controller()
    else:
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, f"{name}.xml")).write_text(in_default_layout(name))
            words = "task=track", "agent=bptt", "world=robust", f"airframe.mjcf={file}", "threads=1"
            controller = quad_mj.train(*words, out=Path(folder, "run")).controller()
    return on_paths({benchmark.UNSEEN.stop + benchmark.STOCK.index(name): controller})


SEARCHED = "first guess", "robust, quicker filters", "agile, quicker filters", "agile, damped"
RIVALS: dict[str, Callable[[], pd.DataFrame]] = {
    "mpc": lambda: mpc(SEARCHED, adapts_lateness=True),
    "mpc_as_shipped": lambda: mpc(["robust"], adapts_lateness=False),
    **{f"bptt_{name}": partial(specialist, name) for name in benchmark.STOCK},
}


def kept() -> dict[str, pd.DataFrame]:
    """Each rival's figures, by the craft's name."""
    return dict(iter(pd.read_csv(KEPT, index_col="craft").groupby("rival", sort=False)))


def remake(name: str) -> None:
    flown = RIVALS[name]()
    names = pd.Index([benchmark.airframes()[k].name for k in flown.place], name="craft")
    flown = flown.drop(columns=["place", "copy"]).set_index(names).assign(rival=name)
    every = (kept() if KEPT.exists() else {}) | {name: flown}
    pd.concat(every.values()).to_csv(KEPT, float_format="%.4g")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.generalist.rivals")
    parser.add_argument("--only", nargs="+", choices=RIVALS, default=list(RIVALS))
    for each in parser.parse_args().only:
        remake(each)
