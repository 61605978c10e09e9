"""Ours, through the `quad-mj train` command."""

import tempfile
from typing import Any
from unittest import mock

from benchmarks.contestants import Recipe, Report
from quad_mj.commands.main import main

AGENTS = {"ppo": "ppo_penalty", "sac": "sac", "ddpg": "ddpg_pid"}


def train(algorithm: str, recipe: Recipe, seed: int, threads: int, report: Report) -> None:
    """An empty recipe means the defaults. Any other gets the peers' plain actor, with biases."""
    from quad_mj.training import learning

    make_learner = learning.make_learner

    def watched(settings: Any, env: Any) -> Any:
        env.metadata["parts"] = 1 if recipe else env.metadata["parts"]
        learner = make_learner(settings, env)
        iterate = learner.iterate

        def iterate_and_report() -> None:
            iterate()
            report(learner.steps, lambda: learner.policy()[:2])

        learner.iterate = iterate_and_report  # type: ignore[method-assign]
        return learner

    words = [f"agent={AGENTS[algorithm]}", f"seed={seed}", f"threads={threads}"]
    words += [f"{'' if key == 'steps' else 'agent.'}{key}={value}" for key, value in recipe.items()]
    words += ["agent.actor_bias=true", "agent.action=motors", "agent.validations=0"] * bool(recipe)
    words += ["agent.critic_warmup=0", "agent.n_step=1"] * (algorithm != "ppo")
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.object(learning, "make_learner", watched),
    ):
        main(["train", *words, f"hydra.run.dir={folder}"])
