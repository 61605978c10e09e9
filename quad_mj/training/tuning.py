"""A controller's parameters, found on the simulator by CMA-ES."""

import time
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from quad_mj.common import components
from quad_mj.common.checking import Count, Positive
from quad_mj.sim import Conditions
from quad_mj.tasks import Baseline, Log, PidTask, Search, Task

FIRST_SPREAD = 0.5  # of the parameters' logarithms
BOUND_PENALTY = 0.01


class Tuned(Baseline):
    """Every generation meets new flights, so the parameters fit the distribution, not a sample."""

    is_tuned: ClassVar[bool] = True

    generations: Count  # unless `steps` is given
    population: Annotated[int, Field(ge=4, le=256)]
    flights: Annotated[int, Field(ge=1, le=256)]
    chatter_budget: Positive | None = None
    search: components.CodeName | None = None  # a function of the task and the conditions

    def first_guess(self, task: Task, conditions: Conditions) -> Any:
        search = self._search(task, conditions)
        return search.controller(search.first_guess)

    def controller(
        self, task: Task, conditions: Conditions, steps: int | None, seed: int, log: Log
    ) -> Any:
        from cmaes import CMA

        search, rng = self._search(task, conditions), np.random.default_rng([seed, 3])
        start, low, high = np.log(search.first_guess), np.log(search.low), np.log(search.high)
        strategy = CMA(start, FIRST_SPREAD, seed=seed, population_size=self.population)
        spent, done, started = 0, 0.0, time.monotonic()
        while done < 1:
            points = np.array([strategy.ask() for _ in range(self.population)])
            bounded = points.clip(low, high)
            candidates = search.controller(np.exp(bounded).repeat(self.flights, axis=0))
            cost, error, flown = task.costs(
                candidates, conditions, rng, self.flights, self.population, self.chatter_budget
            )
            penalty = BOUND_PENALTY * np.square(points - bounded).sum(axis=1)
            strategy.tell(list(zip(points, np.log(cost) + penalty, strict=True)))
            spent += flown
            done = spent / steps if steps else strategy.generation / self.generations
            row = {"steps": spent, "seconds": time.monotonic() - started}
            log(row | {"cost": float(np.median(cost)), "error": float(np.median(error))}, done)
        return search.controller(np.exp(strategy.mean.clip(low, high)))

    def _search(self, task: Task, conditions: Conditions) -> Search:
        if self.search is None:
            return PidTask.of(task).pid_search(conditions)
        with components.blaming(components.name_of(self.search)):
            search: Search = components.resolve(self.search)(task, conditions)
            return search
