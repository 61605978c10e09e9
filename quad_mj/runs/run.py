"""The run folder. It holds plain data only, under relative names, so it can be moved and shared."""

import csv
import io
import zipfile
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import yaml

from quad_mj.common import components, files
from quad_mj.common.checking import Config
from quad_mj.common.errors import QuadError
from quad_mj.runs.settings import Settings
from quad_mj.saved.folder import Folder
from quad_mj.saved.migrations import format_1_runs as format_1
from quad_mj.saved.migrations import format_2
from quad_mj.sim.conditions import Conditions

if TYPE_CHECKING:
    from quad_mj.tasks.task import Task


class Run(Folder):
    """Without `trust_code`, a run that names outside code can be read but not built or flown."""

    def create(self, config: Config, mjcf: str, provenance: dict[str, Any]) -> None:
        """Write what defines the run. The config comes last: with it, the run can be resumed."""
        files.write_text(self.path / "airframe.xml", mjcf)
        files.write_json(self.path / "provenance.json", provenance)
        files.write_text(self.path / "config.yaml", yaml.safe_dump(config, sort_keys=False))

    @property
    def config(self) -> Config:
        """Plain data, for which nothing is imported."""
        return self._settings.config

    @property
    def settings(self) -> Settings:
        self.check_trusted()
        return self._settings

    def check_trusted(self) -> None:
        if not self.trust_code and (names := components.outside_code(self.config)):
            raise components.untrusted(self.path, names)

    @property
    def known_task(self) -> "Task | None":
        """The task, if it is one of ours."""
        return None if components.outside_code(self.config["task"]) else self._settings.task

    @cached_property
    def _settings(self) -> Settings:
        saved = files.read_yaml(path := self.path / "config.yaml")
        with files.reading(path, AttributeError):
            try:
                return Settings(format_2.config(format_1.migrated_config(saved)))
            except QuadError as error:
                raise QuadError(f"{path}: {error}") from error

    @cached_property
    def conditions(self) -> Conditions:
        from quad_mj.sim.airframe import mjcf  # MuJoCo and numba are slow to import

        settings, text = self._settings, self.mjcf
        with mjcf.compiling(f"{self.path / 'airframe.xml'}: "):
            mjcf.describe(text)
        return Conditions(text, settings.imu, settings.world, settings.threads or 1)

    def controller(self) -> Any:
        self.check_trusted()
        return super().controller()

    def baseline_file(self, name: str) -> Path:
        """Of a tuned baseline that the run started from or was compared with."""
        return self.path / f"{name}.json"

    @property
    def checkpoint(self) -> Path:
        return self.path / "checkpoint.npz"

    @property
    def metrics(self) -> dict[str, float | None]:
        return dict(self.result["metrics"])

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
        with files.reading(path, csv.Error), path.open(encoding="utf-8") as file:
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
