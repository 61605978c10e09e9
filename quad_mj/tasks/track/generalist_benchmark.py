"""The generalist's benchmark: 64 crafts that no training meets, and the five stock airframes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from quad_mj.common import QuadError, files
from quad_mj.control import Controller
from quad_mj.control.checked import UserController
from quad_mj.control.installing import installed, told
from quad_mj.control.jit import is_ours
from quad_mj.control.policies.generalist import Generalist
from quad_mj.sim import Airframe, Conditions, World
from quad_mj.sim.airframe import mjcf, sheet
from quad_mj.tasks import Metrics
from quad_mj.tasks.track.agile_benchmark import LOST_M
from quad_mj.tasks.track.benchmark import TrackBenchmark, scores
from quad_mj.tasks.track.families import eight, smooth, zigzag
from quad_mj.tasks.track.fleet import TrackFleet
from quad_mj.tasks.track.missions import Mission, draw_throw
from quad_mj.tasks.track.trajectories import BENCHMARK_SEED, MIX, NAMED, along

STOCK = ("crazyflie", "nf1", "racer", "five_inch", "cruiser")
UNSEEN, THROWS = slice(64), 2  # where they are among `airframes()`, and the throws of each
PATHS, EIGHT_PERIODS_S = ("eight", "smooth", "zigzag"), (3.5, 5.5)
STRAYED_M = 1.0  # from a path, it counts as a crash


@cache
def unseen_mjcfs() -> list[str]:
    sheets = files.read_yaml(files.ASSETS / "unseen_crafts.yaml")
    return [sheet.build(sheet.Sheet(**values)) for values in sheets]


def airframes() -> list[Airframe]:
    """The unseen crafts, lightest first, and then the stock ones. All have the default layout."""
    return [_rewired(mjcf.describe(x)) for x in (*unseen_mjcfs(), *map(mjcf.shipped, STOCK))]


def _rewired(craft: Airframe) -> Airframe:
    """With its rotors numbered clockwise from the front right, and turning the default ways."""
    order = np.argsort(-np.angle(craft.rotor_pos[:, :2] @ [1, 1j]) % (2 * np.pi))
    wrench = craft.wrench[:, order]
    wrench[3] = np.abs(wrench[3]) * (-1, 1, -1, 1)
    return replace(craft, rotor_pos=craft.rotor_pos[order], wrench=wrench)


def flights(crafts: Sequence[Airframe]) -> tuple[list[Mission], list[Mission]]:
    """Each craft's own `PATHS`, craft after craft, and likewise its throws."""
    rng, paths, throws = np.random.default_rng([BENCHMARK_SEED, *b"generalist"]), [], []
    for craft in crafts:
        drawn = eight(rng.uniform(*EIGHT_PERIODS_S)), smooth(rng), zigzag(rng)
        paths += [replace(along(path), airframe=craft) for path in drawn]
        throws += [replace(draw_throw(rng), airframe=craft) for _ in range(THROWS)]
    return paths, throws


def fleet_on(
    missions: Sequence[Mission], controller: Controller, conditions: Conditions, draws: int = 0
) -> TrackFleet:
    """With `draws`, only so many crafts' imperfections and gusts are drawn, and dealt out in turn.

    MuJoCo's model is that of the craft with the longest delay, so that it has room for them all.
    """
    roomiest = max(unseen_mjcfs(), key=lambda text: mjcf.describe(text).delay)
    conditions, draws = replace(conditions, mjcf=roomiest), draws or len(missions)
    return TrackFleet.on(missions, controller, conditions, max_tilt_deg=180, distinct=draws)


def knowing(controller: Controller, lateness_s: float) -> Controller:
    """A generalist is told how late its estimate is, unless it is reactive. No other is."""
    own = getattr(controller, "architecture", None)
    return told(
        controller, lateness_s if isinstance(own, Generalist) and not own.reactive else None
    )


def on_paths(fleet: TrackFleet, controller: Controller) -> dict[str, np.ndarray]:
    """Each craft's figures. A flight that crashed has an infinite distance."""
    flown = scores(fleet, controller)
    ends_off = (flown.final > LOST_M) & bool(controller.preview_s)  # others overshoot every corner
    crashed = flown.crashed | (flown.farthest > STRAYED_M) | ends_off
    distance = np.where(crashed, np.inf, flown.distance).reshape(-1, len(PATHS))
    return {f"{name}_m": own for name, own in zip(PATHS, distance.T, strict=True)} | {
        "distance_m": distance.mean(axis=1),
        "chatter": flown.chatter.reshape(distance.shape).mean(axis=1),
        "crashes": crashed.reshape(distance.shape).sum(axis=1),
    }


def throws_lost(fleet: TrackFleet, controller: Controller) -> np.ndarray:
    flown = scores(fleet, controller)
    return (flown.crashed | (flown.final > LOST_M)).reshape(-1, THROWS).sum(axis=1)


class GeneralistBenchmark(TrackBenchmark):
    """Clean is the perfect world, and rough the robust one. Distances are medians over crafts."""

    headings = {  # noqa: RUF012
        "clean_m": "unseen, clean (m)",
        "rough_m": "unseen, rough (m)",
        "stock_clean_m": "stock, clean (m)",
        "stock_rough_m": "stock, rough (m)",
        "crashes": "crashes",
        "throws_lost": "throws lost",
        "chatter": "chatter, rough",
    }
    has_own_conditions = True
    main_metric, baselines, slow_baselines = "rough_m", (), ()

    def __init__(self) -> None:
        super().__init__(NAMED[MIX], max_tilt_deg=180)
        self.title = "benchmark of 64 unseen crafts and 5 stock ones"

    def adapted(self, label: str, controller: Any) -> tuple[str, Any]:
        own = getattr(controller, "architecture", controller)
        if is_ours(own) and not (
            isinstance(own, UserController) or getattr(own, "any_craft", False)
        ):
            raise QuadError(f"{label} is made for one craft: compare on that, with airframe=NAME")
        return label, controller

    def per_craft(
        self, controller: Controller, conditions: Conditions, world: str
    ) -> dict[str, np.ndarray]:
        """A value for each of `airframes()`, in the world of that name."""
        conditions = replace(conditions, world=World(**files.read_preset("world", world)))
        crafts = airframes()  # which all have one layout
        controller = knowing(
            installed(controller, crafts[-1]), conditions.world.estimate_delay_s / 2
        )
        paths, throws = (fleet_on(x, controller, conditions) for x in flights(crafts))
        return on_paths(paths, controller) | {"throws_lost": throws_lost(throws, controller)}

    def measure(self, controller: Controller, conditions: Conditions) -> Metrics:
        clean, rough = (self.per_craft(controller, conditions, x) for x in ("perfect", "robust"))
        medians = {"chatter": np.median(rough["chatter"][UNSEEN])}
        for name, own in {"clean": clean, "rough": rough}.items():
            medians[f"{name}_m"] = np.median(own["distance_m"][UNSEEN])
            medians[f"stock_{name}_m"] = np.median(own["distance_m"][UNSEEN.stop :])
        counts = {key: int(sum(clean[key] + rough[key])) for key in ("crashes", "throws_lost")}
        return {key: float(x) if np.isfinite(x) else None for key, x in medians.items()} | counts
