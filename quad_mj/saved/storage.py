"""A controller as plain data, each part under a name that never changes, and its folder."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

import numpy as np

from quad_mj.common import QuadError, components, files
from quad_mj.control import Part
from quad_mj.control.checked import UserController
from quad_mj.control.policies.learned import LearnedController
from quad_mj.control.policies.observation_terms import ObservationTerms
from quad_mj.saved.migrations import format_1, format_2
from quad_mj.sim import Airframe
from quad_mj.tracing.network import Network

SHIPPED = files.ASSETS / "controllers"
OUR_PARTS = {
    name: f"quad_mj.control.{module}:{name}"
    for name, module in files.read_yaml(files.ASSETS / "parts.yaml").items()
}


def save(controller: Any, path: Path) -> None:
    files.write_text(path, to_text(controller) + "\n")


def to_text(controller: Any) -> str:
    saved = {"format": files.FORMAT, "airframe": controller.airframe.to_dict()}
    if isinstance(controller, LearnedController):
        assert isinstance(controller.policy, Network)
        saved |= {"part": _plain(controller.architecture), "policy": controller.policy.to_dict()}
        saved["terms"] = _plain(controller.terms)
    else:
        saved |= {"part": _plain(controller), "policy": None}
    return json.dumps(saved, allow_nan=False)


def load(path: Path, trust_code: bool = False, text: str | None = None) -> Any:
    saved = files.read_versioned(path, text)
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
        names = (each.name for each in fields(value) if each.name != "airframe")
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


@dataclass(frozen=True)
class Folder:
    """One that holds a controller: a run's, or a shipped one."""

    path: Path
    trust_code: bool = field(default=False, compare=False)

    @classmethod
    def find(cls, name: str | os.PathLike[str], trust_code: bool = False) -> Self:
        """A run folder, or a shipped `<task>/<agent>`."""
        for path in (Path(name).expanduser(), SHIPPED / name):
            if (path / "config.yaml").is_file():
                return cls(path, trust_code)
        shipped = ", ".join(run.path.relative_to(SHIPPED).as_posix() for run in cls.under(SHIPPED))
        raise QuadError(f"{name} is neither a run folder nor a shipped controller ({shipped})")

    @classmethod
    def under(cls, folder: Path, trust_code: bool = False) -> Iterator[Self]:
        """Every run in or below `folder`, numbered ones in their order."""
        for parent, folders, names in os.walk(folder):
            folders.sort(key=lambda name: (len(name) if name.isdigit() else 0, name))
            if "config.yaml" in names and "airframe.xml" in names:
                folders.clear()
                yield cls(Path(parent), trust_code)

    @property
    def mjcf(self) -> str:
        with files.reading(path := self.path / "airframe.xml"):
            return path.read_text("utf-8")

    @property
    def result(self) -> dict[str, Any]:
        path = self.path / "result.json"
        if not path.exists():
            return {"status": "not started", "metrics": {}}
        result = files.read_versioned(path)
        with files.reading(path):
            return result | {"status": str(result["status"]), "metrics": dict(result["metrics"])}

    @property
    def controller_file(self) -> Path:
        return self.path / "controller.json"

    def controller(self) -> Any:
        if (status := self.result["status"]) != "done":
            raise QuadError(f"{self.path} has no finished controller: its status is {status}")
        return load(self.controller_file, self.trust_code)
