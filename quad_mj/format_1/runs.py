"""config.yaml and result.json of format 1, when the code knew each task and agent by name."""

import math
from typing import Any

from quad_mj.format_1 import learners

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
HEADINGS = {
    "deg/s": {
        "rise_ms": "rise (ms)",
        "settling_ms": "settling (ms)",
        "overshoot_pct": "overshoot (%)",
        "steady_state_pct": "steady (%)",
        "mae_deg_s": "MAE (deg/s)",
        "throttle": "throttle",
        "idle_throttle": "idle throttle",
        "chatter": "chatter",
        "settling_failures": "never settled",
    },
    "m": {
        "rmse_m": "RMSE (m)",
        "rmse_disturbed_m": "disturbed (m)",
        "rmse_unseen_m": "unseen (m)",
        "crashes": "unseen crashes",
        "benchmark_crashes": "other crashes",
        "yaw_rise_s": "yaw rise (s)",
        "yaw_overshoot_pct": "yaw overshoot (%)",
        "yaw_steady_state_rad": "yaw steady (rad)",
        "hover_error_m": "hover error (m)",
        "hover_thrust_n": "hover thrust (N)",
    },
}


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


def migrated_result(result: Saved) -> Saved:
    if result["format"] > 1 or not result["metrics"]:
        return result
    task, unit = ("rate", "deg/s") if "mae_deg_s" in result["metrics"] else ("spiral", "m")
    return {"task": task, "headings": HEADINGS[unit], "error_unit": unit} | result


def _tuning_budget(config: Saved) -> Saved:
    """Its `steps` grew with a slow airframe's flights and, on rates, with an imperfect world."""
    name, agent, steps = config["task"]["name"], config["agent"], config["steps"]
    if name == "rate" and any(config["world"].values()):
        steps, agent["flights"] = 3 * steps, 2 * agent["flights"]
    generation = STEPS_OF_A_TUNING_FLIGHT[name] * agent["flights"] * agent["population"]
    agent["generations"] = math.ceil(steps / generation)
    return config | {"steps": None}
