"""config.yaml of format 1, when the code knew each task and agent by name."""

import math
from typing import Any

from quad_mj.saved.migrations import format_1_learners as learners

Saved = dict[str, Any]

TASKS = {
    "rate": "quad_mj.tasks.rate.task.RateTask",
    "spiral": "quad_mj.tasks.track.spiral.SpiralTask",
}
BASELINES = {
    "fixed": "quad_mj.tasks.baseline.FixedPid",
    "ziegler_nichols": "quad_mj.tasks.rate.ziegler_nichols.ZieglerNichols",
    "cma": "quad_mj.training.tuning.Tuned",
}
STEPS_OF_A_TUNING_FLIGHT = {"rate": 720, "spiral": 2500}  # on the stock airframes


def migrated_config(config: Saved) -> Saved:
    if "kind" not in config["agent"] or "_target_" in config["task"]:
        return config
    task, agent = config["task"], config["agent"]
    config = config | {"task": {"_target_": TASKS[task["name"]], **task}}
    if agent["kind"] not in BASELINES:
        return config | {"agent": learners.agent_config(agent)}
    settings = {key: value for key, value in agent.items() if key != "kind"}
    config["agent"] = {"_target_": BASELINES[agent["kind"]], **settings}
    return _tuning_budget(config) if agent["kind"] == "cma" else config


def _tuning_budget(config: Saved) -> Saved:
    """Its `steps` grew with a slow airframe's flights and, on rates, with an imperfect world."""
    name, agent, steps = config["task"]["name"], config["agent"], config["steps"]
    if name == "rate" and any(config["world"].values()):
        steps, agent["flights"] = 3 * steps, 2 * agent["flights"]
    generation = STEPS_OF_A_TUNING_FLIGHT[name] * agent["flights"] * agent["population"]
    agent["generations"] = math.ceil(steps / generation)
    return config | {"steps": None}
