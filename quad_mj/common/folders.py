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
    try:
        folder.mkdir(parents=True, exist_ok=True)
        occupied = any(folder.iterdir())
        if not occupied:
            (folder / LOCK).touch(exist_ok=False)  # of two who find it empty, one wins
    except FileExistsError:
        occupied = True
    except OSError as error:
        raise QuadError(f"cannot make the folder {folder}: {error.strerror}") from error
    if occupied:
        raise QuadError(f"{folder} is already in use: name a new or empty folder")
    return folder


def new_folder(label: str) -> Path:
    """A folder under outputs/ that no one else has, even if they asked in the same second."""
    stem = f"{datetime.now():%Y-%m-%d_%H-%M-%S}_{re.sub(r'[^A-Za-z0-9_-]+', '_', label)}"
    for number in itertools.count(1):
        folder = Path("outputs", stem if number == 1 else f"{stem}_{number}")
        try:
            folder.mkdir(parents=True)
            return claim(folder)
        except FileExistsError:
            continue
        except OSError as error:
            raise QuadError(f"cannot make the folder {folder}: {error.strerror}") from error
    raise AssertionError


def output_folder(named: str | PathLike[str] | None, label: str) -> Path:
    return claim(Path(named).expanduser()) if named else new_folder(label)


def make_way(paths: list[Path], force: bool) -> None:
    """Make the folders for these files, unless one of the files exists and may not be replaced."""
    for path in paths:
        if path.exists() and not force:
            raise QuadError(f"{path} exists: add --force to overwrite it")
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
