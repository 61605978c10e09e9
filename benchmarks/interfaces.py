"""Each feature, timed through the interface that users call."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import quad_mj
from benchmarks import envs
from quad_mj.analysis.tables import Table
from quad_mj.runs.run import Run

COMMANDS = [
    "--help",
    "train agent.lrr=1",
    "train steps=1",
    "train",
    "eval rate/ppo_penalty",
    "eval spiral/ddpg_pid",
    "eval track/bptt",
    "export rate/ppo_penalty --format c",
]
SWEEP = "train -m seed=0,1,2,3 threads=1 hydra/launcher="
MANUALS = "train -m task=rate,spiral agent=ppo_penalty,sac,ddpg_pid seed=0,1,2"
TUNED = {  # the quickest learner, and then the baselines
    "airframe=nf1": ("ppo_penalty", "pid_tuned", "linear"),
    "world=robust": ("ppo_penalty", "pid_tuned", "linear"),
    "task=spiral": ("ppo_penalty", "pid_tuned", "geometric"),
    "task=track": ("bptt", "pid_tuned", "geometric", "geometric_preview", "indi"),
    "task=track world=robust": ("bptt", "pid_tuned", "geometric", "geometric_preview", "indi"),
}
# From a small process in between, since a child's peak memory starts at its parent's.
_WATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.run(sys.argv[1:], capture_output=True).returncode
print(status, time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def timed(words: str, folder: str, environment: dict[str, str] | None = None) -> list[str]:
    """A row: the command, its wall time and its peak memory."""
    command = [sys.executable, "-S", "-c", _WATCH, sys.executable, "-m", "quad_mj", *words.split()]
    printed = subprocess.check_output(command, cwd=folder, env=environment)
    status, seconds, peak_kb = map(float, printed.split())
    if bool(status) != ("lrr" in words):
        raise RuntimeError(f"quad-mj {words} ended with status {status}")
    return [f"quad-mj {words}", f"{seconds:.2f}", f"{peak_kb / 1024:.0f}"]


def commands(_threads: int) -> Table:
    with tempfile.TemporaryDirectory() as folder:
        rows = [timed(words, folder) for words in COMMANDS]
    rates = {"single env, one step": envs.single_env_steps()}
    rates |= {
        f"{name}, one call": envs.controller_calls(name)
        for name in ("rate/ppo_penalty", "rate/pid")
    }
    rows += [[name, f"{1 / rate:.6f}", ""] for name, rate in rates.items()]
    return Table("Commands and calls", ["", "seconds", "peak MB"], rows)


def scaling(_threads: int) -> Table:
    with tempfile.TemporaryDirectory() as folder:
        words = ["train steps=14000000", SWEEP + "basic", SWEEP + "joblib"]
        for count in (100, 1000):
            _copy_runs(Path(folder, f"{count}_runs"), count)
            words.append(f"report {count}_runs")
        for seconds in (20, 200):
            _write_log(Path(folder, f"{seconds}_s.csv"), seconds)
            words.append(f"eval rate/flight setpoints={seconds}_s.csv")
        return Table("Larger inputs", ["", "seconds", "peak MB"], [timed(w, folder) for w in words])


def sweep(_threads: int) -> Table:
    with tempfile.TemporaryDirectory() as folder:
        return Table("The manual's sweep", ["", "seconds", "peak MB"], [timed(MANUALS, folder)])


def tuning(_threads: int) -> Table:
    """A stock craft's baselines are shipped. For another, these are what a training adds, once."""
    with tempfile.TemporaryDirectory() as folder:
        rows = []
        for number, (conditions, agents) in enumerate(TUNED.items()):
            for agent in agents:
                run = quad_mj.train(
                    *conditions.split(), agent=agent, out=Path(folder, f"{number}_{agent}")
                )
                rows.append([conditions, agent, f"{run.result['train_seconds']:.1f}"])
    return Table("Training and tuning", ["", "agent", "seconds"], rows)


def _copy_runs(folder: Path, count: int) -> None:
    """Groups of five seeds, each group with its own reward weight."""
    source = Run.find("rate/ppo_penalty")
    for index in range(count):
        copy = Run(shutil.copytree(source.path, folder / str(index)))
        reward = source.config["reward"] | {"oscillation": index // 5}
        copy.create(source.config | {"seed": index % 5, "reward": reward}, source.mjcf, ["train"])


def _write_log(path: Path, seconds: int) -> None:
    time_s = np.arange(0, seconds, 0.0005)
    rows = np.column_stack([time_s, 200 * np.sin(np.outer(time_s, [1, 2, 3]))])
    np.savetxt(
        path, rows, "%.4f", ",", header="time_s,roll_deg_s,pitch_deg_s,yaw_deg_s", comments=""
    )
