"""The run folder. It holds plain data only, under relative names, so it can be moved and shared."""

import csv
import io
import os
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from quad_mj import files
from quad_mj.checking import checked
from quad_mj.errors import QuadError
from quad_mj.settings import Imu, Settings, Task, World

SHIPPED = files.ASSETS / "controllers"


@dataclass(frozen=True)
class Run:
    path: Path

    @classmethod
    def find(cls, name: str | os.PathLike[str]) -> "Run":
        """A run folder, or a shipped `<task>/<agent>`."""
        for path in (Path(name).expanduser(), SHIPPED / name):
            if (path / "config.yaml").is_file():
                return cls(path)
        shipped = ", ".join(run.path.relative_to(SHIPPED).as_posix() for run in cls.under(SHIPPED))
        raise QuadError(f"{name} is neither a run folder nor a shipped controller ({shipped})")

    @classmethod
    def under(cls, folder: Path) -> Iterator["Run"]:
        """Every run in or below `folder`, numbered ones in their order."""
        for parent, folders, names in os.walk(folder):
            folders.sort(key=lambda name: (len(name) if name.isdigit() else 0, name))
            if "config.yaml" in names and "airframe.xml" in names:
                folders.clear()
                yield cls(Path(parent))

    def create(self, settings: Settings, mjcf: str, provenance: dict[str, Any]) -> None:
        """Write what defines the run. The config comes last: with it, the run can be resumed."""
        files.write_text(self.path / "airframe.xml", mjcf)
        files.write_json(self.path / "provenance.json", provenance)
        config = yaml.safe_dump(settings.model_dump(mode="json"), sort_keys=False)
        files.write_text(self.path / "config.yaml", config)

    @cached_property
    def settings(self) -> Settings:
        path = self.path / "config.yaml"
        config = files.read_yaml(path)
        try:
            return checked(Settings, config)
        except QuadError as error:
            raise QuadError(f"{path}: {error}") from error

    @property
    def mjcf(self) -> str:
        with files.reading(path := self.path / "airframe.xml"):
            return path.read_text("utf-8")

    def shares_pids_with(self, task: Task, mjcf: str, imu: Imu, world: World) -> bool:
        """Whether a PID tuned and measured as this run was would be the same under these."""
        own = self.settings
        same_law = getattr(task, "feedforward", None) == getattr(own.task, "feedforward", None)
        return same_law and (mjcf, imu, world) == (self.mjcf, own.imu, own.world)

    @property
    def controller(self) -> Path:
        return self.path / "controller.json"

    @property
    def finished_controller(self) -> Path:
        if (status := self.result["status"]) != "done":
            raise QuadError(f"{self.path} has no finished controller: its status is {status}")
        return self.controller

    @property
    def tuned_pid(self) -> Path:
        return self.path / "pid_tuned.json"

    @property
    def checkpoint(self) -> Path:
        return self.path / "checkpoint.npz"

    @property
    def result(self) -> dict[str, Any]:
        path = self.path / "result.json"
        if not path.exists():
            return {"status": "not started", "metrics": {}}
        result = files.read_versioned(path)
        with files.reading(path):
            return result | {"status": str(result["status"]), "metrics": dict(result["metrics"])}

    def write_result(
        self, status: str, env_steps: int = 0, train_seconds: float = 0.0, **more: Any
    ) -> None:
        head = {"format": files.FORMAT, "status": status, "env_steps": env_steps}
        result = head | {"train_seconds": round(train_seconds, 3), "metrics": {}} | more
        files.write_json(self.path / "result.json", result)

    @property
    def curve(self) -> dict[str, np.ndarray]:
        """The learning curve's columns; none for a fixed PID."""
        if not (path := self.path / "curve.csv").exists():
            return {}
        with files.reading(path), path.open(encoding="utf-8") as file:
            header, *rows = csv.reader(file)
            return dict(zip(header, np.array(rows, float).T, strict=True))

    def write_curve(self, rows: list[dict[str, float]]) -> None:
        if rows:
            text = io.StringIO()
            lines: Iterable[Any] = ([f"{value:.9g}" for value in row.values()] for row in rows)
            csv.writer(text, lineterminator="\n").writerows([list(rows[0]), *lines])
            files.write_text(self.path / "curve.csv", text.getvalue())

    @property
    def flight(self) -> dict[str, np.ndarray] | None:
        """The recorded flight, if the folder has one."""
        if not (path := self.path / "flight.npz").exists():
            return None
        with files.reading(path, zipfile.BadZipFile), np.load(path) as saved:
            return dict(saved)

    def write_flight(self, flight: dict[str, np.ndarray]) -> None:
        with files.atomic(self.path / "flight.npz") as file:
            np.savez(file, allow_pickle=False, **flight)
