"""What the spiral and track tasks share: the fleet, the reward terms and the cascade PID."""

from collections.abc import Mapping
from typing import Any, ClassVar

from quad_mj.control.cascade import Cascade, CascadeScheduling
from quad_mj.sim.airframe import Airframe
from quad_mj.sim.conditions import Conditions
from quad_mj.tasks.fleet import Fleet
from quad_mj.tasks.step import Step, Term
from quad_mj.tasks.task import Search, Task
from quad_mj.tasks.track import pids, rewards
from quad_mj.tasks.track.fleet import TrackFleet

SCHEDULING_S = 0.02  # between two choices of gains


class FreeFlightTask(Task):
    controller_tasks: ClassVar[tuple[str, ...]] = ("track", "spiral")
    fleet: ClassVar[type[Fleet]] = TrackFleet
    step: ClassVar[type[Step]] = rewards.TrackStep
    reward_terms: ClassVar[Mapping[str, Term]] = rewards.TERMS
    error_unit: ClassVar[str] = "m"

    feedforward: bool

    def task_for(self, options: Mapping[str, Any]) -> str:
        return "track" if "trajectory" in options else self.name

    def gain_scheduling(
        self, start: Cascade, airframe: Airframe, published: bool = False
    ) -> CascadeScheduling:
        """The architecture of `agent.action=gains`."""
        pid, hold = self.carried_over(start, airframe), round(SCHEDULING_S / Cascade.dt)
        return CascadeScheduling(airframe, hold, pid, *pids.bounds(airframe), published)

    def pid(self, airframe: Airframe, gains: Mapping[str, Any]) -> Cascade:
        return pids.fixed(airframe, gains, self.feedforward)

    def pid_search(self, conditions: Conditions) -> Search:
        return pids.search(conditions.airframe, self.feedforward)

    def carried_over(self, pid: Cascade, airframe: Airframe) -> Cascade:
        return pids.carried_over(pid, airframe, self.feedforward)
