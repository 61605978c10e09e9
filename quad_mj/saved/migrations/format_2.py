"""Format 2, which named a controller's parts by their modules and had no policies with memory."""

from typing import Any

import numpy as np

Saved = dict[str, Any]
RENAMED_SETTINGS = {"EndToEnd": {"seen": "path"}, "PolicyOverRates": {"seen": "path"}}


def part(saved: Any) -> Any:
    if not (isinstance(saved, dict) and saved.keys() == {"class", "settings"}):
        return saved
    module, _, name = saved["class"].partition(":")
    name = name if module.startswith("quad_mj.control.") else saved["class"]
    renamed = RENAMED_SETTINGS.get(name, {})
    settings = {renamed.get(key, key): part(value) for key, value in saved["settings"].items()}
    return {"class": name, "settings": settings}


def config(saved: Saved) -> Saved:
    """With the settings that it lacked, so that a report does not take them for a sweep's."""
    task, agent = saved["task"], saved["agent"]
    if "actor_network" in agent and agent["_target_"].startswith("quad_mj."):
        agent = agent | {"memory": agent.get("memory", 0)}
    if task.get("_target_") == "quad_mj.tasks.track.task.TrackTask":
        task = {"max_tilt_deg": 90.0, "adapts_lateness": False, "draw_mission": None} | task
    return saved | {"task": task, "agent": agent}


def learner(saved: Saved, fresh: Saved) -> Saved:
    """All that it has learned. Its episodes start afresh, as those of `fresh`, a new learner's."""
    state = saved | {"observation": fresh["observation"]}
    if "tensors" in saved and "compiled" in saved:
        state["tensors"] = fresh["tensors"] | saved["tensors"]
    if "descent" in saved:
        own = {
            key.replace("policy.network.", "policy.", 1): x for key, x in saved["descent"].items()
        }
        state |= {"descent": fresh["descent"] | own, "model": fresh["model"]}
    if "replay" in saved:  # the unfinished transitions end where they have got to
        state["replay"] = saved["replay"] | {"open": np.zeros_like(saved["replay"]["open"])}
    return state


def env(episodes: int, fresh: Saved) -> Saved:
    """The curve goes on counting episodes."""
    return fresh | {"counters": fresh["counters"] | {"episodes": episodes}}
