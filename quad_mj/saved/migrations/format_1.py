"""The controllers, configs and checkpoints of format 1, in today's terms."""

import json
import math
from typing import Any

import numpy as np

from quad_mj.common.files import ASSETS, read_yaml
from quad_mj.tracing.network import Network

Saved = dict[str, Any]

NAMES = read_yaml(ASSETS / "format_1.yaml")
STEPS_OF_A_TUNING_FLIGHT = {"rate": 720, "spiral": 2500}  # on the stock airframes
MLP = {"_target_": "quad_mj.agents.networks.Mlp"}
ERRORS = {"class": "ErrorFeatures", "settings": {"dt": 0.001}}


def controller(saved: Saved) -> Saved:
    """It named one of five control laws, and its options."""
    policy, part = saved["policy"], _architecture(saved["law"], **saved["options"])
    if policy is None:
        return {"airframe": saved["airframe"], "part": part["settings"]["pid"], "policy": None}
    network = Network.from_layers(policy["weights"], policy["biases"], policy["squash"])
    return {"airframe": saved["airframe"], "part": part, "policy": network.to_dict()}


def _part(name: str, **settings: Any) -> Saved:
    return {"class": name, "settings": settings}


def _architecture(law: str, **options: Any) -> Saved:
    """The options that are not taken out have kept their names and their place."""
    take = options.pop
    match law:
        case "rate_motors":
            own = {"bandwidth_hz": take("observer_hz"), "delay_s": take("delay_s")}
            name = "PilotedRateMotors" if take("pilot") else "RateMotors"
            return _part(name, observer=_part("RateObserver", dt=0.001, **own), **options)
        case "rate_motors_published":
            return _part("StudyRateMotors", errors=ERRORS, **options)
        case "rate_pid":
            pid = _part("RatePid", **{key: take(key) for key in ("gains", "derivative_filter_s")})
            published = ERRORS if take("published") else None
            return _part("RateScheduling", pid=pid, published=published, **options)
        case "cascade":
            pid = _part("Cascade", gains=take("gains"), feedforward=take("feedforward"))
            return _part("CascadeScheduling", pid=pid, **options)
        case "spiral_motors":
            gains = take("guidance_gains")
            return _part("GuidedMotors", position_gains=gains, **options)
    raise KeyError(law)


def config(saved: Saved) -> Saved:
    """The code knew each task and agent by name."""
    task, agent = saved["task"], saved["agent"]
    if "kind" not in agent or "_target_" in task:
        return saved
    task = {"_target_": NAMES["tasks"][task["name"]], **task}
    new = saved | {"task": task, "agent": agent_config(agent)}
    if agent["kind"] == "cma":  # its `steps` grew with slow flights, and with an imperfect world
        tuner, steps, new["steps"] = new["agent"], saved["steps"], None
        if task["name"] == "rate" and any(saved["world"].values()):
            steps, tuner["flights"] = 3 * steps, 2 * tuner["flights"]
        generation = STEPS_OF_A_TUNING_FLIGHT[task["name"]] * tuner["flights"] * tuner["population"]
        tuner["generations"] = math.ceil(steps / generation)
    return new


def agent_config(old: Saved) -> Saved:
    kept = {key: value for key, value in old.items() if key != "kind"}
    if old["kind"] in NAMES["baselines"]:
        return {"_target_": NAMES["baselines"][old["kind"]]} | kept
    added = {"actor_network": dict(MLP), "critic_network": dict(MLP), "compile": "auto"}
    return {"_target_": NAMES["learners"][old["kind"]]} | kept | added


def checkpoint(saved: Saved, fresh: Saved) -> Saved:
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


def _under(prefix: str, flat: Saved) -> Saved:
    return {key.removeprefix(prefix): flat[key] for key in flat if key.startswith(prefix)}


def _tensors(old: Saved, fresh: Saved) -> Saved:
    new = {name: old[key] for name, key in NAMES["scalars"].items() if name in fresh}
    for module, key in NAMES["vectors"].items():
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
