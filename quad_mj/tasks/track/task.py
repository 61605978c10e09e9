"""Free flight along any trajectory: its settings, its episodes, its cost and its architectures."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field, field_validator

from quad_mj.analysis.metrics import chatter
from quad_mj.common import QuadError
from quad_mj.common.checking import Section, checked
from quad_mj.control.policies.learned import Architecture
from quad_mj.control.policies.path_features import PathFeatures
from quad_mj.control.policies.path_policies import EndToEnd, PolicyOverRates
from quad_mj.sim import Airframe, Conditions
from quad_mj.tasks import Benchmark, Flight, Term
from quad_mj.tasks.track import benchmark, rate_loop, rewards, trajectories
from quad_mj.tasks.track.agile_benchmark import AgileBenchmark, LoopBenchmark, ThrowBenchmark
from quad_mj.tasks.track.benchmark import CHATTER_STEP_S, FamiliesBenchmark, TrackBenchmark
from quad_mj.tasks.track.fleet import MAX_TILT_DEG, TrackFleet
from quad_mj.tasks.track.free_flight import FreeFlightTask
from quad_mj.tasks.track.model import TrackModel
from quad_mj.tasks.track.trajectories import AGILE, LONGEST_S, MIX, Trajectory

# In the cost: a distance that is as good as none, and the yaw error and chatter that begin to tell.
CLOSE_M, YAW_RAD, CHATTER = 0.003, 0.2, 0.05
CRASH_COST = 10  # in the logarithm of the cost
MOST_CHATTER = 0.01  # for a learner that holds it to a budget; the tuned baselines have about this
BENCHMARKS: dict[str, type[TrackBenchmark]] = {
    MIX: FamiliesBenchmark,
    AGILE: AgileBenchmark,
    "loop": LoopBenchmark,
    "throw": ThrowBenchmark,
}

Seconds = Annotated[float, Field(ge=0.1, le=LONGEST_S)]
Tilt = Annotated[float, Field(ge=10, le=180)]
LookAhead = Annotated[float, Field(ge=0.01, le=2)]


class Options(Section):
    """The keys of `quad-mj eval` that are this task's own."""

    trajectory: Any = None
    flight_s: Seconds | None = None
    payload: Annotated[float, Field(ge=0, le=2)] = 0  # as a share of the craft's mass
    max_tilt_deg: Tilt | None = None


class TrackTask(FreeFlightTask):
    """Follow any path in free flight, with a preview of it."""

    family: ClassVar[str] = "track"
    reward_terms: ClassVar[Mapping[str, Term]] = rewards.UNGUIDED_TERMS
    validation_flights: ClassVar[int] = 128
    judged_on: ClassVar = "distance", "quat", "ref_yaw", "ref_acc", "throttle", "crashed"
    untuned: ClassVar[set[str]] = FreeFlightTask.untuned | {
        *("preview_s", "integral", "disturbances", "senses_rotors", "lateness_s", "mirrored"),
        *("adapts_lateness", "rotor_lag_s", "inner"),
    }

    preview_s: Annotated[tuple[LookAhead, ...], Field(max_length=32)]
    integral: bool
    disturbances: bool
    senses_rotors: bool = True
    lateness_s: Annotated[float, Field(ge=0, le=0.2)] = 0
    adapts_lateness: bool = False
    mirrored: bool
    max_tilt_deg: Tilt = MAX_TILT_DEG
    rotor_lag_s: Annotated[float, Field(ge=0.01, le=1)] = 0.04
    flight_s: Seconds | None
    inner: Any
    trajectory: Any

    _held_inner = field_validator("inner")(rate_loop.held)
    _held_trajectory = field_validator("trajectory")(trajectories.held)

    @cached_property
    def flown(self) -> Trajectory:
        return trajectories.named(self.trajectory, self.flight_s)

    def model_post_init(self, _: Any) -> None:
        self.flown  # noqa: B018  (making it checks it)

    @property
    def tilt_limit_deg(self) -> float:
        return self.flown.tilt_limit_deg(self.max_tilt_deg)

    def new_fleet(self, conditions: Conditions, count: int, controller: Any) -> TrackFleet:
        fleet = super().new_fleet(conditions, count, controller)
        fleet.max_tilt[:] = np.radians(self.tilt_limit_deg)
        return fleet

    def start_episodes(self, fleet: TrackFleet, ids: np.ndarray) -> None:
        fleet.start(self.draw_missions(fleet.sim.rng, len(ids), self.flown.episode), ids)
        fleet.limit_straying(ids)
        fleet.end_together(ids)

    def architecture(
        self, action: str, airframe: Airframe, baseline: Callable[[], Any]
    ) -> Architecture:
        if action == "gains":
            return self.gain_scheduling(baseline(), airframe)
        if action == "rates":
            inner = rate_loop.controller(self.inner, airframe)
            hold = max(round(EndToEnd.dt / inner.dt), 1)
            return PolicyOverRates(airframe, hold, self._features(airframe, inner.dt), inner)
        if action != "motors":
            raise self.refuse_action(action, "motors, rates or gains")
        if self.inner:
            raise QuadError("task.inner is the controller under agent.action=rates: add that")
        path = self._features(airframe, EndToEnd.dt)
        return EndToEnd(airframe, 1, path, self.mirrored, self.rotor_lag_s)

    def benchmark(self, **options: Any) -> Benchmark:
        known = tuple(Options.model_fields)
        self.refuse_options({key: x for key, x in options.items() if key not in known}, known)
        asked, flown = checked(Options, options), self.flown
        if asked.trajectory is not None:
            flown = trajectories.named(asked.trajectory, asked.flight_s)
        elif asked.flight_s:
            flown = trajectories.named(self.trajectory, asked.flight_s)
        kind = BENCHMARKS.get(flown.name, TrackBenchmark)
        return kind(flown, asked.payload, asked.max_tilt_deg or self.tilt_limit_deg)

    def judge(self, fleet: TrackFleet, flight: Flight, flights: int, chatter_budget: Any) -> Any:
        """The geometric mean of episodes' mean distances, raised by yaw, chatter and crashes."""
        stride = max(round(benchmark.SAMPLE_S / fleet.dt), 1)
        distance = flight["distance"][::stride].mean(axis=0)
        seen = (flight[name][::stride] for name in ("quat", "ref_yaw", "ref_acc"))
        yaw = benchmark.yaw_miss(*seen).mean(axis=0)
        changes = chatter(flight["throttle"]) * CHATTER_STEP_S / fleet.dt
        cost = np.log(distance + CLOSE_M) + np.log1p(yaw / YAW_RAD + changes / CHATTER)
        cost = np.where(flight["crashed"].any(axis=0), CRASH_COST, cost).reshape(-1, flights)
        return np.exp(cost.mean(axis=1)), np.median(distance.reshape(-1, flights), axis=1)

    def model(self, fleet: TrackFleet, conditions: Conditions) -> TrackModel:
        substeps, budget = fleet.sim.substeps, MOST_CHATTER * fleet.dt / CHATTER_STEP_S
        return self.equations(fleet.airframe, conditions, fleet.dt / substeps, budget, substeps)

    def _features(self, airframe: Airframe, dt: float) -> PathFeatures:
        estimates = self.integral, self.disturbances, self.senses_rotors, self.lateness_s
        agile = self.tilt_limit_deg > MAX_TILT_DEG, self.adapts_lateness
        return PathFeatures(airframe, dt, self.preview_s, *estimates, *agile)
