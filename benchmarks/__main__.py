"""Run ours and the peers in one go, and print the ratios."""

import argparse
import json
import platform
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks import default_run, envs, firmware, gradients, interfaces, trial
from benchmarks.contestants import Recipe
from benchmarks.rotorpy.flights import every_agent
from benchmarks.tune_peers import RECIPES
from quad_mj.analysis.tables import Table
from quad_mj.common.files import usable_cores

PEERS = {"ppo": ("rl_games", "sb3", "sbx"), "sac": ("sb3", "sbx"), "ddpg": ("sb3", "sbx")}
# Our agents, the seeds, and the seconds after which a contestant is stopped.
RACES = {"rate": (["ppo"], range(5), 60), "track": (["bptt", "ppo"], range(3), 60)}
ROUNDS = 3  # for ours and the fastest peer, in turns
SAME_SIZES = {"task": "rate", "actor": [64, 64], "critic": [64, 64], "steps": 100_000_000}
PPO = SAME_SIZES | {
    "envs": 512,
    "horizon": 32,
    "minibatch": 2048,
    "epochs": 4,
    "gamma": 0.95,
    "gae_lambda": 0.8,
    "clip": 0.2,
    "lr": 0.001,
    "initial_std": 0.4,
}
# Many updates for each env step, so that the updates are what is timed.
OFF_POLICY = SAME_SIZES | {"envs": 16, "updates": 32, "batch": 256, "warmup": 512}


def race(threads: int, task: str = "rate") -> Table:
    ours, seeds, limit_s = RACES[task]
    entries = {f"quad_mj, {name}": ("quad_mj", name, {"task": task}) for name in ours}
    entries |= {peer: (peer, "ppo", x) for peer, x in json.loads(RECIPES.read_text())[task].items()}
    seconds: dict[str, list[float]] = {name: [] for name in entries}
    for seed in seeds:  # in turns, so that a slow minute hurts all alike
        for name, entry in entries.items():
            seconds[name].append(trial.run("race", *entry, seed, threads, limit_s))
    first = median(next(iter(seconds.values())))
    rows = [
        [name, f"{median(s):.2f}", ", ".join(f"{x:.2f}" for x in s), f"{median(s) / first:.2f}"]
        for name, s in seconds.items()
    ]
    title = f"Time to a {task} controller; inf is over {limit_s} s"
    return Table(title, ["", "median (s)", "from seed 0 on", "× the first"], rows)


def learners(threads: int, against: dict[str, Any] = PEERS, rounds: int = ROUNDS) -> Table:
    rows = []
    for algorithm, peers in against.items():
        recipe = PPO if algorithm == "ppo" else OFF_POLICY
        unit, per_step = ("samples", 1) if algorithm == "ppo" else ("updates", 32 / 16)

        def pace(library: str, recipe: Recipe, algorithm: str = algorithm) -> float:
            return trial.run("pace", library, algorithm, recipe, 0, threads)

        # A torch peer is tried on one thread and on all; JAX takes the cores itself.
        entries = [("quad_mj", recipe)] + [
            (peer, recipe | {"torch_threads": count})
            for peer in peers
            for count in ({threads} if peer == "sbx" else {1, threads})
        ]
        paces = [[pace(*entry)] for entry in entries]
        fastest = max(range(1, len(entries)), key=paces.__getitem__)
        for k in (0, fastest) * (rounds - 1):
            paces[k].append(pace(*entries[k]))
        for library in ("quad_mj", *peers):
            own = (x for (name, _), x in zip(entries, paces, strict=True) if name == library)
            best = max(map(median, own))
            label = f"{algorithm.upper()} {unit}, {library}"
            rows.append([label, f"{per_step * best:,.0f}", f"{median(paces[0]) / best:.2f}"])
    return Table("Learners at the same sizes", ["", "a second", "ours is × faster"], rows)


def physics(threads: int) -> Table:
    kinds = [("rate", "motors"), ("spiral", "gains"), ("track", "motors")]
    cases = [(*kind, 1024, count) for kind in kinds for count in sorted({1, threads})]
    cases += [(*kind, count, threads) for kind in kinds[:2] for count in (1, 64, 16_384)]
    rows = []
    for task, action, count, used in cases:
        ours, bare = envs.physics_steps(task, action, count, used)
        rows.append(
            [f"{task}, {action}", count, used, f"{ours:,.0f}", f"{bare:,.0f}", f"{ours / bare:.0%}"]
        )
    return Table(
        "Physics steps a second", ["", "envs", "threads", "env", "bare batch", "share"], rows
    )


def processor() -> str:
    """Python's own answer is empty on Linux."""
    if not (path := Path("/proc/cpuinfo")).exists():
        return platform.processor()
    facts = dict(re.findall(r"^(.+?)\s*: (.*)", path.read_text(), re.M))
    if "model name" not in facts:
        return platform.machine()
    return f"{facts['model name']} (family {facts.get('cpu family')}, model {facts.get('model')})"


PARTS: dict[str, Callable[[int], Table]] = {
    "race": race,
    "track_race": partial(race, task="track"),
    "train": partial(default_run.against_stable_baselines, recipe=PPO),
    "first_run": default_run.warming_up,
    "learners": learners,
    "updates": partial(learners, against={"sac": ("sbx",), "ddpg": ("sbx",)}, rounds=1),
    "bptt": gradients.against_jax,
    "physics": physics,
    "commands": interfaces.commands,
    "scaling": interfaces.scaling,
    "sweep": interfaces.sweep,
    "tuning": interfaces.tuning,
    "firmware": firmware.sizes,
    "drift": firmware.drift,
    "mpc": firmware.against_mpc,
    "rotorpy": every_agent,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--threads", type=int, default=usable_cores())
    arguments = parser.parse_args()
    print(f"{processor()}, with {arguments.threads} threads\n")
    for part in arguments.only:
        table = PARTS[part](arguments.threads)
        print(f"### {table.title}\n\n{table.markdown()}", flush=True)
