"""Where output goes: a place of its own, so that nothing is written over."""

import itertools
import re
from datetime import datetime
from os import PathLike
from pathlib import Path

from quad_mj.common.errors import QuadError

LOCK = ".lock"


def claim(folder: Path) -> Path:
    """Make `folder`, or take it if it is empty. One that holds anything is refused."""
    if not _take(folder):
        raise QuadError(f"{folder} is already in use: name a new or empty folder")
    return folder


def new_folder(label: str) -> Path:
    """A folder under outputs/ that no one else has, even if they asked in the same second."""
    stem = f"outputs/{datetime.now():%Y-%m-%d_%H-%M-%S}_{re.sub(r'[^A-Za-z0-9_-]+', '_', label)}"
    folders = (Path(stem if number == 1 else f"{stem}_{number}") for number in itertools.count(1))
    return next(filter(_take, folders))


def _take(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if is_empty := not any(folder.iterdir()):
            (folder / LOCK).touch(exist_ok=False)  # of two who find it empty, one wins
    except OSError as error:
        if isinstance(error, FileExistsError) and folder.exists():
            return False
        raise QuadError(f"cannot make the folder {folder}: {error.strerror}") from error
    return is_empty


def output_folder(named: str | PathLike[str] | None, label: str) -> Path:
    return claim(Path(named).expanduser()) if named else new_folder(label)


def make_way(paths: list[Path], force: bool) -> None:
    """Make the folders for these files, unless one of the files exists and may not be replaced."""
    for path in paths:
        if path.exists() and not force:
            raise QuadError(f"{path} exists: add --force to overwrite it")
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
