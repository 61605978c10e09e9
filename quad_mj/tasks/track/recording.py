"""What the benchmarks of free flight share: the one flight that is recorded and drawn."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from quad_mj.control.inputs import Controller
from quad_mj.sim.airframe.nominal import GRAVITY, Airframe
from quad_mj.sim.conditions import Conditions, World
from quad_mj.tasks.fleet import Flight
from quad_mj.tasks.task import Benchmark
from quad_mj.tasks.track.feasibility import excesses
from quad_mj.tasks.track.fleet import MAX_TILT_DEG, TrackFleet
from quad_mj.tasks.track.missions import Mission

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CHATTER_STEP_S = 0.002  # chatter is the mean change of a throttle in this time


class FreeFlightBenchmark(Benchmark):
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
        start: dict[str, Any] = {
            "max_tilt_deg": self.max_tilt_deg,
            "distinct": self.crafts_in(conditions),
        }
        return TrackFleet.on(missions, controller, conditions, **start)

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
