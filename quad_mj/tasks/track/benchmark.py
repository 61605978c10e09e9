"""The track benchmark: every family of trajectories, or the one trajectory that is named."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from quad_mj.analysis.metrics import throttle_change
from quad_mj.control.inputs import Controller
from quad_mj.sim.airframe.nominal import GRAVITY
from quad_mj.sim.arrays import euler_angles, norm, wrap
from quad_mj.sim.conditions import Conditions
from quad_mj.tasks.fleet import rollout
from quad_mj.tasks.task import Metrics
from quad_mj.tasks.track.fleet import MAX_TILT_DEG, TrackFleet
from quad_mj.tasks.track.missions import Mission
from quad_mj.tasks.track.recording import CHATTER_STEP_S, FreeFlightBenchmark
from quad_mj.tasks.track.trajectories import FAMILIES, MIX, Trajectory

CRAFTS = 66  # in an imperfect world; each of a family's two or three paces gets as many
SAMPLE_S, ARRIVED_M = 0.01, 0.1
GROUPS = {"flyable_m": ("eight", "smooth"), "abrupt_m": ("zigzag", "star")}
RECORDED = "zigzag"


class Scores(NamedTuple):
    """Of each flight."""

    distance: np.ndarray  # the mean, in m
    rmse: np.ndarray
    farthest: np.ndarray
    yaw_error: np.ndarray  # the mean size, in rad; it is 0 while the path needs over 60° of tilt
    chatter: np.ndarray  # the mean change of a throttle in 2 ms
    crashed: np.ndarray
    final: np.ndarray  # the distance at the end
    arrival_s: np.ndarray  # from then on it stays within `ARRIVED_M`

    def mean(self, values: np.ndarray) -> float | None:
        """Over the flights that did not crash, unless half of them did."""
        return float(values[~self.crashed].mean()) if self.crashed.mean() < 0.5 else None


def scores(fleet: TrackFleet, controller: Controller) -> Scores:
    """Fly a started fleet whose flights are equally long."""
    ticks, stride = int(fleet.end.max()), max(round(SAMPLE_S / fleet.dt), 1)
    distance, square, farthest, yaw_error, change, arrival_s = np.zeros((6, fleet.count))
    last = None
    for tick, throttle in zip(range(ticks), rollout(fleet, controller), strict=False):
        change += 0 if last is None else throttle_change(throttle, last)
        last = throttle
        if tick % stride == 0:
            distance += fleet.distance
            square += fleet.distance**2
            farthest = np.maximum(farthest, fleet.distance)
            arrival_s[fleet.distance > ARRIVED_M] = (tick + stride) * fleet.dt
            lift = fleet.ref_acc + np.array([0, 0, GRAVITY])
            is_upright = lift[:, 2] > norm(lift) / 2
            yaw_error += is_upright * np.abs(wrap(fleet.ref_yaw - euler_angles(fleet.quat)[:, 2]))
    fleet.sim.check()
    count, chatter = -(-ticks // stride), change * CHATTER_STEP_S / (ticks * fleet.dt)
    errors = distance / count, np.sqrt(square / count), farthest, yaw_error / count
    return Scores(*errors, chatter, fleet.crashed, fleet.distance, arrival_s)


class TrackBenchmark(FreeFlightBenchmark):
    """One trajectory. In an imperfect world, the same drawn crafts fly for every controller."""

    headings = {  # noqa: RUF012
        "distance_m": "mean distance (m)",
        "rmse_m": "RMSE (m)",
        "farthest_m": "farthest (m)",
        "yaw_error_rad": "yaw error (rad)",
        "crashes": "crashes",
        "chatter": "chatter",
    }
    main_metric, sample_s, crafts = "distance_m", SAMPLE_S, CRAFTS
    drawn = ("distances", "path", "positions")
    baselines: tuple[str, ...] = ("mpc", "indi", "geometric", "pid_tuned")
    slow_baselines: tuple[str, ...] = ("mpc",)

    def __init__(
        self, trajectory: Trajectory, payload: float = 0.0, max_tilt_deg: float = MAX_TILT_DEG
    ) -> None:
        self.max_tilt_deg = trajectory.tilt_limit_deg(max_tilt_deg)
        self.trajectory, self.payload, self.notes = trajectory, payload, trajectory.notes
        self.title = "track benchmark" if trajectory.name == MIX else f"track of {trajectory.name}"
        self.title += f" with a payload of {payload:.0%}" * bool(payload)
        self.trade_off = "chatter", self.main_metric
        self._shown = FAMILIES[RECORDED] if trajectory.name == MIX else trajectory

    @property
    def recorded(self) -> Mission:
        return self._loaded(self._shown.flights()[0])

    def recorded_as(self, conditions: Conditions) -> str:
        count = len(self._shown.flights(self.crafts_in(conditions) or 1))
        return f"the first of the {count} flights of {self._shown.name}" * (count > 1)

    def measure(self, controller: Controller, conditions: Conditions) -> Metrics:
        (flown,) = self.fly([self.trajectory], controller, conditions)
        return {
            "distance_m": flown.mean(flown.distance),
            "rmse_m": flown.mean(flown.rmse),
            "farthest_m": flown.mean(flown.farthest),
            "yaw_error_rad": flown.mean(flown.yaw_error),
            "crashes": int(flown.crashed.sum()),
            "chatter": flown.mean(flown.chatter),
        }

    def fly(
        self, trajectories: Sequence[Trajectory], controller: Controller, conditions: Conditions
    ) -> list[Scores]:
        """All in one fleet, so their flights must be equally long."""
        crafts = self.crafts_in(conditions)
        flights = [each.flights(crafts or 1) for each in trajectories]
        missions = [self._loaded(mission) for own in flights for mission in own]
        flown = scores(self.started(missions, controller, conditions), controller)
        cuts = np.cumsum([len(own) for own in flights])[:-1]
        return [Scores(*part) for part in zip(*(np.split(x, cuts) for x in flown), strict=True)]

    def _loaded(self, mission: Mission) -> Mission:
        return replace(mission, mass_factor=1 + self.payload)


class FamiliesBenchmark(TrackBenchmark):
    """Every family. The spiral is in neither group, since its stop would outweigh all else."""

    headings = {  # noqa: RUF012
        **{f"{name}_m": f"{name} (m)" for name in (*FAMILIES, "flyable", "abrupt")},
        "yaw_error_rad": "yaw error (rad)",
        "crashes": "crashes",
        "chatter": "chatter",
    }
    main_metric = "abrupt_m"

    def measure(self, controller: Controller, conditions: Conditions) -> Metrics:
        *short, spiral = FAMILIES.values()
        flown = self.fly(short, controller, conditions) + self.fly([spiral], controller, conditions)
        metrics: dict[str, float | None] = {}
        for name, own in zip(FAMILIES, flown, strict=True):
            metrics[f"{name}_m"] = own.mean(own.distance)
            metrics[f"{name}_crashes"] = int(own.crashed.sum())
            metrics[f"{name}_chatter"] = own.mean(own.chatter)
        for key, names in GROUPS.items():
            metrics[key] = _mean([metrics[f"{name}_m"] for name in names])
        crashes = sum(int(own.crashed.sum()) for own in flown)
        chatter = _mean([metrics[f"{each.name}_chatter"] for each in short])
        yaw_error = _mean([own.mean(own.yaw_error) for own in flown[:-1]])
        return metrics | {"yaw_error_rad": yaw_error, "crashes": crashes, "chatter": chatter}


def _mean(values: Sequence[float | None]) -> float | None:
    return None if None in values else float(np.mean(np.array(values)))
