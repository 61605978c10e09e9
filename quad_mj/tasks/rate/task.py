"""The rate task: its settings, its episodes, and what a policy sees and does on it."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from quad_mj.common.checking import Positive, Section
from quad_mj.control.classical.pid import RatePid, RateScheduling
from quad_mj.control.observer import RateObserver
from quad_mj.control.policies.learned import Architecture
from quad_mj.control.policies.rate_motors import (
    ErrorFeatures,
    PilotedRateMotors,
    RateMotors,
    StudyRateMotors,
)
from quad_mj.sim import Airframe, Conditions
from quad_mj.tasks import Benchmark, Fleet, Flight, Search, Step, Term, TrialTask
from quad_mj.tasks.rate import cost, pids, rewards, scaling
from quad_mj.tasks.rate.benchmark import PulseBenchmark
from quad_mj.tasks.rate.commands import DRAWS, Commands
from quad_mj.tasks.rate.fleet import SAMPLE_S, RateFleet

RUNAWAY = 12  # deviations of the setpoints
SCHEDULING_S = 0.005  # between two choices of gains, on the racer
SCHEDULING_RANGE = (0.1, 3.0)  # times the starting gains
REPLAY_KEYS = ("setpoints", "throttle", "flight", "time_unit", "rate_unit")


class Knees(Section):
    """Where the published observation turns from linear to logarithmic, on the racer."""

    error_deg_s: Positive
    change_deg_s: Positive

    def on(self, airframe: Airframe) -> np.ndarray:
        """(6,), in rad/s."""
        racers = np.radians([self.error_deg_s, self.change_deg_s / scaling.rise_scale(airframe)])
        return np.outer(racers, scaling.setpoint_scale(airframe)).ravel()


class RateTask(TrialTask):
    """Follow commanded body rates, on a craft that can turn but not move."""

    family: ClassVar[str] = "rate"
    controller_tasks: ClassVar[tuple[str, ...]] = ("rate",)
    fleet: ClassVar[type[Fleet]] = RateFleet
    step: ClassVar[type[Step]] = rewards.RateStep
    reward_terms: ClassVar[Mapping[str, Term]] = rewards.TERMS
    error_unit: ClassVar[str] = "deg/s"
    validation_flights: ClassVar[int] = 64
    judged_on: ClassVar = "rate", "setpoint", "throttle"
    judged_every_s: ClassVar = SAMPLE_S
    untuned: ClassVar[set[str]] = TrialTask.untuned | {
        *("observation", "knees", "centre_on_hover", "observer_hz", "observer_delay_s"),
        *("commands", "setpoint_std_deg_s"),
    }

    observation: Literal["default", "published"]
    knees: Knees | None = None
    centre_on_hover: bool = False
    commands: Literal["steps", "pulse", "pilot"]
    setpoint_std_deg_s: Annotated[float, Field(gt=0, le=2000)]
    observer_hz: Annotated[float, Field(gt=0, le=150)]
    observer_delay_s: Annotated[float, Field(ge=0, le=0.1)]

    def draw_commands(self, rng: np.random.Generator, count: int, airframe: Airframe) -> Commands:
        """What `count` training episodes follow."""
        return DRAWS[self.commands](rng, count, airframe, self.setpoint_std_deg_s)

    def start_episodes(self, fleet: RateFleet, ids: np.ndarray) -> None:
        commands = self.draw_commands(fleet.sim.rng, len(ids), fleet.airframe)
        fleet.start(commands, ids, spinning=self.commands != "pulse")
        deviation = np.radians(self.setpoint_std_deg_s) * fleet.setpoint_scale.max()
        fleet.runaway_rate[ids] = RUNAWAY * deviation

    def architecture(
        self, action: str, airframe: Airframe, baseline: Callable[[], Any]
    ) -> Architecture:
        knees = self.knees.on(airframe) if self.knees else None
        published = self.observation == "published"
        errors = ErrorFeatures(airframe, RatePid.dt, knees) if published else None
        if action == "gains":
            pid = pids.carried_over(baseline(), airframe)
            hold = round(SCHEDULING_S / pid.dt * scaling.time_scale(airframe))
            low, high = np.outer(SCHEDULING_RANGE, pid.gains)
            return RateScheduling(airframe, hold, pid, low, high, errors)
        if action != "motors":
            raise self.refuse_action(action, "motors or gains")
        hold = round(scaling.rise_scale(airframe))  # so that a step spans about as many decisions
        if errors:
            centre = airframe.hover_throttle if self.centre_on_hover else 0.5
            return StudyRateMotors(airframe, hold, errors, centre)
        bandwidth_hz = self.observer_hz / hold
        observer = RateObserver(airframe, RateMotors.dt, bandwidth_hz, self.observer_delay_s)
        motors = PilotedRateMotors if self.commands == "pilot" else RateMotors
        return motors(airframe, hold, observer, scaling.overload(airframe) ** -0.5)

    def benchmark(self, **options: Any) -> Benchmark:
        self.refuse_options({k: v for k, v in options.items() if k not in REPLAY_KEYS}, REPLAY_KEYS)
        if not options:
            return PulseBenchmark()
        from quad_mj.tasks.rate.replay import Replay  # pandas is slow to import

        return Replay(**options)

    def trials(self, controller: Any, conditions: Conditions, rng: Any, *counts: int) -> Fleet:
        if self._has_our_episodes:
            return cost.short_pulses(controller, conditions, rng, *counts)
        return super().trials(controller, conditions, rng, *counts)

    def judge(self, fleet: RateFleet, flight: Flight, flights: int, chatter_budget: Any) -> Any:
        judged = cost.of_pulses if self._has_our_episodes else cost.of_episodes
        return judged(fleet, flight, flights, self.budget(chatter_budget))

    @property
    def _has_our_episodes(self) -> bool:
        """Our own kinds of commands share the pulses' cost. Any other episodes are flown whole."""
        episodic = "start_episodes", "draw_commands"
        return all(getattr(type(self), name) is getattr(RateTask, name) for name in episodic)

    def budget(self, asked: float | None) -> float:
        """Of chatter, for a tuner that asks for this one."""
        return asked or cost.DEFAULT_CHATTER_BUDGET

    def pid(self, airframe: Airframe, gains: Mapping[str, Any]) -> RatePid:
        return pids.fixed(airframe, gains)

    def pid_search(self, conditions: Conditions) -> Search:
        return pids.search(conditions)
