"""Each task's benchmark, by the controller's own task."""

from collections.abc import Mapping
from typing import Any

from quad_mj.analysis import rate_benchmark, spiral_benchmark
from quad_mj.sim.simulator import Conditions
from quad_mj.tasks.rig import Flight, Pilot

Metrics = Mapping[str, float | None]
_BENCHMARKS: dict[str, Any] = {"rate": rate_benchmark, "spiral": spiral_benchmark}


def measure(pilot: Pilot, conditions: Conditions) -> Metrics:
    return dict(_BENCHMARKS[pilot.task].measure(pilot, conditions))


def record(pilot: Pilot, conditions: Conditions) -> Flight:
    return dict(_BENCHMARKS[pilot.task].record(pilot, conditions))
