"""What made a run: the command, the code and the libraries."""

import json
import platform
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

PACKAGES = ("quad_mj", "mujoco", "torch", "rl-games", "numba", "numpy", "gymnasium", "hydra-core")


def of(*words: str) -> dict[str, Any]:
    return {"command": shlex.join(["quad-mj", *words]), **_code()}


def of_training(overrides: Sequence[str]) -> dict[str, Any]:
    """Without Hydra's own keys, which say where and not what."""
    return of("train", *(word for word in overrides if not word.startswith("hydra")))


@cache
def _code() -> dict[str, Any]:
    versions = {package: metadata.version(package) for package in PACKAGES}
    system = {"python": platform.python_version(), "machine": platform.machine()}
    return {"commit": _commit(), "versions": system | versions}


def _commit() -> str | None:
    """Of a checkout, or of an install from git. A wheel knows none."""
    root = Path(__file__).parents[2]
    if (root / ".git").exists() and shutil.which("git"):
        describe = ["git", "-C", str(root), "describe", "--always", "--dirty", "--abbrev=40"]
        return subprocess.run(describe, capture_output=True, text=True).stdout.strip() or None
    origin = json.loads(metadata.distribution("quad_mj").read_text("direct_url.json") or "{}")
    return origin.get("vcs_info", {}).get("commit_id")
