"""controller.json: a controller as plain data, each part under the name of its class."""

import dataclasses
import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from quad_mj import components, files
from quad_mj.control.learned import LearnedController
from quad_mj.control.network import Network
from quad_mj.control.part import Part
from quad_mj.control.user import UserController
from quad_mj.format_1 import controllers as format_1
from quad_mj.sim.airframe import Airframe

OUR_PARTS = re.compile(r"quad_mj\.control\.\w+:\w+")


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
    else:
        saved |= {"part": _plain(controller), "policy": None}
    return json.dumps(saved, allow_nan=False)


def _controller(saved: dict[str, Any], path: Path, trust_code: bool) -> Any:
    with files.reading(path, IndexError, AttributeError):
        if saved["format"] == 1:
            saved = format_1.migrated(saved)
        part = _built(saved["part"], Airframe.from_dict(saved["airframe"]), path, trust_code)
        if saved["policy"] is None:
            return part
        network = Network.from_dict(saved["policy"])
        if network(np.zeros((1, part.features))).shape != (1, part.actions):
            raise ValueError("its network does not fit its architecture")
        return LearnedController(part, network)


def _plain(value: Any) -> Any:
    if isinstance(value, Part):
        names = (field.name for field in dataclasses.fields(value) if field.name != "airframe")
        settings = {name: _plain(getattr(value, name)) for name in names}
        return {"class": components.name_of(type(value)), "settings": settings}
    if isinstance(value, Network):
        return {"network": value.to_dict()}
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _built(saved: Any, airframe: Airframe, path: Path, trust_code: bool) -> Any:
    if isinstance(saved, dict) and saved.keys() == {"network"}:
        return Network.from_dict(saved["network"])
    if not (isinstance(saved, dict) and saved.keys() == {"class", "settings"}):
        return saved
    if not (trust_code or OUR_PARTS.fullmatch(saved["class"])):
        raise components.untrusted(path, [saved["class"]])
    kind = components.resolve(saved["class"])
    if not issubclass(kind, Part):
        raise ValueError(f"{saved['class']} is no part of a controller")
    if issubclass(kind, UserController) and not trust_code:
        raise components.untrusted(path, [saved["settings"]["code"]])
    settings = {
        name: _built(value, airframe, path, trust_code) for name, value in saved["settings"].items()
    }
    return kind(airframe, **settings)
