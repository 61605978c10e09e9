"""A folder that holds a controller: a run's, or a shipped one."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from quad_mj.common import files
from quad_mj.common.errors import QuadError
from quad_mj.saved import storage

SHIPPED = files.ASSETS / "controllers"


@dataclass(frozen=True)
class Folder:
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
        return storage.load(self.controller_file, self.trust_code)
