"""A controller's parameters, found by CMA-ES: in the task's model if that will do, or in MuJoCo."""

import time
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from quad_mj.common import components
from quad_mj.common.checking import Count, Positive
from quad_mj.control.jit import is_ours
from quad_mj.expressions import may_compile
from quad_mj.sim import Conditions
from quad_mj.sim.plugin.rotor_spec import user_values
from quad_mj.tasks import Baseline, Log, PidTask, Search, Task
from quad_mj.tasks.trials import Rehearsal

FIRST_SPREAD = 0.5  # of the parameters' logarithms
BOUND_PENALTY = 0.01
AVERAGED_FROM = 0.75  # of the search. The mean wanders, since each generation's flights differ
CENTRED_M = 0.001  # an IMU this near the centre of mass hardly feels the craft turn


class Tuned(Baseline):
    """Every generation meets new flights, so the parameters fit the distribution, not a sample."""

    is_tuned: ClassVar[bool] = True

    generations: Count  # unless `steps` is given
    more_in_model: Count = 1  # times as many, where the model flies the candidates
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
        in_model = may_compile() and _can_rehearse(task, conditions, search)
        costs: Any = Rehearsal(task).costs if in_model else task.costs
        generations = self.generations * (self.more_in_model if in_model else 1)
        spent, done, started, last_means = 0, 0.0, time.monotonic(), []
        while done < 1:
            points = np.array([strategy.ask() for _ in range(self.population)])
            bounded = points.clip(low, high)
            candidates = search.controller(np.exp(bounded).repeat(self.flights, axis=0))
            cost, error, flown = costs(
                candidates, conditions, rng, self.flights, self.population, self.chatter_budget
            )
            penalty = BOUND_PENALTY * np.square(points - bounded).sum(axis=1)
            strategy.tell(list(zip(points, np.log(cost) + penalty, strict=True)))
            spent += flown
            done = spent / steps if steps else strategy.generation / generations
            last_means += [strategy.mean.copy()] * (done > AVERAGED_FROM)
            row = {"steps": spent, "seconds": time.monotonic() - started}
            log(row | {"cost": float(np.median(cost)), "error": float(np.median(error))}, done)
        return search.controller(np.exp(np.mean(last_means, axis=0).clip(low, high)))

    def _search(self, task: Task, conditions: Conditions) -> Search:
        if self.search is None:
            return PidTask.of(task).pid_search(conditions)
        with components.blaming(components.name_of(self.search)):
            search: Search = components.resolve(self.search)(task, conditions)
            return search


def _can_rehearse(task: Any, conditions: Conditions, search: Search) -> bool:
    """Whether the model has all that would fly: it follows no user's code, and no unusual craft."""
    guess = search.controller(search.first_guess)
    code = task.costs, task.start_episodes, task.episodes, task.new_fleet, task.fleet
    if not (all(map(is_ours, (*code, search.controller, guess))) and guess.is_traceable):
        return False
    flown = task.new_fleet(conditions, 1, guess).sim.batch.model
    is_off_centre = "accel" in guess.inputs and abs(flown.site("imu").pos).max() > CENTRED_M
    is_tilted = conditions.airframe.rotor_axis[:, :2].any()
    return not (is_off_centre or is_tilted or user_values(flown)["advance_slope"].any())
