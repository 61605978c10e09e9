"""Search each peer's PPO settings for the shortest time to a rate controller, and save the best.

It climbs from our own defaults, one or two changes at a time, on seeds that the race never uses.
"""

import json
import random
import sys
from pathlib import Path
from typing import Any

from benchmarks import trial
from benchmarks.contestants import Recipe

RECIPES = Path(__file__).with_name("peer_recipes.json")
TRIALS, SEEDS, THREADS = 12, (10, 11), 1
START = {
    "task": "rate",
    "envs": 256,
    "horizon": 16,
    "minibatch": 1024,
    "epochs": 4,
    "gamma": 0.95,
    "clip": 0.3,
    "gae_lambda": 0.8,
    "lr": 0.005,
    "initial_std": 0.4,
    "steps": 1_000_000,
    "actor": [32, 32],
    "critic": [32, 32],
    "torch_threads": 1,
}
CHOICES: dict[str, list[Any]] = {
    "envs": [128, 512],
    "minibatch": [512, 2048],
    "epochs": [2, 3, 6],
    "gamma": [0.92, 0.97],
    "clip": [0.2, 0.5],
    "lr": [0.003, 0.008, 0.012],
    "initial_std": [0.25, 0.6],
    "steps": [400_000, 2_000_000],  # over which the learning rate falls
    "actor": [[16, 16], [64, 64], [32]],
}


def total_seconds(library: str, recipe: Recipe, to_beat: float) -> float:
    total = 0.0
    for index, seed in enumerate(SEEDS):
        left = to_beat - total - 0.35 * to_beat * (len(SEEDS) - index - 1)
        total += trial.run("race", library, "ppo", recipe, seed, THREADS, left)
        if total >= to_beat:
            return float("inf")
    return total


def tune(library: str, others: list[Recipe]) -> Recipe:
    """The other peers' best recipes are tried first."""
    chance, best = random.Random(0), dict(START)
    to_beat = min(total_seconds(library, best, 60), 60)
    pairs = [chance.sample(sorted(CHOICES), 2) for _ in range(TRIALS)]
    for changes in others + [{key: chance.choice(CHOICES[key]) for key in pair} for pair in pairs]:
        seconds = total_seconds(library, best | changes, to_beat)
        print(f"{library} {changes}: {seconds / len(SEEDS):.1f} s", flush=True)
        if seconds < to_beat:
            best, to_beat = best | changes, seconds
    return best


if __name__ == "__main__":
    for name in sys.argv[1:] or ("sb3", "rl_games", "sbx"):
        saved = json.loads(RECIPES.read_text())
        saved["rate"][name] = tune(name, [x for peer, x in saved["rate"].items() if peer != name])
        RECIPES.write_text(json.dumps(saved, indent=1) + "\n")
