"""The short way to a benchmark for a task of one's own."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from quad_mj.control.inputs import Controller
from quad_mj.sim.conditions import Conditions
from quad_mj.tasks.fleet import Fleet, Flight
from quad_mj.tasks.task import Benchmark, Metrics, Task

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SEED = 1  # the seeds of tuners and validation are drawn from 2³² or more


class EpisodeBenchmark(Benchmark):
    """The task's own episodes, from a seed that no training meets."""

    flights, sample_s = 64, 0.01

    def __init__(self, task: Task) -> None:
        self.task = task

    @abstractmethod
    def score(self, fleet: Any, controller: Controller) -> Mapping[str, Any]:
        """Fly a started fleet, and give its metrics."""

    def measure(self, controller: Controller, conditions: Conditions) -> Metrics:
        scores = self.score(
            self.task.episodes(controller, conditions, SEED, self.flights), controller
        )
        return {name: np.asarray(value).item() for name, value in scores.items()}

    def example(self, controller: Controller, conditions: Conditions) -> Fleet:
        return self.task.episodes(controller, conditions, SEED, 1)

    def recorded_as(self, conditions: Conditions) -> str:
        return "one more of the task's episodes"

    def comparison(self, flights: Mapping[str, Flight]) -> "Figure":
        """That of the benchmark which the task would otherwise have."""
        ours = (kind for kind in type(self.task).__mro__ if kind.__module__.startswith("quad_mj."))
        return next(ours).benchmark(self.task).comparison(flights)  # type: ignore[attr-defined]
