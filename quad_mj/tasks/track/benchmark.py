"""The track benchmark: every family of trajectories, or the one trajectory that is named."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from quad_mj.analysis.metrics import throttle_change
from quad_mj.control import Controller
from quad_mj.control.classical.tunable import AEROBATIC_M_S2, Tunable
from quad_mj.sim import GRAVITY, Airframe, Conditions, World
from quad_mj.sim.arrays import euler_angles, norm, wrap
from quad_mj.tasks import Benchmark, Flight, Metrics, rollout
from quad_mj.tasks.track.feasibility import excesses
from quad_mj.tasks.track.fleet import MAX_TILT_DEG, TrackFleet
from quad_mj.tasks.track.missions import Mission
from quad_mj.tasks.track.trajectories import FAMILIES, MIX, Trajectory

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CHATTER_STEP_S = 0.002  # chatter is the mean change of a throttle in this time
CRAFTS = 66  # in an imperfect world; each of a family's two or three paces gets as many
SAMPLE_S, ARRIVED_M = 0.01, 0.1
GROUPS = {"flyable_m": ("eight", "smooth"), "abrupt_m": ("zigzag", "star")}
RECORDED = "zigzag"


class Scores(NamedTuple):
    """Of each flight."""

    distance: np.ndarray  # the mean, in m
    rmse: np.ndarray
    farthest: np.ndarray
    yaw_error: np.ndarray  # the mean size, in rad; it is 0 in a loop
    chatter: np.ndarray  # the mean change of a throttle in 2 ms
    crashed: np.ndarray
    final: np.ndarray  # the distance at the end
    arrival_s: np.ndarray  # from then on it stays within `ARRIVED_M`

    def mean(self, values: np.ndarray) -> float | None:
        """Over the flights that did not crash, unless half of them did."""
        return float(values[~self.crashed].mean()) if self.crashed.mean() < 0.5 else None


def yaw_miss(quat: np.ndarray, ref_yaw: np.ndarray, ref_acc: np.ndarray) -> np.ndarray:
    return (norm(ref_acc) < AEROBATIC_M_S2) * np.abs(wrap(ref_yaw - euler_angles(quat)[..., 2]))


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
            yaw_error += yaw_miss(fleet.quat, fleet.ref_yaw, fleet.ref_acc)
    fleet.sim.check()
    count, chatter = -(-ticks // stride), change * CHATTER_STEP_S / (ticks * fleet.dt)
    errors = distance / count, np.sqrt(square / count), farthest, yaw_error / count
    return Scores(*errors, chatter, fleet.crashed, fleet.distance, arrival_s)


class FreeFlightBenchmark(Benchmark):
    """What the spiral shares with tracks: the one flight that is recorded and drawn."""

    drawn: tuple[str, ...]  # functions of `figures` that compare flights, the best first
    crafts: int  # that are drawn in an imperfect world
    max_tilt_deg = MAX_TILT_DEG

    @property
    @abstractmethod
    def recorded(self) -> Mission: ...

    def example(self, controller: Controller, conditions: Conditions) -> TrackFleet:
        """The benchmark's own first craft."""
        return self.started([self.recorded], controller, conditions)

    def started(
        self, missions: list[Mission], controller: Controller, conditions: Conditions
    ) -> TrackFleet:
        tilt, crafts = self.max_tilt_deg, self.crafts_in(conditions)
        return TrackFleet.on(missions, controller, conditions, max_tilt_deg=tilt, distinct=crafts)

    def warnings(self, airframe: Airframe) -> list[str]:
        return excesses(self.recorded, airframe, self.max_tilt_deg)

    def crafts_in(self, conditions: Conditions) -> int | None:
        return None if conditions.world == World() else self.crafts

    def record(self, controller: Controller, conditions: Conditions) -> Flight:
        """Up to its crash, if it has one."""
        flight = super().record(controller, conditions)
        flight["time"] += self.recorded.start_s
        end = np.count_nonzero(flight["crashed"] == 0) + 1
        return {name: values[:end] for name, values in flight.items()}

    def comparison(self, flights: Mapping[str, Flight]) -> "Figure":
        from quad_mj.tasks.track import figures  # matplotlib is slow to import

        return getattr(figures, self.drawn[0])(flights)  # type: ignore[no-any-return]

    def figures(self, flights: Mapping[str, Flight], airframe: Airframe) -> dict[str, "Figure"]:
        from quad_mj.tasks.track import figures

        return {name: getattr(figures, name)(flights) for name in self.drawn} | {
            "attitude": figures.attitude(*next(iter(flights.items()))),
            "thrust": figures.thrust(flights, airframe.mass * GRAVITY),
        }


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
    baselines: tuple[str, ...] = ("mpc", "geometric_preview", "indi", "geometric", "pid_tuned")
    slow_baselines: tuple[str, ...] = ("mpc",)

    def __init__(
        self, trajectory: Trajectory, payload: float = 0.0, max_tilt_deg: float = MAX_TILT_DEG
    ) -> None:
        self.max_tilt_deg = trajectory.tilt_limit_deg(max_tilt_deg)
        self.trajectory, self.payload, self.notes = trajectory, payload, trajectory.notes
        self.title = "track benchmark" if trajectory.name == MIX else f"track of {trajectory.name}"
        self.title += f" with a payload of {payload:.0%}" * bool(payload)
        self.trade_off = "chatter", self.main_metric
        if trajectory.is_agile:  # the cascade works in Euler angles, within 55°
            self.baselines = self.baselines[:-1]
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

    def adapted(self, label: str, controller: Any) -> tuple[str, Any]:
        is_limited = isinstance(controller, Tunable) and controller.max_tilt_deg <= 90
        if is_limited and self.trajectory.is_agile:
            return f"{label} at any tilt", replace(controller, max_tilt_deg=180.0)
        return label, controller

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
