"""controller.json: a controller as plain data, each part under a name that never changes."""

import dataclasses
import json
from pathlib import Path
from typing import Any

import numpy as np

from quad_mj.common import components, files
from quad_mj.control.checked import UserController
from quad_mj.control.part import Part
from quad_mj.control.policies.learned import LearnedController
from quad_mj.control.policies.observation_terms import ObservationTerms
from quad_mj.saved.migrations import format_1, format_2
from quad_mj.sim.airframe.nominal import Airframe
from quad_mj.tracing.network import Network

# The classes of our own that may be saved, by the module that holds them today.
OUR_PARTS = {
    name: f"quad_mj.control.{module}:{name}"
    for module, names in {
        "betaflight.controller": ["Betaflight"],
        "classical.cascade": ["Cascade", "CascadeScheduling"],
        "policies.end_to_end": ["EndToEnd"],
        "classical.geometric": ["Geometric"],
        "policies.guided_motors": ["GuidedMotors"],
        "classical.indi": ["Indi"],
        "policies.learned": ["Clocked"],
        "classical.linear": ["Linear"],
        "classical.mpc": ["Mpc"],
        "policies.observation_terms": ["ObservationTerms"],
        "observer": ["RateObserver", "RotorModel"],
        "policies.path_features": ["PathFeatures"],
        "policies.policy_over_rates": ["PolicyOverRates"],
        "policies.rate_motors": ["RateMotors", "PilotedRateMotors"],
        "classical.rate_pid": ["RatePid", "RateScheduling"],
        "policies.rate_study": ["ErrorFeatures", "StudyRateMotors"],
        "policies.scheduled_law": ["ScheduledLaw"],
        "checked": ["UserController"],
        "ground": ["GroundDetector"],
        "filters": ["LowPass", "Biquad", "FilterBank", "Slope"],
        "disturbances": ["Disturbances", "AdaptiveDisturbances"],
        "classical.position_loop": ["PositionLoop"],
    }.items()
    for name in names
}


def save(controller: Any, path: Path) -> None:
    files.write_text(path, to_text(controller) + "\n")


def load(path: Path, trust_code: bool = False) -> Any:
    return _controller(files.read_versioned(path), path, trust_code)


def from_text(text: str, source: Path) -> Any:
    """`source` names it in errors."""
    with files.reading(source):
        return _controller(json.loads(text), source, trust_code=False)


def to_text(controller: Any) -> str:
    saved = {"format": files.FORMAT, "airframe": controller.airframe.to_dict()}
    if isinstance(controller, LearnedController):
        assert isinstance(controller.policy, Network)
        saved |= {"part": _plain(controller.architecture), "policy": controller.policy.to_dict()}
        saved["terms"] = _plain(controller.terms)
    else:
        saved |= {"part": _plain(controller), "policy": None}
    return json.dumps(saved, allow_nan=False)


def _controller(saved: dict[str, Any], path: Path, trust_code: bool) -> Any:
    with files.reading(path, IndexError, AttributeError):
        if saved["format"] == 1:
            saved = format_1.controller(saved)
        elif saved["format"] == 2:
            saved = saved | {"part": format_2.part(saved["part"])}
        part = _built(saved["part"], Airframe.from_dict(saved["airframe"]), path, trust_code)
        if saved["policy"] is None:
            return part
        network = Network.from_dict(saved["policy"])
        terms = _built(saved.get("terms"), part.airframe, path, trust_code)
        (controller := LearnedController(part, network, terms)).reset(1)
        if controller.act(np.zeros((1, controller.features))).shape != (1, part.actions):
            raise ValueError("its network does not fit its architecture")
        return controller


def _plain(value: Any) -> Any:
    if isinstance(value, Part):
        names = (field.name for field in dataclasses.fields(value) if field.name != "airframe")
        settings = {name: _plain(getattr(value, name)) for name in names}
        name, code = type(value).__name__, components.name_of(value)
        return {"class": name if OUR_PARTS.get(name) == code else code, "settings": settings}
    if isinstance(value, Network):
        return {"network": value.to_dict()}
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _built(saved: Any, airframe: Airframe, path: Path, trust_code: bool) -> Any:
    if isinstance(saved, dict) and saved.keys() == {"network"}:
        return Network.from_dict(saved["network"])
    if not (isinstance(saved, dict) and saved.keys() == {"class", "settings"}):
        return saved
    if not (trust_code or saved["class"] in OUR_PARTS):
        raise components.untrusted(path, [saved["class"]])
    kind = components.resolve(OUR_PARTS.get(saved["class"], saved["class"]))
    if not issubclass(kind, Part):
        raise ValueError(f"{saved['class']} is no part of a controller")
    if issubclass(kind, UserController) and not trust_code:
        raise components.untrusted(path, [saved["settings"]["code"]])
    if issubclass(kind, ObservationTerms) and saved["settings"]["code"] and not trust_code:
        raise components.untrusted(path, saved["settings"]["code"].values())
    settings = {
        name: _built(value, airframe, path, trust_code) for name, value in saved["settings"].items()
    }
    return kind(airframe, **settings)
