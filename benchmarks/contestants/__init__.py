"""One module for each library, with the same `train(algorithm, recipe, seed, threads, report)`.

`report(steps, layers)` is called after each iteration, and ends the training by raising. `layers`
gives the deterministic ReLU actor's weights and biases, when they are wanted.
"""

from collections.abc import Callable
from typing import Any

import gymnasium

Recipe = dict[str, Any]
Report = Callable[[int, Callable[[], Any]], None]


def make_env(recipe: Recipe, threads: int) -> Any:
    return gymnasium.make_vec("quad_mj:QuadRate-v0", recipe["envs"], threads=threads)
