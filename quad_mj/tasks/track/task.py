"""Free flight along any trajectory: its settings, its episodes, its cost and its architectures."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np
from pydantic import Field, field_validator

from quad_mj.checking import Section, checked
from quad_mj.control.end_to_end import EndToEnd
from quad_mj.control.inputs import Controller
from quad_mj.control.learned import Architecture
from quad_mj.control.path_features import PathFeatures
from quad_mj.control.policy_over_rates import PolicyOverRates
from quad_mj.errors import QuadError
from quad_mj.sim.airframe import Airframe
from quad_mj.sim.conditions import Conditions, World
from quad_mj.tasks.model import Named
from quad_mj.tasks.step import Reward, Term
from quad_mj.tasks.task import Benchmark, Costs
from quad_mj.tasks.track import rate_loop, rewards, trajectories
from quad_mj.tasks.track.benchmark import FamiliesBenchmark, TrackBenchmark, scores
from quad_mj.tasks.track.fleet import TrackFleet
from quad_mj.tasks.track.free_flight import FreeFlightTask
from quad_mj.tasks.track.model import TrackModel
from quad_mj.tasks.track.recording import CHATTER_STEP_S
from quad_mj.tasks.track.trajectories import EPISODE_S, LONGEST_S, MIX, Trajectory

if TYPE_CHECKING:
    from quad_mj.tasks.differentiable import DifferentiableEnv

# In the cost: a distance that is as good as none, and the yaw error and chatter that begin to tell.
CLOSE_M, YAW_RAD, CHATTER = 0.003, 0.2, 0.05
CRASH_COST = 10  # in the logarithm of the cost
MOST_CHATTER = 0.01  # for a learner that holds it to a budget; the tuned baselines have about this

Seconds = Annotated[float, Field(ge=0.1, le=LONGEST_S)]
LookAhead = Annotated[float, Field(ge=0.01, le=2)]


class Options(Section):
    """The keys of `quad-mj eval` that are this task's own."""

    trajectory: Any = None
    flight_s: Seconds | None = None
    payload: Annotated[float, Field(ge=0, le=2)] = 0  # as a share of the craft's mass


class TrackTask(FreeFlightTask):
    family: ClassVar[str] = "track"
    reward_terms: ClassVar[Mapping[str, Term]] = rewards.UNGUIDED_TERMS
    validation_flights: ClassVar[int] = 128
    untuned: ClassVar[set[str]] = FreeFlightTask.untuned | {
        *("preview_s", "integral", "disturbances", "senses_rotors", "lateness_s", "mirrored"),
        *("rotor_lag_s", "inner"),
    }

    preview_s: Annotated[tuple[LookAhead, ...], Field(max_length=32)]
    integral: bool
    disturbances: bool
    senses_rotors: bool = True
    lateness_s: Annotated[float, Field(ge=0, le=0.2)] = 0
    mirrored: bool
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

    def start_episodes(self, fleet: TrackFleet, ids: np.ndarray) -> None:
        fleet.start([self.flown.episode(fleet.sim.rng) for _ in ids], ids)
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
        seen = self._features(airframe, EndToEnd.dt)
        return EndToEnd(airframe, 1, seen, self.mirrored, self.rotor_lag_s)

    def task_for(self, options: Mapping[str, Any]) -> str:
        return self.name

    def benchmark(self, **options: Any) -> Benchmark:
        known = tuple(Options.model_fields)
        self.refuse_options({key: x for key, x in options.items() if key not in known}, known)
        asked, flown = checked(Options, options), self.flown
        if asked.trajectory is not None:
            flown = trajectories.named(asked.trajectory, asked.flight_s)
        elif asked.flight_s:
            flown = trajectories.named(self.trajectory, asked.flight_s)
        return (FamiliesBenchmark if flown.name == MIX else TrackBenchmark)(flown, asked.payload)

    def costs(
        self,
        controller: Controller,
        conditions: Conditions,
        rng: np.random.Generator,
        flights: int,
        candidates: int = 1,
        chatter_budget: float | None = None,
    ) -> Costs:
        """The geometric mean of episodes' mean distances, raised by yaw, chatter and crashes."""
        episodes = [self.flown.episode(rng) for _ in range(flights)] * candidates
        seed = int(rng.integers(2**63))  # new crafts every time, and never the benchmark's
        fleet = TrackFleet.on(episodes, controller, conditions, seed=seed, crafts=flights)
        flown = scores(fleet, controller)
        cost = np.log(flown.distance + CLOSE_M)
        cost += np.log1p(flown.yaw_error / YAW_RAD + flown.chatter / CHATTER)
        cost = np.where(flown.crashed, CRASH_COST, cost).reshape(candidates, flights)
        error = np.median(flown.distance.reshape(candidates, flights), axis=1)
        return Costs(np.exp(cost.mean(axis=1)), error, int(fleet.end.sum()))

    def differentiable(
        self, conditions: Conditions, architecture: Architecture, reward: Reward, count: int
    ) -> "DifferentiableEnv":
        """This task's episodes, for a learner that takes gradients."""
        from quad_mj.tasks.differentiable import DifferentiableEnv  # CasADi is slow to import

        fleet = TrackFleet(replace(conditions, world=World()), count, architecture)  # never flown
        substeps, ticks = fleet.sim.substeps, round(EPISODE_S / fleet.dt) + 1
        physics = fleet.airframe, fleet.dt / substeps, conditions.imu, conditions.world
        model = TrackModel(*physics, substeps=substeps)

        def draw(rng: np.random.Generator, count: int) -> tuple[Named, Named]:
            missions, ids = [self.flown.episode(rng) for _ in range(count)], np.arange(count)
            fleet.start(missions, ids)
            fleet.limit_straying(ids)
            return model.draw(rng, fleet, missions, ticks)

        budget = MOST_CHATTER * fleet.dt / CHATTER_STEP_S
        return DifferentiableEnv(model, draw, architecture, self.step, reward, budget, count)

    def _features(self, airframe: Airframe, dt: float) -> PathFeatures:
        estimates = self.integral, self.disturbances, self.senses_rotors, self.lateness_s
        return PathFeatures(airframe, dt, self.preview_s, *estimates)
