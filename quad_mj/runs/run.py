"""The run folder. It holds plain data only, under relative names, so it can be moved and shared."""

import csv
import io
import json
import platform
import re
import shlex
import shutil
import subprocess
import zipfile
from collections.abc import Sequence
from functools import cache, cached_property
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import yaml

from quad_mj.common import components, files
from quad_mj.common.checking import Config
from quad_mj.runs.settings import Settings
from quad_mj.saved.migrations import format_1, format_2
from quad_mj.saved.storage import Folder
from quad_mj.sim import Conditions

if TYPE_CHECKING:
    from quad_mj.tasks import Task

PACKAGES = ("quad_mj", "mujoco", "torch", "rl-games", "numba", "numpy", "gymnasium", "hydra-core")


class Run(Folder):
    """A run's folder. Without `trust_code`, one that names outside code can only be read."""

    def create(self, config: Config, mjcf: str, command: Sequence[str]) -> None:
        """Write what defines the run. The config comes last: with it, the run can be resumed."""
        words = (w for w in command if not re.match("hydra[./].*=", w))  # they say where, not what
        provenance = {"command": shlex.join(["quad-mj", *words]), **_code()}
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
        with files.reading(path, AttributeError), files.about(path):
            return Settings(format_2.config(format_1.config(saved)))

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
        if names := list({name: None for row in rows for name in row}):
            lines = ([f"{row.get(name, np.nan):.9g}" for name in names] for row in rows)
            csv.writer(text := io.StringIO(), lineterminator="\n").writerows([names, *lines])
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


@cache
def _code() -> dict[str, Any]:
    """What made a run. A checkout or an install from git knows its commit, and a wheel does not."""
    if ((root := Path(__file__).parents[2]) / ".git").exists() and shutil.which("git"):
        describe = ["git", "-C", str(root), "describe", "--always", "--dirty", "--abbrev=40"]
        commit = subprocess.run(describe, capture_output=True, text=True).stdout.strip() or None
    else:
        origin = json.loads(metadata.distribution("quad_mj").read_text("direct_url.json") or "{}")
        commit = origin.get("vcs_info", {}).get("commit_id")
    system = {"python": platform.python_version(), "machine": platform.machine()}
    return {"commit": commit, "versions": system | {x: metadata.version(x) for x in PACKAGES}}
