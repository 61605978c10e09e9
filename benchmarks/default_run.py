"""The run that everyone starts: `quad-mj train` beside a peer, and the first time of all."""

import os
import subprocess
import sys
import tempfile
from statistics import median

from benchmarks import trial
from benchmarks.contestants import Recipe
from benchmarks.interfaces import timed
from quad_mj.analysis.tables import Table

SAMPLES = 1_400_000
OUR_CACHES = ("XDG_CACHE_HOME", "NUMBA_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "MPLCONFIGDIR")


def against_stable_baselines(threads: int, recipe: Recipe) -> Table:
    """All of our command counts. The peer's time is that of its samples alone, at its full pace."""
    with tempfile.TemporaryDirectory() as folder:
        ours, paces = [_seconds(threads, folder)], []
        for count in (1, threads):  # in turns, so that a slow minute hurts both alike
            own = recipe | {"actor": [32, 32], "torch_threads": count}
            paces.append(trial.run("pace", "sb3", "ppo", own, 0, threads))
            ours.append(_seconds(threads, folder))
    theirs = [SAMPLES / pace for pace in paces]
    rows = [
        [
            name,
            f"{seconds:.2f}",
            ", ".join(f"{x:.2f}" for x in each),
            f"{seconds / min(theirs):.2f}",
        ]
        for name, seconds, each in (
            ("quad-mj train, the median", median(ours), ours),
            (f"Stable-Baselines3, {SAMPLES:,} samples, the best", min(theirs), theirs),
        )
    ]
    return Table("The default run", ["", "seconds", "each turn", "of the peer's"], rows)


def warming_up(threads: int) -> Table:
    """Every cache starts empty, even that of the standard library's bytecode."""
    rows = []
    for name, install in {"nothing": "pass", "make's install": "import torch"}.items():
        with tempfile.TemporaryDirectory() as folder:
            empty = {key: f"{folder}/{key}" for key in (*OUR_CACHES, "PYTHONPYCACHEPREFIX")}
            environment = os.environ | empty | {"PYTHONDONTWRITEBYTECODE": ""}
            subprocess.run([sys.executable, "-c", install], env=environment, check=True)
            first, second = (_seconds(threads, folder, environment) for _ in range(2))
        rows.append([name, *(f"{x:.2f}" for x in (first, second, first - second))])
    return Table("The first run, in seconds", ["after", "first", "second", "warming up"], rows)


def _seconds(threads: int, folder: str, environment: dict[str, str] | None = None) -> float:
    return float(timed(f"train threads={threads}", folder, environment)[1])
