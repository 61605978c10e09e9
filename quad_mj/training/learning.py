"""Drive a learner to its budget: log, validate, checkpoint, and stop on request."""

import json
import math
import time
from collections.abc import Callable
from typing import Any, cast

import numpy as np
import torch

from quad_mj.agents.learner import Learner
from quad_mj.control.controller import Controller
from quad_mj.control.law import Law
from quad_mj.control.policy import Policy
from quad_mj.errors import Diverged
from quad_mj.runs import Run
from quad_mj.settings import Ddpg, Ppo, Sac, Settings
from quad_mj.settings import Learner as LearnerSettings
from quad_mj.sim.simulator import Conditions
from quad_mj.tasks.env import QuadVectorEnv
from quad_mj.training import checkpoint
from quad_mj.training.monitor import Monitor
from quad_mj.training.objective import validation_cost

CURVE_ROWS = 200


def make_learner(settings: Settings, env: Any) -> Learner:
    agent, arguments = settings.agent, (settings.steps, settings.seed, settings.device)
    threads = settings.threads or 1
    if isinstance(agent, Ppo):
        from quad_mj.agents.ppo import PpoLearner  # rl-games is slow to import

        # After a product, torch's threads spin on the cores that MuJoCo needs for the rollout.
        is_wide = max(agent.actor + agent.critic) > 128
        torch.set_num_threads(max(1, threads // 2) if is_wide else 1)
        return PpoLearner(env, agent, *arguments, threads)
    from quad_mj.agents.ddpg import DdpgLearner
    from quad_mj.agents.sac import SacLearner

    assert isinstance(agent, Sac | Ddpg)
    is_mostly_updates = agent.updates * agent.batch >= 1024
    torch.set_num_threads(min(threads, 2) if is_mostly_updates else 1)
    if isinstance(agent, Sac):
        return SacLearner(env, agent, *arguments)
    return DdpgLearner(env, agent, *arguments)


class Training:
    """Picks up from the run's checkpoint if there is one, and ends as if never interrupted."""

    def __init__(self, run: Run, conditions: Conditions, make_law: Callable[[], Law]) -> None:
        self.run, self.settings, self.conditions = run, run.settings, conditions
        self.agent = cast(LearnerSettings, self.settings.agent)
        self.make_law = make_law
        task, reward = self.settings.task, self.settings.reward
        self.env = QuadVectorEnv(task, conditions, make_law(), reward, self.agent.envs)
        self.learner = make_learner(self.settings, self.env)
        if task.name == "spiral":  # or every craft would meet its stop in the same rollout
            self.env.stagger()
        self.record: dict[str, Any] = {
            "curve": [],
            "seconds": 0.0,
            "best": "",
            "best_cost": math.inf,
        }
        if run.checkpoint.exists():
            checkpoint.restore(run.checkpoint, self._state)
            self.env.rig.sim.restored()

    def finish(self, monitor: Monitor) -> Controller:
        learner, budget, record = self.learner, self.settings.steps, self.record
        monitor.catch_up(record["curve"])
        started = time.monotonic() - record["seconds"]
        saved = time.monotonic()
        while learner.steps < budget:
            before = learner.steps
            learner.iterate()
            record["seconds"] = time.monotonic() - started
            if self._passed(before, CURVE_ROWS):
                record["curve"].append(self._row())
                monitor.log(record["curve"][-1], learner.steps / budget)
            if self._passed(before, self.agent.validations):
                self._validate()
            if monitor.stopping() or time.monotonic() - saved > self.settings.checkpoint_seconds:
                self._save()
                monitor.raise_if_stopping()
                saved = time.monotonic()
        self._save()
        if record["best"]:
            return Controller(self.make_law(), Policy.from_dict(json.loads(record["best"])))
        return self.controller()

    def controller(self) -> Controller:
        return Controller(self.make_law(), Policy(*self.learner.policy()))

    def _passed(self, before: int, marks: int) -> bool:
        """Whether the last iteration crossed one of `marks` even marks up to the budget."""
        budget = self.settings.steps
        return before * marks // budget < self.learner.steps * marks // budget

    def _row(self) -> dict[str, float]:
        row = {"steps": self.learner.steps, "seconds": self.record["seconds"]}
        row |= self.env.drain_means() | self.learner.statistics()
        for name, value in row.items():
            if not np.isfinite(value):
                raise Diverged(f"training diverged: {name} is {value} at step {row['steps']}")
        if not torch.isfinite(self.learner.actor.parameters).all():
            raise Diverged(f"training diverged: the actor is not finite at step {row['steps']}")
        return row

    def _validate(self) -> None:
        if not self.learner.has_learned:
            return
        controller = self.controller()
        if (cost := validation_cost(controller, self.conditions)) < self.record["best_cost"]:
            assert controller.policy
            self.record |= {"best": json.dumps(controller.policy.to_dict()), "best_cost": cost}

    def _state(self) -> checkpoint.Tree:
        return {"learner": self.learner.state(), "env": self.env.state(), "record": self.record}

    def _save(self) -> None:
        checkpoint.save(self.run.checkpoint, self._state())
        self.run.write_curve(self.record["curve"])
        self.run.write_result("running", self.learner.steps, self.record["seconds"])
