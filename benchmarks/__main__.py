"""Run ours and the peers in one go, and print the ratios."""

import argparse
import json
from collections.abc import Callable
from statistics import median

from benchmarks import envs, firmware, interfaces, trial
from benchmarks.tune_peers import RECIPES
from quad_mj.analysis.tables import Table
from quad_mj.files import usable_cores

PEERS = {"ppo": ("rl_games", "sb3", "sbx"), "sac": ("sb3", "sbx"), "ddpg": ("sb3", "sbx")}
SEEDS, RACE_LIMIT_S = range(5), 60
SAME_SIZES = {"actor": [64, 64], "critic": [64, 64], "steps": 100_000_000}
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


def race(threads: int) -> Table:
    recipes = {"quad_mj": {}} | json.loads(RECIPES.read_text())
    seconds: dict[str, list[float]] = {library: [] for library in recipes}
    for seed in SEEDS:  # in turns, so that a slow minute hurts all alike
        for library, recipe in recipes.items():
            seconds[library].append(
                trial.run("race", library, "ppo", recipe, seed, threads, RACE_LIMIT_S)
            )
    ours = median(seconds["quad_mj"])
    rows = [
        [name, f"{median(s):.2f}", ", ".join(f"{x:.2f}" for x in s), f"{median(s) / ours:.2f}"]
        for name, s in seconds.items()
    ]
    return Table(
        "Time to a controller", ["", "median (s)", "seeds 0 to 4", "ours is × faster"], rows
    )


def learners(threads: int) -> Table:
    rows = []
    for algorithm, peers in PEERS.items():
        recipe = PPO if algorithm == "ppo" else OFF_POLICY
        unit, per_step = ("samples", 1) if algorithm == "ppo" else ("updates", 32 / 16)
        ours = per_step * trial.run("pace", "quad_mj", algorithm, recipe, 0, threads)
        rows.append([f"{algorithm.upper()} {unit}, quad_mj", f"{ours:,.0f}", ""])
        for peer in peers:
            # A torch peer gets its better thread count; JAX takes the cores itself.
            counts = {threads} if peer == "sbx" else {1, threads}
            tries = (recipe | {"torch_threads": count} for count in counts)
            theirs = per_step * max(
                trial.run("pace", peer, algorithm, r, 0, threads) for r in tries
            )
            rows.append(
                [f"{algorithm.upper()} {unit}, {peer}", f"{theirs:,.0f}", f"{ours / theirs:.2f}"]
            )
    return Table("Learners at the same sizes", ["", "a second", "ours is × faster"], rows)


def physics(threads: int) -> Table:
    kinds = [("rate", "motors"), ("spiral", "gains"), ("spiral", "motors")]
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


PARTS: dict[str, Callable[[int], Table]] = {
    "race": race,
    "learners": learners,
    "physics": physics,
    "commands": interfaces.commands,
    "scaling": interfaces.scaling,
    "firmware": firmware.sizes,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--threads", type=int, default=usable_cores())
    arguments = parser.parse_args()
    for part in arguments.only:
        table = PARTS[part](arguments.threads)
        print(f"### {table.title}\n\n{table.markdown()}", flush=True)
