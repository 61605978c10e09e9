"""Where the package's data lives, where output goes, and how files are kept from loss."""

import itertools
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from importlib.resources import files
from pathlib import Path
from typing import IO, Any

import yaml

from quad_mj.common.errors import QuadError

ASSETS = Path(str(files("quad_mj.assets")))
CONF = Path(str(files("quad_mj.conf")))
_MALFORMED: tuple[type[Exception], ...] = ValueError, KeyError, TypeError, EOFError, yaml.YAMLError
LOCK = ".lock"
FORMAT = 3  # of run folders and all that is in them


@contextmanager
def atomic(path: Path) -> Iterator[IO[bytes]]:
    """Write a file whole or not at all: a crash or a full disk leaves the old one in place."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise QuadError(f"cannot write {path}: {error.strerror}") from error
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as file:
        file.write(text.encode())


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=1, allow_nan=False) + "\n")


@contextmanager
def reading(path: Path, *also: type[Exception]) -> Iterator[None]:
    """Turn whatever goes wrong in reading `path` into one line that names it."""
    try:
        yield
    except OSError as error:
        raise QuadError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeError as error:
        raise QuadError(f"cannot read {path}: save it as UTF-8") from error
    except _MALFORMED + also as error:
        reason = " ".join(str(error).split())
        raise QuadError(f"{path} is malformed or cut off: {reason}") from error


def read_yaml(path: Path) -> Any:
    """Plain data only: tags and `${…}` in the file are never evaluated."""
    with reading(path):
        return yaml.load(path.read_bytes(), yaml.CSafeLoader)


class _TypedLoader(yaml.CBaseLoader):
    """Leaves every value a string, so that YAML's guesses (`no`, `1e-3`, `010`) change none."""

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        mapping = {}
        for key_node, value_node in node.value:
            key = str(self.construct_object(key_node, deep)).lower()
            if key in mapping:
                raise ValueError(f"{key} is given twice (line {key_node.start_mark.line + 1})")
            mapping[key] = self.construct_object(value_node, deep)
        return mapping


def read_typed_yaml(path: Path) -> Any:
    """YAML that a person typed: keys in any letter case, each once, and values as strings."""
    with reading(path):
        return yaml.load(path.read_bytes(), _TypedLoader)


def read_versioned(path: Path) -> dict[str, Any]:
    """A JSON file that this package saved."""
    with reading(path):
        saved: dict[str, Any] = json.loads(path.read_bytes())
        if saved["format"] > FORMAT:
            raise QuadError(f"{path} has format {saved['format']}: upgrade quad_mj to open it")
    return saved


def read_preset(group: str, name: str) -> dict[str, Any]:
    """One option of a config group."""
    options = {path.stem: path for path in CONF.glob(f"{group}/*.yaml")}
    if name not in options:
        raise QuadError(f"there is no {group} {name}: choose from {', '.join(sorted(options))}")
    return dict(read_yaml(options[name]))


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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


def output_folder(named: str | os.PathLike[str] | None, label: str) -> Path:
    """Make the named folder, or take it if it is empty. One that holds anything is refused."""
    if not named:
        return new_folder(label)
    if not _take(folder := Path(named).expanduser()):
        raise QuadError(f"{folder} is already in use: name a new or empty folder")
    return folder


def make_way(paths: list[Path], force: bool) -> None:
    """Make the folders for these files, unless one of the files exists and may not be replaced."""
    for path in paths:
        if path.exists() and not force:
            raise QuadError(f"{path} exists: add --force to overwrite it")
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
