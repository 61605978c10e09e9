"""`agent=bptt` beside JAX: forward and backward through a model, in CPU time on one core."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

from quad_mj.analysis.tables import Table
from quad_mj.commands.main import tune_process
from quad_mj.runs import config
from quad_mj.training import job
from quad_mj.training.monitor import Monitor

JAX_PYTHON = "JAX_PYTHON"  # names another Python for the peers: one that has crazyflow
SCAN = str(Path(__file__).parent / "contestants" / "jax_scan.py")
ROUNDS, WARM_UP_UPDATES, TIMED_S = 3, 10, 2.0
OURS = (
    "task=track",
    "task=track world=robust",
    "task=track world=robust agent.memory=32 task.mirrored=false",
    "task=track world=robust agent.memory=32",
    "experiment=flight",
    "experiment=generalist",
)


def against_jax(_threads: int) -> Table:
    python = os.environ.get(JAX_PYTHON, sys.executable)
    commands = {"a plain JAX scan": [python, SCAN, "scan"]}
    if not subprocess.run([python, "-c", "import crazyflow"], capture_output=True).returncode:
        commands["the scan through crazyflow"] = [python, SCAN, "crazyflow"]
    commands |= {words: [sys.executable, "-m", __name__, *words.split()] for words in OURS}
    rounds = [[*map(_on_one_core, commands.values())] for _ in range(ROUNDS)]
    paces = [*map(median, zip(*rounds, strict=True))]
    rows = [[k, f"{x:,.0f}", f"{x / paces[0]:.2f}"] for k, x in zip(commands, paces, strict=True)]
    return Table("Gradients through a model", ["", "steps a second", "× the scan"], rows)


def _on_one_core(command: list[str]) -> float:
    """JAX has no setting for its threads, but starts no more than it has cores."""
    core, environment = {min(os.sched_getaffinity(0))}, os.environ | {"JAX_PLATFORMS": "cpu"}
    pin = partial(os.sched_setaffinity, 0, core)
    printed = subprocess.check_output(command, env=environment, preexec_fn=pin, text=True)
    return float(printed.splitlines()[-1])


def _pace(words: list[str]) -> float:
    """With all that an update needs: restarts, references, noise and the optimiser."""
    tune_process()
    with tempfile.TemporaryDirectory() as folder:
        run = job.new_run(config.compose(["agent=bptt", "threads=1", *words]), folder)
        env = job.make_env(run, Monitor(run))
        learner = run.settings.agent.learner(env, run.settings.steps, 0, "cpu", 1)
    for _ in range(WARM_UP_UPDATES):
        learner.iterate()
    started, first = time.process_time(), learner.steps
    while (seconds := time.process_time() - started) < TIMED_S:
        learner.iterate()
    return float(learner.steps - first) / seconds


if __name__ == "__main__":
    print(_pace(sys.argv[1:]))
