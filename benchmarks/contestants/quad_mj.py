"""Ours, through `quad_mj.train`'s own steps."""

import tempfile

from benchmarks.contestants import Recipe, Report
from quad_mj.commands.main import tune_process
from quad_mj.runs import config

AGENTS = {"ppo": "ppo_penalty", "sac": "sac", "ddpg": "ddpg_pid", "bptt": "bptt"}


def train(algorithm: str, recipe: Recipe, seed: int, threads: int, report: Report) -> None:
    """A recipe that is only a task means the defaults. Any other gets the peers' plain actor."""
    tune_process()
    from quad_mj.tracing.freezing import freeze
    from quad_mj.training import job
    from quad_mj.training.job import new_run
    from quad_mj.training.learning import Training
    from quad_mj.training.monitor import Monitor

    words = [f"agent={AGENTS[algorithm]}", f"seed={seed}", f"threads={threads}"]
    words += [f"{'agent.' * (key not in ('task', 'steps'))}{key}={x}" for key, x in recipe.items()]
    if is_plain := len(recipe) > 1:
        words += ["agent.actor_bias=true", "agent.action=motors"]
        words += ["hydra/recipe=general"]  # the default run's recipe, which has another optimiser
        words += ["agent.validations=0", "agent.compile=true"]
        words += ["agent.critic_warmup=0", "agent.n_step=1", "agent.huber=null"] * (
            algorithm != "ppo"
        )
    with tempfile.TemporaryDirectory() as folder:
        run = new_run(config.compose(words), folder)

        def stopping() -> bool:  # asked after each iteration
            report(learner.steps, lambda: freeze(learner.policy(), learner.width))
            return False

        env = job.make_env(run, monitor := Monitor(run, stopping=stopping))
        env.metadata["parts"] = 1 if is_plain else env.metadata["parts"]
        task, conditions = run.settings.task, run.conditions
        training = Training(run, env, lambda each: task.validation_cost(each, conditions))
        learner = training.learner
        training.finish(monitor)
