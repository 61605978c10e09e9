"""What the spiral and track tasks share: the fleet, the reward terms and the cascade PID."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from quad_mj.common import QuadError, components
from quad_mj.control.classical.cascade import Cascade, CascadeScheduling
from quad_mj.sim import Airframe, Conditions
from quad_mj.tasks import Fleet, Search, Step, Term, TrialTask
from quad_mj.tasks.track import pids, preflight, rewards
from quad_mj.tasks.track.fleet import TrackFleet
from quad_mj.tasks.track.missions import Mission
from quad_mj.tasks.track.model import TrackModel

SCHEDULING_S = 0.02  # between two choices of gains


class FreeFlightTask(TrialTask):
    controller_tasks: ClassVar[tuple[str, ...]] = ("track", "spiral")
    fleet: ClassVar[type[Fleet]] = TrackFleet
    equations: ClassVar[type[TrackModel]] = TrackModel
    step: ClassVar[type[Step]] = rewards.TrackStep
    reward_terms: ClassVar[Mapping[str, Term]] = rewards.TERMS
    error_unit: ClassVar[str] = "m"
    preflight_faults: ClassVar = staticmethod(preflight.faults)

    feedforward: bool
    draw_mission: components.CodeName | None = None  # from a generator to a Mission

    def draw_missions(self, rng: np.random.Generator, count: int, ours: Any) -> list[Mission]:
        with components.blaming(components.name_of(self.draw_mission or self)):
            missions = [(components.resolve(self.draw_mission) or ours)(rng) for _ in range(count)]
            if not all(isinstance(mission, Mission) for mission in missions):
                raise QuadError("it must return a quad_mj.Mission")
        return missions

    def usual_changes(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        return {"task": "track"} if "trajectory" in changes and self.family != "track" else {}

    def gain_scheduling(
        self, start: Cascade, airframe: Airframe, published: bool = False
    ) -> CascadeScheduling:
        """The architecture of `agent.action=gains`."""
        pid = pids.carried_over(start, airframe, self.feedforward)
        hold = round(SCHEDULING_S / Cascade.dt)
        return CascadeScheduling(airframe, hold, pid, *pids.bounds(airframe), published)

    def pid(self, airframe: Airframe, gains: Mapping[str, Any]) -> Cascade:
        return pids.fixed(airframe, gains, self.feedforward)

    def pid_search(self, conditions: Conditions) -> Search:
        return pids.search(conditions.airframe, self.feedforward)
