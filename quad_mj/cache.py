"""Where work that need not be done twice is kept. It can be deleted at any time."""

import atexit
import hashlib
import os
import shutil
import tempfile
from functools import cache
from pathlib import Path

from quad_mj import files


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
    """Changes with any of the values, and with any edit to our code or to its airframes."""
    return hashlib.sha256(_sources() + repr(values).encode()).hexdigest()


@cache
def _sources() -> bytes:
    paths = [*Path(__file__).parent.rglob("*.py"), *files.ASSETS.glob("airframes/*.xml")]
    return b"".join(hashlib.sha256(path.read_bytes()).digest() for path in sorted(paths))
