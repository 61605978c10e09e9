"""Where work that need not be done twice is kept. It can be deleted at any time."""

import atexit
import hashlib
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable
from functools import cache
from importlib import metadata, resources
from pathlib import Path

from quad_mj.common import files

LIBRARIES = ("mujoco", "numpy", "cmaes", "casadi", "torch")  # those that shape a result


def folder(name: str) -> Path:
    """In the user's own cache. Without one it lasts for this process: others can write in /tmp."""
    try:
        path = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "quad_mj", name)
        path.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path).close()
    except (OSError, RuntimeError):  # no home, or a read-only one
        path = Path(tempfile.mkdtemp())
        atexit.register(shutil.rmtree, path, ignore_errors=True)
    return path


def key(*values: object) -> str:
    """Changes with any of the values, any edit to our code or its airframes, and any upgrade."""
    return hashlib.sha256(repr((_ours(), values)).encode()).hexdigest()


def users_code(names: Iterable[str]) -> list[bytes]:
    """Checksums of all that is imported from these packages, or that is no installed library."""
    packages, found = {re.split("[.:]", name)[0] for name in names}, []
    for name, module in list(sys.modules.items()):
        package, file = name.partition(".")[0], getattr(module, "__dict__", {}).get("__file__")
        if not isinstance(file, str) or package in ("quad_mj", *sys.stdlib_module_names):
            continue
        if package in packages or "site-packages" not in Path(file).parts:
            found.append(Path(file))
    return _checksums(found)


@cache
def _ours() -> list[object]:
    packages = (Path(str(resources.files(name))) for name in ("quad_mj", "quad_mj.agents"))
    sources = [path for package in packages for path in package.rglob("*.py")]
    versions = map(metadata.version, LIBRARIES)
    return [*_checksums([*sources, *files.ASSETS.glob("airframes/*.xml")]), *versions]


def _checksums(paths: Iterable[Path]) -> list[bytes]:
    return sorted(hashlib.sha256(path.read_bytes()).digest() for path in paths if path.is_file())
