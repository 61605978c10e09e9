"""One module for each library, with the same `train(algorithm, recipe, seed, threads, report)`.

`report(steps, actor)` is called after each iteration, and ends the training by raising. `actor()`
gives the deterministic actor as a `Network`, when it is wanted.
"""

from collections.abc import Callable
from typing import Any

import gymnasium

Recipe = dict[str, Any]
Report = Callable[[int, Callable[[], Any]], None]


def relu_network(weights: list[Any], biases: list[Any]) -> Any:
    from quad_mj.tracing.network import Network

    return Network.from_layers(weights, biases, squash=False)


def make_env(recipe: Recipe, threads: int) -> Any:
    name = f"quad_mj:Quad{recipe['task'].title()}-v0"
    return gymnasium.make_vec(name, recipe["envs"], threads=threads, **recipe.get("env", {}))
