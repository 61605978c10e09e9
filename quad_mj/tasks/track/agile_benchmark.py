"""The benchmarks of flight at any attitude: loops, throws, and both beside the usual mix."""

from quad_mj.control import Controller
from quad_mj.sim import Conditions
from quad_mj.tasks import Metrics
from quad_mj.tasks.track.benchmark import ARRIVED_M, FamiliesBenchmark, TrackBenchmark
from quad_mj.tasks.track.trajectories import MIX, NAMED, Trajectory

LOST_M = 0.25  # at the end of a flight
SHARED = {"farthest_m": "farthest (m)", "crashes": "lost", "chatter": "chatter"}


class LoopBenchmark(TrackBenchmark):
    """A flight that ends far off is lost. It counts as a crash, and is left out of the means."""

    headings = {"distance_m": "mean distance (m)"} | SHARED

    def measure(self, controller: Controller, conditions: Conditions) -> Metrics:
        (flown,) = self.fly([self.trajectory], controller, conditions)
        flown = flown._replace(crashed=flown.crashed | (flown.final > LOST_M))
        values = {"distance_m": flown.distance, "farthest_m": flown.farthest, **flown._asdict()}
        means = {key: flown.mean(values[key]) for key in self.headings if key != "crashes"}
        return means | {"crashes": int(flown.crashed.sum())}


class ThrowBenchmark(LoopBenchmark):
    headings = {"arrival_s": f"time to {ARRIVED_M} m (s)"} | SHARED
    main_metric, crafts = "arrival_s", NAMED["throw"].drawn_flights


class AgileBenchmark(TrackBenchmark):
    headings = {  # noqa: RUF012
        "loop_m": "loop (m)",
        "loops_lost": "loops lost",
        "throw_s": f"throw, to {ARRIVED_M} m (s)",
        "throws_lost": "throws lost",
        **{key: FamiliesBenchmark.headings[key] for key in ("flyable_m", "abrupt_m", "spiral_m")},
        "yaw_error_rad": "yaw error (rad)",
        "crashes": "all lost or crashed",
        "chatter": "chatter",
    }
    main_metric = "loop_m"

    def __init__(self, trajectory: Trajectory, payload: float, max_tilt_deg: float) -> None:
        super().__init__(NAMED["loop"], payload, max_tilt_deg)
        self.title = self.title.replace("track of loop", "agile benchmark")
        kinds = {"loop": LoopBenchmark, "throw": ThrowBenchmark, MIX: FamiliesBenchmark}
        self.parts = [kind(NAMED[name], payload, self.max_tilt_deg) for name, kind in kinds.items()]

    def measure(self, controller: Controller, conditions: Conditions) -> Metrics:
        loop, throw, mix = flown = [part.measure(controller, conditions) for part in self.parts]
        agile = {"loop_m": loop["distance_m"], "loops_lost": loop["crashes"]}
        agile |= {"throw_s": throw["arrival_s"], "throws_lost": throw["crashes"]}
        return {**agile, **mix, "crashes": sum(part["crashes"] or 0 for part in flown)}
