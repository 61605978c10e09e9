"""The flight task: a pilot's sticks and throttle, on a craft with all its real effects."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from quad_mj.common import QuadError
from quad_mj.control import Controller
from quad_mj.control.policies.learned import Architecture
from quad_mj.control.policies.scheduled_law import ScheduledLaw
from quad_mj.sim import Airframe, Conditions, Crafts
from quad_mj.sim.world import Imperfections
from quad_mj.tasks import Benchmark, Metrics, Model, fly
from quad_mj.tasks.rate import margins, pilot
from quad_mj.tasks.rate.benchmark import BENCHMARK_SEED, TRACKING_HEADINGS, RateBenchmark, tracking
from quad_mj.tasks.rate.commands import Commands
from quad_mj.tasks.rate.fleet import SAMPLE_S, RateFleet
from quad_mj.tasks.rate.modest_step import ModestStep
from quad_mj.tasks.rate.task import RateTask

BASELINES = ("betaflight_tuned", "betaflight")
BENCHMARK_FLIGHTS = 64
SCHEDULING_TICKS = 4
RUNAWAY_RAD_S = 20
USUAL_DEG_S = 100  # the `setpoint_std_deg_s` at which training meets the pilot's own rates
STRAINED_SHARE = 0.1
KEPT_NOMINAL = ("wrench", "inertia", "rotor_momentum", "lag", "lag_down", "delay", "rough_air")


@dataclass
class RateModel(Model):
    """It leaves out the air's drag and the wind."""

    gain_margin: float = 1.0  # some crafts are nominal, but answer this much more strongly

    def harden(self, crafts: Crafts, nominal: Crafts, world: Imperfections) -> None:
        strained = (world.rng.random(len(crafts)) < STRAINED_SHARE) & (self.gain_margin > 1)
        for name in KEPT_NOMINAL:
            getattr(crafts, name)[strained] = getattr(nominal, name)[strained]
        if not nominal.rough_air.any():
            crafts.rough_air = pilot.with_rough_air(self.airframe).rough_air
        crafts.inertia[strained] /= self.gain_margin
        crafts.rough_air[strained] *= self.gain_margin
        crafts.rotor_momentum[strained] *= (1 + self.world.rotor_inertia) ** 0.3


class PilotBenchmark(RateBenchmark):
    title, baselines, trade_off = "flight benchmark", BASELINES, ("chatter", "mae_deg_s")
    headings = {k: x for k, x in TRACKING_HEADINGS.items() if "mse" not in k} | margins.HEADINGS

    def commands(self, airframe: Airframe) -> Commands:
        return pilot.draw(np.random.default_rng(BENCHMARK_SEED), BENCHMARK_FLIGHTS, airframe)

    def measure(self, controller: Controller, conditions: Conditions) -> Metrics:
        commands = self.commands(conditions.airframe)
        fleet = RateFleet.on(commands, controller, conditions, BENCHMARK_SEED)
        flight = fly(fleet, controller, ("rate", "setpoint", "throttle"), SAMPLE_S)
        error = flight["rate"] + fleet.gyro_bias - flight["setpoint"]
        return tracking(error, flight["throttle"]) | margins.measure(controller, conditions)

    def example(self, controller: Controller, conditions: Conditions) -> RateFleet:
        """The first flight that has a flip."""
        every = self.commands(conditions.airframe)
        first = (np.abs(every.setpoint).max(axis=(1, 2)) > np.radians(pilot.FLIP_DEG_S[0])).argmax()
        return RateFleet.on(every[[first]], controller, conditions, BENCHMARK_SEED)


class FlightTask(RateTask):
    validation_flights: ClassVar[int] = 32
    untuned: ClassVar[set[str]] = RateTask.untuned - {"commands", "setpoint_std_deg_s"}

    commands: Literal["pilot"]
    chatter_budget: Annotated[float, Field(gt=0, le=1)]
    gain_margin: Annotated[float, Field(ge=1, le=10)]

    def draw_commands(self, rng: np.random.Generator, count: int, airframe: Airframe) -> Commands:
        flights = pilot.with_steps(rng, pilot.draw(rng, count, airframe))
        return replace(flights, setpoint=flights.setpoint * (self.setpoint_std_deg_s / USUAL_DEG_S))

    def start_episodes(self, fleet: RateFleet, ids: np.ndarray) -> None:
        super().start_episodes(fleet, ids)
        fleet.runaway_rate[ids] = np.abs(fleet.knot_setpoint[ids]).max(axis=(1, 2)) + RUNAWAY_RAD_S

    def architecture(
        self, action: str, airframe: Airframe, baseline: Callable[[], Any]
    ) -> Architecture:
        if action == "law" and self.observation == "published":
            raise QuadError("task.observation=published needs agent.action=motors or gains")
        if action == "law":
            return ScheduledLaw(airframe, SCHEDULING_TICKS)
        if action not in ("motors", "gains"):
            raise self.refuse_action(action, "law, motors or gains")
        return super().architecture(action, airframe, baseline)

    def benchmark(self, **options: Any) -> Benchmark:
        if not options:
            return PilotBenchmark()
        replay: Any = super().benchmark(**options)
        replay.set_beside_firmware(BASELINES)
        return replay

    def budget(self, asked: float | None) -> float:
        return self.chatter_budget

    def modest_step(self, conditions: Conditions, bounds: tuple[float, float]) -> ModestStep:
        """For the gains that a pilot pastes into Betaflight."""
        return ModestStep(conditions, bounds, self.chatter_budget)

    def model(self, fleet: RateFleet, conditions: Conditions) -> RateModel:
        limits = self.chatter_budget, self.gain_margin
        return RateModel(fleet.airframe, conditions, fleet.dt, *limits)
