"""Drive a learner to its budget: log, validate, checkpoint, and stop on request."""

import json
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import torch

from quad_mj.agents.learner import Learner
from quad_mj.agents.memory import Recurrent
from quad_mj.common import Diverged, QuadError, components, files
from quad_mj.control.policies.learned import LearnedController
from quad_mj.runs.run import Run
from quad_mj.saved import storage
from quad_mj.saved.migrations import format_1, format_2
from quad_mj.saved.storage import Folder
from quad_mj.tracing.freezing import freeze, thaw
from quad_mj.tracing.network import Network
from quad_mj.training import checkpoint
from quad_mj.training.monitor import Monitor, Row

CURVE_ROWS = 200


@dataclass
class Record:
    """What training keeps beside the learner and the env."""

    curve: list[Row] = field(default_factory=list)
    seconds: float = 0.0
    best: str = ""  # the network that validated best, as JSON
    best_cost: float = math.inf


class Training:
    """Picks up from the run's checkpoint if there is one, and ends as if never interrupted."""

    def __init__(
        self, run: Run, env: Any, validation_cost: Callable[[LearnedController], float]
    ) -> None:
        self.run, self.env, self.validation_cost = run, env, validation_cost
        self.settings = settings = run.settings
        self.agent: Any = settings.agent
        self.record, self.theirs = Record(), components.outside_code(run.config["agent"])
        torch.manual_seed(settings.seed)
        torch.set_num_threads(settings.threads or 1)
        with self._blaming():
            self.learner: Learner = self.agent.learner(
                env, settings.steps, settings.seed, settings.device, settings.threads or 1
            )
            if not isinstance(self.learner, Learner):
                raise QuadError("learner() must return a quad_mj.agents.learner.Learner")
            self.untrained = self._network().to_dict()  # refuses what could not be saved
        env.fleet.stagger()
        if run.checkpoint.exists():
            self._restore()
        elif name := getattr(self.agent, "start_from", None):
            self._start_from(name)

    @property
    def steps(self) -> int:
        return int(self.learner.steps)

    def finish(self, monitor: Monitor) -> LearnedController:
        budget, record = self.settings.steps, self.record
        monitor.catch_up(record.curve)
        started, saved = time.monotonic() - record.seconds, time.monotonic()
        while (before := self.steps) < budget:
            self._iterate(monitor)
            record.seconds = (now := time.monotonic()) - started
            if self._passed(before, CURVE_ROWS):
                record.curve.append(self._row())
                monitor.log(record.curve[-1], self.steps / budget)
            if self._passed(before, self.agent.validations):
                self._validate()
            is_first = before == 0 and self.theirs  # a faulty state_dict() should show at once
            if monitor.stopping() or now - saved > self.settings.checkpoint_seconds or is_first:
                self._save()
                monitor.raise_if_stopping()
                saved = time.monotonic()
        self._save()
        return self.env.controller(self._result())

    def _iterate(self, monitor: Monitor) -> None:
        before, was_compiled = self.learner.steps, self.learner.compiled
        with self._blaming():
            self.learner.iterate()
            if not self.learner.steps > before:
                raise QuadError("iterate() must step the env, and add those env steps to `steps`")
        if was_compiled and not self.learner.compiled:
            monitor.raise_if_stopping()  # Ctrl-C also ends the compiler: save no such choice

    def _passed(self, before: int, marks: int) -> bool:
        """Whether the last iteration crossed one of `marks` even marks up to the budget."""
        budget = self.settings.steps
        return before * marks // budget < self.steps * marks // budget

    def _row(self) -> Row:
        row = {"steps": self.steps, "seconds": self.record.seconds}
        row |= self.learner.flown.drain_means()
        with self._blaming():
            statistics = {name: float(x) for name, x in self.learner.statistics().items()}
            if taken := row.keys() & statistics.keys():
                raise QuadError(f"statistics() cannot use the name {min(taken)}: it is taken")
            row |= statistics
            for name, value in row.items():
                if not math.isfinite(value):
                    raise Diverged(f"training diverged: {name} is {value} at step {self.steps}")
        return row

    def _network(self) -> Network:
        with self._blaming():
            learner = self.learner
            if not isinstance(module := learner.policy(), torch.nn.Module):
                raise QuadError("policy() must return a torch.nn.Module")
            units = module.units if isinstance(module, Recurrent) else 0
            network = replace(freeze(module, learner.width + units), memory=units)
            outputs = learner.actions * learner.width // learner.features
            if (found := network.outputs - units) != outputs:
                raise QuadError(f"the policy has {found} outputs, and needs {outputs}")
        return network

    def _validate(self) -> None:
        if not self.learner.has_learned:
            return
        saved = (network := self._network()).to_dict()
        if saved == self.untrained:
            return
        if (cost := self.validation_cost(self.env.controller(network))) < self.record.best_cost:
            self.record.best, self.record.best_cost = json.dumps(saved), float(cost)

    def _result(self) -> Network:
        if self.record.best:
            with files.reading(self.run.checkpoint):
                return Network.from_dict(json.loads(self.record.best))
        network = self._network()
        if not self.learner.has_learned or network.to_dict() == self.untrained:
            with self._blaming():
                raise QuadError(f"the policy is still untrained after {self.steps} steps")
        return network

    @contextmanager
    def _blaming(self) -> Iterator[None]:
        """Names the agent's outside code in what goes wrong, unless a culprit is named already."""
        try:
            yield
        except Exception as error:
            named = any(name in str(error) for name in components.outside_code(self.run.config))
            if not self.theirs or (named and isinstance(error, QuadError)):
                raise
            with components.blaming(" or ".join(dict.fromkeys(self.theirs))):
                raise

    def _save(self) -> None:
        state = {"env": self.env.state_dict(), "record": vars(self.record)}
        on_gpus = torch.cuda.get_rng_state_all() if self.settings.device == "cuda" else []
        state["torch"] = [torch.get_rng_state(), *on_gpus]
        with self._blaming():
            checkpoint.save(self.run.checkpoint, state | {"learner": self.learner.state_dict()})
        self.run.write_curve(self.record.curve)
        self.run.write_result("running", self.steps, self.record.seconds)

    def _start_from(self, name: str) -> None:
        """The run keeps a copy, so that it can be repeated whatever becomes of the original."""
        if not (kept := self.run.baseline_file("start")).exists():
            storage.save(Folder.find(name).controller(), kept)
        saved, width = getattr(storage.load(kept), "policy", None), self.untrained["width"]
        if not (isinstance(saved, Network) and thaw(saved, self.learner.policy(), width)):
            raise QuadError(
                f"agent.start_from={name} holds no network of this actor's form: use its task, "
                "agent.action, agent.actor, agent.memory and agent.actor_network"
            )

    def _restore(self) -> None:
        state = checkpoint.load(path := self.run.checkpoint)
        with files.reading(path, RuntimeError, IndexError):
            if state["format"] == 1:
                env = format_2.env(state["env/counters/episodes"], self.env.state_dict())
                state = format_1.checkpoint(state, self.learner.state_dict()) | {"env": env}
            else:
                torch.set_rng_state(state["torch"][0])
                torch.cuda.set_rng_state_all(state["torch"][1:])
                if state["format"] == 2:
                    episodes = state["env"]["counters"]["episodes"]
                    state["env"] = format_2.env(episodes, self.env.state_dict())
                    state["learner"] = format_2.learner(state["learner"], self.learner.state_dict())
            self.env.load_state_dict(state["env"])
            self.record = Record(**state["record"])
            with self._blaming():
                self.learner.load_state_dict(state["learner"])
