"""The spiral study's task: its settings, its episodes, and what a policy sees and does on it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from quad_mj.common.checking import Positive, Section
from quad_mj.control.classical.cascade import Cascade, by_loop
from quad_mj.control.policies.guided_motors import GuidedMotors
from quad_mj.control.policies.learned import Architecture
from quad_mj.sim import Airframe
from quad_mj.sim.arrays import euler_angles, wrap
from quad_mj.tasks import Benchmark, Flight, Term
from quad_mj.tasks.track import pids, rewards
from quad_mj.tasks.track.fleet import TrackFleet
from quad_mj.tasks.track.free_flight import SCHEDULING_S, FreeFlightTask
from quad_mj.tasks.track.missions import DRAWS
from quad_mj.tasks.track.spiral_benchmark import OverRates, SpiralBenchmark

# For the cruiser. The integral on z carries a payload; one on x or y would wind up at a stop.
GUIDANCE_GAINS = np.array([14, 0.05, 7] * 2 + [15, 15, 6])
CRASH_COST = 20  # in the logarithm of the cost


class Knees(Section):
    """Where the published observation turns from linear to logarithmic, in its own order."""

    position_m: Positive
    velocity_m_s: Positive
    attitude_rad: Positive
    rate_rad_s: Positive


class SpiralTask(FreeFlightTask):
    """Follow a widening spiral, and hover where it stops dead."""

    family: ClassVar[str] = "spiral"
    validation_flights: ClassVar[int] = 192
    judged_on: ClassVar = "distance", "quat", "crashed"
    judged_every_s: ClassVar = 0.02
    untuned: ClassVar[set[str]] = FreeFlightTask.untuned | {
        *("observation", "knees", "scheduling_s", "linear_gains", "smoothness_per_step"),
        "missions",
    }

    observation: Literal["default", "published"]
    knees: Knees | None = None
    scheduling_s: Annotated[float, Field(ge=Cascade.dt, le=1)] = SCHEDULING_S
    linear_gains: bool = False
    smoothness_per_step: bool = False
    missions: Literal["spirals", "recovery", "disturbed_recovery"]

    @property
    def reward_terms(self) -> Mapping[str, Term]:  # type: ignore[override]
        per_step = {"smoothness": lambda step: rewards.smoothness(step) * step.dt**2}
        return {**super().reward_terms, **(per_step if self.smoothness_per_step else {})}

    def start_episodes(self, fleet: TrackFleet, ids: np.ndarray) -> None:
        fleet.start(self.draw_missions(fleet.sim.rng, len(ids), DRAWS[self.missions]), ids)

    def architecture(
        self, action: str, airframe: Airframe, baseline: Callable[[], Any]
    ) -> Architecture:
        published = self.observation == "published"
        if action == "gains":
            scheduling = self.gain_scheduling(baseline(), airframe, published)
            hold = round(self.scheduling_s / Cascade.dt)
            knees = np.repeat([x for _, x in self.knees], [3, 3, 3, 6]) if self.knees else None
            return replace(scheduling, hold=hold, knees=knees, linear=self.linear_gains)
        if action != "motors":
            raise self.refuse_action(action, "motors or gains")
        gains = GUIDANCE_GAINS * by_loop(pids.gain_scale(airframe))[0]
        return GuidedMotors(airframe, 1, gains, self.feedforward, published)

    def benchmark(self, inner: str | None = None, **options: Any) -> Benchmark:
        self.refuse_options(options, ("inner",))
        return OverRates(inner) if inner else SpiralBenchmark()

    def trials(self, *arguments: Any) -> Any:
        """Always of spirals, since the study's recoveries never leave a hover."""
        return FreeFlightTask.trials(self.model_copy(update={"missions": "spirals"}), *arguments)

    def judge(self, fleet: TrackFleet, flight: Flight, flights: int, chatter_budget: Any) -> Any:
        """The geometric mean of the position error, raised by yaw error, overshoot and crashes.

        A window on the path counts its RMS error, and a stop the error of its last second.
        """
        squares, is_stop = flight["distance"] ** 2, fleet.paths.moves_for == 0
        error = np.sqrt(np.where(is_stop, squares[-len(squares) // 5 :].mean(0), squares.mean(0)))
        yaw_error = wrap(euler_angles(flight["quat"])[..., 2] - fleet.ref_yaw)
        overshoot = (yaw_error * fleet.yaw_direction).max(axis=0).clip(0)
        cost = np.log(error + np.where(is_stop, 0.05, 0.005))
        cost += 0.5 * np.log1p((np.abs(yaw_error).mean(axis=0) + 2 * overshoot) / 0.02)
        cost = np.where(flight["crashed"].any(axis=0), CRASH_COST, cost).reshape(-1, flights)
        return np.exp(cost.mean(axis=1)), np.median(error.reshape(-1, flights), axis=1)
