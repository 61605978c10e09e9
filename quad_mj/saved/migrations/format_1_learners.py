"""The configs and checkpoints of format 1's PPO, SAC and DDPG, in today's terms."""

import json
from typing import Any

import numpy as np

from quad_mj.tracing.network import Network

TARGETS = {
    "ppo": "quad_mj.agents.ppo.Ppo",
    "sac": "quad_mj.agents.sac.Sac",
    "ddpg": "quad_mj.agents.ddpg.Ddpg",
}
MLP = {"_target_": "quad_mj.agents.networks.Mlp"}
SCALARS = {
    "beta": "counters/beta",
    "kl": "counters/kl",
    "value_loss": "counters/value_loss",
    "return_scale.mean": "value_scale/running_mean",
    "return_scale.variance": "value_scale/running_var",
    "return_scale.count": "value_scale/count",
    "actor_optimizer.steps": "actor/steps",
    "critic_optimizer.steps": "critic/steps",
    "temperature_optimizer.steps": "temperature/steps",
}
VECTORS = {  # a module, and where format 1 kept all its parameters as one vector
    "actor": "actor/parameters",
    "critic": "critic/parameters",
    "temperature": "temperature/parameters",
    "target_actor": "target_actor",
    "target_critic": "target_critic",
}


def agent_config(old: dict[str, Any]) -> dict[str, Any]:
    kept = {key: value for key, value in old.items() if key != "kind"}
    added = {"actor_network": dict(MLP), "critic_network": dict(MLP), "compile": "auto"}
    return {"_target_": TARGETS[old["kind"]]} | kept | added


def checkpoint(saved: dict[str, Any], fresh: dict[str, Any]) -> dict[str, Any]:
    """The learner's state and the record. `fresh` is the state of a new learner of the same run."""
    old = _under("learner/", saved)
    learner = fresh | {"steps": old["counters/steps"], "tensors": _tensors(old, fresh["tensors"])}
    learner["rng"] = old["rng"]
    if "replay" in fresh:
        replay = _under("replay/", old)
        counters = {"steps": replay["counters/steps"], "added": replay["counters/rows"]}
        # The episodes start afresh, so the unfinished transitions end where they have got to.
        learner["replay"] = replay | counters | {"open": np.zeros_like(replay["open"])}
        learner["updates"] = old["counters/updates"]
    record = _under("record/", saved)
    if record["best"]:
        record["best"] = json.dumps(Network.from_layers(**json.loads(record["best"])).to_dict())
    return {"learner": learner, "record": record}


def _under(prefix: str, flat: dict[str, Any]) -> dict[str, Any]:
    return {key.removeprefix(prefix): flat[key] for key in flat if key.startswith(prefix)}


def _tensors(old: dict[str, Any], fresh: dict[str, Any]) -> dict[str, Any]:
    new = {name: old[key] for name, key in SCALARS.items() if name in fresh}
    for module, key in VECTORS.items():
        shapes = {name: x.shape for name, x in fresh.items() if name.startswith(f"{module}.")}
        if not shapes:
            continue
        places = _places(shapes, len(old[key]))
        new |= {name: old[key][place] for name, place in places.items()}
        order = np.concatenate([places[name].ravel() for name in shapes])
        for moment in ("mean", "square"):
            if (name := f"{module}_optimizer.{moment}") in fresh:
                new[name] = old[f"{module}/{moment}"][order]
    return fresh | {name: fresh[name].new_tensor(x).view_as(fresh[name]) for name, x in new.items()}


def _places(shapes: dict[str, tuple[int, ...]], length: int) -> dict[str, np.ndarray]:
    """Where each entry of each of today's parameters lay in format 1's vector.

    That held the weights layer by layer, twins side by side, then the biases likewise, then PPO's
    deviations. A weight was (inputs, outputs), but the last layer's was (outputs, inputs).
    """
    kinds = ["weight", "bias", "log_std", "log"]

    def position(name: str) -> tuple[int, int]:
        *_, layer, kind = name.split(".")
        return kinds.index(kind), int(layer) if layer.isdigit() else 0

    last = max(layer for _, layer in map(position, shapes))
    places, start = {}, 0
    for name in sorted(shapes, key=position):
        is_turned = name.endswith("weight") and position(name)[1] != last
        entries = start + np.arange(np.prod(shapes[name]))
        places[name] = entries.reshape(tuple(shapes[name]), order="F" if is_turned else "C")
        start += len(entries)
    if start != length:
        raise ValueError(f"it holds {length} parameters where the config has {start}")
    return places
