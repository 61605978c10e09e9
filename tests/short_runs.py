"""Free flight, trained just enough to have a policy."""

from pathlib import Path

from conftest import TINY, new_run
from test_resume import training_of

from quad_mj.saved import storage
from quad_mj.training.monitor import Monitor

BPTT = ["task=track", "agent=bptt", "agent.envs=4", "agent.horizon=10", "steps=600"]
PPO = ["task=track", *TINY["ppo_penalty"], "agent.horizon=8", "agent.validations=0"]


def trained(*words):
    """The run with its controller saved, but without the benchmark's flights."""

    run = new_run(Path("run"), *words)
    storage.save(training_of(run).finish(Monitor(run)), run.controller_file)
    run.write_result("done")
    return run
