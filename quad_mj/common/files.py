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


@contextmanager
def about(*paths: Path) -> Iterator[None]:
    """A refusal starts with the names of these files."""
    try:
        yield
    except QuadError as error:
        raise QuadError(f"{', '.join(map(str, paths))}: {error}") from error


def read_yaml(path: Path, loader: Any = yaml.CSafeLoader) -> Any:
    """Plain data only: tags and `${…}` in the file are never evaluated."""
    with reading(path):
        return yaml.load(path.read_bytes(), loader)


class TypedByHand(yaml.CBaseLoader):
    """Keys in any case, each once. Values stay text, since YAML would misread `no` or `010`."""

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        mapping = {}
        for key_node, value_node in node.value:
            key = str(self.construct_object(key_node, deep)).lower()
            if key in mapping:
                raise ValueError(f"{key} is given twice (line {key_node.start_mark.line + 1})")
            mapping[key] = self.construct_object(value_node, deep)
        return mapping


def read_versioned(path: Path, text: str | None = None) -> dict[str, Any]:
    """A JSON file that this package saved. If its `text` is given, `path` only names it."""
    with reading(path):
        saved: dict[str, Any] = json.loads(path.read_bytes() if text is None else text)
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
    """The named folder, which must be new or empty, or else one of its own under outputs/."""
    if named:
        if not _take(folder := Path(named).expanduser()):
            raise QuadError(f"{folder} is already in use: name a new or empty folder")
        return folder
    stem = f"outputs/{datetime.now():%Y-%m-%d_%H-%M-%S}_{re.sub(r'[^A-Za-z0-9_-]+', '_', label)}"
    folders = (Path(stem if number == 1 else f"{stem}_{number}") for number in itertools.count(1))
    return next(filter(_take, folders))


def make_way(paths: list[Path], force: bool) -> None:
    """Make the folders for these files, unless one of the files exists and may not be replaced."""
    for path in paths:
        if path.exists() and not force:
            raise QuadError(f"{path} exists: add --force to overwrite it")
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
