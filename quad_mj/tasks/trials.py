"""The flights on which a tuner's candidates are judged: in MuJoCo, or far quicker in a model."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from quad_mj.control import all_parts
from quad_mj.control.jit import traced_step
from quad_mj.sim import Conditions, Crafts
from quad_mj.sim.sensors import NOISE_HOLD_S
from quad_mj.tasks.fleet import Fleet, Flight, fly
from quad_mj.tasks.model import Given, Model
from quad_mj.tasks.task import Costs, PidTask
from quad_mj.tracing.array import entries

DIVERGED = 1e9  # the cost or error of a tumble that is too fast for the model to integrate


class TrialTask(PidTask):
    """Its `costs` come in two halves, so that a `Rehearsal` can do the flying between them."""

    equations: ClassVar[type[Model]] = Model
    judged_on: ClassVar[tuple[str, ...]]  # the signals that `judge` reads
    judged_every_s: ClassVar[float | None] = None

    def trials(self, controller: Any, conditions: Conditions, rng: Any, *counts: int) -> Fleet:
        """A started fleet, of so many flights for so many candidates."""
        seed = int(rng.integers(2**63))  # new crafts every time, and never the benchmark's
        return self.episodes(controller, conditions, seed, *counts)  # type: ignore[no-any-return]

    @abstractmethod
    def judge(self, fleet: Any, flight: Flight, flights: int, chatter_budget: Any) -> Any:
        """The cost and the error of each candidate, which has so many `flights` side by side."""

    def costs(
        self,
        controller: Any,
        conditions: Conditions,
        rng: np.random.Generator,
        flights: int,
        candidates: int = 1,
        chatter_budget: float | None = None,
    ) -> Costs:
        fleet = self.trials(controller, conditions, rng, flights, candidates)
        flight = fly(fleet, controller, self.judged_on, self.judged_every_s)
        cost, error = self.judge(fleet, flight, flights, chatter_budget)
        return Costs(cost, error, int(fleet.end.sum()))


class Rehearsal:
    """One search's controller and the task's equations, compiled as a tick of all the flights."""

    def __init__(self, task: Any) -> None:
        self.task, self.compiled_for = task, object()

    @np.errstate(all="ignore")
    def costs(self, controller: Any, conditions: Conditions, rng: Any, *arguments: Any) -> Costs:
        """As the task's own, but each flight is started once, and the candidates take turns."""
        task, (flights, candidates, budget) = self.task, arguments
        fleet = task.trials(controller, conditions, rng, flights, 1)
        model = task.equations(fleet.airframe, conditions, fleet.dt, chatter_budget=np.inf)
        flown = self._fly(fleet, model, controller, candidates)
        judged = np.hstack([task.judge(fleet, each, flights, budget) for each in flown])
        cost, error = np.fmin(judged, DIVERGED, dtype=float)
        return Costs(cost, error, candidates * int(fleet.end.sum()))

    def _fly(self, fleet: Fleet, model: Model, controller: Any, turns: int) -> Iterator[Flight]:
        """Each flight overwrites the last. Of the fleet, only the start and the clock are used."""
        count, ticks, first = fleet.count, int(fleet.end.max()), fleet.schedule()
        controller.reset(turns * count)
        model.reset(count)
        model.start(fleet.sim, np.arange(count), Given(**first | {"craft": fleet.craft}))
        rows = [row for part in (model, *all_parts(controller)) for row in part.rows()]
        starts = [np.resize(own[name], (turns, count, own[name][0].size)) for own, name in rows]
        later = fleet.leap(ticks - 1)
        for name, width in model.noises.items():
            held = round(NOISE_HOLD_S / fleet.dt) if name == "estimate_noise" else 1
            noise = fleet.sim.rng.standard_normal((ticks // held + 1, count, width), np.float32)
            first[name], later[name] = noise[0], noise.repeat(held, axis=0)[1:ticks]
        if self.compiled_for != (needs := (ticks, fleet.sim.fields.varies.tolist())):
            from quad_mj.tracing.differentiation import Tape  # CasADi is slow to import

            self.compiled_for, self.tape = needs, Tape(ticks, count, np.float32)
            self._compile(fleet.sim.fields, model, controller, rows, first)
        for name, now in first.items():
            given = self.tape[name].reshape(ticks, *now.shape)
            given[0], given[1:] = now, later[name]
        stride = round((self.task.judged_every_s or fleet.dt) / fleet.dt)
        for turn in range(turns):
            for k, start in enumerate(starts):
                self.tape[f"kept {k}"][0] = start[turn]
            for tick in range(ticks):
                self.step(tick)
            yield {name: values[::stride] for name, values in self.flight.items()}

    def _compile(self, fields: Any, model: Model, controller: Any, rows: Any, first: Any) -> None:
        """A number in which no craft differs from the airframe is traced as a constant."""
        tape, signals, self.flight = self.tape, {}, Flight()
        given = Given(**{k: tape.add(k, x[0].size).reshape(x[:1].shape) for k, x in first.items()})
        given.craft = Crafts(np.where(fields.varies, given.craft, fields.nominal.rows))

        def tick() -> None:
            throttle = controller(**vars(model.inputs(given))).clip(0.0, 1.0)
            signals.update(vars(given) | model.truth(given) | {"throttle": throttle})
            model.step(throttle, given)

        results = {f"kept {k}": x for k, x in enumerate(traced_step(tick, controller, rows)[1])}
        for name, each in results.items():
            tape.add(name, len(each), kept=False)
        for name in self.task.judged_on:
            tape.add(key := f"flown {name}", (signal := signals[name]).size)
            results[key] = entries(signal)
            self.flight[name] = tape[key].reshape(tape.steps, -1, *signal.shape[1:])
        self.step = tape.loop(results)
